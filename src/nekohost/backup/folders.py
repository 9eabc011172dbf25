"""A folder in which a running plugin may swap anything for a link or a pipe, at any moment."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

_JUNCTION = 0xA0000003


@dataclass(frozen=True)
class Folder:
    path: Path
    descriptor: int | None = None
    """Names are looked up through it, whatever has become of `path`. Windows has none."""

    def names(self) -> list[str]:
        return sorted(os.listdir(self.path if self.descriptor is None else self.descriptor))  # noqa: PTH208

    def status(self, name: str, *, follow: bool = False) -> os.stat_result:
        return os.stat(self._at(name), dir_fd=self.descriptor, follow_symlinks=follow)

    def link_target(self, name: str) -> str:
        return os.readlink(self._at(name), dir_fd=self.descriptor)

    @contextmanager
    def enter(self, name: str, *, follow: bool = False) -> Iterator["Folder"]:
        if sys.platform == "win32":
            yield Folder(self.path / name)
        else:
            descriptor = self._open(name, os.O_RDONLY | os.O_DIRECTORY, follow)
            try:
                yield Folder(self.path / name, descriptor)
            finally:
                os.close(descriptor)

    def open(self, name: str) -> BinaryIO:
        """Raises `FileNotFoundError` if no plain file has that name."""
        if stat.S_ISREG(self.status(name).st_mode):
            file = open(name, "rb", 0, opener=lambda _, flags: self._open(name, flags))  # noqa: SIM115
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                return file
            file.close()
        raise FileNotFoundError(errno.ENOENT, "it is not a plain file")

    def _open(self, name: str, flags: int, follow: bool = False) -> int:
        if sys.platform != "win32":
            flags |= os.O_NONBLOCK | (0 if follow else os.O_NOFOLLOW)
        try:
            return os.open(self._at(name), flags, dir_fd=self.descriptor)
        except OSError as error:
            if error.errno in (errno.ELOOP, errno.ENOTDIR, errno.ENXIO):
                raise FileNotFoundError(errno.ENOENT, "it has just been replaced") from error
            raise

    def _at(self, name: str) -> str | Path:
        return self.path / name if self.descriptor is None else name


def is_link(found: os.stat_result) -> bool:
    return stat.S_ISLNK(found.st_mode) or getattr(found, "st_reparse_tag", 0) == _JUNCTION
