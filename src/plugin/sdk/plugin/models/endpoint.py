"""The gateway as an HTTP endpoint, whose requests travel over the plugin's link to the host."""

import secrets
from collections.abc import AsyncIterator, Iterator

from nekohost.support.errors import HostError
from nekohost.wire.messages import AskModel, CloseModelStream, ModelOutput, ReadModelStream
from nekohost.wire.model_api import GatewayError, check_request_size
from nekohost.wire.values import to_json
from plugin.sdk.plugin.link import HostLink

BASE_URL = "http://models.nekohost.invalid/v1"
"""No resolver knows that name, so a request can never go astray."""


class Endpoint:
    def __init__(self, link: HostLink) -> None:
        self.link = link
        self.credential = f"nekohost-{secrets.token_urlsafe(24)}"
        """Good for this process alone, and worthless to a provider."""

    def check(self, method: str, path: str, authorization: str, size: int) -> None:
        """Raises `GatewayError`."""
        if not secrets.compare_digest(authorization.encode(), f"Bearer {self.credential}".encode()):
            message = "This is not the plugin's key. It gets a new one each time that it starts."
            raise GatewayError(401, "invalid_api_key", message)
        if method != "POST" or not path.partition("?")[0].endswith("/chat/completions"):
            raise GatewayError(404, "unknown_url", "Only POST /chat/completions is offered.")
        check_request_size(size)


class GatewayReply:
    """The reply to one request, from any thread or loop. Waits may raise `TimeoutError`."""

    def __init__(self, link: HostLink, timeout: float | None, run_id: str | None = None) -> None:
        self.output = ModelOutput(b"")
        self._link = link
        self._timeout = timeout
        self._run_id = run_id

    @property
    def headers(self) -> dict[str, str]:
        kind = "text/event-stream" if self.output.is_stream else "application/json"
        is_final = self.output.status != 200 and b'"insufficient_quota"' in self.output.body
        return {"Content-Type": kind} | ({"X-Should-Retry": "false"} if is_final else {})

    async def begin(self, body: bytes) -> None:
        await self._next(AskModel(body, self._run_id))

    def begin_blocking(self, body: bytes) -> None:
        self._next_blocking(AskModel(body, self._run_id))

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            yield self.output.body
            while self.output.stream_id:
                await self._next(ReadModelStream(self.output.stream_id))
                yield self.output.body
        finally:
            self.close()

    def __iter__(self) -> Iterator[bytes]:
        try:
            yield self.output.body
            while self.output.stream_id:
                self._next_blocking(ReadModelStream(self.output.stream_id))
                yield self.output.body
        finally:
            self.close()

    async def aclose(self) -> None:
        self.close()

    def close(self) -> None:
        if stream_id := self.output.stream_id:
            self.output.stream_id = ""
            self._link.notify(CloseModelStream(stream_id))

    __del__ = close

    async def _next(self, request: AskModel | ReadModelStream) -> None:
        try:
            self.output = await self._link.request(request, self._timeout)
        except HostError as error:
            self._fail(error)

    def _next_blocking(self, request: AskModel | ReadModelStream) -> None:
        try:
            self.output = self._link.request_blocking(request, self._timeout)
        except HostError as error:
            self._fail(error)

    def _fail(self, error: HostError) -> None:
        failure = GatewayError(503, str(error.code), error.message)
        event = ModelOutput(b"data: %b\n\n" % to_json(failure.body()), is_stream=True)
        self.output = event if self.output.is_stream else failure.output()
