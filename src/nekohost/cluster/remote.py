"""On the host: the runner of a plugin that is on one node, or on several as replicas."""

import asyncio
import secrets
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, cast

from nekohost.cluster import messages as c
from nekohost.cluster.broker import FAILURES, Broker
from nekohost.cluster.channel import Channel
from nekohost.cluster.mirror import Mirror, save_static
from nekohost.host.plugins.link import WorkerLink
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.status import UP, Status
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_optional_text
from nekohost.support.phrases import phrased
from nekohost.support.tasks import Tasks
from nekohost.wire.messages import ApplyConfig, Notice, Problem, R, Request
from nekohost.wire.rights import ConfinementLevel

_PRECEDENCE = (*UP, Status.STARTING, Status.STOPPING, *Status)
"""A plugin has the best status that any of its replicas has."""
_VOLUNTEER_SECONDS = 0.5
_REGROUP_SECONDS = 0.01


@dataclass(eq=False)
class Member:
    """One node's part in a plugin, for as long as one channel lasts."""

    channel: Channel
    node: str
    claimant: str
    replica: bool
    confinement: ConfinementLevel
    status: Status = Status.STARTING
    problem: Problem | None = None
    orders: int = 0
    """Starts and stops that are under way. Until they are answered, `status` is out of date."""
    ordered: Status = Status.STARTING

    @property
    def current(self) -> Status:
        return self.ordered if self.orders else self.status


current_member: ContextVar[Member | None] = ContextVar("current_member", default=None)
"""The member whose request is being served."""


class RemoteRunner(WorkerLink):
    """It is also the plugin's link, for as long as the plugin is listed."""

    def __init__(self, plugin: Plugin, mirror: Mirror, broker: Broker) -> None:
        super().__init__(plugin.id)
        plugin.link = self
        self.plugin = plugin
        self.mirror = mirror
        self.members: dict[str, Member] = {}
        self.heard: dict[str, int] = {}
        """For each claimant, how many of its pushes and log lines have arrived."""
        self.wanted = False
        """Whether it is meant to run. A node that joins is brought into line."""
        self._broker = broker
        self._ready: list[Member] = []
        self._queue = ""
        self._missed_a_stop: set[str] = set()
        self._absence = Problem("Its node has not joined.")
        self._tasks = Tasks()

    # As a `Runner`, for `Lifecycle` alone

    def start(self) -> None:
        self.wanted = True
        for member in self.members.values():
            self._order(member, c.Begin())
        self.refresh()

    async def stop(self, *, to_restart: bool = False) -> None:
        self.wanted = to_restart
        orders = [self._order(member, c.End(to_restart)) for member in self.members.values()]
        self.refresh()
        await asyncio.gather(*orders)
        self._missed_a_stop |= self.lost_nodes

    # As a link

    async def request(self, request: Request[R]) -> R:
        if isinstance(request, ApplyConfig):
            self.share_config_file()
            asked = [member.channel.peer.request(request) for member in self.members.values()]
            return cast(R, next(filter(None, await asyncio.gather(*asked)), None))
        return await (await self._choose()).channel.peer.request(request)

    def notify(self, notice: Notice) -> None:
        for member in self.members.values():
            member.channel.peer.notify(notice)

    def check_responsive(self) -> None:
        self.notify(c.CheckResponsive())

    # Members

    def add(self, member: Member) -> None:
        if self.plugin.status is Status.OFFLINE:
            self.plugin.log.note("INFO", f"The node '{member.node}' is online.")
        self.members[member.claimant] = member
        self.lost_nodes -= {member.node}
        self.share_config_file()
        if member.node in self._missed_a_stop or not self.wanted:
            self._missed_a_stop.discard(member.node)
            self._order(member, c.End(to_restart=self.wanted))
        if self.wanted:
            self._order(member, c.Begin())
        self.plugin.node = ", ".join(sorted(each.node for each in self.members.values()))
        self.refresh()

    def remove(self, member: Member, reason: str) -> None:
        if self.members.get(member.claimant) is member:
            del self.members[member.claimant]
            if member.status not in (Status.STOPPED, Status.LOAD_FAILED):
                self.lost_nodes |= {member.node}
            message = f"The node '{member.node}' is offline: {reason}."
            message = phrased(message, "node_offline", node=member.node)
            self._absence = Problem(message, "", Code.NOT_READY)
            self.plugin.log.note("WARNING", self._absence.message)
            self.plugin.log.flush()
            others = ", ".join(sorted(each.node for each in self.members.values()))
            self.plugin.node = others or member.node
            self.refresh()

    def refresh(self) -> None:
        """Derive the plugin's status, and who takes its calls, from its members."""
        members = self.members.values()
        if levels := {each.confinement for each in members}:  # That of its weakest replica.
            self.plugin.available_confinement = levels.pop() if len(levels) == 1 else "guarded"
        best = min(members, key=lambda member: _PRECEDENCE.index(member.current), default=None)
        serving = best.current if best and best.current in UP else None
        ready = [member for member in members if member.current is serving]
        if ready != self._ready:
            # NATS keeps a lost member in its group for minutes, so each set gets a new subject.
            self._ready, self._queue = ready, f"nekohost.calls.{secrets.token_hex(12)}"
            for member in ready if len(ready) > 1 else ():
                member.channel.peer.notify(c.JoinQueue(self._queue))
        if best is None:
            self.plugin.set_status(Status.OFFLINE, self._absence)
        else:
            self.plugin.set_status(best.current, None if best.orders else best.problem)

    def share_config_file(self) -> None:
        with suppress(HostError):  # Taking the snapshot meets the same fault, and reports it.
            self.notify(c.ConfigSaved(read_optional_text(self.plugin.config.path)))

    def apply_config(self, member: Member, change: ApplyConfig) -> None:
        """Bring one member up to date, without waiting. It logs a failure itself."""
        self._tasks.spawn(_ask_if_online(member, change))

    async def fetch_static(self, name: str) -> None:
        path, known = self.mirror.static_file(self.plugin.report.pages, name)
        if path is None:
            return
        if not self.members:
            raise self._not_running()
        file = None
        for member in list(self.members.values()):  # Any replica may have written it.
            if file := await member.channel.peer.request(c.ReadStatic(name, known)):
                break
        await asyncio.to_thread(save_static, path, file)

    async def _choose(self) -> Member:
        """The queue group picks among replicas, before any of them is told of the call.

        Asking again after a silence is therefore safe, and the call itself is sent only once.
        """
        own = current_member.get()
        if own and self.members.get(own.claimant) is own:
            return own  # A plugin that calls itself expects its own storage.
        while len(self._ready) != 1:
            if not self._ready:  # A reload or a fault has come between.
                await self.plugin.settled()
                if not self._ready:
                    raise self._not_running()
                continue
            try:
                reply = await self._broker.client.request(self._queue, b"", _VOLUNTEER_SECONDS)
            except FAILURES:
                await asyncio.sleep(_REGROUP_SECONDS)
                continue
            if (member := self.members.get(reply.data.decode())) and member in self._ready:
                return member
        return self._ready[0]

    def _order(self, member: Member, order: c.Begin | c.End) -> asyncio.Task[None]:
        async def carry_out() -> None:
            await _ask_if_online(member, order)
            member.orders -= 1
            self.refresh()

        if isinstance(order, c.End):
            member.ordered = Status.STARTING if order.to_restart else Status.STOPPING
        else:
            member.ordered = member.current if member.current in UP else Status.STARTING
        member.orders += 1
        return self._tasks.spawn(carry_out())

    def _not_running(self) -> HostError:
        reason = "" if self.members else f" {self._absence.message}"
        return HostError(Code.NOT_READY, f"Plugin '{self.plugin.id}' is not running.{reason}")


async def _ask_if_online(member: Member, request: Request[Any]) -> None:
    with suppress(HostError):  # A node that was lost is brought into line when it returns.
        await member.channel.peer.request(request)
