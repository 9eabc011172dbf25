"""Checking and saving a plugin's config, and telling the plugin of a change made by another."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakKeyDictionary

from nekohost.host.config import Config
from nekohost.host.config.drafts import Draft
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.plugin import Plugin
from nekohost.support.errors import Code, HostError
from nekohost.support.validation import check_change
from nekohost.wire.messages import (
    ApplyConfig,
    CheckSettings,
    ConfigSnapshot,
    Problem,
    SettingsChange,
    Table,
)
from nekohost.wire.values import to_msgpack

CONFIG_CHANGE_SECONDS = 30
CHECK_SECONDS = 10
_START_SECONDS = 3
_ATTEMPTS = 5

Change = Callable[[Config], object]


class Configs:
    def __init__(self, catalog: Catalog, fallbacks: Callable[[Plugin], list[Config]]) -> None:
        """`fallbacks` are the configs that a failed upgrade would bring back."""
        self._fallbacks = fallbacks
        self._catalog = catalog
        self._turns = WeakKeyDictionary[Plugin, asyncio.Lock]()

    async def change(self, plugin: Plugin, change: Change) -> Problem | None:
        """Save a change, and tell the plugin if it runs. Returns why it could not take it."""
        snapshot = await self.save(plugin, change)
        await plugin.settled()
        if not plugin.is_up:
            return None
        try:
            async with plugin.link.timeout(CONFIG_CHANGE_SECONDS):
                return await plugin.link.request(ApplyConfig(snapshot))
        except (HostError, TimeoutError) as error:
            return Problem(f"config_change did not finish: {str(error) or 'it timed out'}")

    async def save(self, plugin: Plugin, change: Change) -> ConfigSnapshot:
        """Save a change unless the plugin's Settings class refuses it.

        The files are not locked while the plugin is asked, since it may itself be waiting to write
        to them. So the change is made anew afterwards, and saved if it still comes to the same.
        """
        approved: list[SettingsChange] = []
        async with self._turns.setdefault(plugin, asyncio.Lock()):
            for _ in range(_ATTEMPTS):
                outcome = await self._attempt(plugin, change, approved)
                if isinstance(outcome, ConfigSnapshot):
                    return outcome
                await _check(plugin, approved := outcome)
        message = f"Plugin '{plugin.id}' keeps changing its own settings. Try again."
        raise HostError(Code.CONFLICT, message)

    async def preview(self, plugin: Plugin, change: Change, section: str) -> list[SettingsChange]:
        return await plugin.with_config(lambda it: Draft(it, change).settings_changes(section))

    async def save_own(self, plugin: Plugin, change: Change) -> ConfigSnapshot:
        """The plugin has checked a `preview` itself: its loop may be blocked until this returns."""
        outcome = await self._attempt(plugin, change, approved=None)
        assert isinstance(outcome, ConfigSnapshot)
        return outcome

    async def _attempt(
        self, plugin: Plugin, change: Change, approved: list[SettingsChange] | None
    ) -> ConfigSnapshot | list[SettingsChange]:
        """Save, or else return the changes of settings that have yet to be checked."""

        def attempt(config: Config) -> ConfigSnapshot | list[SettingsChange]:
            self._catalog.require_open()
            if self._catalog.get(plugin.id) is not plugin:
                raise HostError(Code.PLUGIN_NOT_FOUND, f"Plugin '{plugin.id}' has been removed.")
            draft = Draft(config, change)
            if approved is not None and (settings := plugin.report.settings):
                changes = draft.settings_changes(settings["section"])
                if changes and to_msgpack(changes) != to_msgpack(approved):  # nan equals nothing.
                    return changes
            draft.commit()
            if approved is not None:  # A rollback undoes only the plugin's own changes.
                self._repeat_in_fallbacks(plugin, change)
            return config.snapshot()

        try:
            outcome = await plugin.with_config(attempt)
        except HostError as error:
            plugin.log.note("WARNING", f"The config was not saved: {error}")
            raise
        if isinstance(outcome, ConfigSnapshot):
            plugin.changed()
        return outcome

    def _repeat_in_fallbacks(self, plugin: Plugin, change: Change) -> None:
        try:
            for config in self._fallbacks(plugin):
                Draft(config, change).commit()
        except HostError as error:
            message = f"It is saved, but would not outlast a rollback of '{plugin.id}': {error}"
            raise HostError(Code.CONFLICT, message) from error


async def _check(plugin: Plugin, changes: list[SettingsChange]) -> None:
    with suppress(TimeoutError):  # This change may be the remedy for a start that hangs.
        await asyncio.wait_for(plugin.settled(), _START_SECONDS)
    if plugin.is_up:
        try:
            async with plugin.link.timeout(CHECK_SECONDS):
                await plugin.link.request(CheckSettings(changes))
            return
        except TimeoutError:
            message = f"Nothing was saved: plugin '{plugin.id}' is too busy to check the settings."
            raise HostError(Code.TIMEOUT, f"{message} Try again, or stop it first.") from None
        except HostError as error:
            if error.code == Code.VALIDATION_ERROR:
                raise  # Any other error means that the worker has just gone.
    if settings := plugin.report.settings:
        await asyncio.to_thread(_check_by_schema, settings, changes)


def _check_by_schema(settings: Table, changes: list[SettingsChange]) -> None:
    from nekohost.host.config.schema_check import fault_finder  # Most hosts never need pydantic.

    find_faults = fault_finder(settings["schema"])
    for change in changes:
        check_change(settings["section"], change.before, change.after, find_faults)
