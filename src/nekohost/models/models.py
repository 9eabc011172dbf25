"""`Models`: asks the saved models, and keeps a client for each."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from nekohost.models.addresses import Protocol, read_address
from nekohost.models.failures import ModelError
from nekohost.models.observer import ModelObserver
from nekohost.models.requests import Reply, Request
from nekohost.models.saved_model import SavedModel
from nekohost.models.saved_models import SavedModels
from nekohost.support.layout import Layout

if TYPE_CHECKING:
    from nekohost.models.library.client import Client

RETRY_SECONDS = (0.5, 2.0)
MAX_RETRY_AFTER_SECONDS = 15


class _Target(NamedTuple):
    """All of a model that its client depends on."""

    url: str
    protocol: str
    model: str
    key: str


class Models:
    def __init__(self, layout: Layout) -> None:
        self.saved = SavedModels(layout)
        self.observer = ModelObserver()
        self._clients: dict[_Target, dict[Protocol, Client]] = {}
        self._requests: list[_Target] = []
        self._protocols: dict[tuple[str, str], Protocol] = {}
        """What `auto` has come to mean, by address and model."""
        self._connecting = asyncio.Lock()

    async def ask(
        self,
        model: SavedModel,
        request: Request,
        reply: Reply,
        *,
        retry: bool = True,
        cache: bool = False,
    ) -> None:
        """The model need not be a saved one.

        With `retry`, a passing failure is tried twice more, while nothing has come of the request.
        With `cache`, a provider that charges for writing to its prompt cache is asked to do so.
        """
        delays = list(RETRY_SECONDS if retry else ())
        while True:
            protocol = self._protocol_of(model)
            try:
                async with self._client(model, protocol) as client:
                    with self.observer.request(model, reply):
                        return await client.ask(model, request, reply, cache=cache)
            except ModelError as error:
                if reply.text or reply.reasoning:
                    raise
                if (model.protocol, protocol) == ("auto", "chat") and _asks_for_responses(error):
                    self._protocols[model.url, model.model] = "responses"
                elif (wait := _seconds_before_retry(error, delays)) is None:
                    raise
                else:
                    del delays[0]
                    await asyncio.sleep(wait)

    async def aclose(self) -> None:
        await self._close(list(self._clients))

    def _protocol_of(self, model: SavedModel) -> Protocol:
        if model.protocol != "auto":
            return model.protocol
        if (key := (model.url, model.model)) not in self._protocols:
            self._protocols[key] = read_address(model.url).protocol
        return self._protocols[key]

    @asynccontextmanager
    async def _client(self, model: SavedModel, protocol: Protocol) -> AsyncIterator["Client"]:
        target = _target_of(model)
        self._requests.append(target)
        try:
            yield self._clients.get(target, {}).get(protocol) or await self._open(model, protocol)
        finally:
            self._requests.remove(target)

    async def _open(self, model: SavedModel, protocol: Protocol) -> "Client":
        """It also closes the clients of models that have since been changed, or were only tried."""
        async with self._connecting:
            wanted = {*map(_target_of, self.saved.by_id.values()), *self._requests}
            await self._close([target for target in self._clients if target not in wanted])
            clients = self._clients.setdefault(_target_of(model), {})
            if protocol not in clients:
                clients[protocol] = await asyncio.to_thread(_make_client, model, protocol)
            return clients[protocol]

    async def _close(self, targets: list[_Target]) -> None:
        for client in [each for target in targets for each in self._clients.pop(target).values()]:
            await client.aclose()


def _make_client(model: SavedModel, protocol: Protocol) -> "Client":
    with _gc_paused():
        from nekohost.models.library.client import Client

        return Client(model, protocol)


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Collecting garbage among all that an SDK imports would hold every thread for 0.3 s."""
    was_enabled, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        if was_enabled:
            gc.enable()


def _target_of(model: SavedModel) -> _Target:
    return _Target(model.url, model.protocol, model.model, model.key)


def _asks_for_responses(error: ModelError) -> bool:
    """As OpenAI's newer models do, also from behind a proxy whose address tells nothing."""
    return error.status in (400, 404) and "v1/responses" in error.said


def _seconds_before_retry(error: ModelError, delays: Sequence[float]) -> float | None:
    if not (delays and error.is_transient):
        return None
    wait = delays[0] if error.retry_after is None else error.retry_after
    return wait if wait <= MAX_RETRY_AFTER_SECONDS else None
