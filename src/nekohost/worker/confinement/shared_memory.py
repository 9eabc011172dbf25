"""Keeping `multiprocessing`'s semaphores and shared memory in the plugin's temporary folder.

The C library keeps them in /dev/shm, which Landlock can only open as a whole, with the shared
memory of every other program in it. A mapped file anywhere else serves as well.
"""

import _multiprocessing  # type: ignore[import-not-found, unused-ignore]
import _posixshmem  # type: ignore[import-not-found, unused-ignore]
import ctypes
import mmap
import os
import sys
from pathlib import Path
from typing import Any

from nekohost.support import system_calls

assert sys.platform == "linux"

_SEMAPHORE_BYTES = 128
_SemLock: Any = _multiprocessing.SemLock
_IS_GLIBC = hasattr(system_calls.libc, "gnu_get_libc_version")
_folder = ""


def share_memory_in(folder: str) -> None:
    global _folder
    _folder = folder
    vars(_multiprocessing).update(SemLock=_Semaphore, sem_unlink=_unlink)
    vars(_posixshmem).update(shm_open=_open, shm_unlink=_unlink)


def _open(name: str, flags: int, mode: int = 0o600) -> int:
    return os.open(Path(_folder, f"shm.{name.lstrip('/')}"), flags, mode)


def _unlink(name: str) -> None:
    Path(_folder, f"shm.{name.lstrip('/')}").unlink()


class _Semaphore(_SemLock):  # type: ignore[misc]
    name: str | None = None

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        semaphore = cls._mapped(name, os.O_CREAT | os.O_EXCL, kind, maxvalue)
        if unlink:
            _unlink(name)
            semaphore.name = None
        if system_calls.libc.sem_init(ctypes.c_void_p(semaphore.handle), 1, value):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return semaphore

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> Any:
        return cls._mapped(name, 0, kind, maxvalue)

    @classmethod
    def _mapped(cls, name: str, flags: int, kind: int, maxvalue: int) -> Any:
        with os.fdopen(_open(name, os.O_RDWR | flags), "r+b") as file:
            file.truncate(_SEMAPHORE_BYTES)
            memory = ctypes.c_char.from_buffer(mmap.mmap(file.fileno(), _SEMAPHORE_BYTES))
        semaphore = super()._rebuild(ctypes.addressof(memory), kind, maxvalue, None)
        semaphore.memory, semaphore.name = memory, name
        if not _IS_GLIBC:  # musl crashes on closing a semaphore that it did not open.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(semaphore))
        return semaphore
