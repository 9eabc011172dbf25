"""Streams one model's replies."""

import asyncio
import hashlib

from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import UserError
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models import StreamedResponse

from nekohost.models.addresses import Protocol, read_address
from nekohost.models.failures import ModelError
from nekohost.models.library.errors import explain
from nekohost.models.library.history import to_history
from nekohost.models.library.http import BodyWatcher, Connections
from nekohost.models.library.parameters import to_parameters, to_settings
from nekohost.models.library.providers import library_model
from nekohost.models.library.reading import ReplyReader
from nekohost.models.requests import Reply, Request
from nekohost.models.saved_model import SavedModel
from nekohost.support.errors import Code, HostError

MAX_REPLY_CHARACTERS = 500_000
_FAILED_ENDINGS = ("error", "network_error", "insufficient_system_resource", "aborted")


class Client:
    """Make it in a thread: that imports the provider's SDK, and reads the system's certificates."""

    def __init__(self, model: SavedModel, protocol: Protocol) -> None:
        address = read_address(model.url)
        identity = f"{protocol} {address.base_url} {model.model}"
        self._origin = hashlib.sha256(identity.encode()).hexdigest()[:16]
        try:
            self._connections = Connections(address)
        except (ImportError, ValueError, OSError) as error:
            raise ModelError(model, "model_proxy_unusable", str(error)) from None
        try:
            self._model = library_model(model, address, protocol, self._connections)
            self._profile = self._model.profile
        except UserError as error:
            raise ModelError(model, "model_not_found", error.message) from None

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _history_of(self, request: Request) -> list[ModelMessage]:
        if any(isinstance(message.get("content"), list) for message in request.messages):
            return await asyncio.to_thread(to_history, request.messages, self._origin)  # Images.
        return to_history(request.messages, self._origin)

    async def ask(self, model: SavedModel, request: Request, reply: Reply, *, cache: bool) -> None:
        try:
            history = await self._history_of(request)
            parameters = to_parameters(request, self._profile)
            settings = to_settings(request, self._profile, cache=cache)
        except ValueError as error:
            raise HostError(Code.VALIDATION_ERROR, f"The request is not valid: {error}") from None
        reader, body, loop = ReplyReader(reply), BodyWatcher(), asyncio.get_running_loop()
        stream: StreamedResponse | None = None
        try:
            with body:
                async with (
                    asyncio.timeout(model.timeout_seconds) as silence,
                    model_request_stream(
                        self._model,
                        history,
                        model_settings=settings,
                        model_request_parameters=parameters,
                        instrument=False,
                    ) as stream,
                ):
                    reply.has_begun = True
                    reply.on_begin()
                    async for event in stream:
                        if reader.take(event):
                            silence.reschedule(loop.time() + model.timeout_seconds)
                        if reader.characters > MAX_REPLY_CHARACTERS:
                            raise ModelError(model, "model_endless")
        except HostError:
            raise
        except Exception as error:  # noqa: BLE001 - The SDKs parse whatever a server sends.
            raise explain(error, model, body.failed_status) from None
        finally:
            if stream:
                reader.count(stream.usage)
        response = stream.get()
        said = str((response.provider_details or {}).get("finish_reason") or "")
        if response.finish_reason == "error" or said in _FAILED_ENDINGS:
            raise ModelError(model, "model_broke_off", said)
        # The library takes a stream that just stops for one that has finished.
        if not (said or body.has_done_marker or response.finish_reason == "content_filter"):
            raise ModelError(model, "model_broke_off")
        reader.finish(response, self._origin)
