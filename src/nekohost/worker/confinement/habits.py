"""Sparing the user a question about what a plugin does from habit, and has no need of."""

import os
from typing import Any

from nekohost.wire.policy import Policy
from nekohost.worker.confinement.refusals import refusals


def hide_netrc(policy: Policy) -> None:
    """HTTP libraries look in it at each request, and some log a warning if they cannot."""
    files = (os.path.realpath(os.path.expanduser(f"~/{name}")) for name in (".netrc", "_netrc"))  # noqa: PTH111
    if not any(policy.allows(file, "read") for file in files):
        os.environ.setdefault("NETRC", os.devnull)


def hide_other_processes() -> None:
    """For a plugin that is stopping. It looks for what it has left running, which the host ends."""
    if refusals.policy is None or refusals.policy.allows("/proc", "read"):
        return
    listdir = os.listdir

    def list_only_itself(path: Any = None) -> list[Any]:
        if path not in ("/proc", b"/proc"):
            return listdir(path)
        pid = str(os.getpid())
        return [pid.encode() if isinstance(path, bytes) else pid]

    os.listdir = list_only_itself
