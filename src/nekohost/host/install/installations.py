"""The installed code on disk, changed so that a kill at any moment leaves it whole.

A plugin's folder only ever appears or disappears by a rename. The version that an upgrade
replaces goes onto a stack, where it stays until a later one has started. The one rule of recovery
follows: a plugin with versions on its stack and none in place gets the top one back.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nekohost.host.install.own_files import carry_over, keep_own_files, record_shipped
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.scratch import delete_tree, scratch_folder

_CHANGING = threading.Lock()
_MOST_NAMES_SHOWN = 10


class Installations:
    """Its methods block. Hold the data folder's lock, and stop a plugin before you change it."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._stacks = layout.installations / "earlier"

    def folder(self, plugin_id: str) -> Path:
        return self._layout.installed / plugin_id

    def kept_files(self, plugin_id: str) -> Path:
        """Where the files that a plugin wrote into its own folder wait while it is uninstalled."""
        return self._layout.storage_dir(plugin_id) / "kept-files"

    def is_on_trial(self, plugin_id: str) -> bool:
        """Whether the version in place has yet to start, and has an earlier one behind it."""
        return bool(self._stack(plugin_id))

    def recover(self) -> None:
        """Finishes what a killed process left undone."""
        if any(self._stacks.glob("*/*")):
            with self._changing("an interrupted upgrade could not be undone"):
                pass

    def place(self, plugin_id: str, staged: Path) -> list[str]:
        """Moves `staged` into place, with the plugin's own files. Returns notes for the user."""
        folder, kept = self.folder(plugin_id), self.kept_files(plugin_id)
        aside = kept.with_name("replaced-files") / time.strftime("%Y-%m-%d-%H%M%S")
        with self._changing(f"{plugin_id} could not be installed") as trash:
            record_shipped(staged)
            old = next(filter(Path.exists, (folder, kept)), None)
            displaced = carry_over(old, staged, aside) if old else []
            folder.parent.mkdir(exist_ok=True)
            if old == folder:
                (self._stacks / plugin_id).mkdir(parents=True, exist_ok=True)
                folder.rename(self._stacks / plugin_id / f"{len(self._stack(plugin_id)):06}")
            staged.rename(folder)
            if old == kept:
                kept.rename(trash / "kept")
        if not displaced:
            return []
        names = ", ".join(sorted(displaced)[:_MOST_NAMES_SHOWN])
        return [f"{len(displaced)} changed file(s) gave way and are saved in {aside}: {names}"]

    def roll_back(self, plugin_id: str) -> None:
        """Drops the version in place for the one before it."""
        with self._changing(f"{plugin_id} could not be rolled back") as trash:
            if self.is_on_trial(plugin_id):
                self.folder(plugin_id).rename(trash / "failed")

    def confirm(self, plugin_id: str) -> None:
        """Drops the earlier versions."""
        with self._changing(f"the earlier versions of {plugin_id} could not be removed") as trash:
            self._drop_stack(plugin_id, trash)

    def remove(self, plugin_id: str, folder: Path, *, keep_own: bool) -> None:
        with self._changing(f"{plugin_id} could not be uninstalled") as trash:
            if keep_own and not folder.is_symlink():
                keep_own_files(folder, self.kept_files(plugin_id))
            self._drop_stack(plugin_id, trash)
            folder.rename(trash / "removed")

    def remove_data(self, plugin_id: str) -> list[Path]:
        """Deletes the plugin's config, data and cache. Returns what could not be deleted."""
        storage = self._layout.storage_dir(plugin_id)
        delete_tree(storage)
        left = sorted(filter(Path.is_file, storage.rglob("*")))
        return left or ([storage] if storage.exists() else [])

    def _stack(self, plugin_id: str) -> list[Path]:
        return sorted((self._stacks / plugin_id).glob("[0-9]*"))

    def _drop_stack(self, plugin_id: str, trash: Path) -> None:
        if (self._stacks / plugin_id).exists():
            (self._stacks / plugin_id).rename(trash / "earlier")

    def _restore_missing(self) -> None:
        for stack in self._stacks.glob("*"):
            if (versions := self._stack(stack.name)) and not self.folder(stack.name).exists():
                versions[-1].rename(self.folder(stack.name))

    @contextmanager
    def _changing(self, failure: str) -> Iterator[Path]:
        """Shuts out other threads, and yields a folder for what is to be deleted."""
        try:
            with scratch_folder(self._layout.installations) as trash, _CHANGING:
                self._restore_missing()
                try:
                    yield trash
                finally:
                    self._restore_missing()
        except OSError as error:
            remedy = "Close any program that has its files open, and try again"
            raise HostError(Code.STORAGE_ERROR, f"{failure}: {error}. {remedy}.") from error
