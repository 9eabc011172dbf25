"""Deciding the system calls that Landlock does not see, for one sandboxed process and its children.

The kernel holds such a call and describes it on a descriptor. A change to a file is then made here,
on the very file that was checked, so that the plugin cannot swap a path in between.
"""

import errno
import fcntl
import os
import select
import socket
import stat
import struct
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from nekohost.support import system_calls
from nekohost.support.process_family import Family  # type: ignore[attr-defined, unused-ignore]
from nekohost.support.tasks import until_readable
from nekohost.wire.policy import Policy

assert sys.platform == "linux"

_RECEIVE, _SEND, _IS_STILL_WAITING = 0xC0502100, 0xC0182101, 0x40082102
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_CONTINUE = 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_PATH_MAX, _TWO_TIMES_BYTES = 4096, 32
_NAMES = {number: name for name, number in system_calls.NUMBERS.items()}

_FILE_CALLS = {
    "chmod": "path mode",
    "fchmod": "fd mode",
    "fchmodat": "fd path mode",
    "fchmodat2": "fd path mode flags",
    "chown": "path user group",
    "lchown": "path user group",
    "fchown": "fd user group",
    "fchownat": "fd path user group flags",
    "utimensat": "fd path times flags",
    "truncate": "path length",
}
_ONE_PROCESS = {"setpriority": 0, "ioprio_set": 1}
"""The first argument with which these act on one process, and not on all of a user's."""


async def attach_broker(child: socket.socket, policy: Policy, family: Family) -> None:
    """Wait until the process at the other end is in its sandbox, or has ended, and serve it."""
    if not policy.kernel.has_broker:
        return
    await until_readable(child.fileno())
    for listener in socket.recv_fds(child, 1, 1)[1]:
        os.set_inheritable(listener, False)
        broker = _Broker(listener, policy, family)
        threading.Thread(target=broker.serve, name="nekohost-broker", daemon=True).start()


class _Broker:
    def __init__(self, listener: int, policy: Policy, family: Family) -> None:
        self._listener = listener
        self._policy = policy
        self._family = family

    def serve(self) -> None:
        """Until the last of the processes has ended."""
        waiting = select.poll()
        waiting.register(self._listener, select.POLLIN)
        try:
            while waiting.poll()[0][1] & select.POLLIN:
                with suppress(FileNotFoundError, InterruptedError):  # The caller has given up.
                    self._answer_one()
        finally:
            os.close(self._listener)

    def _answer_one(self) -> None:
        notification = bytearray(_NOTIFICATION.size)
        fcntl.ioctl(self._listener, _RECEIVE, notification)
        id, pid, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
        name, error, flags = _NAMES[number], 0, 0
        try:
            if name in _FILE_CALLS:
                given = dict(zip(_FILE_CALLS[name].split(), arguments, strict=False))
                if name == "lchown":
                    given["flags"] = _AT_SYMLINK_NOFOLLOW
                self._change_file(id, pid, given)
            elif self._stays_in_family(name, *map(_as_int, arguments[:2])):
                flags = _CONTINUE
            else:
                error = errno.EPERM
        except OSError as failure:
            error = failure.errno or errno.EPERM
        except (OverflowError, ValueError):
            error = errno.EINVAL
        fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", id, 0, -error, flags))

    def _stays_in_family(self, name: str, first: int, second: int) -> bool:
        if name in _ONE_PROCESS:
            return first == _ONE_PROCESS[name] and (second == 0 or self._family.has(second))
        return first != -1 and self._family.has(abs(first))  # A group goes by its leader.

    def _change_file(self, id: int, pid: int, given: dict[str, int]) -> None:
        with ExitStack() as opened:
            memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
            opened.callback(os.close, memory)
            handle = _open_as(pid, memory, given)
            opened.callback(os.close, handle)
            # Or the pid may be another process's by now.
            fcntl.ioctl(self._listener, _IS_STILL_WAITING, struct.pack("Q", id))
            file = Path(f"/proc/self/fd/{handle}")
            if not self._policy.allows(str(file.readlink()), "write"):
                raise OSError(errno.EACCES, "outside the plugin's folders")
            if "mode" in given:
                runs_as_owner = 0 if file.is_dir() else stat.S_ISUID | stat.S_ISGID
                file.chmod(given["mode"] & 0o7777 & ~runs_as_owner)
            elif "user" in given:
                os.chown(file, _as_int(given["user"]), _as_int(given["group"]))
            elif "length" in given:
                os.truncate(file, given["length"])
            else:
                times = given["times"] and os.pread(memory, _TWO_TIMES_BYTES, given["times"])
                padded = times and times.ljust(_TWO_TIMES_BYTES, b"\0")
                system_calls.system_call("utimensat", _AT_FDCWD, bytes(file), padded, 0)


def _open_as(pid: int, memory: int, given: dict[str, int]) -> int:
    """A handle on the file that a call names, found as its caller would find it."""
    descriptor = _as_int(given.get("fd", _AT_FDCWD))
    start = f"/proc/{pid}/cwd" if descriptor == _AT_FDCWD else f"/proc/{pid}/fd/{descriptor}"
    address = given.get("path")
    path = os.fsdecode(os.pread(memory, _PATH_MAX, address).partition(b"\0")[0]) if address else ""
    if not path:
        if "fd" not in given:
            raise OSError(errno.ENOENT, "an empty path")
        return os.open(start, os.O_PATH)
    if path.startswith("/proc/self/"):
        path = path.replace("self", str(pid), 1)
    nofollow = os.O_NOFOLLOW if given.get("flags", 0) & _AT_SYMLINK_NOFOLLOW else 0
    return os.open(path if path.startswith("/") else f"{start}/{path}", os.O_PATH | nofollow)


def _as_int(word: int) -> int:
    """The kernel reads only the low half of an `int` argument."""
    return (word + 2**31) % 2**32 - 2**31
