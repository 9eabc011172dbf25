"""Which of the host's libraries a plugin can share with others, judged from its files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from nekohost.host.libraries.imports import import_words
from nekohost.support.plain_files import open_plain_file
from nekohost.support.sources import source_files
from nekohost.wire.shared_libraries import SHARED_LIBRARIES

_USED_THROUGH_THE_SDK = {
    "pydantic": ("PluginSettings", "SettingsField", "sdk.plugin import *"),
    "openai": ("models.get_client", "utils.llm_client"),
}
_WORDS = [
    *(word for words in _USED_THROUGH_THE_SDK.values() for word in words),
    *(start for library in SHARED_LIBRARIES.values() for start in library.variables),
]


@dataclass(frozen=True)
class Sharing:
    libraries: tuple[str, ...] = ()
    """Those of `SHARED_LIBRARIES` that the plugin seems to use, in that order."""
    own_modules: frozenset[str] = frozenset()
    """The top-level modules that it brings. No library that looks for one of them is shared."""


def plan_sharing(folder: Path, library_paths: Iterable[Path], variables: Iterable[str]) -> Sharing:
    """`variables` are those that the plugin gets and a fork server does not.

    A wrong guess at what it uses costs only time or memory. This reads the disk.
    """
    own = {name.partition(".")[0] for path in library_paths for name in os.listdir(path)}  # noqa: PTH208
    mentioned = set(variables)
    for file in source_files(folder):
        with suppress(OSError):  # The worker reports it, if the file is ever imported.
            status = file.stat()
            mentioned |= _mentioned_in(file, status.st_mtime_ns, status.st_size, status.st_ino)

    def is_used(name: str) -> bool:
        return not mentioned.isdisjoint((name, *_USED_THROUGH_THE_SDK.get(name, ())))

    def is_hosts(name: str) -> bool:
        library = SHARED_LIBRARIES[name]
        is_set_up = any(each.startswith(library.variables) for each in mentioned)
        return not (name in own or is_set_up) and all(map(is_hosts, library.needs))

    used = set(filter(is_used, SHARED_LIBRARIES))
    used.update(*(SHARED_LIBRARIES[name].needs for name in used))
    libraries = (name for name in SHARED_LIBRARIES if name in used and is_hosts(name))
    return Sharing(tuple(libraries), frozenset(own))


@lru_cache(maxsize=16384)
def _mentioned_in(file: Path, *_version: int) -> frozenset[str]:
    with open_plain_file(file) as opened:
        source = opened.read()
    imported = SHARED_LIBRARIES.keys() & map(bytes.decode, import_words(source))
    return frozenset({*imported, *(word for word in _WORDS if word.encode() in source)})
