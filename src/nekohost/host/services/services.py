"""What the host does for plugins: the answer to each request, the effect of each notice."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from contextvars import copy_context
from typing import Any

import msgspec

from nekohost.host.bus.pushes import Push
from nekohost.host.bus.stores import Bus
from nekohost.host.calls.access import PRIVATE_STORES, AccessPolicy
from nekohost.host.calls.callers import PLUGIN, Caller
from nekohost.host.calls.calls import DEFAULT_TIMEOUT, Calls
from nekohost.host.calls.runs import Run
from nekohost.host.config import Config
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.plugin_views import brief
from nekohost.host.plugins.run_refusals import add_refusal, current_refusals
from nekohost.host.services.cards import Cards
from nekohost.host.services.configs import Configs
from nekohost.host.services.debugging import Debugging
from nekohost.host.services.media import Media
from nekohost.host.services.model_gateway import ModelGateway
from nekohost.support.errors import Code, HostError
from nekohost.support.ids import new_id, new_time
from nekohost.support.layout import Layout
from nekohost.support.signals import Signal
from nekohost.support.tasks import Tasks
from nekohost.support.version import __version__
from nekohost.wire import SDK_VERSION, limits
from nekohost.wire import messages as m
from nekohost.wire.large_values import (
    LARGE_BYTES,
    MSGPACK,
    encoded_arguments,
    read_in_parts,
    unsendable_arguments,
)
from nekohost.wire.records import Query
from nekohost.wire.values import UNENCODABLE

_read_table = msgspec.msgpack.Decoder(m.Table).decode


class Services:
    """`plugin` is always the owner of the socket, never a name that the message claims."""

    def __init__(
        self,
        layout: Layout,
        catalog: Catalog,
        bus: Bus,
        media: Media,
        calls: Calls,
        access: AccessPolicy,
        configs: Configs,
    ) -> None:
        self.pushed: Signal[Push] = Signal()
        self.model_gateway = ModelGateway()
        self.debugging = Debugging()
        self.cards = Cards(catalog, calls)
        self._layout = layout
        self._catalog = catalog
        self._bus = bus
        self._media = media
        self._calls = calls
        self._access = access
        self._configs = configs
        self._tasks = Tasks()

    def serve(self, plugin: Plugin, request: m.Request[Any]) -> Awaitable[object]:
        if isinstance(request, m.CallPlugin):
            return self._call(plugin, request)
        return self._answer(plugin, request)

    async def _answer(self, plugin: Plugin, request: m.Request[Any]) -> object:
        match request:
            case m.ReadBus(query, run_id):
                self._serve_for(plugin, run_id)
                return self._read_bus(plugin, query)
            case m.FollowBus(query, cursor) if query.store not in PRIVATE_STORES:
                return await self._follow_bus(plugin, query, cursor)
            case m.UpdateRun(run_id, progress):
                return self._update_run(
                    self._own_run(plugin, run_id), plugin.secrets.scrub(progress)
                )
            case m.PushExport(run_id, export):
                return self._export(self._own_run(plugin, run_id), export)
            case m.AskModel(body, run_id):
                self._serve_for(plugin, run_id)
                return await self.model_gateway.ask(plugin, body, run_id)
            case m.ReadModelStream(stream_id):
                return await self.model_gateway.read(plugin, stream_id)
            case m.UploadImage(jpeg):
                return self._media.add(jpeg)
            case m.CreateCard(is_view, fields):
                return self.cards.create(plugin.id, fields, is_view=is_view)
            case m.UpdateCard(card_id, fields):
                self.cards.update(plugin.id, card_id, fields)
                return None
            case m.CloseCard(card_id):
                self.cards.close(plugin.id, card_id)
                return None
            case m.ListPlugins(with_handlers):
                return [brief(each, with_handlers=with_handlers) for each in self._catalog]
            case m.ReadSystemConfig():
                return self._system_config()
            case m.ReadConfig():
                return await plugin.with_config(lambda config: _read_config(config, request))
            case m.WriteConfig():
                return await self._configs.save_own(plugin, lambda config: config.write(request))
            case m.PreviewConfig(write, section):
                return await self._configs.preview(plugin, lambda it: it.write(write), section)
            case m.Breakpoint() | m.Prompt() | m.ReadDap():
                return await self.debugging.serve(plugin, request)
        raise HostError(Code.FORBIDDEN, f"A plugin cannot ask for {type(request).__name__}.")

    def on_notice(self, plugin: Plugin, notice: m.Notice) -> None:
        if isinstance(notice, m.Pushed):
            push = Push(new_id(), plugin.id, new_time(), notice)
            self._bus.stores["messages"].add(plugin.secrets.scrub(push.record()))
            self.pushed.emit(push)
        elif isinstance(notice, m.StillFinishing):
            self._tasks.spawn(self._follow_handler(plugin, notice.run_id))
        elif isinstance(notice, m.CloseModelStream):
            self.model_gateway.close(plugin, notice.stream_id)
        elif isinstance(notice, m.WroteDap | m.Covered):
            self.debugging.on_notice(plugin, notice)
        elif isinstance(notice, m.Refused):
            context = copy_context()  # Unlike a request, a notice has no task of its own.
            context.run(self._serve_for, plugin, notice.run_id)
            context.run(plugin.on_notice, notice)
        else:
            plugin.on_notice(notice)

    def _serve_for(self, plugin: Plugin, run_id: str | None) -> None:
        """What is refused to the plugin from here on is told to that run's caller."""
        if (
            run_id
            and (run := self._calls.history.active.get(run_id))
            and run.plugin_id == plugin.id
        ):
            current_refusals.set(run.refusals)

    async def _call(self, plugin: Plugin, request: m.CallPlugin) -> m.Returned:
        if len(request.args) > LARGE_BYTES:
            args = await asyncio.to_thread(lambda: encoded_arguments(_arguments_of(request)))
        else:
            args = _arguments_of(request)
        self._serve_for(plugin, request.parent_id)
        run = await self._calls.perform(_run_of(plugin, request, args))
        for right, message in run.refusals.items():
            add_refusal(current_refusals.get(), right, message)
        if run.returned is None:
            assert run.error is not None
            raise run.error
        return run.returned

    def _read_bus(self, plugin: Plugin, query: Query) -> m.Page:
        page = self._bus.read(self._access.permitted_query(plugin, query))
        if query.store in PRIVATE_STORES:
            plugin.note_read(query.store)
        return page

    async def _follow_bus(self, plugin: Plugin, query: Query, cursor: int) -> m.Page:
        store = self._bus.stores[query.store]
        await store.moved_past(cursor)  # The right is checked after the wait, which may be long.
        return await store.follow(self._access.permitted_query(plugin, query), cursor)

    def _own_run(self, plugin: Plugin, run_id: str) -> Run:
        run = self._calls.history[run_id]
        self._access.check_run_update(plugin, run)
        return run

    async def _follow_handler(self, plugin: Plugin, run_id: str) -> None:
        """Show the run as still finishing until its handler ends, or the whole worker does."""
        try:
            run = self._own_run(plugin, run_id)
        except HostError:
            return  # It was not recorded, or has expired.
        if not run.still_finishing:
            run.still_finishing = True
            self._calls.finishing_changed.emit(run)
            with suppress(HostError):
                await plugin.link.request(m.WaitForHandler(run_id))
            run.still_finishing = False
            self._calls.finishing_changed.emit(run)

    def _update_run(self, run: Run, progress: m.Progress) -> m.Table:
        applied = run.finished_at is None
        if applied:
            run.advance(progress, self._calls.budget)
            self._calls.announce(run)
            if run.on_progress:
                run.on_progress(run)
        state = {"run_id": run.id, "status": run.status, "updated_at": run.updated_at}
        return {"ok": True, "applied": applied, **state}

    def _export(self, run: Run, export: m.Export) -> str:
        if run.finished_at is not None:
            raise HostError(Code.CONFLICT, f"The run {run.id} has ended. Export before returning.")
        item = run.attach(export, self._calls.budget)
        self._calls.announce(run)
        return item.id

    def _system_config(self) -> m.Table:
        layout = self._layout
        return {
            "HOST": "nekohost",
            "HOST_VERSION": __version__,
            "SDK_VERSION": SDK_VERSION,
            "STORAGE_ROOT": str(layout.root),
            "PLUGIN_CONFIG_ROOT": str(layout.installed),
            "PLUGIN_EXECUTION_TIMEOUT": DEFAULT_TIMEOUT,
            "PLUGIN_SHUTDOWN_TIMEOUT": limits.SHUTDOWN_SECONDS,
            "MESSAGE_PLANE_PAYLOAD_MAX_BYTES": limits.MAX_PUSH_BYTES,
            "MESSAGE_PLANE_GET_RECENT_MAX_LIMIT": limits.MAX_RECORDS_PER_READ,
            "MAX_CALL_DEPTH": limits.MAX_CALL_DEPTH,
        }


def _arguments_of(request: m.CallPlugin) -> m.Table:
    try:
        if len(request.args) <= LARGE_BYTES:
            return _read_table(request.args)
        return msgspec.convert(read_in_parts(request.args, MSGPACK), m.Table)
    except UNENCODABLE as error:
        raise unsendable_arguments(error) from None


def _run_of(plugin: Plugin, request: m.CallPlugin, args: m.Table) -> Run:
    return Run(
        request.plugin_id,
        request.id,
        args,
        caller=Caller(PLUGIN, plugin.id),
        event_type=request.event_type,
        context=request.context,
        timeout=request.timeout,
        recorded=False,
        depth=max(request.depth, 1),
        parent_id=request.parent_id,
    )


def _read_config(config: Config, request: m.ReadConfig) -> m.Table:
    match request.view:
        case "base":
            return config.base()
        case "effective":
            return config.effective(request.profile)
        case "profile":
            return config.profiles().read(request.profile or "")
        case "profiles":
            return {"plugin_id": config.manifest.id, **config.profiles().describe()}
