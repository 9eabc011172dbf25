"""One end of a conversation: concurrent requests, replies and notices in both directions."""

import asyncio
import concurrent.futures
import itertools
import logging
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias, TypeVar

import msgspec

from nekohost.support.errors import Code, EntryError, HostError
from nekohost.wire.framing import CANCEL, FAILURE, NOTICE, REPLY, REQUEST, Body, Frame, frame
from nekohost.wire.limits import MAX_UNREAD_BYTES
from nekohost.wire.messages import Message, Notice, Request, decode_message, reply_decoder
from nekohost.wire.values import UNENCODABLE

logger = logging.getLogger(__name__)

SMALL_FRAME_BYTES = 4096

R = TypeVar("R")
_Future: TypeAlias = "asyncio.Future[Body] | concurrent.futures.Future[Body]"


class Failure(msgspec.Struct, array_like=True):
    """A `HostError` in transit."""

    code: str
    message: str
    details: Any = None
    traceback: str = ""
    cause: str | None = None

    @classmethod
    def of(cls, error: HostError) -> "Failure":
        cause = error.cause if isinstance(error, EntryError) else None
        return cls(error.code, error.message, error.details, error.traceback, cause)

    def error(self) -> HostError:
        if self.cause is None:
            return HostError(Code.parse(self.code), self.message, self.details, self.traceback)
        return EntryError(self.code, self.message, self.details, self.traceback, self.cause)


def _read(decode: Callable[[Body], R], body: Body) -> R:
    try:
        return decode(body)
    except UNENCODABLE as error:
        raise HostError(Code.VALIDATION_ERROR, f"The value cannot be read: {error}.") from error


class Peer:
    """Speaks the protocol over any transport: it is given `send`, and fed through `receive`.

    Requests and notices may be made from any thread or loop that `send` allows. Replies may be
    received on any thread; other frames belong on the loop that it was made for.
    """

    def __init__(
        self,
        send: Callable[[bytes], object],
        on_request: Callable[[Any], Awaitable[object]],
        on_notice: Callable[[Any], object],
        decode: Callable[[Body], Message] = decode_message,
        *,
        max_serving: float = math.inf,
        unsent_bytes: Callable[[], int] = lambda: 0,
    ) -> None:
        self._unsent_bytes = unsent_bytes
        self._send = send
        self._loop = asyncio.get_event_loop()
        self._on_request = on_request
        self._on_notice = on_notice
        self._decode = decode
        self._max_serving = max_serving
        self._ids = itertools.count(1)
        self._waiting: dict[int, _Future] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self._closed_with: Failure | None = None

    @property
    def open_requests(self) -> int:
        return len(self._waiting) + len(self._serving)

    def notify(self, notice: Notice) -> None:
        self._send(frame(NOTICE, 0, notice))

    def request(self, request: Request[R]) -> Awaitable[R]:
        """Send it now. Await the reply, or its `HostError`; cancelling that cancels there too."""
        future: asyncio.Future[Body] = asyncio.Future()
        return self._reply_to(type(request), self._ask(request, future), future)

    def request_blocking(self, request: Request[R], timeout: float | None) -> R:
        future: concurrent.futures.Future[Body] = concurrent.futures.Future()
        request_id = self._ask(request, future)
        try:
            reply: R = _read(reply_decoder(type(request)), future.result(timeout))
        finally:
            self._abandon(request_id)
        return reply

    def receive(self, received: Frame) -> None:
        kind, request_id, body = received
        if kind == REPLY:
            self._settle(request_id, body)
        elif kind == REQUEST and len(self._serving) >= self._max_serving:
            refusal = f"More than {self._max_serving:,} requests are open. Wait for some to end."
            self._send(frame(FAILURE, request_id, Failure(Code.BUSY, refusal)))
        elif kind == REQUEST:
            self._serving[request_id] = asyncio.Task(self._serve(request_id, body), loop=self._loop)
        elif kind == NOTICE:
            self._on_notice(_read(self._decode, body))
        elif kind == FAILURE:
            failure = _read(partial(msgspec.msgpack.decode, type=Failure), body)
            self._settle(request_id, failure.error())
        elif kind == CANCEL and (task := self._serving.pop(request_id, None)):
            task.cancel()

    def close(self, reason: HostError) -> None:
        """Fail every request, present and future, with `reason`, and stop serving."""
        self._closed_with = Failure.of(reason)
        for request_id in list(self._waiting):
            self._settle(request_id, self._closed_with.error())
        while self._serving:
            self._serving.popitem()[1].cancel()

    def _ask(self, request: Request[Any], future: _Future) -> int:
        if self._closed_with:
            raise self._closed_with.error()
        request_id = next(self._ids)
        data = frame(REQUEST, request_id, request)
        self._waiting[request_id] = future
        self._send(data)
        return request_id

    async def _reply_to(self, kind: type[Request[R]], id: int, future: Awaitable[Body]) -> R:
        try:
            reply: R = _read(reply_decoder(kind), await future)
        except BaseException:
            self._abandon(id)
            raise
        return reply

    def _abandon(self, request_id: int) -> None:
        if self._waiting.pop(request_id, None) is not None:
            self._send(frame(CANCEL, request_id, None))

    def _settle(self, request_id: int, outcome: Body | HostError) -> None:
        future = self._waiting.pop(request_id, None)
        if future is None:
            return  # A late reply to a request that was abandoned.
        if isinstance(future, asyncio.Future) and future.get_loop() is not running_loop():
            with suppress(RuntimeError):  # The asker's loop has closed.
                future.get_loop().call_soon_threadsafe(_resolve, future, outcome)
        else:
            _resolve(future, outcome)

    async def _serve(self, request_id: int, body: Body) -> None:
        try:
            answer = self._on_request(_read(self._decode, body))
            del body  # It may be large, and the answer long in coming.
            reply = frame(REPLY, request_id, await answer)
            if len(reply) > SMALL_FRAME_BYTES and self._unsent_bytes() > MAX_UNREAD_BYTES:
                state = f"over {MAX_UNREAD_BYTES:,} bytes of earlier replies are still unread"
                message = f"The request was carried out, but its reply was dropped: {state}."
                raise HostError(Code.TOO_LARGE, f"{message} Ask for less at once.")
        except HostError as error:
            reply = frame(FAILURE, request_id, Failure.of(error))
        except asyncio.CancelledError:
            reply = frame(FAILURE, request_id, Failure(Code.CANCELED, "Execution cancelled"))
        except Exception as error:  # The other end must hear back, whatever went wrong here.
            logger.exception("A request could not be served")
            reply = frame(FAILURE, request_id, Failure(Code.INTERNAL, ascii(error)))
        if self._serving.pop(request_id, None):
            self._send(reply)


def _resolve(future: _Future, outcome: Body | HostError) -> None:
    if future.done():
        return
    if isinstance(outcome, HostError):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)


running_loop: Callable[[], asyncio.AbstractEventLoop | None] = asyncio._get_running_loop
"""The loop that is running in this thread, if one is."""
