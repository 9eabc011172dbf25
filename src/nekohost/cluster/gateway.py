"""On the host: lets nodes in, and decides which of them may serve which plugin."""

import asyncio
import logging
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from msgspec import DecodeError
from nats.aio.msg import Msg

from nekohost.cluster.broker import Broker
from nekohost.cluster.greeting import HOST_SUBJECT, decode_greeting, encode_greeting, greet_host
from nekohost.cluster.messages import Claim
from nekohost.cluster.mirror import Mirror
from nekohost.cluster.remote import RemoteRunner
from nekohost.cluster.session import NodeSession, SessionDeps
from nekohost.host import Host, Plugin, Status
from nekohost.host.manifest import PLUGIN_ID, Manifest
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.grants import Grants
from nekohost.host.running.lifecycle import Lifecycle
from nekohost.host.services.conversation import Conversation
from nekohost.host.services.services import Services
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.tasks import Tasks, cancel_all, in_background, run_to_end
from nekohost.support.version import __version__
from nekohost.wire.messages import Ping
from nekohost.wire.rights import needs_restart

logger = logging.getLogger(__name__)


@asynccontextmanager
async def join(host: Host, url: str) -> AsyncIterator[None]:
    """Within this block, an open host also serves the plugins of the nodes on a NATS server.

    Raises `HostError` if the server is unsafe, refuses the credentials, or already has a host.
    If it is merely out of reach, the block runs while it is tried again.
    """
    async with Broker(url, "nekohost host") as broker:
        deps = GatewayDeps(
            host.layout, host.plugins, host.grants, host.lifecycle, host.services, host.conversation
        )
        gateway = Gateway(deps, broker)
        if broker.is_usable:
            await gateway.open()
        try:
            async with in_background(gateway.serve()):
                yield
        finally:
            await gateway.close()


@dataclass(frozen=True)
class GatewayDeps:
    layout: Layout
    catalog: Catalog
    grants: Grants
    lifecycle: Lifecycle
    services: Services
    conversation: Conversation


class Gateway:
    def __init__(self, deps: GatewayDeps, broker: Broker) -> None:
        self._layout = deps.layout
        self._catalog = deps.catalog
        self._grants = deps.grants
        self._lifecycle = deps.lifecycle
        self._broker = broker
        self._session_deps = SessionDeps(
            host_id=secrets.token_hex(12),
            admitting=self._admitting,
            catalog=deps.catalog,
            services=deps.services,
            conversation=deps.conversation,
        )
        self._is_open = False
        self._sessions = Tasks()
        self._one_at_a_time: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._up: set[str] = set()

    async def open(self) -> None:
        if await greet_host(self._broker):
            message = "Another host already uses this NATS server. Stop it, or use another account."
            raise HostError(Code.CONFLICT, message)
        await self._broker.client.subscribe(HOST_SUBJECT, "host", self._greet)
        self._is_open = True

    async def serve(self) -> None:
        async def open_when_reached() -> None:
            await self._broker.usable()
            if not self._is_open:
                await self.open()

        try:
            with (
                self._lifecycle.plugin_changed.connected(self._start_dependents),
                self._catalog.removed.connected(_dismiss),
            ):
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(open_when_reached())
                    tasks.create_task(self._broker.refused())
        except* HostError as refusals:
            logger.error("No node can join until the host restarts. %s", refusals.exceptions[0])

    async def close(self) -> None:
        self._is_open = False
        await cancel_all(self._sessions)

    @asynccontextmanager
    async def _admitting(self, claim: Claim) -> AsyncIterator[RemoteRunner]:
        """The runner that the claimant may join within this block. Raises `HostError` if none."""
        if not PLUGIN_ID.fullmatch(claim.plugin_id):
            raise HostError(
                Code.VALIDATION_ERROR, f"{claim.plugin_id[:200]!r} is not a plugin's id."
            )
        async with self._one_at_a_time[claim.plugin_id.lower()]:
            if holder := self._holder(claim):
                await _make_room(holder, claim)
            mirror = Mirror(self._layout, claim.plugin_id)
            if not (holder and holder.members):
                await asyncio.to_thread(mirror.replace, claim.files)
            try:
                runner = await run_to_end(self._runner_for(claim, mirror))
                with suppress(HostError):  # The start meets the same fault, and records it.
                    await runner.plugin.reread()
                if runner.wanted and not runner.plugin.enabled:
                    await self._lifecycle.stop(claim.plugin_id)
                yield runner
                if claim.is_up and needs_restart(claim.rights, runner.plugin.rights.granted):
                    self._sessions.spawn(self._restart(runner.plugin))
            finally:
                listed = self._catalog.get(claim.plugin_id)
                if listed and isinstance(listed.link, RemoteRunner):
                    listed.link.refresh()  # Its node may have gone meanwhile.

    async def _restart(self, plugin: Plugin) -> None:
        """Its rights were changed while its node was out of reach."""
        with suppress(HostError):  # The reason is in its status and its log.
            await self._lifecycle.restart_if_wanted(plugin.id)

    def _holder(self, claim: Claim) -> RemoteRunner | None:
        holder = self._catalog.rival_for(claim.plugin_id)
        if holder is None:
            return None
        if isinstance(holder.link, RemoteRunner) and holder.id == claim.plugin_id:
            return holder.link
        where = f"the node '{holder.node}'" if holder.node else "the host"
        message = f"There is already a plugin '{holder.id}' on {where}. Remove one of the two."
        raise HostError(Code.CONFLICT, message)

    async def _runner_for(self, claim: Claim, mirror: Mirror) -> RemoteRunner:
        found = await asyncio.to_thread(self._lifecycle.identities.of, mirror.folder)
        holder = self._holder(claim)
        if isinstance(found.manifest, Manifest) and found.id == claim.plugin_id:
            self._admit(found.manifest, claim)
        return holder or await self._lifecycle.add_remote(
            found._replace(id=claim.plugin_id),
            claim.node,
            lambda plugin: RemoteRunner(plugin, mirror, self._broker),
            wants_to_run=claim.wants_to_run,
        )

    def _admit(self, manifest: Manifest, claim: Claim) -> None:
        """Only its node has its source, and so knows its defaults and whether it was renamed."""
        own = self._grants.record_at(manifest.folder)
        folders = (Mirror(self._layout, id).folder for id in reversed(claim.former_ids))
        author = next(filter(None, map(self._grants.record_at, folders)), None)
        if author and not (own and own.former_ids == claim.former_ids):
            self._lifecycle.identities.check_rename(manifest, author)
            self._grants.inherit(manifest, author, claim.rights, claim.former_ids)
        self._grants.admit(manifest, claim.rights)

    async def _greet(self, message: Msg) -> None:
        if not (self._is_open and self._broker.is_usable):
            return
        with suppress(DecodeError):
            node, inbox = decode_greeting(message.data), ""
            if node.inbox and node.version == __version__:
                session = NodeSession(self._broker, self._session_deps)
                await session.channel.listen()
                self._sessions.spawn(session.run(node.inbox))
                inbox = session.channel.inbox
            await message.respond(encode_greeting(inbox))

    def _start_dependents(self, plugin: Plugin) -> None:
        """Nodes join in any order, so a plugin may have been started before what it needs."""
        if not plugin.is_up:
            self._up.discard(plugin.id)
        elif plugin.id not in self._up:
            self._up.add(plugin.id)
            for other in self._catalog:
                unmet = other.problem and other.problem.code == Code.PLUGIN_DEPENDENCY_CHECK_FAILED
                if unmet and other.status is Status.LOAD_FAILED:
                    self._lifecycle.retry_failed_start(other)


async def _make_room(runner: RemoteRunner, claim: Claim) -> None:
    """Raise `HostError` if a node that will not share the plugin is still there to answer."""
    for member in list(runner.members.values()):
        if member.claimant == claim.claimant:
            member.channel.end("it has opened a new channel")
        elif member.replica and claim.replica:
            continue
        try:
            await member.channel.peer.request(Ping())
        except HostError:
            continue  # It is gone, and the claimant may well be its restart.
        message = (
            f"The node '{member.node}' already serves '{claim.plugin_id}', so '{claim.node}' "
            "cannot. To share a plugin, start each of its nodes with --replica."
        )
        runner.plugin.log.note("WARNING", message)
        raise HostError(Code.CONFLICT, message)


def _dismiss(plugin: Plugin) -> None:
    if isinstance(plugin.link, RemoteRunner):
        for member in plugin.link.members.values():
            member.channel.end("the plugin was taken off the list")
