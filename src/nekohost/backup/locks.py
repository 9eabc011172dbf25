"""The locks that an SQLite reader takes, without SQLite.

SQLite itself must not open a plugin's database here. It obeys the files beside it, and a forged
journal can have it delete any file. The offsets are from https://sqlite.org/walformat.html and
https://sqlite.org/fileformat2.html#the_lock_byte_page.
"""

import sys
import time
from typing import BinaryIO

DATABASE_READER = 0x40000002, 510
"""In the database. Without a WAL, nobody can commit. With one, nobody can delete the WAL."""
WAL_READERS = 123, 2
"""In the -shm file. Commits go on, but none is copied to the database, nor is the WAL restarted."""


def share(file: BinaryIO, place: tuple[int, int], patience: float) -> bool:
    """Take a shared lock, which lasts until the file is closed. False if a writer keeps it."""
    deadline = time.monotonic() + patience
    while not _try_to_share(file, *place):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.0005)
    return True


if sys.platform == "win32":
    import ctypes
    import msvcrt

    _FAIL_IMMEDIATELY = 1

    def _try_to_share(file: BinaryIO, start: int, length: int) -> bool:
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
        overlapped = (ctypes.c_size_t * 5)(0, 0, start)
        lock = ctypes.windll.kernel32.LockFileEx
        return bool(lock(handle, _FAIL_IMMEDIATELY, 0, length, 0, overlapped))

else:
    import fcntl

    def _try_to_share(file: BinaryIO, start: int, length: int) -> bool:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, length, start)
        except OSError:
            return False
        return True
