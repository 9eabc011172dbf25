"""A run: one call of one handler, from whoever asked for it to its single outcome."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

from msgspec import Struct, field, structs

from nekohost.host.calls.callers import HOST, Caller
from nekohost.host.plugins.run_refusals import RunRefusals
from nekohost.host.plugins.secrets import Scrubber
from nekohost.support.budget import Budget
from nekohost.support.errors import Code, EntryError, HostError
from nekohost.support.ids import new_id
from nekohost.support.sizes import KIB, MIB
from nekohost.wire.large_values import read_in_parts
from nekohost.wire.messages import ENTRY, Export, HandlerInfo, Progress, Returned, Table
from nekohost.wire.values import UNENCODABLE, footprint, from_own_json, to_msgpack

RunStatus: TypeAlias = Literal[
    "queued", "running", "cancel_requested", "succeeded", "failed", "canceled", "timeout"
]

Answerer: TypeAlias = Literal["manager", "http", "host"]

MAX_EXPORTS = 10_000
MAX_EXPORT_BYTES = 64 * MIB
MAX_METRICS_BYTES = 64 * MIB
SMALL_RUN_BYTES = 4 * KIB
"""A run this small takes no more than its own task does, and is never refused for its size."""
ERASED_MESSAGE = "Cleared with the chat's history."
_CODE_CHARACTERS = 200
_QUICKLY_READ_BYTES = 4 * MIB
_NO_PROGRESS = Progress()
_NO_SECRETS = Scrubber()


class ExportItem(NamedTuple):
    id: str
    created_at: float
    export: Export


class Consent(Struct, frozen=True):
    """The user's word on a call that an AI made."""

    allowed: bool
    by: Answerer | Literal["setting", "nobody"]
    """Where the user answered. `setting` is a standing choice, and `nobody` a lack of answer."""
    address: str | None = None
    """The IP address that the answer came from."""

    @property
    def was_answered(self) -> bool:
        return self.by not in ("setting", "nobody")


class Failure(Struct, array_like=True, gc=False):
    """What is kept of a run's error, once the run itself is dropped."""

    code: str
    message: str
    is_entry_error: bool

    @classmethod
    def of(cls, error: HostError, max_characters: int) -> "Failure":
        code, message = str(error.code)[:_CODE_CHARACTERS], error.message[:max_characters]
        return cls(code, message, isinstance(error, EntryError))

    def error(self) -> HostError:
        if self.is_entry_error:
            return EntryError(self.code, self.message)
        return HostError(Code.parse(self.code), self.message)


class Run(Struct, eq=False):
    plugin_id: str
    entry_id: str
    args: Table = {}
    """Emptied when the run is accepted. `encoded_args` keeps them."""
    caller: Caller = HOST
    event_type: str = ENTRY
    context: Table = {}
    """What the handler sees as `_ctx`, on top of any `_ctx` among the arguments. Emptied too."""
    timeout: float | None = None
    """The caller's limit. The entry's own applies too, and the shorter wins."""
    recorded: bool = True
    """Whether it appears in the history and in `bus.events`."""
    depth: int = 0
    """How many calls between plugins it is nested in. Above 0, its result is MessagePack."""
    parent_id: str | None = None
    """The run that it stems from, as the calling plugin tells. That one may have ended."""
    on_progress: Callable[["Run"], object] | None = None
    task_id: str | None = None
    trace_id: str | None = None
    idempotency_key: str | None = None

    # The host fills in the rest.
    id: str = field(default_factory=new_id)
    status: RunStatus = "queued"
    created_at: float = field(default_factory=time.time)
    updated_at: float = 0
    started_at: float | None = None
    finished_at: float | None = None
    encoded_args: bytes = b""
    """From its delivery on, without secrets."""
    has_secrets: bool = False
    """Or, for a saved run, lacks some of its arguments for another reason."""
    scrub: Scrubber = _NO_SECRETS
    """Hides the secrets that its plugin had been given when it began."""
    acts_for: Caller | None = None
    """The model or MCP client that made it, or made the run that it stems from."""
    consent: Consent | None = None
    handler: HandlerInfo | None = None
    progress: Progress = _NO_PROGRESS
    exports: list[ExportItem] = []
    export_bytes: int = 0
    metrics_bytes: int = 0
    refusals: RunRefusals = {}
    returned: Returned | None = None
    error: HostError | None = None
    cancel_reason: str | None = None
    cancel_requested_at: float | None = None
    deadline: float = math.inf
    task: asyncio.Task[Any] | None = None
    """The task that is performing it."""
    interrupted: bool = False
    size: int = 0
    """The bytes of memory that its arguments, progress, exports and outcome take."""
    reserved: int = 0
    """How many of them count toward the bound on unfinished runs."""
    still_finishing: bool = False
    """It was cancelled or timed out, but its handler is a plain function and has not ended yet."""
    is_saved: bool = False
    """It has been read from the disk, which keeps no result, progress or exports."""

    @property
    def token_name(self) -> str | None:
        """Of the named token that its caller brought, or the MCP client that it acts for."""
        token = (self.acts_for or self.caller).token
        return token.name if token else None

    def data(self, decode: Callable[[bytes], Any] = from_own_json) -> Any:
        """The result of a finished run, or its `HostError` raised."""
        if self.error:
            raise self.error
        assert self.returned is not None
        try:
            return decode(self.returned.data)
        except UNENCODABLE as error:
            raise HostError(Code.INTERNAL, f"The result cannot be read: {error}.") from error

    async def read_data(self) -> Any:
        """`data`, which for a result of many megabytes lets other calls go on meanwhile."""
        if self.size > _QUICKLY_READ_BYTES:
            return await asyncio.to_thread(self.data, read_in_parts)
        return self.data()

    def cancel(self, reason: str | None = None) -> None:
        """End the run as canceled, and cancel its handler. Does nothing once it has ended."""
        if self.finished_at is None and self.cancel_requested_at is None:
            self.status, self.cancel_reason = "cancel_requested", reason
            self.cancel_requested_at = self.updated_at = time.time()
            asyncio.get_running_loop().call_soon(self.interrupt)

    def interrupt(self) -> None:
        """Break off the wait in `Calls.perform`."""
        if self.task and not self.interrupted:
            self.interrupted = True
            self.task.cancel()

    def advance(self, update: Progress, budget: Budget) -> None:
        if update.step_total is not None and (update.step or 0) > update.step_total:
            raise HostError(Code.VALIDATION_ERROR, "step must not be above step_total.")
        given = {name: value for name, value in structs.asdict(update).items() if value is not None}
        if update.metrics is not None:
            earlier = self.progress.metrics if update.metrics else None
            given["metrics"] = {**(earlier or {}), **update.metrics}
            size = footprint(given["metrics"])
            if size > MAX_METRICS_BYTES:
                message = f"A run's metrics may take at most {MAX_METRICS_BYTES:,} bytes."
                raise HostError(Code.TOO_LARGE, f"{message} Export bulk, or return it.")
            self.grow(size - self.metrics_bytes, budget)
            self.metrics_bytes = size
        self.progress, self.updated_at = structs.replace(self.progress, **given), time.time()

    def attach(self, export: Export, budget: Budget) -> ExportItem:
        size = self.export_bytes + len(to_msgpack(export))
        if len(self.exports) >= MAX_EXPORTS or size > MAX_EXPORT_BYTES:
            limits = f"{MAX_EXPORTS:,} items and {MAX_EXPORT_BYTES:,} bytes"
            raise HostError(Code.TOO_LARGE, f"A run may export at most {limits}.")
        self.grow(footprint(structs.astuple(export)), budget)
        self.export_bytes, self.updated_at = size, time.time()
        self.exports.append(ExportItem(new_id(), self.updated_at, export))
        return self.exports[-1]

    def grow(self, more: int, budget: Budget) -> None:
        """Hold `more` bytes while it is unfinished, or raise `HostError`."""
        size = self.size + more
        reserved = size if size > SMALL_RUN_BYTES else 0
        budget.resize(self.reserved, reserved)
        self.size, self.reserved = size, reserved

    def become(self, earlier: "Run") -> None:
        """Take the id and the outcome of the finished run that this one repeats."""
        for name in self.__struct_fields__:
            setattr(self, name, getattr(earlier, name))
