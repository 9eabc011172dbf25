"""Workers on Windows. Each is spawned into a job object, which ends its whole tree at once.

The system closes the job when the host dies, so no worker outlives it.
"""

import asyncio
import ctypes
import socket
import subprocess
import sys
from ctypes import wintypes
from pathlib import Path

import psutil

from nekohost.host.processes.process import Process, worker_environment

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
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


class Launcher:
    async def launch(self, python: Path | None) -> Process:
        """Spawn a worker with `python`, or with the host's own. Raises `OSError`."""
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.set_inheritable(True)
            child = await asyncio.create_subprocess_exec(
                *(python or sys.executable, "-P", "-m", "nekohost.worker", str(theirs.fileno())),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=worker_environment(),
                startupinfo=subprocess.STARTUPINFO(
                    lpAttributeList={"handle_list": [theirs.fileno()]}
                ),
                # Suspended until it is in the job, or a venv's launcher would start a child first.
                creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW,
            )
        try:
            job = _job_around(child.pid)
        except OSError:
            child.kill()
            ours.close()
            raise
        psutil.Process(child.pid).resume()

        async def kill() -> None:
            _kernel32.TerminateJobObject(job, 1)

        assert child.stdout is not None
        exited = asyncio.create_task(child.wait())
        return Process(child.pid, ours, child.stdout, exited, kill, lambda: _close(job))

    async def close(self) -> None:
        """Each worker's job is closed with it, so nothing is left here."""


def _job_around(pid: int) -> wintypes.HANDLE:
    job = wintypes.HANDLE(_kernel32.CreateJobObjectW(None, None))
    process = wintypes.HANDLE(_kernel32.OpenProcess(_PROCESS_TERMINATE_AND_SET_QUOTA, False, pid))
    limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
    try:
        if not (
            _kernel32.SetInformationJobObject(
                job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
            and _kernel32.AssignProcessToJobObject(job, process)
        ):
            error = ctypes.WinError(ctypes.get_last_error())
            _close(job)
            raise error
    finally:
        _close(process)
    return job


def _close(handle: wintypes.HANDLE) -> None:
    _kernel32.CloseHandle(handle)
