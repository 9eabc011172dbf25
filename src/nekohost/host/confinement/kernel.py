"""Finding out what this machine's kernel offers."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from nekohost.wire.policy import Kernel

_OLDEST_LANDLOCK = 2  # The first lets no file move from one folder to another.
_ASK_FOR_VERSION = 1


@cache
def this_kernel() -> Kernel:
    # A filter stays on the thread that has tried it, and ends with it.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_probe).result()


def _probe() -> Kernel:
    if sys.platform != "linux":
        return Kernel()
    from nekohost.support import system_calls

    if not system_calls.ARCHITECTURE:
        return Kernel()
    allow_all = system_calls.instruction(system_calls.RETURN, system_calls.ALLOW)
    try:
        version = system_calls.system_call("landlock_create_ruleset", 0, 0, _ASK_FOR_VERSION)
        system_calls.forbid_new_privileges()
        system_calls.install_filter(allow_all, with_listener=False)
    except OSError:
        return Kernel()
    if version < _OLDEST_LANDLOCK:
        return Kernel()
    try:
        os.close(system_calls.install_filter(allow_all, with_listener=True))
    except OSError:  # A process can have only one listener, and whatever runs the host has it.
        return Kernel(version)
    return Kernel(version, has_broker=True)
