"""Finding all that a worker started, even what has left its session and lost its parent.

The worker takes a random mark, which every descendant inherits. On Linux that is its limit on file
locks: the kernel does not enforce it, and it outlasts `setsid`, `exec` and an emptied environment.
macOS does not show another process's limits, so there the mark is an environment variable.
"""

import os
import resource
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

assert sys.platform != "win32"

_RLIMIT_LOCKS = 10
_MARK_VARIABLE = "NEKOHOST_WORKER"
_prlimit = getattr(resource, "prlimit", None)


def new_mark() -> int:
    return 2**61 + (int.from_bytes(os.urandom(8)) >> 3)


def has_firm_marks() -> bool:
    """Whether a mark is a limit, which a sandbox lets no process shed."""
    return bool(_prlimit) and resource.getrlimit(_RLIMIT_LOCKS)[1] == resource.RLIM_INFINITY


def lead_family(mark: int) -> None:
    """Make this process the leader of a new family."""
    os.setsid()
    os.environ[_MARK_VARIABLE] = str(mark)
    if _prlimit:
        with suppress(ValueError):  # An administrator has set a hard limit.
            resource.setrlimit(_RLIMIT_LOCKS, (mark, resource.getrlimit(_RLIMIT_LOCKS)[1]))


class Family(NamedTuple):
    """A worker, the rest of its session, and every process that has its mark."""

    leader: int
    mark: int

    @classmethod
    def own(cls) -> "Family":
        """For a worker, before the plugin can change its environment."""
        return cls(os.getpid(), int(os.environ[_MARK_VARIABLE]))

    def kill(self) -> None:
        """Spares the calling process. Looks again until no member has started another."""
        seen = {os.getpid()}
        while members := set(self._members()) - seen:
            seen |= members
            for pid in members:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)

    def has(self, pid: int) -> bool:
        """Raises `OSError` if the process has ended, or is another user's."""
        has_mark = _has_limit if _prlimit else _has_variable
        return os.getsid(pid) == self.leader or has_mark(pid, self.mark)

    def _members(self) -> Iterator[int]:
        for pid in _all_pids():
            try:
                if self.has(pid):
                    yield pid
            except OSError:
                continue  # It has ended, or is another user's.


def _all_pids() -> Iterable[int]:
    if _prlimit:  # Without psutil, which every later fork of the fork server would carry.
        try:
            return [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
        except PermissionError:  # A confined worker that has lost its host must try each number.
            threads = {int(each.name) for each in Path("/proc/self/task").iterdir()}
            numbers = range(1, int(Path("/proc/sys/kernel/pid_max").read_text()))
            return (pid for pid in numbers if pid not in threads)
    import psutil

    return [pid for pid in psutil.pids() if pid]  # To getsid and kill, 0 means the caller.


def _has_limit(pid: int, mark: int) -> bool:
    assert _prlimit
    try:
        return bool(_prlimit(pid, _RLIMIT_LOCKS)[0] == mark)
    except PermissionError:
        os.kill(pid, 0)  # A setgid program, such as ssh-agent, is still ours to end.
        return f" {mark} " in Path(f"/proc/{pid}/limits").read_text()


def _has_variable(pid: int, mark: int) -> bool:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).environ().get(_MARK_VARIABLE) == str(mark)
    return False
