"""One plugin's installed code and its earlier versions, changed so that a kill loses nothing.

An upgrade puts the code that it replaces onto a stack, with a snapshot of the plugin's data:

    previous/<id>/<number>/code/        the plugin's folder, as it was
                           storage/     a copy of plugins/<id>/, less the cache
                           report.json  what its worker last reported
                           origin.json  where that code came from
                           new-rights   those that came with the version that replaced it
                           on-trial     there until the version that replaced it has started
                           attempted    there once that version has had a worker
                           restore-to   there while a rollback is under way

Folders arrive and leave by a rename, and `code` is the last to do either. So `recover` can tell
from what exists how far a change had come. The origin of the code in place is in origins/<id>.json,
out of the plugin's reach, and changes only while no code is in place.
"""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import msgspec

from nekohost.host.install.own_files import carry_over, keep_own_files, record_shipped
from nekohost.host.manifest import MANIFEST_NAME, read_manifest
from nekohost.host.packages.origin import Origin
from nekohost.host.plugins.report import WorkerReport
from nekohost.support.atomic_write import make_folder, rename, replace_file, sync_folder
from nekohost.support.errors import Code, HostError
from nekohost.support.file_trees import copy_tree, delete_tree, sync_tree
from nekohost.support.files import read_optional_text
from nekohost.support.layout import KEPT, REPLACED, ROLLED_BACK, Layout
from nekohost.support.scratch import scratch_folder
from nekohost.wire.rights import Right

_NOT_VERSIONED = ("cache", KEPT, REPLACED, ROLLED_BACK)
_MOST_NAMES_SHOWN = 10


class Versions:
    """Methods that change anything block, and raise `HostError`. The plugin must have no worker."""

    def __init__(self, layout: Layout, plugin_id: str) -> None:
        self.folder = layout.installed / plugin_id
        self._id = plugin_id
        self._layout = layout
        self._storage = layout.storage_dir(plugin_id)
        self._report = layout.worker_report(plugin_id)
        self._origin = layout.installations / "origins" / f"{plugin_id}.json"
        self._stack = layout.installations / "previous" / plugin_id
        self._format_1_stack = layout.installations / "earlier" / plugin_id

    @classmethod
    def with_history(cls, layout: Layout) -> list["Versions"]:
        stacks = [layout.installations / name for name in ("previous", "earlier")]
        return [cls(layout, id) for id in {p.name for stack in stacks for p in stack.glob("*")}]

    @classmethod
    def of_installed(cls, layout: Layout) -> dict[str, "Versions"]:
        names = sorted(file.parent.name for file in layout.installed.glob(f"*/{MANIFEST_NAME}"))
        return {name: cls(layout, name) for name in names}

    @property
    def origin(self) -> Origin | None:
        """Where the code in place came from, if that is known."""
        return _read_origin(self._origin)

    @property
    def previous_folder(self) -> Path | None:
        """The code from before the last install."""
        return next((entry / "code" for entry in self._entries()[-1:]), None)

    @property
    def previous_version(self) -> str | None:
        """The version that is behind this one, once its reinstalls are dropped."""
        entries = self._entries()
        return version_in(entries[-1 - len(self._reinstalls())] / "code") if entries else None

    @property
    def new_rights(self) -> frozenset[Right]:
        """Those that came with the last install."""
        with self._explaining("could not be rolled back"):
            return frozenset().union(*map(_new_rights_in, self._entries()[-1:]))

    def fallbacks(self) -> list[tuple[Path, Path]]:
        """The code and the storage of each version that a failed trial may yet bring back."""
        entries = takewhile(lambda entry: (entry / "on-trial").exists(), self._entries()[::-1])
        return [(entry / "code", entry / "storage") for entry in entries]

    @property
    def is_on_trial(self) -> bool:
        """Whether the version in place has yet to start, and has an earlier one behind it."""
        return any((entry / "on-trial").exists() for entry in self._entries()[-1:])

    @property
    def previous_start_failed(self) -> bool:
        return WorkerReport(self._entries()[-1] / "report.json").start_failed

    def recover(self) -> None:
        """Finish or undo a change that a kill, or a failing disk, has left half made."""
        if self._stack.exists() or self._format_1_stack.exists():
            with self._explaining("could not be put back in order"):
                self._recover()
                self._undo_attempt()

    def note_attempt(self) -> None:
        """The version on trial is about to run. Until `confirm`, what it writes is provisional."""
        with self._explaining("could not be started"):
            replace_file(self._entries()[-1] / "attempted", b"")

    def place(
        self, staged: Path, new_rights: frozenset[Right] = frozenset(), origin: Origin | None = None
    ) -> list[str]:
        """Move `staged` into place, with the plugin's own files. Returns notes for the user."""
        kept, aside = self._storage / KEPT, self._storage / REPLACED / _timestamp()
        with self._changing("could not be installed"):
            record_shipped(staged)
            old = next(filter(Path.exists, (self.folder, kept)), None)
            displaced = carry_over(old, staged, aside) if old else []
            sync_tree(staged)
            if displaced:
                sync_tree(aside)
            make_folder(self.folder.parent)
            if old == self.folder:
                self._push(self.folder, new_rights)
            _write_origin(self._origin, origin)
            rename(staged, self.folder)
            if old == kept:
                self._discard(kept)
        if not displaced:
            return []
        names = ", ".join(sorted(displaced)[:_MOST_NAMES_SHOWN])
        return [f"{len(displaced)} changed file(s) gave way and are saved in {aside}: {names}"]

    def confirm(self) -> None:
        """End the trial. The version before this one stays, and the older ones go.

        If that version has never started, those back to one that has stay too.
        """
        with self._explaining("could not be recorded as working"):
            self.drop_reinstalls()
            *older, previous = self._entries()
            (previous / "on-trial").unlink(missing_ok=True)
            sync_folder(previous)
            while older and (older[-1] / "on-trial").exists():
                older.pop()
            for entry in older:
                self._discard(entry)

    def drop_reinstalls(self) -> None:
        """Forget the earlier installs of the version in place, if there is another behind them."""
        with self._explaining("could not be put back in order"):
            for top in self._reinstalls():
                below = self._entries()[-2]
                _save_new_rights(below, _new_rights_in(below) | _new_rights_in(top))
                self._discard(top)

    def roll_back(self, version: str) -> Path:
        """Return to the previous code and data. Gives the folder that keeps those of `version`."""
        aside = _aside_name(version)
        with self._explaining("could not be rolled back"):
            self._recover()
            if not self._entries():
                raise HostError(Code.CONFLICT, f"{self._id} has no earlier version to return to.")
            replace_file(self._entries()[-1] / "restore-to", aside.encode())
        with self._explaining("is rolled back only in part, and its next start will finish that"):
            self._recover()
        return self._storage / ROLLED_BACK / aside

    def remove(self, folder: Path, *, keep_own: bool) -> None:
        """Remove the code in `folder`, and the earlier versions."""
        with self._changing("could not be uninstalled"):
            if keep_own and not folder.is_symlink():
                keep_own_files(folder, self._storage / KEPT)
                sync_tree(self._storage / KEPT)
            if self._stack.exists():
                self._discard(self._stack)
            self._discard(folder)
            self._report.unlink(missing_ok=True)
            self._origin.unlink(missing_ok=True)

    def remove_data(self) -> list[Path]:
        """Delete the plugin's config, data and cache. Returns what could not be deleted."""
        delete_tree(self._storage)
        left = sorted(filter(Path.is_file, self._storage.rglob("*")))
        return left or ([self._storage] if self._storage.exists() else [])

    def _entries(self) -> list[Path]:
        """The whole ones, oldest first."""
        return sorted(code.parent for code in self._stack.glob("*/code"))

    def _reinstalls(self) -> list[Path]:
        version, origin, entries = version_in(self.folder), self.origin, self._entries()

        def is_same(entry: Path) -> bool:
            earlier = _read_origin(entry / "origin.json")
            was_updated = origin and earlier and origin.is_update_of(earlier)
            return version_in(entry / "code") == version and not was_updated

        same = list(takewhile(is_same, entries[::-1]))
        return same if version and len(same) < len(entries) else []

    def _push(self, code: Path, new_rights: frozenset[Right] = frozenset()) -> None:
        number = max((int(entry.name) for entry in self._stack.glob("[0-9]*")), default=0) + 1
        entry = self._stack / f"{number:06}"
        make_folder(entry)
        copy_tree(self._storage, entry / "storage", skip=_NOT_VERSIONED)
        if self._report.exists():
            (entry / "report.json").write_bytes(self._report.read_bytes())
        _write_origin(entry / "origin.json", self.origin)
        if new_rights:
            _save_new_rights(entry, new_rights)
        (entry / "on-trial").touch()
        sync_tree(entry)
        rename(code, entry / "code")

    def _recover(self) -> None:
        for entry in self._entries()[-1:]:
            if (journal := entry / "restore-to").exists():
                self._restore(entry, self._storage / ROLLED_BACK / journal.read_text("utf-8"))
            elif not self.folder.exists():  # An upgrade got no further.
                self._bring_back_code(entry)
        for remains in set(self._stack.glob("*")) - set(self._entries()):
            delete_tree(remains)
        self._migrate_format_1()

    def _restore(self, entry: Path, aside: Path) -> None:
        if self.folder.exists():
            _move_children(self._storage, aside / "storage", but=_NOT_VERSIONED)
            make_folder(aside)
            rename(self.folder, aside / "code")
        _move_children(entry / "storage", self._storage)
        if (entry / "report.json").exists():
            make_folder(self._report.parent)
            rename(entry / "report.json", self._report)
        self._bring_back_code(entry)

    def _bring_back_code(self, entry: Path) -> None:
        _write_origin(self._origin, _read_origin(entry / "origin.json"))
        rename(entry / "code", self.folder)

    def _undo_attempt(self) -> None:
        """A first start that was cut short may have left the data half migrated.

        The config stays, since the user may have changed it to help that start along.
        """
        if not (self.is_on_trial and (marker := self._entries()[-1] / "attempted").exists()):
            return
        aside = self._storage / ROLLED_BACK / _aside_name("unfinished-start") / "storage"
        with scratch_folder(self._layout.installations) as scratch:
            copy_tree(marker.parent / "storage", scratch / "storage", skip=["config"])
            sync_tree(scratch)
            _move_children(self._storage, aside, but=(*_NOT_VERSIONED, "config"))
            _move_children(scratch / "storage", self._storage)
        marker.unlink()
        sync_folder(marker.parent)

    def _migrate_format_1(self) -> None:
        """It stacked code alone, and only until a start. So the data is still that code's."""
        stacked = sorted(self._format_1_stack.glob("[0-9]*"))
        if stacked and not self.folder.exists():
            rename(stacked.pop(), self.folder)
        for code in stacked:
            self._push(code)
        delete_tree(self._format_1_stack)

    def _discard(self, folder: Path) -> None:
        """Renamed first, so that a folder that is deleted in part is never taken for a whole one."""
        with scratch_folder(self._layout.installations) as trash:
            rename(folder, trash / "discarded")

    @contextmanager
    def _changing(self, failure: str) -> Iterator[None]:
        with self._explaining(failure):
            self._recover()
            self._undo_attempt()
            try:
                yield
            finally:
                self._recover()

    @contextmanager
    def _explaining(self, failure: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            remedy = "Check that the disk has room and no program has its files open, and try again"
            message = f"{self._id} {failure}: {error}. {remedy}."
            raise HostError(Code.STORAGE_ERROR, message) from error


def version_in(folder: Path) -> str:
    """Empty if its manifest cannot be read."""
    try:
        return read_manifest(folder).plugin.version
    except HostError:
        return ""


def _read_origin(file: Path) -> Origin | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Origin)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _write_origin(file: Path, origin: Origin | None) -> None:
    if origin != _read_origin(file):
        replace_file(file, msgspec.json.encode(origin))


def _new_rights_in(entry: Path) -> frozenset[Right]:
    return frozenset(map(Right.parse, read_optional_text(entry / "new-rights").splitlines()))


def _save_new_rights(entry: Path, rights: frozenset[Right]) -> None:
    replace_file(entry / "new-rights", "\n".join(map(str, rights)).encode())


def _move_children(source: Path, target: Path, but: tuple[str, ...] = ()) -> None:
    for path in list(source.glob("*")):
        if path.name not in but:
            make_folder(target)
            rename(path, target / path.name)


def _aside_name(label: str) -> str:
    return "-".join([re.sub(r"[^\w.+-]", "_", label)[:64], _timestamp(), secrets.token_hex(2)])


def _timestamp() -> str:
    return time.strftime("%Y-%m-%d-%H%M%S")
