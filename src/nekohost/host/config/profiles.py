"""Profiles: named overlays on a plugin's config, of which one may be active.

A plugin may ship some beside its manifest. Every write goes to its storage folder, whose files
then take the place of the shipped ones.
"""

import os
import re
from pathlib import Path

from nekohost.host.config.documents import Documents
from nekohost.host.manifest import Manifest
from nekohost.support.environment import harmless_environment
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_optional_toml
from nekohost.wire.messages import Table

_INDEX = "profiles.toml"
_NAME = re.compile(r"(?!(?:CON|PRN|AUX|NUL|COM\d|LPT\d)\b)\w(?:[\w .-]{0,62}\w)?", re.IGNORECASE)


class Profiles:
    """The profiles as they are on disk at the moment of construction."""

    def __init__(
        self, manifest: Manifest, config_dir: Path, documents: Documents | None = None
    ) -> None:
        self._documents = documents = documents or Documents()
        self._places = (config_dir, manifest.folder)
        self._index = config_dir / _INDEX
        source = next(
            (place / _INDEX for place in self._places if documents.exists(place / _INDEX)), None
        )
        index = (self._read(source) if source else manifest.document["plugin"]).get(
            "config_profiles"
        )
        index = index if isinstance(index, dict) else {}
        files = index.get("files")
        self.files = {k: str(v) for k, v in files.items()} if isinstance(files, dict) else {}
        self.active: str | None = str(index.get("active") or "") or None

    def describe(self) -> Table:
        files = {
            name: {"path": path, "resolved_path": str(found), "exists": self.exists(name)}
            for name, path in self.files.items()
            if (found := self.locate(name))
        }
        return {
            "profiles_path": str(self._index),
            "profiles_exists": self._index.exists(),
            "config_profiles": {"active": self.active, "files": files} if files else None,
        }

    def exists(self, name: str) -> bool:
        path = self.locate(name)
        return path is not None and self._documents.exists(path)

    def read(self, name: str) -> Table:
        path = self.locate(name)
        return _without_manifest_keys(self._read(path), path) if path else {}

    def write(self, name: str, overlay: Table) -> None:
        """The first profile to be written becomes the active one."""
        if not _NAME.fullmatch(name):
            message = f"{name!r} cannot name a profile. Use up to 64 letters, digits, '_' and '-'."
            raise HostError(Code.VALIDATION_ERROR, message)
        if twin := next((n for n in self.files if n != name and n.lower() == name.lower()), None):
            raise HostError(
                Code.VALIDATION_ERROR, f"The profile {twin!r} exists. Use that spelling."
            )
        self.files[name] = f"profiles/{name}.toml"
        self._documents.save(
            self._places[0] / self.files[name], _without_manifest_keys(overlay, name)
        )
        self.activate(self.active or name)

    def delete(self, name: str) -> None:
        path = self.locate(name)
        if self.files.pop(name, None) is None:
            return
        self.activate(None if self.active == name else self.active)
        if path and path.is_relative_to(self._places[0].resolve()):
            self._documents.delete(path)

    def activate(self, name: str | None) -> None:
        if name not in (None, self.active) and name not in self.files:
            raise HostError(
                Code.VALIDATION_ERROR, f"There is no profile {name!r}. Create it first."
            )
        self.active = name
        index = {**({"active": name} if name else {}), "files": self.files}
        self._documents.save(self._index, {"config_profiles": index})

    def _read(self, path: Path) -> Table:
        saved, shipped = self._places
        is_saved = path.is_relative_to(saved) or path.is_relative_to(saved.resolve())
        return self._documents.read(path) if is_saved else read_optional_toml(path, inside=shipped)

    def locate(self, name: str) -> Path | None:
        """None if the profile is unknown, or its path leaves the plugin's folders."""
        if name not in self.files:
            return None
        given = Path(os.path.expanduser(_with_variables(self.files[name])))  # noqa: PTH111
        candidates = [((place / given).resolve(), place.resolve()) for place in self._places]
        inside = [path for path, place in candidates if path.is_relative_to(place)]
        return next(
            (path for path in inside if self._documents.exists(path)), inside[0] if inside else None
        )


def _with_variables(path: str) -> str:
    """Only those that the plugin has anyway, since it is shown the result."""
    known = harmless_environment()
    return re.sub(
        r"\$\{?(\w+)\}?|%(\w+)%", lambda name: known.get(name[1] or name[2], name[0]), path
    )


def _without_manifest_keys(overlay: Table, source: object) -> Table:
    if "plugin" in overlay:
        message = f"The profile {source} has a [plugin] table. That belongs in plugin.toml."
        raise HostError(Code.VALIDATION_ERROR, message)
    return overlay
