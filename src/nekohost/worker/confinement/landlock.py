"""Landlock: which files, Unix sockets and processes the kernel lets this process reach."""

import os
import stat
import struct
import sys
from collections.abc import Sequence
from contextlib import suppress

from nekohost.support.system_calls import system_call  # type: ignore[attr-defined, unused-ignore]
from nekohost.wire.policy import Place, Policy, is_inside

assert sys.platform == "linux"

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 1 << 1, 1 << 2, 1 << 3
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE, _IOCTL_DEV, _RESOLVE_UNIX = 1 << 14, 1 << 15, 1 << 16
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV | _RESOLVE_UNIX
_ACCESS = {
    "read": _EXECUTE | _READ_FILE | _READ_DIR,
    "write": (_RESOLVE_UNIX - 1) & ~_MAKE_DEVICES,
    "device": _READ_FILE | _READ_DIR | _WRITE_FILE | _TRUNCATE | _IOCTL_DEV,
    "socket": _RESOLVE_UNIX,
}
_KNOWN_SINCE = {9: _RESOLVE_UNIX, 5: _IOCTL_DEV, 3: _TRUNCATE, 2: 1 << 13}
"""The highest bit that each version of Landlock knows."""
_SCOPE_ABSTRACT_SOCKETS, _SCOPE_SIGNALS = 1, 2
_PATH_BENEATH = 1
_HANDLE = os.O_PATH | os.O_NOFOLLOW | os.O_CLOEXEC


def restrict(policy: Policy) -> None:
    version = policy.kernel.landlock
    known = next(2 * bit - 1 for since, bit in _KNOWN_SINCE.items() if version >= since)
    scopes = _SCOPE_SIGNALS | (0 if policy.desktop else _SCOPE_ABSTRACT_SOCKETS)
    handled = struct.pack("QQQ", known, 0, scopes if policy.kernel.scopes_signals else 0)
    ruleset = system_call("landlock_create_ruleset", handled, len(handled), 0)
    for path, access, holes in (*policy.places, Place(f"/proc/{os.getpid()}", "read")):
        try:
            handle = os.open(path, _HANDLE)
        except OSError:
            continue  # It is not there, or not this user's to reach.
        # A folder on the way may have become a link since the host looked.
        if os.readlink(f"/proc/self/fd/{handle}") == path:  # noqa: PTH115
            _allow(ruleset, handle, path, _ACCESS[access] & known, holes)
        os.close(handle)
    system_call("landlock_restrict_self", ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, handle: int, path: str, access: int, holes: Sequence[str]) -> None:
    """Landlock has no exceptions, so a folder with a hole is allowed one entry at a time."""
    is_folder = stat.S_ISDIR(os.fstat(handle).st_mode)
    if not (holes and is_folder):
        _add_rule(ruleset, handle, access if is_folder else access & _FOR_FILES)
        return
    _add_rule(ruleset, handle, access & _READ_DIR)
    try:
        entries = [each for each in os.scandir(path) if not each.is_symlink()]
    except OSError:
        return
    depth = len(path.rstrip("/")) + 1
    on_the_way = {hole[depth:].partition("/")[0] for hole in holes}
    for entry in entries:
        if entry.path in holes:
            continue
        inner = [h for h in holes if is_inside(h, entry.path)] if entry.name in on_the_way else ()
        try:
            child = os.open(entry.name, _HANDLE, dir_fd=handle)
        except OSError:
            continue
        if inner:
            _allow(ruleset, child, entry.path, access, inner)
        else:
            with suppress(OSError):  # A folder has been replaced by a file meanwhile.
                _add_rule(ruleset, child, access if entry.is_dir() else access & _FOR_FILES)
        os.close(child)


def _add_rule(ruleset: int, handle: int, access: int) -> None:
    if access:
        rule = struct.pack("=Qi", access, handle)
        system_call("landlock_add_rule", ruleset, _PATH_BENEATH, rule, 0)
