"""A transport for httpx and httpx2, one of which is under every version of `openai`."""

import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from nekohost.wire.model_api import GatewayError
from plugin.sdk.plugin.link import current_call
from plugin.sdk.plugin.models.endpoint import Endpoint, GatewayReply


class LinkTransport:
    """It opens no socket, so it needs no right to the network."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    async def handle_async_request(self, request: Any) -> Any:
        body, reply = await request.aread(), self._reply_to(request)
        with _library_errors(request, reply):
            self._check(request, body)
            await reply.begin(body)
        return _response(request, reply)

    def handle_request(self, request: Any) -> Any:
        body, reply = request.read(), self._reply_to(request)
        with _library_errors(request, reply):
            self._check(request, body)
            reply.begin_blocking(body)
        return _response(request, reply)

    async def aclose(self) -> None:
        pass

    def _reply_to(self, request: Any) -> GatewayReply:
        timeout = request.extensions.get("timeout", {}).get("read")
        run_id = current_call.get().context.get("run_id", "")
        return GatewayReply(self._endpoint.link, timeout, run_id)

    def _check(self, request: Any, body: bytes) -> None:
        authorization = request.headers.get("Authorization", "")
        self._endpoint.check(request.method, request.url.path, authorization, len(body))


def _library_of(request: Any) -> Any:
    return sys.modules[type(request).__module__.partition(".")[0]]


@contextmanager
def _library_errors(request: Any, reply: GatewayReply) -> Iterator[None]:
    try:
        yield
    except GatewayError as error:
        reply.output = error.output()
    except TimeoutError:
        raise _library_of(request).ReadTimeout("The model was silent.", request=request) from None


def _response(request: Any, reply: GatewayReply) -> Any:
    library, output = _library_of(request), reply.output
    stream = _body_class(library)(request, reply)
    return library.Response(output.status, headers=reply.headers, stream=stream)


@cache
def _body_class(library: Any) -> Any:
    class Body(library.AsyncByteStream, library.SyncByteStream):  # type: ignore[misc]
        def __init__(self, request: Any, reply: GatewayReply) -> None:
            self._request, self._reply = request, reply
            self.close, self.aclose = reply.close, reply.aclose

        async def __aiter__(self) -> AsyncIterator[bytes]:
            with _library_errors(self._request, self._reply):
                async for piece in self._reply:
                    yield piece

        def __iter__(self) -> Iterator[bytes]:
            with _library_errors(self._request, self._reply):
                yield from self._reply

    return Body
