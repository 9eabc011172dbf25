"""On a node: stands between one plugin's supervisor and the host, and passes messages both ways."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import structs

from nekohost.cluster import messages as c
from nekohost.cluster.broker import Broker
from nekohost.cluster.mirror import copy_config, declared_files, read_static
from nekohost.cluster.outbox import Outbox
from nekohost.cluster.uplink import Uplink
from nekohost.host.plugins.grants import Grants
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.running.lifecycle import Lifecycle
from nekohost.support.errors import HostError
from nekohost.support.tasks import Tasks
from nekohost.wire import messages as m
from nekohost.wire.rights import Rights


class Agent:
    def __init__(
        self,
        plugin: Plugin,
        lifecycle: Lifecycle,
        grants: Grants,
        broker: Broker,
        node: str,
        on_names: Callable[[m.Names], object],
        *,
        replica: bool,
    ) -> None:
        self.outbox = Outbox(lambda reading: plugin.link.set_reading(reading))
        self._uplink = Uplink(
            broker, plugin.id, self.outbox, self._serve_host, self._on_host_notice
        )
        self._plugin = plugin
        self._lifecycle = lifecycle
        self._grants = grants
        self._saves = Tasks()
        self._node = node
        self._on_names = on_names
        self._replica = replica
        self._state: c.StateChanged | None = None
        self._retired = False
        self._revision = self._revision_base = 0

    async def run(self) -> None:
        """Raises `HostError` once the host refuses the plugin."""
        await self._uplink.run(self._claim, self._tell_everything)

    async def retire(self) -> None:
        """Stop the plugin for good, and hand over its last words if the host can be reached."""
        self._retired = True
        await self._lifecycle.stop(self._plugin.id)
        await asyncio.gather(*self._saves)
        with suppress(HostError):
            await self.outbox.confirm()

    # What the supervisor and the worker ask of the host

    async def prepare(self) -> c.Prepared:
        files = await self._files()
        prepared = await self._uplink.request_with_retry(lambda: c.Prepare(files))
        return structs.replace(prepared, config=self._adopted(prepared.config))

    async def serve(self, request: m.Request[Any]) -> object:
        if isinstance(request, m.FollowBus):
            # A watcher outlasts a partition. A restarted host numbers its records anew.
            host_id, anew = self._uplink.host_id, m.FollowBus(request.query, 0)
            return await self._uplink.request_with_retry(
                lambda: request if host_id == self._uplink.host_id else anew
            )
        reply = await self._uplink.request(request)
        return self._adopted(reply) if isinstance(reply, m.ConfigSnapshot) else reply

    def on_notice(self, notice: m.Notice) -> None:
        if not isinstance(notice, m.Refused):  # The host logs that, by its own record.
            self._plugin.on_notice(notice)
        if isinstance(notice, m.Pushed):
            self.outbox.add(notice)
        elif isinstance(
            notice,
            m.HandlersChanged
            | m.StatusReported
            | m.StillFinishing
            | m.Refused
            | m.CloseModelStream,
        ):
            self._uplink.notify(notice)

    def tell_state(self) -> None:
        plugin = self._plugin
        state = c.StateChanged(
            plugin.status, plugin.problem, plugin.report.pages, plugin.report.settings
        )
        if state != self._state:
            self._state = state
            self._uplink.notify(state)

    # What the host asks of the plugin

    async def _serve_host(self, request: m.Request[Any]) -> object:
        plugin = self._plugin
        await self._uplink.joined()  # The host may ask in the same breath as it welcomes.
        match request:
            case m.Call():
                # A deeper call may be the plugin's own, which its startup is waiting for.
                if not (request.depth or plugin.is_up):
                    await plugin.settled()
                # So that the log here is without them too.
                plugin.hide_secrets((request.event_type, request.id), bytes(request.args))
                return await plugin.link.request(c.RelayedCall(*structs.astuple(request)))
            case m.WaitForHandler() | m.CheckSettings():
                await plugin.link.request(request)
            case m.ApplyConfig(snapshot):
                change = m.ApplyConfig(self._adopted(snapshot))
                await plugin.settled()
                return await plugin.link.request(change) if plugin.is_up else None
            case c.Begin() if not self._retired:
                await self._lifecycle.start_nowait(plugin.id)
            case c.End(to_restart):
                await self._lifecycle.stop(plugin.id, to_restart=to_restart and not self._retired)
            case c.ReadStatic():
                return await asyncio.to_thread(read_static, plugin, request)
        return None  # Also the answer to a `Ping`.

    def _on_host_notice(self, notice: m.Notice) -> None:
        plugin = self._plugin
        match notice:
            case c.CheckResponsive():
                plugin.link.check_responsive()
            case c.ConfigSaved(text):
                try:
                    copy_config(plugin.config.path, text)
                except (HostError, OSError) as error:
                    plugin.log.note("WARNING", f"The node's copy of the config is stale: {error}")
            case m.NamesChanged(names):
                self._on_names(names)
                plugin.link.notify(notice)
            case m.RightsChanged(rights):
                self._saves.spawn(self._save_rights(rights))
                plugin.link.notify(notice)
            case _:
                plugin.link.notify(notice)

    async def _save_rights(self, rights: Rights) -> None:
        """They are what it claims from a host that does not know it."""
        try:
            await self._grants.change(self._plugin.id, lambda _: rights)
        except HostError as error:
            self._plugin.log.note("WARNING", f"The node's copy of the rights is stale: {error}")

    # Joining

    async def _claim(self) -> c.Claim:
        plugin, uplink = self._plugin, self._uplink
        self._revision_base = self._revision
        # To a restarted host, a plugin that is running was evidently meant to.
        wants_to_run = plugin.always_starts or plugin.is_up
        identity = plugin.id, self._node, uplink.claimant, self._replica
        state = self.outbox.confirmed, await self._files(), plugin.rights.granted, plugin.is_up
        record = self._grants.record_of(plugin.id)
        former_ids = record.former_ids if record else ()
        return c.Claim(*identity, former_ids, wants_to_run, *state, plugin.available_confinement)

    def _tell_everything(self) -> None:
        plugin = self._plugin
        if plugin.report.handlers:
            self._uplink.notify(
                m.HandlersChanged(list(plugin.report.handlers.values()), [], complete=True)
            )
        if plugin.reported:
            self._uplink.notify(m.StatusReported(plugin.reported[0]))
        self._state = None
        self.tell_state()

    async def _files(self) -> c.Files:
        return await asyncio.to_thread(declared_files, self._plugin)

    def _adopted(self, snapshot: m.ConfigSnapshot) -> m.ConfigSnapshot:
        """A worker ignores a revision below its own, and a restarted host counts from 1 again."""
        self._plugin.secrets.note_settings(snapshot.config, self._plugin.report.settings)
        revision = self._revision_base + snapshot.revision
        self._revision = max(self._revision, revision)
        return m.ConfigSnapshot(revision, snapshot.config)
