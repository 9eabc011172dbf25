"""The model of a test: it gives the replies that the test has lined up, and contacts nobody."""

import asyncio
import json
import re
from collections import deque
from importlib import import_module
from typing import Any

from msgspec import structs

from nekohost.models import ModelError, Models, Reply, Request, SavedModel, ToolCall
from nekohost.models.saved_models import MAIN
from nekohost.support.errors import Code, HostError
from nekohost.support.ids import new_id
from nekohost.support.layout import Layout
from nekohost.wire.messages import Table

_MODEL = SavedModel(url="http://scripted.invalid/v1", model="scripted", context_tokens=200_000)
_UNSCRIPTED = "The test has no reply left. Give one first, as with neko.model.say('Hello')."


class ScriptedModel(Models):
    """Each of `say`, `call` and `fail` lines up the reply to one request."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.saved.by_id, self.saved.problem = {MAIN: _MODEL}, None  # Not the environment's.
        self.requests: list[Table] = []
        """As in Chat Completions: each has `messages`, and perhaps `tools` and the rest."""
        self._script: deque[str | ToolCall | ModelError] = deque()

    def say(self, text: str) -> None:
        self._script.append(text)

    def call(self, tool: str, /, **args: Any) -> None:
        self._script.append(ToolCall(f"call_{new_id()}", tool, json.dumps(args)))

    def fail(self, reason: str = "The test made it fail.") -> None:
        self._script.append(ModelError(_MODEL, "model_server_failed", reason, 500))

    async def ask(self, model: SavedModel, request: Request, reply: Reply, **_: bool) -> None:
        await asyncio.to_thread(_check, request)
        fields = ((field.name, getattr(request, field.name)) for field in structs.fields(Request))
        self.requests.append({name: value for name, value in fields if value is not None})
        scripted = self._script.popleft() if self._script else None
        if scripted is None or isinstance(scripted, ModelError):
            raise scripted or ModelError(_MODEL, "model_server_failed", _UNSCRIPTED, 500)
        reply.has_begun = True
        reply.on_begin()
        if isinstance(scripted, ToolCall):
            reply.calls, reply.finish_reason = [scripted], "tool_calls"
            return
        for word in re.findall(r"\s*\S+|\s+", scripted):
            reply.text += word
            reply.on_text(word)
        reply.finish_reason = "stop"


def _check(request: Request) -> None:
    """Messages that could be sent to no real model fail here too."""
    try:
        import_module("nekohost.models.library.history").to_history(request.messages, "")
    except ValueError as error:
        raise HostError(Code.VALIDATION_ERROR, f"The request is not valid: {error}") from None
