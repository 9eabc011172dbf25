"""Opening a file in a folder where a plugin may have put a pipe or a link in its place."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

_NO_WAITING = getattr(os, "O_NONBLOCK", 0)


def open_plain_file(path: Path, inside: Path | None = None) -> BinaryIO:
    """Raises `OSError` for a pipe or a device, and for a link that leads out of `inside`.

    Give `inside` for a folder that a plugin can write to, or it could have another's file read.
    """
    if inside:
        with pinned(path, lambda real: real.is_relative_to(inside.resolve())) as name:
            return open_plain_file(name)
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NO_WAITING))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise _not_plain()
    return file


@contextmanager
def pinned(path: Path, is_allowed: Callable[[Path], bool]) -> Iterator[Path]:
    """A name for the plain file at `path`, if its real path `is_allowed`. Raises `OSError`.

    On Linux, a link that is made meanwhile cannot lead that name elsewhere. Only there is a plugin
    confined firmly enough for that to matter.
    """
    with ExitStack() as held:
        if sys.platform == "linux":
            descriptor = os.open(path, os.O_PATH)
            held.callback(os.close, descriptor)
            path = Path(f"/proc/self/fd/{descriptor}")
        if not is_allowed(Path(os.path.realpath(path))):
            raise OSError(errno.EACCES, "it is a link that leads out of the plugin's folder")
        if not stat.S_ISREG(path.stat().st_mode):
            raise _not_plain()
        yield path


def _not_plain() -> OSError:
    return OSError(errno.EINVAL, "it is not a plain file")
