"""The host's record of each plugin's folder: the id that it has, and its rights.

A plugin can write to its own folder, its manifest included. So its defaults are worked out only
when the folder is first seen, and the record follows it to a new id or into a subfolder. What is
granted holds for one folder. What is denied holds for every folder that has the id.
"""

from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from msgspec import Struct, structs

from nekohost.host.manifest import MANIFEST_NAME, Manifest
from nekohost.host.plugins.default_rights import default_rights
from nekohost.host.plugins.preferences import Preferences
from nekohost.support.json_file import JsonFile
from nekohost.support.layout import Layout
from nekohost.wire.rights import EVERYTHING, Right, Rights

_NO_RIGHTS = Rights()
_IF_DELETED = "Deleting it drops every denial, and gives each plugin its default rights again."


class Record(Struct, frozen=True):
    id: str
    rights: Rights
    root: str
    """The folder in which it was first seen. It may have written anything that is in there."""
    former_ids: tuple[str, ...] = ()


_Changes = dict[str, Record | None]


class Grants:
    """Methods that are async have saved their change when they return, or raise `HostError`."""

    def __init__(self, layout: Layout, preferences: Preferences) -> None:
        self._layout = layout
        self._preferences = preferences
        self._file = JsonFile(layout.rights, dict[str, Record], _IF_DELETED)
        self._keys: dict[str, str] = {}
        """Which record is in force for each id."""

    def load(self) -> None:
        self._file.load()
        self._keys = {record.id: key for key, record in self._file.items.items()}

    def __contains__(self, plugin_id: str) -> bool:
        return self.record_of(plugin_id) is not None

    def of(self, plugin_id: str) -> Rights:
        record = self.record_of(plugin_id)
        return record.rights if record else _NO_RIGHTS

    def record_of(self, plugin_id: str) -> Record | None:
        record = self._file.items.get(self._keys.get(plugin_id, ""))
        return record if record and record.id == plugin_id else None

    def record_at(self, folder: Path) -> Record | None:
        return self._file.items.get(self._key(folder))

    def records(self) -> Iterable[Record]:
        return self._file.items.values()

    def author_of(self, folder: Path) -> Record | None:
        """The known plugin that may have written what is in `folder`."""
        path, records = PurePosixPath(self._key(folder)), self._file.items
        if own := records.get(str(path)):
            return own
        around = {str(path), *map(str, path.parents)}
        keys = [key for key, record in records.items() if record.root in around]
        return records[min(keys, key=self._holds_a_plugin)] if keys else None

    def choose(self, plugin_id: str, folder: Path) -> None:
        """Of the folders that have had this id, `folder` is the one that is listed."""
        self._keys[plugin_id] = self._key(folder)

    def admit(self, manifest: Manifest, defaults: frozenset[Right] | None = None) -> None:
        """Make a record for a folder or an id that is new. `save` it before it runs."""
        key, own = self._key(manifest.folder), self.record_at(manifest.folder)
        self.choose(manifest.id, manifest.folder)
        if own and own.id == manifest.id:
            return
        if own:
            defaults = own.rights.granted
        elif manifest.folder.parent == self._layout.mcp_plugins:  # The user wrote its command.
            defaults = frozenset([EVERYTHING])
        rights = default_rights(manifest) if defaults is None else defaults
        if author := self.author_of(manifest.folder):
            former_ids = author.former_ids + (author.id,) * (author.id != manifest.id)
            self.inherit(manifest, author, rights, former_ids, author.root)
            self._drop_if_moved(author)
        else:
            self._file.stage(key, Record(manifest.id, self._less_denied(manifest.id, rights), key))

    def inherit(
        self,
        manifest: Manifest,
        author: Record,
        rights: Iterable[Right],
        former_ids: tuple[str, ...],
        root: str = "",
    ) -> None:
        """Give it the user's decisions about `author`, and those of `rights` that it has."""
        id, key, inherited = manifest.id, self._key(manifest.folder), author.rights
        kept = self._less_denied(id, filter(inherited.allows, rights))
        both = Rights(kept.granted, kept.denied | inherited.denied)
        self._preferences.copy(author.id, id)
        self._file.stage(key, Record(id, both, root or key, former_ids))

    async def save(self) -> None:
        await self._update(dict)

    async def grant(self, plugin_id: str, folder: Path, rights: Iterable[Right]) -> None:
        """Begin its record anew, as for an install. Only what the user has denied is kept."""
        key = self._key(folder)
        await self._update(
            lambda: {key: Record(plugin_id, self._less_denied(plugin_id, rights), key)}
        )
        self.choose(plugin_id, folder)

    async def change(self, plugin_id: str, change: Callable[[Rights], Rights]) -> None:
        def changes() -> _Changes:
            old = self.of(plugin_id)
            new = change(old)
            covering = Rights(new.denied - old.denied - {EVERYTHING})

            def changed(key: str, record: Record) -> Record:
                kept = {it for it in record.rights.granted - new.denied if not covering.allows(it)}
                rights = (
                    new if key == self._keys.get(plugin_id) else Rights(frozenset(kept), new.denied)
                )
                return structs.replace(record, rights=rights)

            return {key: changed(key, record) for key, record in self._all_of(plugin_id).items()}

        await self._update(changes)

    async def withdraw(self, plugin_id: str, rights: frozenset[Right]) -> None:
        """Take rights away without denying them."""
        await self.change(plugin_id, lambda old: Rights(old.granted - rights, old.denied))

    async def revoke(self, plugin_id: str, folder: Path) -> None:
        """For an uninstall. What the user has denied stays denied."""
        key, rights = f"{plugin_id} (uninstalled)", self._less_denied(plugin_id, ())
        denials = Record(plugin_id, rights, key) if rights.denied else None
        await self._update(lambda: {self._key(folder): None, key: denials})
        self._keys[plugin_id] = key

    async def forget(self, plugin_id: str) -> None:
        await self._update(lambda: dict.fromkeys(self._all_of(plugin_id)))

    async def _update(self, changes: Callable[[], _Changes]) -> None:
        await self._preferences.save()  # Those that a new id has inherited.
        await self._file.update_all(changes)

    def _all_of(self, plugin_id: str) -> dict[str, Record]:
        return {key: record for key, record in self._file.items.items() if record.id == plugin_id}

    def _less_denied(self, plugin_id: str, rights: Iterable[Right]) -> Rights:
        records = self._all_of(plugin_id).values()
        denied = frozenset(right for record in records for right in record.rights.denied)
        return Rights(frozenset(rights) - denied, denied)

    def _drop_if_moved(self, author: Record) -> None:
        for key, record in self._all_of(author.id).items():
            if record is author and not self._holds_a_plugin(key):
                self._file.stage(key, None)

    def _holds_a_plugin(self, key: str) -> bool:
        return (self._layout.root / key / MANIFEST_NAME).exists()

    def _key(self, folder: Path) -> str:
        """Relative to the data folder if it is inside, so that the two can be moved together."""
        root = self._layout.root
        return (folder.relative_to(root) if root in folder.parents else folder).as_posix()
