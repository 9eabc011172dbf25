"""The one way in which the SDK reaches the host."""

from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias, TypeVar

from msgspec import Struct

from nekohost.support.errors import HostError
from nekohost.wire.messages import Notice, Request, Table
from plugin.sdk.plugin.errors import HostTimeoutError, SdkError, TransportError, ValidationError
from plugin.sdk.plugin.meta import EventMeta

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

R = TypeVar("R")

SendFailure: TypeAlias = Literal[
    "backpressure", "payload_too_large", "transport_error", "transport_unavailable"
]


class HostLink(Protocol):
    """Every method works from any thread and any loop. Failures are `HostError` or `TimeoutError`."""

    loop: "AbstractEventLoop"
    """The loop that lasts as long as the plugin."""

    def notify(self, notice: Notice) -> None: ...

    def offer(self, notice: Notice, max_bytes: int) -> SendFailure | None:
        """Like `notify`, but say why not, instead of waiting long for a busy host."""

    async def request(self, request: Request[R], timeout: float | None = None) -> R: ...

    def request_blocking(self, request: Request[R], timeout: float | None) -> R: ...


process_link: HostLink | None = None
"""For functions that are given no `ctx`. The worker sets it, so it is None in a plain test."""


class CurrentCall(Struct):
    meta: EventMeta | None
    context: Table
    depth: int


current_call: ContextVar[CurrentCall] = ContextVar(
    "current_call",
    default=CurrentCall(None, {}, 0),  # noqa: B039 - this one is never changed
)
"""The call that the running code serves. Tasks and threads that it starts inherit it."""


async def ask(link: HostLink, request: Request[R], timeout: float | None) -> R:
    """Make a request, with its failures as the SDK's own errors."""
    try:
        return await link.request(request, timeout)
    except (HostError, TimeoutError) as error:
        raise _as_sdk_error(error, timeout) from None


def ask_blocking(link: HostLink, request: Request[R], timeout: float | None) -> R:
    try:
        return link.request_blocking(request, timeout)
    except (HostError, TimeoutError) as error:
        raise _as_sdk_error(error, timeout) from None


def _as_sdk_error(error: HostError | TimeoutError, timeout: float | None) -> SdkError:
    if isinstance(error, TimeoutError):
        return HostTimeoutError(f"The host did not answer within {timeout} s.", code="TIMEOUT")
    error_type = ValidationError if error.code == "VALIDATION_ERROR" else TransportError
    return error_type(error.message, code=error.code, details=error.details)


def check_timeout(timeout: float | None) -> None:
    if timeout is not None and not timeout > 0:
        raise ValidationError(f"timeout must be above 0, not {timeout}.")
