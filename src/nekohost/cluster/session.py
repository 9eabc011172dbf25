"""On the host: one channel from a node, from its claim on a plugin until it is lost."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from typing import Any

from nekohost.cluster import messages as c
from nekohost.cluster.broker import Broker
from nekohost.cluster.channel import Channel
from nekohost.cluster.remote import Member, RemoteRunner, current_member
from nekohost.host.config import Config
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.status import Status
from nekohost.host.running.launch import prepare_start
from nekohost.host.services.conversation import Conversation
from nekohost.host.services.services import Services
from nekohost.support.errors import Code, HostError
from nekohost.wire import messages as m


@dataclass(frozen=True)
class SessionDeps:
    host_id: str
    admitting: Callable[[c.Claim], AbstractAsyncContextManager[RemoteRunner]]
    """Gives the runner that the claimant may join within the block, or raises `HostError`."""
    catalog: Catalog
    services: Services
    conversation: Conversation


class NodeSession:
    def __init__(self, broker: Broker, deps: SessionDeps) -> None:
        self.channel = Channel(broker, self._serve, self._on_notice)
        self._deps = deps
        self._part: tuple[RemoteRunner, Member] | None = None

    async def run(self, node_inbox: str) -> None:
        reason = "the host has left the cluster"
        try:
            reason = await self.channel.run(node_inbox)
        finally:
            message, last_word = "The node is offline.", None
            if self._part:
                runner, member = self._part
                runner.remove(member, reason)
                last_word = c.Confirmed(runner.heard[member.claimant])
                message = (
                    f"The node '{member.node}' went offline before plugin '{runner.plugin.id}' "
                    f"answered: {reason}. The call may have run, and is not repeated."
                )
            self.channel.peer.close(HostError(Code.NOT_READY, message))
            await self.channel.close(last_word)

    async def _serve(self, request: m.Request[Any]) -> object:
        if self._part is None:
            if isinstance(request, c.Claim):
                return await self._claim(request)
            raise HostError(Code.FORBIDDEN, "A node must first claim a plugin.")
        runner, member = self._part
        match request:
            case c.Confirm(count):
                runner.heard[member.claimant] = max(count, runner.heard[member.claimant])
                return None
            case c.Prepare(files):
                return await self._prepare(runner, files)
        current_member.set(member)
        reply = await self._deps.services.serve(runner.plugin, request)
        if isinstance(reply, m.ConfigSnapshot):
            runner.share_config_file()
            for replica in runner.members.values():
                if replica is not member:
                    runner.apply_config(replica, m.ApplyConfig(reply))
        return reply

    def _on_notice(self, notice: m.Notice) -> None:
        if self._part is None:
            return
        runner, member = self._part
        if isinstance(notice, c.StateChanged):
            member.status, member.problem = notice.status, notice.problem
            if notice.status is Status.RUNNING or len(runner.members) == 1:
                runner.plugin.report.pages = runner.mirror.localize(notice.pages)
                runner.plugin.report.settings = notice.settings
            runner.refresh()
            return
        if isinstance(notice, m.Pushed | m.Logged):
            runner.heard[member.claimant] += 1
        elif isinstance(notice, m.StillFinishing):
            current_member.set(member)  # It is this replica that the host will ask.
        self._deps.services.on_notice(runner.plugin, notice)

    async def _claim(self, claim: c.Claim) -> c.Welcome:
        async with self._deps.admitting(claim) as runner:
            plugin, snapshot = runner.plugin, None
            with suppress(HostError):  # The start meets the same fault, and records it.
                snapshot = await plugin.with_config(Config.snapshot)
            member = Member(
                self.channel, claim.node, claim.claimant, claim.replica, claim.confinement
            )
            heard = max(claim.confirmed, runner.heard.get(claim.claimant, 0))
            runner.heard[claim.claimant] = heard
            self._part = runner, member
            runner.add(member)

            # What the node has missed.
            self.channel.peer.notify(m.NamesChanged(self._deps.conversation.names))
            self.channel.peer.notify(m.RightsChanged(plugin.rights))
            if snapshot:
                runner.apply_config(member, m.ApplyConfig(snapshot))
            return c.Welcome(self._deps.host_id, heard)

    async def _prepare(self, runner: RemoteRunner, files: c.Files) -> c.Prepared:
        plugin = runner.plugin
        await asyncio.to_thread(runner.mirror.replace, files)
        config = await prepare_start(plugin, self._deps.catalog)
        await plugin.save_rights()
        plugin.report.status = None
        runner.share_config_file()
        return c.Prepared(config, plugin.preference.memory_limit_mb, plugin.rights)
