"""Making audit events for what raises none: uvloop, and a few corners of the standard library."""

import os
import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from nekohost.worker.confinement.guard import Guard

_SQLITE_OK, _SQLITE_DENY, _SQLITE_ATTACH = 0, 1, 24


def audit_the_rest(guard: Guard) -> None:
    if sys.platform != "win32":
        import _posixsubprocess

        _tell_dir_fd(guard)
        # `multiprocessing` starts its interpreters with this.
        _before(_posixsubprocess, "fork_exec", lambda command, *_: _starting(command[0]))
        for name in ("mkfifo", "mknod"):
            _before(os, name, lambda path, *_, dir_fd=None, **__: _making(path, dir_fd))
    if not guard.is_sandboxed:
        _audit_attached_databases()


@cache
def audit_uvloop() -> None:
    """Its sockets and processes are libuv's. Call this once the libraries can be imported."""
    if sys.platform == "win32":
        return
    from uvloop import Loop

    def reaching(_: Any, factory: Any = None, host: Any = None, *__: Any, **options: Any) -> None:
        if not options.get("sock"):
            sys.audit("socket.getaddrinfo", host)

    def unix(event: str) -> Callable[..., None]:
        return lambda _, factory=None, path=None, *__, **___: sys.audit(event, None, path)

    _before(Loop, "create_connection", reaching)
    _before(Loop, "create_server", reaching)
    _before(Loop, "create_datagram_endpoint", _opening_datagrams)
    _before(Loop, "getaddrinfo", lambda _, host, *__, **___: sys.audit("socket.getaddrinfo", host))
    _before(Loop, "create_unix_connection", unix("socket.connect"))
    _before(Loop, "create_unix_server", unix("socket.bind"))
    _before(
        Loop, "sock_connect", lambda _, sock, address: sys.audit("socket.connect", sock, address)
    )
    _before(Loop, "subprocess_exec", lambda _, factory, program, *__, **___: _starting(program))
    _before(Loop, "subprocess_shell", lambda _, factory, cmd, **__: sys.audit("os.system", cmd))


def _before(owner: Any, name: str, announce: Callable[..., object]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def announced(*arguments: Any, **options: Any) -> Any:
        announce(*arguments, **options)
        return original(*arguments, **options)

    setattr(owner, name, announced)


def _starting(program: Any) -> None:
    sys.audit("os.exec", program, (), None)


def _making(path: Any, dir_fd: int | None) -> None:
    sys.audit("os.mkfifo", path, dir_fd)


def _opening_datagrams(
    _: Any, factory: Any = None, local_addr: Any = None, remote_addr: Any = None, **options: Any
) -> None:
    address = remote_addr or local_addr
    if isinstance(address, str | bytes):
        sys.audit("socket.connect" if remote_addr else "socket.bind", None, address)
    elif not options.get("sock"):
        sys.audit("socket.getaddrinfo", address and address[0])


def _tell_dir_fd(guard: Guard) -> None:
    original, thread = os.open, guard.thread

    @wraps(original)
    def open_at(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        thread.dir_fd = dir_fd
        try:
            return original(path, flags, mode, dir_fd=dir_fd)
        finally:
            thread.dir_fd = None

    os.open = open_at
    os.supports_dir_fd.add(open_at)


def _audit_attached_databases() -> None:
    """`ATTACH` and `VACUUM INTO` open a file from inside SQL."""
    import sqlite3

    original = sqlite3.connect

    def authorize(action: int, file: str | None, *_: Any) -> int:
        if action == _SQLITE_ATTACH and file:
            try:
                sys.audit("sqlite3.connect", file)
            except PermissionError:
                return _SQLITE_DENY
        return _SQLITE_OK

    @wraps(original)
    def connect(*arguments: Any, **options: Any) -> Any:
        connection = original(*arguments, **options)
        connection.set_authorizer(authorize)
        return connection

    sqlite3.connect = sqlite3.dbapi2.connect = connect  # type: ignore[assignment, unused-ignore]
