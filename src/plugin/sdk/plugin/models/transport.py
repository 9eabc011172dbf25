"""A transport for httpx and httpx2, one of which is under every version of `openai`."""

import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from nekohost.wire.model_api import GatewayError
from plugin.sdk.plugin.link import current_call
from plugin.sdk.plugin.models.endpoint import Answer, Endpoint


class LinkTransport:
    """It opens no socket, so it needs no right to the network."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    async def handle_async_request(self, request: Any) -> Any:
        body, answer = await request.aread(), self._answer_to(request)
        with _library_errors(request, answer):
            self._check(request, body)
            await answer.begin(body)
        return _response(request, answer)

    def handle_request(self, request: Any) -> Any:
        body, answer = request.read(), self._answer_to(request)
        with _library_errors(request, answer):
            self._check(request, body)
            answer.begin_blocking(body)
        return _response(request, answer)

    async def aclose(self) -> None:
        pass

    def _answer_to(self, request: Any) -> Answer:
        timeout = request.extensions.get("timeout", {}).get("read")
        return Answer(self._endpoint.link, timeout, current_call.get().context.get("run_id", ""))

    def _check(self, request: Any, body: bytes) -> None:
        authorization = request.headers.get("Authorization", "")
        self._endpoint.check(request.method, request.url.path, authorization, len(body))


def _library_of(request: Any) -> Any:
    return sys.modules[type(request).__module__.partition(".")[0]]


@contextmanager
def _library_errors(request: Any, answer: Answer) -> Iterator[None]:
    try:
        yield
    except GatewayError as error:
        answer.output = error.output()
    except TimeoutError:
        raise _library_of(request).ReadTimeout("The model was silent.", request=request) from None


def _response(request: Any, answer: Answer) -> Any:
    library, output = _library_of(request), answer.output
    stream = _body_class(library)(request, answer)
    return library.Response(output.status, headers=answer.headers, stream=stream)


@cache
def _body_class(library: Any) -> Any:
    class Body(library.AsyncByteStream, library.SyncByteStream):  # type: ignore[misc]
        def __init__(self, request: Any, answer: Answer) -> None:
            self._request, self._answer = request, answer
            self.close, self.aclose = answer.close, answer.aclose

        async def __aiter__(self) -> AsyncIterator[bytes]:
            with _library_errors(self._request, self._answer):
                async for piece in self._answer:
                    yield piece

        def __iter__(self) -> Iterator[bytes]:
            with _library_errors(self._request, self._answer):
                yield from self._answer

    return Body
