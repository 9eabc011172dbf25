"""A Windows job object, which ends a whole tree of processes at once.

The system closes the job when the host dies, so no worker outlives it.
"""

import ctypes
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_PROCESS_TERMINATE_AND_SET_QUOTA = 0x101
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = wintypes.HANDLE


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


class Job:
    def __init__(self, pid: int) -> None:
        """Put a process, and all that it will start, in a new job. If that fails, end it."""
        self._handle = job = wintypes.HANDLE(_kernel32.CreateJobObjectW(None, None))
        process = wintypes.HANDLE(_kernel32.OpenProcess(_PROCESS_TERMINATE_AND_SET_QUOTA, 0, pid))
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        try:
            if not (
                _kernel32.SetInformationJobObject(
                    job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
                )
                and _kernel32.AssignProcessToJobObject(job, process)
            ):
                error = ctypes.WinError(ctypes.get_last_error())
                _kernel32.TerminateProcess(process, 1)
                self.close()
                raise error
        finally:
            _kernel32.CloseHandle(process)

    async def kill(self) -> None:
        _kernel32.TerminateJobObject(self._handle, 1)

    def close(self) -> None:
        _kernel32.CloseHandle(self._handle)
        self._handle = wintypes.HANDLE()
