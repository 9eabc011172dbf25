"""Holding a worker to its `Policy`, from before any of the plugin's code runs.

| Module | Job |
|---|---|
| `sandbox`, with `landlock` and `seccomp` | The kernel's part, where Linux offers it |
| `guard`, with `unaudited` | The audit hook. It explains refusals, and elsewhere also makes them |
| `refusals` | Which right would allow a thing, and telling the host |
| `habits` | What plugins and libraries try without need, and nobody should be asked about |
| `variables`, `temporary`, `shared_memory`, `bytecode` | Each of these, as a confined plugin needs it |

All of it runs before a fresh interpreter has its libraries, and so imports none at first.
"""

import os
import socket
import sys

from nekohost.wire.policy import POLICY_VARIABLE, Policy
from nekohost.worker.confinement.bytecode import keep_bytecode
from nekohost.worker.confinement.guard import Guard
from nekohost.worker.confinement.habits import hide_netrc
from nekohost.worker.confinement.refusals import refusals
from nekohost.worker.confinement.temporary import use_temporary_folder
from nekohost.worker.confinement.unaudited import audit_the_rest
from nekohost.worker.confinement.variables import watch_variables

if sys.platform == "linux":
    from nekohost.worker.confinement.sandbox import enter_sandbox
    from nekohost.worker.confinement.shared_memory import share_memory_in


def confine(encoded_policy: str, host: socket.socket) -> None:
    policy = Policy.decode(encoded_policy)
    os.environ[POLICY_VARIABLE] = encoded_policy  # For `multiprocessing`'s fresh interpreters.
    if sys.platform == "linux" and policy.kernel.landlock:
        enter_sandbox(policy, host)
    use_temporary_folder(policy.temporary)
    hide_netrc(policy)
    if policy.desktop and policy.kernel.landlock:
        os.environ["PATH"] = os.pathsep.join([policy.stand_ins, *os.get_exec_path()])
    guard_python(policy)


def guard_python(policy: Policy) -> None:
    """The part that a child does not inherit if it is a fresh interpreter."""
    refusals.policy = policy
    if sys.platform == "linux" and policy.kernel.landlock:
        share_memory_in(policy.temporary)
    watch_variables(policy)
    guard = Guard(policy)
    audit_the_rest(guard)
    guard.install()
    keep_bytecode(policy)  # Last, as from here on an import may run what the plugin has written.
