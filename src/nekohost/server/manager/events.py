"""The event stream that keeps an open manager current."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends
from msgspec import Struct, structs

from nekohost.companion import Companion
from nekohost.companion.events import ChatEvent
from nekohost.companion.inbox import InboxItem
from nekohost.companion.saved_rows import differences
from nekohost.companion.viewer import Viewer
from nekohost.host import Host, Plugin, Run
from nekohost.host.calls.approvals import Approval
from nekohost.host.confinement import kernel
from nekohost.host.plugins.logs import LogLine
from nekohost.server.manager.journal import CurrentJournal, Journal
from nekohost.server.manager.logs import MAX_LOG_CHARACTERS, MAX_LOG_LINES, PluginLogLine
from nekohost.server.manager.metrics import Sample, samples
from nekohost.server.manager.plugins import PluginOverview, overview
from nekohost.server.replies import replies
from nekohost.server.routes.chat import CurrentCompanion
from nekohost.server.web import CurrentHost, EventStream, event
from nekohost.support.version import __version__
from nekohost.wire.records import Query, StoreName
from nekohost.wire.rights import ConfinementLevel

router = APIRouter()

PAUSE_SECONDS = 0.1
FLOOD_ITEMS = 50
FLOOD_PAUSE_SECONDS = 0.3
BUS_PAUSE_SECONDS = 0.5
MAX_RUNS = 200
EVERY_PLUGIN = "*"


@dataclass
class Topics:
    """What a page wants to hear of, besides plugins, approvals and the inbox."""

    locale: str | None = None
    runs: bool = False
    reports: bool = False
    metrics: bool = False
    chat: bool = False
    logs: str | None = None
    bus: StoreName | None = None


class Greeting(Struct):
    version: str
    data_folder: str
    confinement: ConfinementLevel
    """What a plugin that is installed here gets."""


class HostEvents(Struct, omit_defaults=True):
    """One message of the event stream: all that has changed since the one before."""

    time: float
    fresh: Greeting | None = None
    """In the first message of a connection, which has every plugin and a log's latest lines."""
    plugins: list[PluginOverview] = []
    removed: list[str] = []
    inbox: list[InboxItem] = []
    """The items that are new or have changed."""
    inbox_removed: list[str] = []
    approvals: bool = False
    """Whether `GET /api/approvals` has changed."""
    runs: list[str] = []
    """The ids of the runs that changed."""
    runs_skipped: int = 0
    reports: list[str] = []
    """The ids of the plugins that called `report_status`."""
    logs: list[PluginLogLine] = []
    logs_skipped: int = 0
    bus: bool = False
    metrics: Sample | None = None
    chat: list[ChatEvent] = []


@router.get("/api/events", response_class=EventStream)
@replies(HostEvents)
async def stream_events(
    host: CurrentHost,
    journal: CurrentJournal,
    companion: CurrentCompanion,
    topics: Annotated[Topics, Depends()],
) -> EventStream:
    """Server-sent events, at most ten a second, each with all that changed since the one before.

    The first has `fresh`, every plugin and the whole inbox. `logs` is a plugin's id, or `*`.
    """
    subscription = Subscription(host, journal, topics, companion)
    return EventStream(event(news) async for news in subscription)


class Subscription:
    """The news for one page. While it is not read, it piles up only to fixed limits."""

    def __init__(self, host: Host, journal: Journal, topics: Topics, companion: Companion) -> None:
        self._host, self._journal, self._topics = host, journal, topics
        self._inbox = companion.inbox
        self._inbox_as_sent: dict[str, InboxItem] = {}
        self._has_news = asyncio.Event()
        self._chat = Viewer(companion, self._has_news.set)
        self._news = HostEvents(journal.time)
        self._plugin_ids: set[str] = set()
        self._run_ids: set[str] = set()
        self._reporters: set[str] = set()
        self._lines: deque[PluginLogLine] = deque(maxlen=MAX_LOG_LINES)

    async def __aiter__(self) -> AsyncGenerator[HostEvents]:
        with ExitStack() as subscriptions:
            self._subscribe(subscriptions)
            self._plugin_ids = {plugin.id for plugin in self._host.plugins}
            data_folder = str(self._host.layout.root)
            self._news.fresh = Greeting(__version__, data_folder, kernel.this_kernel().level)
            self._has_news.set()
            while True:
                await self._has_news.wait()
                is_flood = len(self._lines) + len(self._run_ids) > FLOOD_ITEMS
                yield self._take()
                await asyncio.sleep(FLOOD_PAUSE_SECONDS if is_flood else PAUSE_SECONDS)

    def _subscribe(self, subscriptions: ExitStack) -> None:
        signals, topics, keep = self._host.signals, self._topics, subscriptions.enter_context
        keep(signals.plugin_changed.connected(self._plugin_changed))
        keep(signals.plugin_removed.connected(self._plugin_changed))
        keep(self._inbox.changed.connected(lambda _: self._has_news.set()))
        keep(signals.approval_changed.connected(self._approval_changed))
        if topics.runs:
            keep(signals.run_changed.connected(self._run_changed))
            keep(signals.finishing_changed.connected(self._run_changed))
        if topics.reports:
            keep(signals.status_reported.connected(self._reported))
        if topics.chat:
            keep(self._chat.following())
        if topics.logs:
            self._lines.extend(self._earlier_lines())
            keep(signals.logged.connected(self._logged))
        if topics.bus:
            subscriptions.callback(asyncio.create_task(self._watch_bus(topics.bus)).cancel)
        if topics.metrics:
            subscriptions.callback(asyncio.create_task(self._watch_metrics()).cancel)

    def _take(self) -> HostEvents:
        host, journal = self._host, self._journal
        self._skip_excess_lines()
        changed = {id: host.plugins.get(id) for id in self._plugin_ids}
        inbox, inbox_removed = differences(self._inbox_as_sent, self._inbox.items)
        news = structs.replace(
            self._news,
            time=journal.time,
            plugins=[
                overview(plugin, host, journal, self._topics.locale)
                for plugin in changed.values()
                if plugin
            ],
            removed=[id for id, plugin in changed.items() if plugin is None],
            inbox=list(inbox.values()),
            inbox_removed=inbox_removed,
            runs=list(self._run_ids),
            reports=list(self._reporters),
            logs=list(self._lines),
            chat=self._chat.take() if self._topics.chat else [],
        )
        self._news, self._inbox_as_sent = HostEvents(journal.time), dict(self._inbox.items)
        for held in (self._plugin_ids, self._run_ids, self._reporters, self._lines, self._has_news):
            held.clear()
        return news

    def _plugin_changed(self, plugin: Plugin) -> None:
        self._plugin_ids.add(plugin.id)
        self._has_news.set()

    def _approval_changed(self, _: Approval) -> None:
        self._news.approvals = True
        self._has_news.set()

    def _reported(self, plugin: Plugin) -> None:
        self._reporters.add(plugin.id)
        self._has_news.set()

    def _run_changed(self, run: Run) -> None:
        if len(self._run_ids) < MAX_RUNS:
            self._run_ids.add(run.id)
        else:
            self._news.runs_skipped += 1
        self._has_news.set()

    def _logged(self, logged: tuple[str, LogLine]) -> None:
        plugin_id, line = logged
        if self._topics.logs in (EVERY_PLUGIN, plugin_id):
            if len(self._lines) == MAX_LOG_LINES:
                self._news.logs_skipped += 1
            self._lines.append(PluginLogLine.of(plugin_id, line))
            self._has_news.set()

    def _skip_excess_lines(self) -> None:
        characters = sum(len(line.message) for line in self._lines)
        while characters > MAX_LOG_CHARACTERS:
            oldest = self._lines.popleft()
            characters -= len(oldest.message)
            self._news.logs_skipped += 1

    def _earlier_lines(self) -> list[PluginLogLine]:
        plugins = [p for p in self._host.plugins if self._topics.logs in (EVERY_PLUGIN, p.id)]
        share = max(10, MAX_LOG_LINES // max(1, len(plugins)))
        lines = [PluginLogLine.of(p.id, line) for p in plugins for line in p.log.tail(share)]
        return sorted(lines, key=lambda line: line.time)

    async def _watch_bus(self, name: StoreName) -> None:
        # Memory cannot be followed, but it only ever grows along with the conversation.
        store = self._host.bus.stores["conversations" if name == "memory" else name]
        nothing = Query(name, max_count=0)
        while True:
            cursor = store.read(nothing).cursor
            self._news.bus = True
            self._has_news.set()
            await asyncio.sleep(BUS_PAUSE_SECONDS)
            await store.follow(nothing, cursor)

    async def _watch_metrics(self) -> None:
        async for sample in samples(self._host):
            self._news.metrics = sample
            self._has_news.set()
