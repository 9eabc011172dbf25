"""Which run each idempotency key stands for, long after the history has dropped that run."""

import asyncio
import time
from collections import OrderedDict
from typing import TypeAlias

from msgspec import Struct, structs

from nekohost.host.calls.callers import Caller, Token
from nekohost.host.calls.runs import Failure, Run, RunStatus
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB

KEPT_SECONDS = 24 * 3600
MAX_KEYS = 100_000
MAX_LABEL_CHARACTERS = 32 * MIB
_MESSAGE_CHARACTERS = 200

_Key: TypeAlias = tuple[str, str, str | None, Token | None]


class _Summary(Struct, gc=False):
    """The fields that are kept of a finished run."""

    plugin_id: str
    entry_id: str
    idempotency_key: str | None
    task_id: str | None
    trace_id: str | None
    caller: Caller
    id: str
    status: RunStatus
    created_at: float
    updated_at: float
    started_at: float | None
    finished_at: float | None


class IdempotencyKeys:
    """A key is never forgotten early. While there is no room, new ones are refused instead."""

    def __init__(self) -> None:
        self._run_ids: dict[_Key, str] = {}
        self._unfinished: dict[str, asyncio.Event] = {}
        self._finished: OrderedDict[str, tuple[_Summary, Failure | None]] = OrderedDict()
        self._characters = 0

    def run_id_for(self, run: Run) -> str | None:
        """The id of the run that has claimed this one's key."""
        self._expire()
        return self._run_ids.get(_key(run))

    def claim(self, run: Run) -> None:
        characters = self._characters + _label_characters(run)
        if len(self._run_ids) >= MAX_KEYS or characters > MAX_LABEL_CHARACTERS:
            state = f"The host remembers {len(self._run_ids):,} idempotency keys, each for a day"
            raise HostError(Code.BUSY, f"{state}, and has no room. Wait, or leave the key out.")
        self._run_ids[_key(run)], self._characters = run.id, characters
        self._unfinished[run.id] = asyncio.Event()

    def finish(self, run: Run) -> None:
        """A run that never reached its plugin gives its key up, so that it can be tried again."""
        if (ended := self._unfinished.pop(run.id, None)) is None:
            return
        if run.started_at is None:
            self._release(run)
        else:
            summary = _Summary(*(getattr(run, name) for name in _Summary.__struct_fields__))
            failure = Failure.of(run.error, _MESSAGE_CHARACTERS) if run.error else None
            self._finished[run.id] = summary, failure
        ended.set()

    async def wait_for(self, run: Run) -> None:
        if ended := self._unfinished.get(run.id):
            await ended.wait()

    def recall(self, run_id: str) -> Run | None:
        """A finished run without its content. In place of a result it has an error that says so."""
        if run_id not in self._finished:
            return None
        summary, failure = self._finished[run_id]
        run = Run(**structs.asdict(summary))
        message = f"The run {run_id} succeeded, but its result is no longer kept."
        run.error = failure.error() if failure else HostError(Code.RUN_NOT_FOUND, message)
        return run

    def _expire(self) -> None:
        before = time.time() - KEPT_SECONDS
        while self._finished:
            oldest, _ = next(iter(self._finished.values()))
            if oldest.updated_at > before:
                return
            del self._finished[oldest.id]
            self._release(oldest)

    def _release(self, run: Run | _Summary) -> None:
        del self._run_ids[_key(run)]
        self._characters -= _label_characters(run)


def _key(run: Run | _Summary) -> _Key:
    """Each named token has keys of its own, or it could read another's run by repeating it."""
    return run.plugin_id, run.entry_id, run.idempotency_key, run.caller.token


def _label_characters(run: Run | _Summary) -> int:
    labels = run.plugin_id, run.entry_id, run.idempotency_key, run.task_id, run.trace_id
    return sum(len(str(label or "")) for label in labels)
