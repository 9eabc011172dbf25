"""A Windows job object, which ends a whole tree of processes at once.

The system closes the job when the host dies, so no worker outlives it.
"""

import ctypes
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from ctypes import wintypes
from typing import Any

assert sys.platform == "win32"

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_HANDLE_LIST, _JOB_LIST = 0x20002, 0x2000D
_UNICODE_ENVIRONMENT, _EXTENDED_STARTUP_INFO = 0x400, 0x80000
_INFINITE = -1

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = wintypes.HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with only the field that is set spelled out."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("other_basic_limits", ctypes.c_size_t * 4),
        ("priority_and_scheduling", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory_limits", ctypes.c_size_t * 4),
    )


class _StartupInfo(ctypes.Structure):
    """STARTUPINFOEXW, likewise."""

    _fields_ = (
        ("size", wintypes.DWORD),
        ("names", wintypes.LPWSTR * 3),
        ("window", wintypes.DWORD * 7),
        ("flags", wintypes.DWORD),
        ("show_and_reserved", wintypes.WORD * 2),
        ("reserved", wintypes.LPVOID),
        ("streams", wintypes.HANDLE * 3),
        ("attributes", wintypes.LPVOID),
    )


class _ProcessInformation(ctypes.Structure):
    _fields_ = (
        ("process", wintypes.HANDLE),
        ("thread", wintypes.HANDLE),
        ("ids", wintypes.DWORD * 2),
    )


class Job:
    """Making one, and `spawn`, raise `OSError`."""

    def __init__(self) -> None:
        self._handle = wintypes.HANDLE(_kernel32.CreateJobObjectW(None, None))
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        kind, size = _EXTENDED_LIMIT_INFORMATION, ctypes.sizeof(limits)
        _check(_kernel32.SetInformationJobObject(self._handle, kind, ctypes.byref(limits), size))

    def spawn(
        self, command: list[str], env: dict[str, str], stdin: int, output: int
    ) -> Future[int]:
        """Start a program in the job, with these two handles. Gives its exit status.

        `subprocess` could only add it afterwards, and a host killed before then would leave it.
        """
        for handle in (stdin, output):
            os.set_handle_inheritable(handle, True)
        variables = "".join(f"{name}={env[name]}\0" for name in sorted(env, key=str.upper))
        inherited, created = (wintypes.HANDLE * 2)(stdin, output), _ProcessInformation()
        with _attribute_list({_JOB_LIST: self._handle, _HANDLE_LIST: inherited}) as attributes:
            startup = _StartupInfo(
                size=ctypes.sizeof(_StartupInfo),
                flags=subprocess.STARTF_USESTDHANDLES,
                streams=(stdin, output, output),
                attributes=attributes,
            )
            succeeded = _kernel32.CreateProcessW(
                command[0],
                ctypes.create_unicode_buffer(subprocess.list2cmdline(command)),
                None,
                None,
                True,  # It inherits the handles that are listed.
                _EXTENDED_STARTUP_INFO | _UNICODE_ENVIRONMENT | subprocess.CREATE_NO_WINDOW,
                ctypes.create_unicode_buffer(f"{variables}\0"),
                None,
                ctypes.byref(startup),
                ctypes.byref(created),
            )
            _check(succeeded)
        _kernel32.CloseHandle(wintypes.HANDLE(created.thread))
        return _exit_status(wintypes.HANDLE(created.process))

    async def kill(self) -> None:
        _kernel32.TerminateJobObject(self._handle, 1)

    def close(self) -> None:
        _kernel32.CloseHandle(self._handle)
        self._handle = wintypes.HANDLE()


@contextmanager
def _attribute_list(values: dict[int, Any]) -> Iterator[int]:
    """The address of a PROC_THREAD_ATTRIBUTE_LIST."""
    initialize, size = _kernel32.InitializeProcThreadAttributeList, ctypes.c_size_t()
    initialize(None, len(values), 0, ctypes.byref(size))  # This only tells the size.
    attributes = ctypes.create_string_buffer(size.value)
    _check(initialize(attributes, len(values), 0, ctypes.byref(size)))
    try:
        for key, value in values.items():
            item = ctypes.c_size_t(key), ctypes.byref(value), ctypes.c_size_t(ctypes.sizeof(value))
            _check(_kernel32.UpdateProcThreadAttribute(attributes, 0, *item, None, None))
        yield ctypes.addressof(attributes)
    finally:
        _kernel32.DeleteProcThreadAttributeList(attributes)


def _exit_status(process: wintypes.HANDLE) -> Future[int]:
    def wait() -> None:
        status = wintypes.DWORD()
        _kernel32.WaitForSingleObject(process, _INFINITE)
        _kernel32.GetExitCodeProcess(process, ctypes.byref(status))
        _kernel32.CloseHandle(process)
        with suppress(InvalidStateError):  # Nobody waits for it any more.
            exited.set_result(status.value)

    exited = Future[int]()
    threading.Thread(target=wait, name="nekohost-waiter", daemon=True).start()
    return exited


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())
