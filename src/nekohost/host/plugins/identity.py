"""Which plugin a folder is. Its manifest has a say, but the plugin can rewrite that."""

import re
from pathlib import Path
from typing import NamedTuple

from nekohost.host.manifest import MANIFEST_NAME, Manifest, read_manifest
from nekohost.host.plugins.grants import Grants, Record
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout, storage_key


class Identity(NamedTuple):
    id: str
    folder: Path
    manifest: Manifest | HostError
    """The error, if it cannot be read or names an id that this folder may not have."""


class Identities:
    """Its methods block, and change nothing."""

    def __init__(self, layout: Layout, grants: Grants) -> None:
        self._layout = layout
        self._grants = grants

    def of(self, folder: Path) -> Identity:
        """One that cannot be loaded goes by the id that it had, or else by its folder's name."""
        author = self._grants.author_of(folder)
        try:
            manifest = read_manifest(folder)
            self._check_installed(manifest)
            self.check_rename(manifest, author)
        except HostError as error:
            id = author.id if author else re.sub(r"[^\w-]", "_", folder.name)
            return Identity(id, folder, error)
        return Identity(manifest.id, folder, manifest)

    def installed(self) -> dict[str, Path]:
        """The folder of each installed plugin, by the id that it is listed under."""
        found: dict[str, Path] = {}
        for file in sorted(self._layout.installed.glob(f"*/{MANIFEST_NAME}")):
            known = self._grants.record_at(file.parent) or self.of(file.parent)
            found.setdefault(known.id, file.parent)
        return found

    def check_rename(self, manifest: Manifest, author: Record | None) -> None:
        """Raises `HostError` if a known plugin has taken an id with another's data or rights."""
        key = storage_key(manifest.id)
        if author is None or key == storage_key(author.id):
            return
        holders = [each for each in self._grants.records() if storage_key(each.id) == key]
        if key in map(storage_key, author.former_ids):  # The data is its own, unless taken since.
            is_taken = any(each is not self._grants.record_at(manifest.folder) for each in holders)
        else:
            is_taken = bool(holders) or self._layout.storage_dir(manifest.id).exists()
        if is_taken:
            homes = filter(Path.exists, (self._layout.root / each.root for each in holders))
            owner = next((f"the plugin in {home}" for home in homes), "another plugin")
            message = (
                f"{manifest.folder} was the plugin '{author.id}', and cannot take the id "
                f"{manifest.id!r}, which has the data of {owner}. Choose another id."
            )
            raise HostError(Code.CONFLICT, message)

    def _check_installed(self, manifest: Manifest) -> None:
        """An install names the folder after the id. One that was copied in may have any name."""
        folder, id = manifest.folder, manifest.id
        if folder.parent != self._layout.installed or folder.name == id:
            return
        record, rightful = self._grants.record_at(folder), self._layout.installed / id
        if record and record.id == folder.name:
            problem = f"is installed as '{record.id}', and cannot take the id {id!r}"
        elif rightful.exists() and not rightful.samefile(folder) and self._is_named(rightful):
            problem = f"cannot take the id {id!r}, which {rightful} has"
        else:
            return
        remedy = f"Correct the id in its {MANIFEST_NAME}, or install the plugin again."
        raise HostError(Code.CONFLICT, f"{folder} {problem}. {remedy}")

    def _is_named(self, folder: Path) -> bool:
        """Whether it holds the plugin that its name says."""
        try:
            return (self._grants.record_at(folder) or read_manifest(folder)).id == folder.name
        except HostError:
            return False
