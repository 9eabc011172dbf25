"""Turns, calls and model requests as spans and metrics. No argument, result or message is in them.

All calls pass through the host, those between nodes too, so it alone makes every span.
"""

import asyncio
import time
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from opentelemetry.context import Context
from opentelemetry.metrics import CallbackOptions, Meter, Observation
from opentelemetry.trace import (
    INVALID_SPAN,
    NonRecordingSpan,
    Span,
    SpanKind,
    StatusCode,
    Tracer,
    set_span_in_context,
)

from nekohost.host import Host, Plugin, Run, Status
from nekohost.host.calls.callers import CallerKind
from nekohost.models import Models, Reply, SavedModel
from nekohost.models.observer import ModelObserver
from nekohost.support.errors import Code, EntryError, HostError

MAX_REMEMBERED_RUNS = 10_000
_CALL_SECONDS = (0.0001, 0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120)
_MODEL_SECONDS = tuple(0.01 * 2**n for n in range(14))
_TOKENS = tuple(4**n for n in range(14))
_PLUGIN = "nekohost.plugin.id"
_CALL_LABELS = (_PLUGIN, "nekohost.entry.id", "nekohost.caller", "nekohost.run.status")


class _Origin(NamedTuple):
    span: Span = INVALID_SPAN
    plugin_id: str | None = None


_NOWHERE = _Origin()
_origin: ContextVar[_Origin] = ContextVar("origin", default=_NOWHERE)
"""The turn, or the plugin's run, that the current task works for."""


@contextmanager
def observing(host: Host, models: Models | None, tracer: Tracer, meter: Meter) -> Iterator[None]:
    observer = Observer(host, tracer, meter)
    with ExitStack() as undo:
        undo.enter_context(host.signals.plugin_changed.connected(observer.plugin_changed))
        undo.callback(setattr, host.calls, "observer", host.calls.observer)
        host.calls.observer = observer
        if models:
            undo.callback(setattr, models, "observer", models.observer)
            models.observer = observer
        yield


class Observer(ModelObserver):
    def __init__(self, host: Host, tracer: Tracer, meter: Meter) -> None:
        self._plugins, self._active, self._tracer = host.plugins, host.calls.history.active, tracer
        self._spans: dict[Run, Span] = {}
        self._runs: OrderedDict[str, _Origin] = OrderedDict()
        """Also those that have ended, as a task that one began may outlive it."""
        self._statuses = {plugin.id: plugin.status for plugin in host.plugins}

        def histogram(name: str, unit: str, buckets: tuple[float, ...]) -> Any:
            return meter.create_histogram(name, unit, explicit_bucket_boundaries_advisory=buckets)

        self._calls = Counter[tuple[str, ...]]()
        """By their labels. The library's own counter would check those anew at each call."""
        meter.create_observable_counter("nekohost.calls", [self._calls_so_far], "{call}")
        self._call_seconds = histogram("nekohost.call.duration", "s", _CALL_SECONDS)
        self._restarts = meter.create_counter("nekohost.plugin.restarts", "{restart}")
        self._tokens = histogram("gen_ai.client.token.usage", "{token}", _TOKENS)
        self._model_seconds = histogram("gen_ai.client.operation.duration", "s", _MODEL_SECONDS)
        meter.create_observable_gauge("nekohost.plugin.up", [self._which_are_up])

    # Calls

    def call_began(self, run: Run) -> None:
        parent: Span = INVALID_SPAN
        if run.depth:
            parent = self._span_of_run(run.caller.plugin_id, run.parent_id or "")
        elif run.caller.kind is CallerKind.MODEL:
            parent = _origin.get().span
        span = self._spans[run] = self._start("call", parent, SpanKind.INTERNAL)
        self._runs[run.id] = _Origin(NonRecordingSpan(span.get_span_context()), run.plugin_id)
        if len(self._runs) > MAX_REMEMBERED_RUNS:
            self._runs.popitem(last=False)

    def call_ended(self, run: Run) -> None:
        if (span := self._spans.pop(run, None)) is not None:  # The caller gets its answer first.
            asyncio.get_running_loop().call_soon(self._record_call, run, span, time.time_ns())

    def _record_call(self, run: Run, span: Span, ended_at: int) -> None:
        # A caller can make up any name, and each would be a series of its own.
        plugin = self._plugins.get(run.plugin_id)
        is_known = plugin and (run.event_type, run.entry_id) in plugin.report.handlers
        plugin_id = plugin.id if plugin else "unknown"
        entry_id = run.entry_id if is_known else "unknown"
        series = plugin_id, entry_id, run.caller.label, run.status
        labels = _labels_of_call(series)
        self._calls[series] += 1
        self._call_seconds.record(max(0, run.updated_at - run.created_at), labels)
        details = {
            "nekohost.run.id": run.id,
            "nekohost.node": plugin.node if plugin else None,
            "nekohost.token": run.token_name,
        }
        span.update_name(f"call {plugin_id}:{entry_id}")
        span.set_attributes(labels | {name: it for name, it in details.items() if it})
        if run.error:
            _mark_failed(span, run.error)
        span.end(ended_at)

    def _calls_so_far(self, _: CallbackOptions) -> list[Observation]:
        counts = self._calls.copy()  # This runs in the exporter's thread.
        return [Observation(count, _labels_of_call(series)) for series, count in counts.items()]

    # Turns and model requests

    @contextmanager
    def turn(self, *, by_user: bool) -> Iterator[None]:
        with self._span("turn", INVALID_SPAN, SpanKind.INTERNAL) as span, _from(_Origin(span)):
            span.set_attribute("nekohost.turn.begun_by", "user" if by_user else "plugin")
            yield

    @contextmanager
    def for_plugin(self, plugin_id: str, run_id: str | None) -> Iterator[None]:
        if run_id is None:
            under_way = [run.id for run in self._active.values() if run.plugin_id == plugin_id]
            run_id = under_way[0] if len(under_way) == 1 else ""
        with _from(_Origin(self._span_of_run(plugin_id, run_id), plugin_id)):
            yield

    @contextmanager
    def request(self, model: SavedModel, reply: Reply) -> Iterator[None]:
        (parent, plugin_id), began = _origin.get(), time.monotonic()
        labels = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model.model}
        labels |= {_PLUGIN: plugin_id} if plugin_id else {}
        with self._span(f"chat {model.model}", parent, SpanKind.CLIENT) as span:
            span.set_attributes(labels)
            try:
                yield
            finally:
                self._model_seconds.record(time.monotonic() - began, labels)
                used = {"input": reply.usage.input_tokens, "output": reply.usage.output_tokens}
                for kind, tokens in used.items():
                    if tokens:
                        span.set_attribute(f"gen_ai.usage.{kind}_tokens", tokens)
                        self._tokens.record(tokens, labels | {"gen_ai.token.type": kind})

    # Plugins

    def plugin_changed(self, plugin: Plugin) -> None:
        before, self._statuses[plugin.id] = self._statuses.get(plugin.id), plugin.status
        # A crash leads to STARTING, and from there perhaps by CRASHED. It counts once.
        if plugin.is_starting and before in (Status.RUNNING, Status.UNRESPONSIVE):
            self._restarts.add(1, {_PLUGIN: plugin.id})

    def _which_are_up(self, _: CallbackOptions) -> list[Observation]:
        return [
            Observation(int(plugin.status is Status.RUNNING), {_PLUGIN: plugin.id})
            for plugin in self._plugins
        ]

    def _span_of_run(self, plugin_id: str | None, run_id: str) -> Span:
        """The plugin names the run, so it must be one of its own."""
        span, owner = self._runs.get(run_id, _NOWHERE)
        return span if owner == plugin_id else INVALID_SPAN

    def _start(self, name: str, parent: Span, kind: SpanKind) -> Span:
        return self._tracer.start_span(name, set_span_in_context(parent, Context()), kind)

    @contextmanager
    def _span(self, name: str, parent: Span, kind: SpanKind) -> Iterator[Span]:
        span = self._start(name, parent, kind)
        try:
            yield span
        except Exception as error:
            _mark_failed(span, error)
            raise
        finally:
            span.end()


@contextmanager
def _from(origin: _Origin) -> Iterator[None]:
    token = _origin.set(origin)
    try:
        yield
    finally:
        _origin.reset(token)


def _labels_of_call(series: tuple[str, ...]) -> dict[str, str]:
    return dict(zip(_CALL_LABELS, series, strict=True))


def _mark_failed(span: Span, error: Exception) -> None:
    """A plugin chooses its own codes, and they could be any text."""
    code = error.code if isinstance(error, HostError) else Code.INTERNAL
    span.set_attribute("error.type", "ENTRY_FAILED" if isinstance(error, EntryError) else str(code))
    span.set_status(StatusCode.ERROR)
