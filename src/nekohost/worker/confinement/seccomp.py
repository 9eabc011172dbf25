"""The seccomp filter: what Landlock does not cover, or does not cover in this kernel.

A filter sees numbers and never paths. So a call that changes a file's mode, owner or times, or
that names a process, goes to the host's broker (`host/confinement/broker.py`).
"""

import errno
import os
import socket
import sys
from functools import cache

from nekohost.support import system_calls
from nekohost.wire.policy import Kernel

assert sys.platform == "linux"

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST = 0x20, 0x54, 0x15, 0x35
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_FIRST_X32_CALL = 1 << 30
_RLIMIT_LOCKS = 10
_TYPING_INTO_TERMINALS = (0x5412, 0x541C)
_SETTING_FILE_FLAGS = (0x40086602, 0x401C5820, 0x40806685)
_SETTING_SIGNAL_OWNER = (0x8901, 0x8902)
_F_SETOWN = (8, 15)

_instruction = system_calls.instruction


def _fail(code: int) -> bytes:
    return _instruction(system_calls.RETURN, 0x50000 | code)


_ALLOW = _instruction(system_calls.RETURN, system_calls.ALLOW)
_ASK_BROKER = _instruction(system_calls.RETURN, 0x7FC00000)
_REFUSE = _fail(errno.EACCES)
_MISSING = _fail(errno.ENOSYS)  # Programs then fall back on an older call.


@cache
def build_filter(kernel: Kernel, network: bool, programs: bool, desktop: bool) -> bytes:
    other_processor = _instruction(_IF_EQUAL, system_calls.ARCHITECTURE, if_true=1) + _MISSING
    x32 = _instruction(_IF_AT_LEAST, _FIRST_X32_CALL, if_false=1) + _MISSING
    program = (
        _instruction(_LOAD, _ARCHITECTURE_AT)
        + other_processor
        + _instruction(_LOAD, _NUMBER_AT)
        + x32
    )
    rules = {
        **_file_rules(kernel),
        **_process_rules(kernel),
        **_socket_rules(kernel, network, desktop),
    }
    rules["io_uring_setup"] = _MISSING  # Its operations would pass no filter.
    rules["add_key request_key keyctl bpf perf_event_open userfaultfd syslog"] = _REFUSE
    rules["mq_open mq_unlink msgget msgctl msgsnd msgrcv"] = _REFUSE
    if not desktop:  # X11 and ALSA share memory this way.
        rules["shmget shmat shmctl semget semctl semop semtimedop"] = _REFUSE
    if not programs:
        rules["execve execveat"] = _REFUSE
    owner = () if kernel.scopes_signals else _SETTING_SIGNAL_OWNER
    rules["ioctl"] = _if_argument(
        1, (*_TYPING_INTO_TERMINALS, *_SETTING_FILE_FLAGS, *owner), _REFUSE
    )
    for names, verdict in rules.items():
        for number in filter(None, map(system_calls.NUMBERS.get, names.split())):
            program += _instruction(_IF_EQUAL, number, if_false=len(verdict) // 8) + verdict
    return program + _ALLOW


def _file_rules(kernel: Kernel) -> dict[str, bytes]:
    attributes = "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
    rules = {
        # As on a file system that has none, which copying expects.
        attributes: _fail(errno.ENOTSUP),
        "setxattrat removexattrat file_setattr utime utimes futimesat": _MISSING,
    }
    if kernel.has_broker:
        rules["chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utimensat"] = (
            _ASK_BROKER
        )
    if not kernel.sees_truncation:
        rules["truncate"] = _ASK_BROKER if kernel.has_broker else _REFUSE
        rules["openat2"] = _MISSING
        unwritable = (os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE)
        for name, flags in (("open", 1), ("openat", 2)):
            rules[name] = _if_argument(flags, unwritable, _REFUSE, mask=os.O_TRUNC | os.O_ACCMODE)
    return rules


def _process_rules(kernel: Kernel) -> dict[str, bytes]:
    if_in_family = _ASK_BROKER if kernel.has_broker else _REFUSE
    own_or_family = _if_argument(0, (0,), _ALLOW, if_in_family)
    # That limit is the mark by which the host finds all that a plugin has started.
    new_limit = _if_argument(1, (_RLIMIT_LOCKS,), _REFUSE, own_or_family)
    rules = {
        "setrlimit": _if_argument(0, (_RLIMIT_LOCKS,), _REFUSE),
        "prlimit64": _if_argument(
            2, (0,), _if_argument(2, (0,), _ALLOW, new_limit, high=True), new_limit
        ),
    }
    if kernel.has_broker:
        rules["sched_setaffinity sched_setattr sched_setparam sched_setscheduler"] = own_or_family
        rules["setpriority ioprio_set"] = _ASK_BROKER
    if kernel.has_broker and not kernel.scopes_signals:
        rules["kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"] = own_or_family
        rules["pidfd_send_signal"] = _MISSING
        rules["fcntl"] = _if_argument(1, _F_SETOWN, _REFUSE)
    return rules


def _socket_rules(kernel: Kernel, network: bool, desktop: bool) -> dict[str, bytes]:
    has_unix = kernel.sees_unix_sockets or desktop
    families = (socket.AF_UNIX,) * has_unix + (socket.AF_INET, socket.AF_INET6) * network
    routes = _if_argument(
        0, (socket.AF_NETLINK,) * network, _if_argument(2, (0,), _ALLOW, _REFUSE), _REFUSE
    )
    # One of a pair of datagram sockets can still send to any address.
    connected = _if_argument(
        1, (socket.SOCK_STREAM, socket.SOCK_SEQPACKET), _ALLOW, _REFUSE, mask=0xF
    )
    return {
        "socket": _if_argument(0, families, _ALLOW, routes),
        "socketpair": _if_argument(
            0, (socket.AF_UNIX,), _ALLOW if has_unix else connected, _REFUSE
        ),
    }


def _if_argument(
    argument: int,
    values: tuple[int, ...],
    then: bytes,
    otherwise: bytes = _ALLOW,
    *,
    mask: int = 0xFFFFFFFF,
    high: bool = False,
) -> bytes:
    """Choose by whether an argument's low half, or its `high` one, is among `values`."""
    steps = _instruction(_LOAD, _ARGUMENTS_AT + 8 * argument + 4 * high) + _instruction(_AND, mask)
    for later, value in reversed(list(enumerate(values))):
        steps += _instruction(_IF_EQUAL, value, if_true=later + len(otherwise) // 8)
    return steps + otherwise + then
