"""Which of the host's libraries a plugin can share with others, judged from its files."""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from nekohost.host.libraries.imports import import_words
from nekohost.host.libraries.source_survey import survey
from nekohost.wire.shared_libraries import SHARED_LIBRARIES

_FORKS = sys.platform not in ("win32", "darwin")
_IMPORTED_BY_THE_SDK = {
    "pydantic": (b"PluginSettings", b"SettingsField", b"sdk.plugin import *"),
    "openai": (b"models.get_client", b"utils.llm_client"),
}
"""What a plugin may write that makes the SDK import a library."""
_UNINDENTED_IMPORT = re.compile(rb"^(?:import|from) .*", re.MULTILINE)
_CHANGES_IMPORT_PATH = re.compile(rb"sys\.path(\.(insert|append|extend)|\[| *\+?=)|addsitedir")


@dataclass(frozen=True)
class Sharing:
    libraries: frozenset[str]
    """Those of `SHARED_LIBRARIES` that the plugin may come to import."""
    at_load: frozenset[str]
    """Those of them that it imports as it loads."""
    own_modules: frozenset[str]
    """The top-level modules that it brings, or sets up in its own way before it imports them."""


def plan_sharing(folder: Path, library_paths: Iterable[Path], variables: Iterable[str]) -> Sharing:
    """`variables` are those that the plugin gets and a fork server does not.

    A wrong guess at what it uses costs only time or memory. This reads the disk.
    """
    own = {name.partition(".")[0] for path in library_paths for name in os.listdir(path)}  # noqa: PTH208
    # A server would find this out too, but only once it had imported the library in vain.
    own |= {name for name, each in SHARED_LIBRARIES.items() if not own.isdisjoint(each.extras)}
    own |= _set_up_by(" ".join(variables).encode(errors="replace"))
    libraries, at_load = set[str](), set[str]()
    for found in survey(folder, _sharing_of) if _FORKS else ():
        libraries |= found.libraries
        at_load |= found.at_load
        own |= found.own_modules
    return Sharing(frozenset(libraries - own), frozenset(at_load - own), frozenset(own))


def _sharing_of(source: bytes) -> Sharing:
    indirect = {
        name for name, words in _IMPORTED_BY_THE_SDK.items() if any(it in source for it in words)
    }
    if _CHANGES_IMPORT_PATH.search(source):  # It may have any module from anywhere.
        return Sharing(frozenset(), frozenset(), frozenset(SHARED_LIBRARIES))
    at_load = _imported_in(b"\n".join(_UNINDENTED_IMPORT.findall(source)))
    # Settings are classes, which are made as the plugin loads. A model is asked later, or never.
    return Sharing(
        _imported_in(source) | indirect, at_load | indirect & {"pydantic"}, _set_up_by(source)
    )


def _imported_in(source: bytes) -> frozenset[str]:
    return frozenset(SHARED_LIBRARIES.keys() & map(bytes.decode, import_words(source)))


def _set_up_by(text: bytes) -> frozenset[str]:
    """The libraries that read, as they are imported, a variable which `text` names."""
    return frozenset(
        name
        for name, library in SHARED_LIBRARIES.items()
        if any(variable.encode() in text for variable in library.variables)
    )
