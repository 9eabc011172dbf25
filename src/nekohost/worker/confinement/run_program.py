"""Running a program other than a worker in a plugin's sandbox: uv, when it builds a library.

Like a spawned worker it is run by its path. Its arguments are the descriptor of a socket to the
host, the family's mark, and the command.
"""

import os
import socket
import sys
from pathlib import Path

if __name__ == "__main__" and sys.platform == "linux":
    sys.path.append(str(Path(__file__).parents[3]))
    from nekohost.support.process_family import lead_family
    from nekohost.wire.policy import POLICY_VARIABLE, Policy
    from nekohost.worker.confinement.sandbox import enter_sandbox

    _, descriptor, mark, *command = sys.argv
    lead_family(int(mark))
    with socket.socket(fileno=int(descriptor)) as host:
        enter_sandbox(Policy.decode(os.environ.pop(POLICY_VARIABLE)), host)
    os.execv(command[0], command)
