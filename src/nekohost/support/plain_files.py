"""Opening a file in a folder where a plugin may have put a pipe or a link in its place."""

import errno
import os
import stat
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

_NO_WAITING = getattr(os, "O_NONBLOCK", 0)


def open_plain_file(path: Path, inside: Path | None = None) -> BinaryIO:
    """Raises `OSError` for a pipe or a device, and for a link that leads out of `inside`.

    Give `inside` for a folder that a plugin can write to, or it could have another's file read.
    """
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NO_WAITING))  # noqa: SIM115
    with ExitStack() as undo:
        undo.callback(file.close)
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(errno.EINVAL, "it is not a plain file")
        # Linux tells which file is open, whatever has become of the link since.
        opened = Path(f"/proc/self/fd/{file.fileno()}") if sys.platform == "linux" else path
        if inside and not opened.resolve().is_relative_to(inside.resolve()):
            raise OSError(errno.EACCES, f"it is a link that leads out of {inside}")
        undo.pop_all()
    return file
