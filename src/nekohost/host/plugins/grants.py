"""The host's record of each plugin's rights.

A plugin can write to its own folder, its manifest included. So its defaults are worked out only
when it is first seen, and the record is tied to its folder as well as to its id.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct

from nekohost.host.manifest import Manifest
from nekohost.host.plugins.default_rights import default_rights
from nekohost.support.errors import Code, HostError
from nekohost.support.json_file import JsonFile
from nekohost.support.layout import Layout
from nekohost.wire.rights import EVERYTHING, Right, Rights

_NO_RIGHTS = Rights()


class _Record(Struct, frozen=True):
    folder: str
    """Relative to the data folder if it is inside, so that the two can be moved together."""
    rights: Rights


class Grants:
    """Methods that are async have saved their change when they return, or raise `HostError`."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._file = JsonFile(layout.rights, dict[str, _Record])
        self.load = self._file.load

    def __contains__(self, plugin_id: str) -> bool:
        return plugin_id in self._file.items

    def of(self, plugin_id: str) -> Rights:
        record = self._file.items.get(plugin_id)
        return record.rights if record else _NO_RIGHTS

    def check_id(self, manifest: Manifest) -> None:
        """Raises `HostError` if a known plugin has taken an id that has another's data or rights."""
        record, former = self._file.items.get(manifest.id), self._former_id(manifest)
        is_its_own = record and record.folder == self._name_of(manifest.folder)
        if former and not is_its_own and (record or self._layout.storage_dir(manifest.id).exists()):
            message = (
                f"{manifest.folder} was the plugin '{former}', and cannot take the id "
                f"{manifest.id!r}, which has another plugin's data. Choose another id."
            )
            raise HostError(Code.CONFLICT, message)

    def admit(self, manifest: Manifest, defaults: frozenset[Right] | None = None) -> None:
        """Give a plugin that is new to this host its defaults. `save` them before it runs."""
        folder, record = self._name_of(manifest.folder), self._file.items.get(manifest.id)
        if record and record.folder == folder:
            return
        if manifest.folder.parent == self._layout.mcp_plugins:  # The user wrote its command.
            defaults = frozenset([EVERYTHING])
        rights = default_rights(manifest) if defaults is None else defaults
        if former := self._former_id(manifest):
            rights = frozenset(filter(self.of(former).allows, rights))
        self._file.stage(manifest.id, self._new_record(manifest.id, manifest.folder, rights))

    async def save(self) -> None:
        await self._file.flush()

    async def grant(self, plugin_id: str, folder: Path, rights: Iterable[Right]) -> None:
        """Begin its record anew, as for an install. Only what the user has denied is kept."""
        await self._file.update(plugin_id, lambda _: self._new_record(plugin_id, folder, rights))

    async def change(self, plugin_id: str, change: Callable[[Rights], Rights]) -> None:
        await self._file.update(plugin_id, lambda it: it and _Record(it.folder, change(it.rights)))

    async def revoke(self, plugin_id: str) -> None:
        """For an uninstall. What the user has denied stays denied."""
        denied = Rights(denied=self.of(plugin_id).denied)
        await self._file.update(plugin_id, lambda _: _Record("", denied) if denied.denied else None)

    async def forget(self, plugin_id: str) -> None:
        await self._file.update(plugin_id, lambda _: None)

    def _new_record(self, plugin_id: str, folder: Path, rights: Iterable[Right]) -> _Record:
        denied = self.of(plugin_id).denied
        return _Record(self._name_of(folder), Rights(frozenset(rights) - denied, denied))

    def _former_id(self, manifest: Manifest) -> str | None:
        """Another id that is on record for its folder, or for a folder around it."""
        folders = set(map(self._name_of, [manifest.folder, *manifest.folder.parents]))
        records = self._file.items.items()
        return next((id for id, it in records if it.folder in folders and id != manifest.id), None)

    def _name_of(self, folder: Path) -> str:
        root = self._layout.root
        return (folder.relative_to(root) if root in folder.parents else folder).as_posix()
