"""From a plugin's rights and the data folder's layout to its policy and its variables."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nekohost.host.confinement import kernel, system
from nekohost.host.confinement.mirror_passwords import settings_with_passwords
from nekohost.support.environment import guarded_variables
from nekohost.support.layout import WRITTEN_BY_HOST, Layout
from nekohost.wire.policy import Place, Policy, is_inside_any, own_entry, those_below
from nekohost.wire.rights import DESKTOP, EVERYTHING, NETWORK, PROGRAMS, Right, RightKind, Rights

_MAX_NAMED_AS_CLOSED = 50
_MAX_LINKS = 40
_FILE_NAME = re.compile(r".+\.[A-Za-z][A-Za-z0-9]{0,6}")


class Tenant(NamedTuple):
    """A plugin, as far as confinement goes."""

    id: str
    folder: Path
    rights: Rights


@dataclass(frozen=True)
class Confinement:
    """Of one plugin among `others`. Its methods read the disk."""

    layout: Layout
    plugin: Tenant
    others: Sequence[Tenant] = ()
    """Their folders have no link in them."""

    @property
    def has_granted_paths(self) -> bool:
        return bool(self._granted_paths())

    def variables(self) -> dict[str, str]:
        """Those that its rights give it, beyond the harmless ones."""
        kinds = {right.kind for right in self.plugin.rights.granted}
        if kinds.isdisjoint((RightKind.ENV, RightKind.DESKTOP, RightKind.EVERYTHING)):
            return {}
        allows = self.plugin.rights.allows
        return {
            name: os.environ[name]
            for name in guarded_variables()
            if allows(_right_to(name)) or allows(_by_name(name))
        }

    def worker_policy(self, report: Callable[[str], None]) -> Policy | None:
        """None if it is not to be confined. Makes the folders that it may write to."""
        if EVERYTHING in self.plugin.rights.granted:
            return None
        storage = self.layout.storage_dir(self.plugin.id)
        for name in ("data", "cache"):
            (storage / name).mkdir(parents=True, exist_ok=True)
        writable = [self.plugin.folder, storage / "data", storage / "cache"]
        writable += [each for each in storage.iterdir() if self._is_loose(each)]
        readable = [storage, storage / "config", self.layout.environments / self.plugin.id]
        return self.policy(writable, readable, report)

    def policy(
        self, writable: Iterable[Path], readable: Iterable[Path], report: Callable[[str], None]
    ) -> Policy:
        rights, closed, desktop = self.plugin.rights, self._closed(), system.desktop_places()
        places = [
            *system.python_places(),
            *(Place(os.path.realpath(path), "write") for path in writable),
            *(Place(os.path.realpath(path), "read") for path in readable),
            *system.system_places(),
            *(system.resolver_places() if rights.allows(NETWORK) else ()),
            *(desktop if rights.allows(DESKTOP) else ()),
            *self._granted_places(closed, report),
        ]
        withheld = guarded_variables() - self.variables().keys()
        # The rest of the data folder is N.E.K.O's, keys and all. Only a right that names it opens it.
        holes = [os.path.realpath(self.layout.root), *closed]
        return Policy(
            plugin_id=self.plugin.id,
            kernel=kernel.this_kernel(),
            places=tuple(_without(holes, place) for place in places),
            folder=str(self.plugin.folder),
            storage=self._storage,
            temporary="",
            network=rights.allows(NETWORK),
            programs=rights.allows(PROGRAMS),
            desktop=rights.allows(DESKTOP),
            closed=tuple(closed[:_MAX_NAMED_AS_CLOSED]),
            desktop_paths=tuple(place.path for place in desktop),
            withheld={name: str(_right_to(name)) for name in withheld},
        )

    def fingerprint(self) -> object:
        """Changes when a running worker's policy has fallen behind, which only a restart mends.

        The kernel ties a rule to a file and not to its name, so the file must be there at the start.
        """
        paths = self._granted_paths()
        folders = (str(each.folder) for each in self.others if paths)
        neighbours = {folder for folder in folders if is_inside_any(folder, paths)}
        if not kernel.this_kernel().landlock:
            return neighbours
        outermost = [path for path in paths if not is_inside_any(path, set(paths) - {path})]
        # For root, /etc has holes and so is allowed file by file.
        watched = [*outermost, *(system.NAME_SERVICE_FILES if system.is_root() else ())]
        return neighbours, list(map(_identity, watched))

    def _granted_paths(self) -> list[str]:
        targets = self.plugin.rights.targets
        return list(filter(os.path.isabs, targets(RightKind.READ) + targets(RightKind.WRITE)))

    def _closed(self) -> list[str]:
        """What no right opens."""
        layout = self.layout
        parts = (layout.own, layout.environments, layout.installations, layout.storage, layout.logs)
        own_parts = list(map(os.path.realpath, parts))
        others = [str(each.folder) for each in self.others]
        for each in self.others if self.has_granted_paths else ():
            storage = layout.storage_dir(each.id)  # The user may have linked these elsewhere.
            others += (os.path.realpath(storage / name) for name in ("", "data", "cache", "config"))
        # Those inside one of the parts are closed with it, unless that is the plugin's own folder.
        covered = {path for part in own_parts for path in those_below(others, part)}
        covered -= set(those_below(others, os.path.realpath(self.plugin.folder)))
        uncovered = (path for path in others if path not in covered)
        return [*own_parts, *settings_with_passwords(), *uncovered]

    def _granted_places(self, closed: list[str], report: Callable[[str], None]) -> list[Place]:
        places, rights = [], self.plugin.rights
        for target in self._granted_paths():
            path = self._follow_users_links(target)
            if path is None:
                report(f"The right to {target} has no effect: a plugin could have made that link.")
            elif is_inside_any(path, closed) and not self._is_own(path, closed):
                report(
                    f"The right to {target} has no effect: it is nekohost's or another plugin's."
                )
            elif Right(RightKind.WRITE, target) not in rights.granted:
                places.append(Place(path, "read"))
            else:
                _create_if_missing(Path(path))
                places.append(Place(path, "socket" if Path(path).is_socket() else "write"))
        return places

    @property
    def _storage(self) -> str:
        return os.path.realpath(self.layout.storage_dir(self.plugin.id))

    def _is_loose(self, entry: Path) -> bool:
        """Whether the plugin has put it directly in its storage, as it could with no confinement."""
        return entry.name not in ("data", "cache", *WRITTEN_BY_HOST) and not entry.is_symlink()

    def _is_own(self, path: str, closed: list[str]) -> bool:
        code = _without(closed, Place(os.path.realpath(self.plugin.folder), "write"))
        return code.holds(path) or bool(own_entry(path, self._storage))

    def _follow_users_links(self, target: str) -> str | None:
        """The real path, or None if a link on the way is where a plugin can or could write."""
        writable = [str(self.layout.root)]
        for each in (self.plugin, *self.others):
            rights = each.rights.granted | each.rights.denied
            paths = [str(each.folder), *(it.target for it in rights if it.kind is RightKind.WRITE)]
            writable += map(os.path.realpath, paths)
        path = Path(target)
        for _ in range(_MAX_LINKS):
            link = next(filter(Path.is_symlink, [*reversed(path.parents), path]), None)
            if link is None:
                return os.path.realpath(path)
            if is_inside_any(os.path.realpath(link.parent), writable):
                return None
            path = link.parent / link.readlink() / path.relative_to(link)
        return None


def _without(closed: list[str], place: Place) -> Place:
    return place._replace(holes=(*place.holes, *those_below(closed, place.path)))


def _by_name(variable: str) -> Right:
    return Right(RightKind.ENV, variable)


def _right_to(variable: str) -> Right:
    is_desktops = sys.platform != "win32" and system.DESKTOP_VARIABLES.fullmatch(variable)
    return DESKTOP if is_desktops else _by_name(variable)


def _create_if_missing(path: Path) -> None:
    """The plugin could not: that is a change to the folder around it."""
    with suppress(OSError):  # Its disk may not be mounted yet. `fingerprint` notices when it is.
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch() if _FILE_NAME.fullmatch(path.name) else path.mkdir()


def _identity(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        found = Path(path).stat()
        return found.st_dev, found.st_ino
    return None
