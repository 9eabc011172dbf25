"""What the host knows about one plugin."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Protocol

from nekohost.host.config import Config
from nekohost.host.install.trial import Trial
from nekohost.host.manifest import Manifest, RuntimeSection, read_section
from nekohost.host.plugins.last_start import Declared, LastStart
from nekohost.host.plugins.logs import PluginLog
from nekohost.host.plugins.preferences import Preference, Preferences
from nekohost.host.signals import Signals
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.translations import PluginI18n, load_translations
from nekohost.wire.messages import (
    ENTRY,
    HandlerInfo,
    HandlersChanged,
    Notice,
    Problem,
    R,
    Request,
    Table,
)


class Status(StrEnum):
    STOPPED = "stopped"
    STARTING = "starting"
    """Also while its libraries are installed, and during a reload. Calls wait."""
    RUNNING = "running"
    UNRESPONSIVE = "unresponsive"
    """Running, with its event loop blocked."""
    STOPPING = "stopping"
    LOAD_FAILED = "load_failed"
    START_FAILED = "start_failed"
    CRASHED = "crashed"
    """Waiting to be restarted, or given up on."""
    OFFLINE = "offline"
    """On a machine that cannot be reached."""


_FAILED = (Status.LOAD_FAILED, Status.START_FAILED)


UP = (Status.RUNNING, Status.UNRESPONSIVE)


class Runner(Protocol):
    """Whatever keeps a plugin going: the supervisor of a local process, or a stand-in for one."""

    @property
    def pid(self) -> int | None: ...

    def start(self) -> None:
        """Begin to start, unless it is up. The plugin's status tells how that goes."""

    async def stop(self, *, to_restart: bool = False) -> None: ...

    def request(self, request: Request[R]) -> Awaitable[R]: ...

    def notify(self, notice: Notice) -> None: ...

    def check_responsive(self) -> None:
        """Called when a call has timed out."""


class Plugin:
    runner: Runner

    def __init__(
        self, id: str, folder: Path, layout: Layout, preferences: Preferences, signals: Signals
    ) -> None:
        self.id = id
        self.folder = folder
        self.storage_dir = layout.storage_dir(id)
        self.log = PluginLog(layout.log_file(id), lambda line: signals.logged.emit((id, line)))
        self.always_starts = False
        self.node: str | None = None
        """The name of the machine that runs it, if that is not this one."""

        self.trial = Trial(self, layout)
        self.fetch_static: Callable[[str], Awaitable[None]] | None = None
        """For a plugin on a node: brings one file of its static site up to date here."""

        self.status = Status.STOPPED
        self.problem: Problem | None = None
        """Why it is not running or, while it is, what went wrong in its startup."""
        self.warnings: list[str] = []
        self.runtime = RuntimeSection()
        self.reported: tuple[Table, float] | None = None
        """The last `report_status`, and its time."""
        self.stores_read: dict[str, float] = {}
        """When it last read each of the private stores."""

        self._last_start = LastStart(layout.last_handlers(id))
        declared = self._last_start.recall()
        self.handlers = {each.key: each for each in declared.handlers}
        self.pages = declared.pages
        self.settings = declared.settings

        self.config_turn = asyncio.Lock()
        """Held around config work on a thread, so that one plugin never fills the pool."""
        self._config: Config | None = None
        self._preferences = preferences
        self._signals = signals
        self._settled = asyncio.Event()
        self._settled.set()

    @property
    def manifest(self) -> Manifest | None:
        """None if it has never been readable."""
        return self._config.manifest if self._config else None

    @property
    def config(self) -> Config:
        if self._config is None:
            raise HostError(Code.INVALID_FILE, self.problem.message if self.problem else self.id)
        return self._config

    @cached_property
    def i18n(self) -> PluginI18n:
        if manifest := self.manifest:
            default_locale = manifest.plugin.i18n.default_locale
            return load_translations(manifest.locales_dir, default_locale=default_locale)
        return PluginI18n()

    @property
    def preference(self) -> Preference:
        return self._preferences.of(self.id)

    @property
    def enabled(self) -> bool:
        chosen = self.preference.enabled
        return self.runtime.enabled if chosen is None else chosen

    @property
    def auto_start(self) -> bool:
        declared = self.manifest.plugin.auto_start if self.manifest else None
        choices = (self.preference.auto_start, self.runtime.auto_start, declared)
        return next((choice for choice in choices if choice is not None), False)

    @property
    def is_up(self) -> bool:
        return self.status in UP

    @property
    def is_starting(self) -> bool:
        return self.status is Status.STARTING

    def entries(self) -> Iterator[HandlerInfo]:
        """Tools are among them, as `__llm_tool__<name>`."""
        return (handler for handler in self.handlers.values() if handler.event_type == ENTRY)

    def adopt(self, manifest: Manifest) -> None:
        """Take a freshly read manifest. Raises `HostError` if the config cannot be read."""
        self.folder = manifest.folder
        self.warnings = list(manifest.warnings)
        if self.trial.failure:
            self.warnings.append(self.trial.failure.message)
        vars(self).pop("i18n", None)
        self._config = self._config or Config(manifest, self.storage_dir)
        self._config.manifest = manifest
        runtime = self._config.effective().get("plugin_runtime", {})
        self.runtime = read_section(RuntimeSection, runtime, "plugin_runtime", self.warnings)

    def set_status(self, status: Status, problem: Problem | None = None) -> None:
        if self.is_starting and status is Status.RUNNING:
            self.trial.passed()
        elif self.is_starting and status in _FAILED and problem and self.trial.failed(problem):
            return  # Still starting, now on the earlier version.
        self.status, self.problem = status, problem
        if status is Status.STARTING:
            self._settled.clear()
        else:
            self._settled.set()
        self.changed()

    async def settled(self) -> None:
        """Wait until it is no longer starting."""
        while self.status is Status.STARTING:
            await self._settled.wait()

    def change_handlers(self, change: HandlersChanged) -> None:
        if change.complete:
            self.handlers = {}
        for key in change.removed:
            self.handlers.pop(key, None)
        self.handlers.update({each.key: each for each in change.added})
        self.changed()

    def note_read(self, store: str) -> None:
        is_news = store not in self.stores_read
        self.stores_read[store] = time.time()
        if is_news:
            self.changed()

    def changed(self) -> None:
        self._signals.plugin_changed.emit(self)

    async def remember_last_start(self) -> None:
        declared = Declared(list(self.handlers.values()), self.pages, self.settings)
        try:
            await self._last_start.remember(declared)
        except HostError as error:
            self.log.note("WARNING", error.message)
