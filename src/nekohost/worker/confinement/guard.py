"""The audit hook, which holds Python's standard library to the policy.

In a sandbox the kernel would refuse the same, but could not say why. With no sandbox this is all
that there is, and it does not hold against native code, or a plugin that sets out to remove it.
"""

# ruff: noqa: PTH100, PTH110, PTH112, PTH115, PTH118, PTH120 - pathlib would slow every import

import os
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from nekohost.wire.policy import OPENER, Access, Policy, is_inside, is_inside_any
from nekohost.worker.confinement.refusals import (
    Refusal,
    is_inside_process,
    is_probe,
    of_path,
    refusals,
)
from nekohost.worker.confinement.temporary import use_temporary_folder_in_sqlite

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_AF_UNIX = getattr(socket, "AF_UNIX", None)
_OWN_STREAMS = ("/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd")
_WRITING_ON_WINDOWS = 0x50000006  # GENERIC_WRITE, GENERIC_ALL, FILE_WRITE_DATA, FILE_APPEND_DATA
_MAKING_A_PAIR = ("socketpair", "_fallback_socketpair")  # On Windows, from two TCP sockets.
_WRAPPING_A_SOCKET = (*_MAKING_A_PAIR, "dup", "fromfd", "asyncio.subprocess")
_PROBING_THE_NETWORK = ("_has_ipv6",)
_PROBING_WITH_PROGRAMS = ("ctypes.util", "platform", "uuid")
_PROBING_FOLDERS = ("coverage.files",)  # On Windows it lists a file's parents, for their case.


class _ThreadState(threading.local):
    is_checking = False
    dir_fd: int | None = None
    """Of the `os.open` that is under way, whose event leaves it out."""


class Guard:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.thread = _ThreadState()
        self.is_sandboxed = policy.kernel.level == "sandboxed"
        self._pid = os.getpid()
        self._bound: set[str] = set()

    def install(self) -> None:
        checks, thread = self._checks(), self.thread

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in checks and not thread.is_checking:
                thread.is_checking = True
                try:
                    checks[event](*arguments)
                finally:
                    thread.is_checking = False

        sys.addaudithook(hook)

    def _checks(self) -> dict[str, Callable[..., object]]:
        def change(path: Any, *_: Any) -> None:
            if not isinstance(path, int):  # It is open for writing, or the call fails.
                self._check_path(path, "write")

        def change_at(path: Any, *rest: Any) -> None:
            self._check_path(path, "write", rest[-1])

        def listing(path: Any) -> None:
            self._check_path("." if path is None else path, "read")

        def copy(old: Any, new: Any, _: Any) -> None:
            self._check_path(old, "read")
            self._check_path(new, "write", creates=True)

        checks: dict[str, Callable[..., object]] = {
            "open": self._open,
            "os.mkdir": lambda path, _, at: self._check_folder_entry(
                path, at, is_new=True, is_folder=True
            ),
            "os.mkfifo": lambda path, at: self._check_folder_entry(path, at, is_new=True),
            "os.symlink": lambda _, path, at: self._check_folder_entry(path, at, is_new=True),
            "os.rename": self._rename,
            "os.link": self._link,
            "sqlite3.connect": self._database,
            "socket.__new__": self._socket,
            "socket.bind": self._bind,
            "subprocess.Popen": lambda path, arguments, *_: self._program(path, arguments),
            "os.system": lambda command: self._program(None, command),
            "os.spawn": lambda _, path, *__: self._program(path),
            "_winapi.CreateProcess": lambda path, command, _: self._program(path, command),
            "_winapi.CreateFile": self._windows_file,
            "_winapi.CopyFile2": copy,
            "_winapi.CreateJunction": lambda _, path: self._check_folder_entry(path),
        }
        groups: dict[str, Callable[..., object]] = {
            "os.listdir os.scandir": listing,
            "os.remove os.rmdir": lambda path, at: self._check_folder_entry(path, at, is_old=True),
            "os.chmod os.chown os.utime": change_at,
            "os.truncate os.setxattr os.removexattr os.chflags": change,
            "os.exec os.posix_spawn os.startfile": lambda path, *_: self._program(path),
            "socket.connect socket.sendto socket.sendmsg": self._connect,
            "socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr": self._reach,
        }
        if not self.is_sandboxed:
            groups["os.kill os.killpg"] = self._signal
        return checks | {name: check for names, check in groups.items() for name in names.split()}

    # Files

    def _open(self, path: Any, mode: str | None, flags: int) -> None:
        if not isinstance(path, int) and not flags & getattr(os, "O_PATH", 0):
            access: Access = "device" if flags & _WRITING else "read"
            self._check_path(path, access, self.thread.dir_fd, creates=bool(flags & os.O_CREAT))

    def _check_path(
        self, given: Any, access: Access, dir_fd: int | None = None, *, creates: bool = False
    ) -> None:
        """What is not there is left to fail as it would, which is no refusal."""
        path = _absolute(given, dir_fd)
        if self.is_sandboxed and self._allows(os.path.normpath(path), access):
            return
        real = _real(path)
        if self._allows(real, access) or _is_own_stream(path, real):
            return
        if os.path.exists(real) or (creates and os.path.isdir(os.path.dirname(real))):
            quietly = is_probe(path) or _called_from(_PROBING_FOLDERS)
            raise refusals.error(of_path(self.policy, real, access), quietly=quietly)

    def _allows(self, path: str, access: Access) -> bool:
        if path.startswith("/proc/"):
            if is_inside_process(path):
                return False
            if access == "read" and is_inside(path, f"/proc/{os.getpid()}"):
                return True
        return self.policy.allows(path, access) and (
            access == "read" or os.path.lexists(path) or self._can_add_to(os.path.dirname(path))
        )

    def _can_add_to(self, folder: str) -> bool:
        """Landlock lets nothing be added to a folder that has a hole, or taken from it."""
        return any(
            place.access == "write"
            and place.holds(folder)
            and not (self.policy.kernel.landlock and _contains_any(folder, place.holes))
            for place in self.policy.places
        )

    def _check_folder_entry(
        self,
        given: Any,
        dir_fd: int | None = None,
        *,
        is_new: bool = False,
        is_old: bool = False,
        is_folder: bool = False,
    ) -> None:
        """Adding a name to a folder or taking one away, which does not follow a link."""
        folder, name = os.path.split(os.path.normpath(_absolute(given, dir_fd)))
        folder = _real(folder)
        path = os.path.join(folder, name)
        holes = [hole for place in self.policy.places for hole in place.holes]
        if self._can_add_to(folder) and not _contains_any(path, holes):
            return
        if (is_new or is_old) and os.path.lexists(path) == is_new:
            return  # It fails anyway, and `exist_ok` or `missing_ok` may expect that.
        needs_folder = not (is_new or self.policy.allows(folder, "write"))
        refusal = of_path(self.policy, path, "write", is_folder=is_folder)
        if needs_folder and refusal.right and folder != self.policy.storage:
            refusal = refusal._replace(right=f"write={folder}")
        elif not is_new and os.path.lexists(path):
            refusal = refusal._replace(right=None)
        raise refusals.error(refusal, quietly=is_probe(path))

    def _rename(self, old: Any, new: Any, old_fd: int, new_fd: int) -> None:
        self._check_folder_entry(old, old_fd, is_old=True)
        self._check_folder_entry(new, new_fd)

    def _link(self, old: Any, new: Any, old_fd: int, new_fd: int) -> None:
        self._check_path(old, "write", old_fd)
        self._check_folder_entry(new, new_fd, is_new=True)

    def _database(self, database: Any) -> None:
        use_temporary_folder_in_sqlite(self.policy.temporary)
        name, mode = os.fsdecode(database), ""
        if name.startswith("file:"):
            parts = urlsplit(name)
            name, mode = unquote(parts.path), parse_qs(parts.query).get("mode", [""])[-1]
            name = name[1:] if sys.platform == "win32" and name[2:3] == ":" else name
        if name not in ("", ":memory:") and mode != "memory":
            self._check_path(name, "read" if mode == "ro" else "write", creates=mode != "ro")

    def _windows_file(self, path: str, access: int, *_: Any) -> None:
        if not path.startswith("\\\\.\\pipe\\"):
            self._check_path(
                path, "write" if access & _WRITING_ON_WINDOWS else "read", creates=True
            )

    # Sockets

    def _socket(self, _: Any, family: int, *__: Any) -> None:
        if family == -1:  # It wraps one that is open already.
            return
        if family != _AF_UNIX:
            if not self.policy.network and not _called_from(_MAKING_A_PAIR):
                quietly = _called_from(_PROBING_THE_NETWORK)
                raise refusals.error(Refusal("network", "use the network"), quietly=quietly)
        elif self._lacks_unix_sockets() and not _called_from(_WRAPPING_A_SOCKET):
            attempt = "open a Unix socket on a kernel older than 7.1"
            raise refusals.error(Refusal("desktop", attempt))

    def _lacks_unix_sockets(self) -> bool:
        kernel = self.policy.kernel
        return bool(kernel.landlock) and not (kernel.sees_unix_sockets or self.policy.desktop)

    def _reach(self, host: Any, *_: Any) -> None:
        if not self.policy.network:
            name = host.decode(errors="replace") if isinstance(host, bytes) else host
            raise refusals.error(Refusal("network", f"reach {name or 'the network'}"))

    def _bind(self, sock: Any, address: Any) -> None:
        if (path := _unix_address(sock, address)) is not None:
            if path[:1] not in "\0":
                self._check_folder_entry(path, is_new=True)
                path = os.path.realpath(path)
            self._bound.add(path)

    def _connect(self, sock: Any, address: Any) -> None:
        if (path := _unix_address(sock, address)) is None or path in self._bound:
            return
        if self.policy.kernel.landlock and not self.policy.kernel.sees_unix_sockets:
            return  # It could open the socket, and that is all that this kernel can be asked.
        if path.startswith("\0"):
            if not (self.policy.desktop or self.is_sandboxed):
                raise refusals.error(Refusal("desktop", f"connect to the socket @{path[1:]}"))
            return
        path = os.path.realpath(path)
        is_own = path in self._bound or self._can_add_to(os.path.dirname(path))
        if not (is_own or self.policy.allows(path, "socket")) and os.path.exists(path):
            raise refusals.error(of_path(self.policy, path, "socket"))

    # Processes

    def _program(self, path: Any, command: Any = "") -> None:
        first = command if isinstance(command, str | bytes | os.PathLike) else command[0]
        name = os.fsdecode(path or first)
        if not self.policy.programs:
            quietly = _called_from(_PROBING_WITH_PROGRAMS)
            raise refusals.error(Refusal("programs", f"start {name}"), quietly=quietly)
        if os.path.basename(name) == OPENER and "desktop" in self.policy.withheld.values():  # noqa: PTH119
            # It would start, find no display, and tell nobody.
            raise refusals.error(Refusal("desktop", "open a link or a file on your desktop"))
        if self.policy.kernel.landlock:
            import shutil

            if found := shutil.which(name):
                self._check_path(_real(found), "read")

    def _signal(self, pid: int, number: int) -> None:
        only_asks = number == 0 and sys.platform != "win32"
        if not (only_asks or self._is_family(pid)):
            raise refusals.error(Refusal(None, f"signal the process {pid}"))

    def _is_family(self, pid: int) -> bool:
        import psutil

        if pid in (0, self._pid, os.getpid()):
            return True
        try:
            if sys.platform != "win32" and pid != -1 and os.getsid(abs(pid)) == os.getsid(0):
                return True
            return any(each.pid == self._pid for each in psutil.Process(abs(pid)).parents())
        except (psutil.NoSuchProcess, ProcessLookupError):
            return pid != -1  # The call reports it.


def _absolute(given: Any, dir_fd: int | None) -> str:
    if isinstance(given, int):
        return _path_of(given)
    path = os.fsdecode(given)
    if sys.platform == "win32":
        return os.path.abspath(path)
    if path.startswith("/"):
        return path
    return os.path.join(os.getcwd() if dir_fd in (None, -1) else _path_of(dir_fd), path)  # noqa: PTH109


def _real(path: str) -> str:
    real = os.path.realpath(path)
    return real.removeprefix("\\\\?\\") if real[5:6] == ":" else real


def _path_of(descriptor: Any) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    if sys.platform == "linux":
        return os.readlink(f"/proc/self/fd/{descriptor}")
    return os.devnull  # Windows changes a file through a descriptor only if it may be written.


def _is_own_stream(path: str, real: str) -> bool:
    if sys.platform == "win32":
        return not {path.lower(), real.lower()}.isdisjoint(("nul", "\\\\.\\nul"))
    is_named = os.path.isfile(real) or os.path.isdir(real)  # noqa: PTH113
    return is_inside_any(os.path.normpath(path), _OWN_STREAMS) and not is_named


def _contains_any(folder: str, paths: Any) -> bool:
    return any(is_inside(path, folder) for path in paths)


def _unix_address(sock: Any, address: Any) -> str | None:
    if address is None or (sock is not None and sock.family != _AF_UNIX):
        return None
    return os.fsdecode(bytes(address) if isinstance(address, bytearray) else address)


def _called_from(names: tuple[str, ...]) -> bool:
    """Whether a function or a module of one of these names is among the last few callers."""
    frame: Any = sys._getframe(1)
    for _ in range(10):
        if frame.f_code.co_name in names or frame.f_globals.get("__name__") in names:
            return True
        if (frame := frame.f_back) is None:
            break
    return False
