"""What the host knows about one plugin."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import structs

from nekohost.host.config import Config
from nekohost.host.confinement import kernel
from nekohost.host.manifest import Manifest, RuntimeSection, read_manifest, read_section
from nekohost.host.plugins.grants import Grants
from nekohost.host.plugins.link import WorkerLink
from nekohost.host.plugins.logs import PluginLog
from nekohost.host.plugins.preferences import Preference, Preferences
from nekohost.host.plugins.report import WorkerReport
from nekohost.host.plugins.run_refusals import add_refusal, current_refusals
from nekohost.host.plugins.secrets import Secrets, hide_all_text
from nekohost.host.plugins.status import TRANSITIONS, UP, Status
from nekohost.host.surfaces.files import PluginFiles
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.log_files import LogLine
from nekohost.support.signals import Signal
from nekohost.support.tasks import run_to_end
from nekohost.support.translations import PluginI18n, load_translations
from nekohost.wire import messages as m
from nekohost.wire.rights import EVERYTHING, ConfinementLevel, Right, Rights, explain_refusal
from nekohost.wire.values import check_nesting

T = TypeVar("T")

MAX_REFUSALS = 20
MAX_ATTEMPT_CHARACTERS = 500


class Refusal(NamedTuple):
    attempt: str
    time: float


@dataclass(frozen=True)
class PluginDeps:
    """What all the plugins of one host, or of one node, share."""

    layout: Layout
    preferences: Preferences
    grants: Grants
    changed: Signal["Plugin"] = field(default_factory=Signal)
    refused: Signal[tuple["Plugin", Right]] = field(default_factory=Signal)
    status_reported: Signal["Plugin"] = field(default_factory=Signal)
    logged: Signal[tuple[str, LogLine]] = field(default_factory=Signal)


class Plugin:
    def __init__(
        self,
        id: str,
        folder: Path,
        manifest: Manifest | HostError,
        deps: PluginDeps,
        *,
        always_starts: bool = False,
        node: str | None = None,
        reads_config: bool = True,
    ) -> None:
        """One whose manifest or config cannot be read is listed all the same, as `LOAD_FAILED`.

        A large config is slow to read. Without `reads_config`, `reread` does that on a thread.
        """
        self.id = id
        self.folder = folder
        self.real_folder = folder.resolve()
        """Where `folder` led when it was last read."""
        self.storage_dir = deps.layout.storage_dir(id)
        self.always_starts = always_starts
        self.node = node
        """The name of the machine that runs it, if that is not this one."""
        self.secrets = Secrets()
        self.log = PluginLog(
            deps.layout.log_file(id),
            lambda line: deps.logged.emit((id, line)),
            lambda text: self.secrets.scrub(text),
        )
        self.link = WorkerLink(id)
        self.report = WorkerReport(deps.layout.worker_report(id))

        self.status = Status.STOPPED
        self.problem: m.Problem | None = None
        """Why it is not running or, while it is, what went wrong in its startup."""
        self.failed_upgrade: m.Problem | None = None
        """Why its latest upgrade was rolled back, if it was."""
        self.warnings: list[str] = []
        self.runtime = RuntimeSection()
        self.stores_read: dict[str, float] = {}
        """When it last read each of the private stores."""
        self.refusals: dict[Right, Refusal] = {}
        """The rights that it has lately lacked, oldest first."""
        self.available_confinement: ConfinementLevel = (
            "none" if node else kernel.this_kernel().level
        )
        """What the machine that runs it offers."""

        self._files_lock = asyncio.Lock()
        self._config: Config | None = None
        self._deps = deps
        self._settled = asyncio.Event()
        try:
            if isinstance(manifest, HostError):
                raise manifest
            self._adopt(manifest)
            if reads_config:
                self.adopt_runtime(self.config.effective())
        except HostError as error:
            self.log.note("ERROR", error.message)
            self.status, self.problem = Status.LOAD_FAILED, m.Problem.of(error)

    # What it declares

    @property
    def manifest(self) -> Manifest | None:
        """None if it has never been readable."""
        return self._config.manifest if self._config else None

    @property
    def version(self) -> str:
        return self.manifest.plugin.version if self.manifest else ""

    @property
    def config(self) -> Config:
        if self._config is None:
            raise self.unreadable()
        return self._config

    def unreadable(self) -> HostError:
        return HostError(Code.INVALID_FILE, self.problem.message if self.problem else self.id)

    @property
    def files(self) -> PluginFiles:
        """What the host may read on its behalf."""
        root = self._deps.layout.root
        if self.node:  # Its node has decided what is in the mirror.
            return PluginFiles(self.folder, (self.folder.parent.resolve(),), root, Rights())
        storage = self.storage_dir.resolve()
        return PluginFiles(self.folder, (storage / "data", storage / "cache"), root, self.rights)

    @cached_property
    def i18n(self) -> PluginI18n:
        if manifest := self.manifest:
            folder, locale = manifest.locales_dir, manifest.plugin.i18n.default_locale
            return load_translations(folder, default_locale=locale, pinned=self.files.pinned)
        return PluginI18n()

    async def with_config(self, action: Callable[[Config], T]) -> T:
        """Read or change its config files on a thread, so that a large file delays nobody else."""

        def act(config: Config) -> T:
            if isinstance(result := action(config), m.ConfigSnapshot):  # It is bound for a worker.
                self.secrets.note_settings(result.config, self.report.settings)
            return result

        async with self._files_lock:
            return await run_to_end(asyncio.to_thread(act, self.config))

    async def change_files(self, change: Callable[[], T]) -> T:
        """Replace its code or data, on a thread, while it has no worker and no config is saved."""
        async with self._files_lock:
            try:
                return await run_to_end(asyncio.to_thread(change))
            finally:
                self.report = WorkerReport(self._deps.layout.worker_report(self.id))

    async def reread(self) -> None:
        """Take up the manifest and config that are now on disk. Raises `HostError`."""
        self.real_folder = self.folder.resolve()
        manifest = await asyncio.to_thread(read_manifest, self.folder)
        if manifest.id != self.id:
            message = f"{self.folder} now has the id {manifest.id!r}. Reload '{self.id}'."
            raise HostError(Code.INVALID_FILE, message)
        self._adopt(manifest)
        self.adopt_runtime(await self.with_config(Config.effective))

    def adopt_runtime(self, config: m.Table) -> None:
        table = config.get("plugin_runtime", {})
        self.runtime = read_section(RuntimeSection, table, "plugin_runtime", self.warnings)

    def _adopt(self, manifest: Manifest) -> None:
        self.warnings = list(manifest.warnings)
        if self.failed_upgrade:
            self.warnings.append(self.failed_upgrade.message)
        vars(self).pop("i18n", None)
        self._config = self._config or Config(manifest, self.storage_dir)
        self._config.manifest = manifest

    # What the user has decided

    @property
    def preference(self) -> Preference:
        return self._deps.preferences.of(self.id)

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
    def starts_with_host(self) -> bool:
        return self.enabled and (self.always_starts or self.auto_start)

    @property
    def rights(self) -> Rights:
        return self._deps.grants.of(self.id)

    async def save_rights(self) -> None:
        """Before its code runs, and could change what its defaults are worked out from."""
        self._deps.grants.admit(self.config.manifest)  # It may have been unreadable until now.
        await self._deps.grants.save()

    @property
    def confinement(self) -> ConfinementLevel:
        return "none" if EVERYTHING in self.rights.granted else self.available_confinement

    def note_refusal(self, right: Right, attempt: str, *, is_repeated: bool = False) -> HostError:
        """Tell the user once that it lacks `right`. Returns the error to give the plugin."""
        attempt = attempt[:MAX_ATTEMPT_CHARACTERS]
        message = explain_refusal(self.id, right, attempt)
        add_refusal(current_refusals.get(), right, self.secrets.scrub(message))
        if right not in self.refusals and not is_repeated:
            if len(self.refusals) == MAX_REFUSALS:
                del self.refusals[next(iter(self.refusals))]
            self.refusals[right] = Refusal(attempt, time.time())
            self.log.note("WARNING", message)
            self._deps.refused.emit((self, right))
            self.changed()
        return HostError(Code.PLUGIN_PERMISSION_DENIED, message, {"right": str(right)})

    def forget_refusals(self, is_settled: Callable[[Right], bool]) -> None:
        self.refusals = {right: it for right, it in self.refusals.items() if not is_settled(right)}
        self.changed()

    # Its status

    @property
    def is_up(self) -> bool:
        return self.status in UP

    @property
    def is_starting(self) -> bool:
        return self.status is Status.STARTING

    def set_status(self, status: Status, problem: m.Problem | None = None) -> None:
        """Record the status and announce it. Nothing is started, stopped or undone from here."""
        if not (self.node or status is self.status or status in TRANSITIONS[self.status]):
            raise RuntimeError(f"Plugin '{self.id}' cannot go from {self.status} to {status}.")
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

    def note_read(self, store: str) -> None:
        is_news = store not in self.stores_read
        self.stores_read[store] = time.time()
        if is_news:
            self.changed()

    def changed(self) -> None:
        self._deps.changed.emit(self)

    # What its worker reports

    @property
    def reported(self) -> tuple[m.Table, float] | None:
        """The last `report_status`, and its time."""
        return self.report.status

    def entries(self) -> Iterator[m.HandlerInfo]:
        """Tools are among them, as `__llm_tool__<name>`."""
        return (each for each in self.report.handlers.values() if each.event_type == m.ENTRY)

    def hide_secrets(self, key: tuple[str, str], args: bytes) -> bytes:
        """The arguments for this handler as they may be kept and shown."""
        if key not in self.report.handlers:
            return hide_all_text(args)
        return self.secrets.hide_in_args(args, self.report.secret_schemas.get(key))

    def on_notice(self, notice: m.Notice) -> None:
        match notice:
            case m.Logged():
                self.log.add(notice)
            case m.StatusReported(status):
                _refuse_deep_nesting([status])
                self.report.status = status, time.time()
                self._deps.status_reported.emit(self)
            case m.Refused(text, attempt):
                with suppress(HostError):  # No right would have allowed it.
                    # Only the user's own act gives everything, so a plugin cannot ask for that.
                    if (right := Right.parse(text)) != EVERYTHING:
                        self.note_refusal(right, attempt, is_repeated=notice.is_repeated)
            case m.HandlersChanged(added):
                _refuse_deep_nesting(part for each in added for part in structs.astuple(each))
                self.report.change_handlers(notice)
                self.changed()
            case m.PagesChanged(_, list_actions):
                _refuse_deep_nesting(list_actions)
                self.report.pages = notice
                self.changed()


def _refuse_deep_nesting(parts: Iterable[object]) -> None:
    """The SDK does too. A plugin that went round it could break the list of all plugins."""
    try:
        check_nesting([item for part in parts if isinstance(part, dict) for item in part.values()])
    except ValueError as error:
        raise HostError(Code.VALIDATION_ERROR, f"A report is refused: {error}.") from None
