"""`Gateway`: takes a plugin's request to the user's model, within its right and its budget."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from typing import Self

from nekohost.host import Host, Plugin
from nekohost.host.plugins.status import Status
from nekohost.host.services.model_gateway import ModelGateway
from nekohost.models.addresses import read_address
from nekohost.models.failures import ModelError
from nekohost.models.gateway.completion_request import (
    DEFAULT_OUTPUT_TOKENS,
    CompletionRequest,
    read_request,
)
from nekohost.models.gateway.exchange import Exchange
from nekohost.models.gateway.reasoning import KeptReasoning
from nekohost.models.gateway.spending import OverBudgetError, Reservation, Spending
from nekohost.models.gateway.usages import model_for, usage_of
from nekohost.models.models import Models
from nekohost.models.requests import Reply, Usage
from nekohost.models.saved_model import SavedModel
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import phrased
from nekohost.support.signals import Signal
from nekohost.support.sizes import KIB, MIB
from nekohost.support.tasks import Tasks, cancel_all
from nekohost.support.tokens import count_tokens
from nekohost.wire.messages import ModelOutput
from nekohost.wire.model_api import GatewayError
from nekohost.wire.rights import MODEL

logger = logging.getLogger(__name__)

MAX_OPEN_REQUESTS = 256
MAX_OPEN_BYTES = 64 * MIB
UNREAD_SECONDS = 600
_MAX_CHARACTERS_PER_TOKEN = 16
_UNSEEN_TOKENS_A_SECOND = 200
_SHORTEST_KEY = 8


@dataclass
class _Client:
    """What the gateway holds for one plugin."""

    status: Status | None = None
    exchanges: dict[str, Exchange] = field(default_factory=dict)
    open_bytes: int = 0
    reasoning: KeptReasoning = field(default_factory=KeptReasoning)


class Gateway(ModelGateway):
    """Start it after the host has opened, and before its plugins start."""

    def __init__(self, host: Host, models: Models) -> None:
        self.models = models
        self.spending = Spending(host.layout, host.grants, host.preferences)
        self.over_budget: Signal[tuple[Plugin, str]] = Signal()
        """With what to tell the user. Once a day for each plugin, unless its budget changes."""
        self._services, self._signals = host.services, host.signals
        self._clients = defaultdict[str, _Client](_Client)
        self._tasks = Tasks()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        async with self.spending.kept():
            former, self._services.model_gateway = self._services.model_gateway, self
            try:
                with self._signals.plugin_changed.connected(self._on_plugin_changed):
                    yield self
            finally:
                self._services.model_gateway = former
                await cancel_all(self._tasks.copy())

    async def ask(self, plugin: Plugin, body: bytes, run_id: str | None) -> ModelOutput:
        try:
            with self.models.observer.for_plugin(plugin.id, run_id):
                exchange = self._begin(plugin, body)
        except GatewayError as error:
            return error.output()
        except HostError as error:
            return _as_gateway_error(error).output()
        return await self.read(plugin, exchange.id)

    async def read(self, plugin: Plugin, stream_id: str) -> ModelOutput:
        if (exchange := self._clients[plugin.id].exchanges.get(stream_id)) is None:
            return await super().read(plugin, stream_id)
        output = None
        try:
            output = await exchange.read()
        finally:
            if not (output and output.stream_id):
                self.close(plugin, stream_id)
        return output

    def close(self, plugin: Plugin, stream_id: str) -> None:
        if exchange := self._clients[plugin.id].exchanges.pop(stream_id, None):
            exchange.task.cancel()

    def _on_plugin_changed(self, plugin: Plugin) -> None:
        if (client := self._clients.get(plugin.id)) and client.status is not plugin.status:
            client.status = plugin.status
            for stream_id in [] if plugin.is_up else list(client.exchanges):
                self.close(plugin, stream_id)

    def _begin(self, plugin: Plugin, body: bytes) -> Exchange:
        if not plugin.rights.allows(MODEL):
            raise plugin.note_refusal(MODEL, "use the model")
        self.spending.check_readable()
        client, size = self._clients[plugin.id], len(body)
        if len(client.exchanges) >= MAX_OPEN_REQUESTS or client.open_bytes + size > MAX_OPEN_BYTES:
            limits = f"{MAX_OPEN_REQUESTS} model requests open, of {MAX_OPEN_BYTES // MIB} MiB"
            message = f"A plugin may have {limits} together. Wait for some, or close their streams."
            raise GatewayError(429, "too_many_requests", message)
        request = read_request(body)
        if usage_of(plugin, request.model):
            self.spending.note_usage(plugin.id, request.model)
        model = model_for(self.models.saved, plugin, request.model, request.capabilities())

        def on_done(_: object) -> None:
            client.open_bytes -= size
            if not exchange.has_ended:
                exchange.fail(GatewayError(503, "cancelled", "The plugin or its host is stopping."))

        exchange = Exchange(request)
        exchange.task = self._tasks.spawn(self._serve(plugin, model, request, size, exchange))
        exchange.task.add_done_callback(on_done)
        client.exchanges[exchange.id] = exchange
        client.status, client.open_bytes = plugin.status, client.open_bytes + size
        return exchange

    async def _serve(
        self,
        plugin: Plugin,
        model: SavedModel,
        request: CompletionRequest,
        size: int,
        exchange: Exchange,
    ) -> None:
        wanted = request.input_tokens(size), request.output_tokens
        try:
            async with self.spending.reserved(plugin.id, *wanted) as reservation:
                if not plugin.rights.allows(MODEL):  # It may have waited long for its turn.
                    raise plugin.note_refusal(MODEL, "use the model")
                await self._relay(plugin, model, request, reservation, exchange)
        except OverBudgetError:
            exchange.fail(self._refuse_over_budget(plugin))
        except HostError as error:
            exchange.fail(_as_gateway_error(error, model))
        except Exception:  # A plugin's data and a provider's both pass through here.
            logger.exception("A model request of plugin '%s' failed.", plugin.id)
            exchange.fail(GatewayError(500, "internal", "It failed. The host's log says why."))
        await asyncio.sleep(UNREAD_SECONDS)  # Reading the end cancels this.
        self.close(plugin, exchange.id)

    async def _relay(
        self,
        plugin: Plugin,
        model: SavedModel,
        request: CompletionRequest,
        reservation: Reservation,
        exchange: Exchange,
    ) -> None:
        def on_text(text: str) -> None:
            exchange.add({"content": text})
            if len(reply.text) > KIB + reservation.output_tokens * _MAX_CHARACTERS_PER_TOKEN:
                raise ModelError(model, "model_endless")  # Its server ignores the limit.

        reasoning = self._clients[plugin.id].reasoning
        reasoning.restore(request.messages)
        request.max_tokens = reservation.output_tokens
        reply = Reply(on_text, lambda text: exchange.add({"reasoning_content": text}))
        was_sent, began = True, time.monotonic()
        try:
            await self.models.ask(model, request, reply, retry=False)
        except HostError as error:
            was_sent = reply.has_begun or _may_be_billed(error)
            raise
        finally:
            used = _used(reply, reservation, time.monotonic() - began)
            reservation.used = used if was_sent else None
        reasoning.keep(reply)
        exchange.finish(reply, used)

    def _refuse_over_budget(self, plugin: Plugin) -> GatewayError:
        spent = f"{self.spending.tokens_today(plugin.id):,}"
        budget = f"{self.spending.budget(plugin.id):,}"
        message = (
            f"Plugin '{plugin.id}' has used {spent} of its {budget} tokens for today, and its "
            "request needs more than is left. Raise the budget in its Access tab, or wait a day."
        )
        if self.spending.note_refusal(plugin.id):
            plugin.log.note("WARNING", message)
            notice = phrased(message, "over_budget", spent=spent, budget=budget)
            self.over_budget.emit((plugin, notice))
        return GatewayError(429, "insufficient_quota", message)


@asynccontextmanager
async def offering_models(host: Host) -> AsyncIterator[Gateway]:
    """Let the plugins of an open host use the models of its data folder, or of the environment."""
    async with aclosing(Models(host.layout)) as models, Gateway(host, models).running() as gateway:
        yield gateway


def _may_be_billed(error: HostError) -> bool:
    """Of a failure before any reply. A request that was refused, or never left, is free."""
    if not isinstance(error, ModelError) or error.status:
        return False
    return error.reason in ("model_silent", "model_broke_off", "model_unreadable")


def _used(reply: Reply, reservation: Reservation, seconds: float) -> Usage:
    """The provider's count, or else an estimate."""
    reported = reply.usage
    arguments = "".join(call.arguments for call in reply.calls)
    seen = count_tokens(reply.text + reply.reasoning + arguments)
    if reply.finish_reason:
        output = reported.output_tokens or seen
    else:  # The model may have gone on, or thought, unseen.
        unseen = DEFAULT_OUTPUT_TOKENS + int(seconds * _UNSEEN_TOKENS_A_SECOND)
        output = max(reported.output_tokens, seen, min(unseen, reservation.output_tokens))
    return Usage(reported.input_tokens or reservation.input_tokens, output, reported.cached_tokens)


def _as_gateway_error(error: HostError, model: SavedModel | None = None) -> GatewayError:
    """A provider's own 401, 403 or 409 would mean something else to the plugin."""
    if not (isinstance(error, ModelError) and model):
        status = 500 if error.code == Code.INVALID_FILE else error.http_status
        return GatewayError(status, str(error.code), error.message)
    message = error.message
    for value in read_address(model.url).query.values():  # Some services take the key there.
        message = message.replace(value, "[key]") if len(value) >= _SHORTEST_KEY else message
    if error.reason == "model_overflowed":
        return GatewayError(400, "context_length_exceeded", message)
    statuses = {"model_busy": 429, "model_silent": 504}
    status = 400 if error.blames_request else statuses.get(error.reason, 502)
    return GatewayError(status, error.reason, message)
