"""What one confined process may reach. The host builds it; the kernel and the audit hook apply it.

A fresh interpreter is confined before it imports any library, so this needs none.
"""

import json
import os
import sys
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from nekohost.support.layout import WRITTEN_BY_HOST

POLICY_VARIABLE = "NEKOHOST_POLICY"
OPENER = "xdg-open"

Access: TypeAlias = Literal["read", "write", "device", "socket"]

_SERVED_BY: dict[Access, tuple[Access, ...]] = {
    "read": ("read", "write", "device"),
    "write": ("write",),
    "device": ("write", "device"),
    "socket": ("socket",),
}
_fold = str.lower if sys.platform in ("win32", "darwin") else str


def is_inside(path: str, folder: str) -> bool:
    """Or is that folder. Both are absolute and normalised."""
    return _fold(path + os.sep).startswith(_fold(folder.rstrip(os.sep) + os.sep))


def is_inside_any(path: str, folders: Iterable[str]) -> bool:
    return any(is_inside(path, folder) for folder in folders)


def those_below(paths: Iterable[str], folder: str) -> list[str]:
    """Those that are inside `folder`, and are not that folder."""
    start = _fold(folder.rstrip(os.sep) + os.sep)
    return [path for path in paths if _fold(path).startswith(start)]


def own_entry(path: str, storage: str) -> str | None:
    """The file or folder directly in a plugin's `storage` that holds `path`, unless the host's."""
    name = path[len(storage) + 1 :].partition(os.sep)[0] if is_inside(path, storage) else ""
    return f"{storage}{os.sep}{name}" if name and name.lower() not in WRITTEN_BY_HOST else None


class Place(NamedTuple):
    """A file, or a folder with all that is in it but for `holes`. No path has a link in it."""

    path: str
    access: Access
    holes: tuple[str, ...] = ()

    def holds(self, path: str) -> bool:
        return is_inside(path, self.path) and not is_inside_any(path, self.holes)


class Kernel(NamedTuple):
    """What a machine's kernel offers."""

    landlock: int = 0
    """The version of Landlock's interface, or 0 if it cannot be used."""
    has_broker: bool = False
    """Whether seccomp can hand a system call to the host."""

    @property
    def scopes_signals(self) -> bool:
        return self.landlock >= 6

    @property
    def sees_truncation(self) -> bool:
        return self.landlock >= 3

    @property
    def sees_unix_sockets(self) -> bool:
        return self.landlock >= 9

    @property
    def level(self) -> Literal["sandboxed", "guarded"]:
        holds = self.scopes_signals or (self.landlock and self.has_broker)
        return "sandboxed" if holds else "guarded"


class Policy(NamedTuple):
    plugin_id: str
    kernel: Kernel
    places: tuple[Place, ...]
    folder: str
    """The plugin's code."""
    storage: str
    temporary: str
    network: bool
    programs: bool
    desktop: bool
    closed: tuple[str, ...]
    """What no right would open. This and the rest only serve to explain a refusal."""
    desktop_paths: tuple[str, ...]
    withheld: dict[str, str]
    """The host's variables that the process lacks, each with the right that gives it."""

    @property
    def stand_ins(self) -> str:
        """The folder of programs that the host offers in place of the system's."""
        return f"{self.temporary}{os.sep}.bin"

    def allows(self, path: str, access: Access) -> bool:
        kinds = _SERVED_BY[access]
        return any(place.access in kinds and place.holds(path) for place in self.places)

    def with_temporary(self, folder: str) -> "Policy":
        return self._replace(temporary=folder, places=(Place(folder, "write"), *self.places))

    def encode(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @classmethod
    def decode(cls, text: str) -> "Policy":
        plugin_id, kernel, places, *rest = json.loads(text)
        return cls(plugin_id, Kernel(*kernel), tuple(Place(*each) for each in places), *rest)
