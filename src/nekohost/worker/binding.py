"""Giving a call's arguments to a function, by the same rules whoever the caller is."""

import asyncio
import contextvars
import inspect
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cached_property
from typing import Any

from nekohost.support.errors import Code, EntryError
from nekohost.support.validation import by_dotted_path, faults_in
from nekohost.wire.messages import Table
from nekohost.worker.exiting import exit_if_copy
from nekohost.worker.threads import Threads
from plugin.sdk.plugin.results import Ok
from plugin.sdk.plugin.signature import (
    argument_hints,
    is_field,
    keyword_parameters,
    model_in,
    model_schema,
)

# Generous, because a handler that timed out keeps its thread for as long as it runs.
HANDLER_THREADS = Threads("handler", 512)
# Apart, so that a plugin whose handlers all hang can still save its state and shut down.
LIFECYCLE_THREADS = Threads("lifecycle", 512)
_USUAL_RESULTS = (Ok, dict)  # Quicker to rule out than to ask about.


class Binding:
    """A function's signature, read once.

    `on_left_running` gets the thread's work and the `_ctx` of a call that was cancelled in vain.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        model: Any = None,
        threads: Threads = HANDLER_THREADS,
        on_left_running: Callable[[Future[Any], Table], object] | None = None,
    ) -> None:
        self._on_left_running = on_left_running
        self._threads = threads
        self._function = function
        self._model = model
        self._is_async = any(map(inspect.iscoroutinefunction, (function, inspect.unwrap(function))))
        parameters = keyword_parameters(function)
        self._names = set(parameters)
        self._required = {name for name, each in parameters.items() if each.default is each.empty}
        self._fields = {
            name: each.default for name, each in parameters.items() if is_field(each.default)
        }
        self._required |= {name for name, field in self._fields.items() if field.is_required()}
        if hasattr(function, "__wrapped__"):
            # The wrapper may take keywords of its own, and supply some of the others itself.
            self._names |= keyword_parameters(function, follow_wrapped=False).keys()
            self._required = set()
        every_kind = inspect.signature(function).parameters.values()
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in every_kind)
        self._model_parameter = _model_parameter(function, model) if model else None

    async def call(self, args: Table, context: Table | None = None) -> Any:
        """Raises `EntryError` if `args` do not fit. A plain function runs on a thread."""
        keywords = self._validated(args) if self._model else args
        if not (self._takes_any or self._names.issuperset(keywords)):
            keywords = {name: keywords[name] for name in self._names & keywords.keys()}
        if context is not None and (self._takes_any or "_ctx" in self._names):
            keywords = {**keywords, "_ctx": context}
        if missing := self._required.difference(keywords):
            raise _refusal("missing required argument", dict.fromkeys(sorted(missing), ""))

        for name, field in self._fields.items():
            if name not in keywords:
                keywords = {**keywords, name: field.get_default(call_default_factory=True)}

        exit_if_copy()
        try:
            if self._is_async:
                result = self._function(**keywords)
            else:
                result = await self._call_on_thread(keywords, context)
            while type(result) not in _USUAL_RESULTS and inspect.isawaitable(result):
                result = await result
        except GeneratorExit:
            raise  # A forked child may collect a call that its parent had abandoned.
        except BaseException as error:
            exit_if_copy(error)
            raise
        exit_if_copy()
        return result

    async def _call_on_thread(self, keywords: Table, context: Table | None) -> Any:
        work = self._threads.submit(contextvars.copy_context().run, self._function, **keywords)
        try:
            return await asyncio.wrap_future(work)
        except asyncio.CancelledError:
            if self._on_left_running and context and not work.cancel():
                self._on_left_running(work, context)
            raise

    @cached_property
    def _schema(self) -> Table:
        return model_schema(self._model)

    def _validated(self, args: Table) -> Table:
        from pydantic import ValidationError

        try:
            instance = self._model.model_validate(args)
        except ValidationError as error:
            faults = by_dotted_path(faults_in(error.errors(), args, self._schema))
            raise _refusal("parameter validation failed", faults) from None
        if self._model_parameter:
            return {self._model_parameter: instance}
        return dict(instance.model_dump())


async def wait_for_threads(seconds: float) -> None:
    """A plain function cannot be cancelled, and may be in the middle of a write."""
    if unfinished := HANDLER_THREADS.unfinished | LIFECYCLE_THREADS.unfinished:
        await asyncio.wrap_future(LIFECYCLE_THREADS.submit(wait, unfinished, seconds))


def _model_parameter(function: Callable[..., Any], model: Any) -> str | None:
    """The parameter that gets the validated model. None if its fields are spread instead."""
    hints = argument_hints(function)
    candidates = [
        *(name for name in hints if name == "params"),
        *(name for name, hint in hints.items() if model_in(hint) is model),
        *(name for name in hints if len(hints) == 1 and name not in model.model_fields),
    ]
    return candidates[0] if candidates else None


def _refusal(summary: str, faults: dict[str, str]) -> EntryError:
    listed = "; ".join(": ".join(filter(None, fault)) for fault in faults.items())
    fields = {name: reason or "Field required" for name, reason in faults.items()}
    return EntryError(Code.INTERNAL, f"{summary}: {listed}", {"fields": fields}, cause="TypeError")
