"""Keeping the bytecode of libraries, whose folders a confined plugin may not write to.

Python would otherwise compile them again at every start. The copies lie among the plugin's own
code, which it may change anyway, and which an upgrade or an uninstall takes away.
"""

import os
import zlib
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from typing import Any

from nekohost.wire.policy import Policy, is_inside


def keep_bytecode(policy: Policy) -> None:
    read, write = SourceFileLoader.get_data, SourceFileLoader.set_data

    def place_of(path: str) -> str:
        if not path.endswith(".pyc") or is_inside(path, policy.folder):
            return path
        name = f"{zlib.crc32(os.fsencode(path)):08x}-{path.rpartition(os.sep)[2]}"
        return os.sep.join([policy.folder, "__pycache__", "libraries", name])  # noqa: PTH118

    def get_data(loader: SourceFileLoader, path: Any) -> bytes:
        with suppress(OSError):
            return read(loader, place_of(os.fspath(path)))
        return read(loader, path)

    def set_data(loader: SourceFileLoader, path: str, data: bytes, **options: Any) -> None:
        write(loader, place_of(path), data, **options)

    SourceFileLoader.get_data = get_data  # type: ignore[assignment, method-assign]
    SourceFileLoader.set_data = set_data  # type: ignore[assignment, method-assign]
