"""Fills a `Reply` from the library's stream."""

import json

from pydantic_ai.messages import (
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
    ToolCallPart,
    ToolCallPartDelta,
)
from pydantic_ai.usage import RequestUsage

from nekohost.models.library.history import state_of
from nekohost.models.requests import Reply, ToolCall, Usage
from nekohost.wire.surrogates import well_formed

_CALL_CHARACTERS = 100


class ReplyReader:
    def __init__(self, reply: Reply) -> None:
        self.characters = 0
        self._reply = reply
        self._text, self._reasoning = _WholeCharacters(), _WholeCharacters()

    def take(self, event: ModelResponseStreamEvent) -> bool:
        """False for an empty event, which some servers send for as long as they are stalled."""
        before = self.characters
        match event:
            case PartStartEvent(part=piece) | PartDeltaEvent(delta=piece):
                self._take(piece)
        return self.characters > before

    def count(self, usage: RequestUsage) -> None:
        self._reply.usage = Usage(usage.input_tokens, usage.output_tokens, usage.cache_read_tokens)

    def finish(self, response: ModelResponse, origin: str) -> None:
        reply, details = self._reply, response.provider_details or {}
        self._add_reasoning(self._reasoning.rest())
        self._add_text(self._text.rest())
        reply.calls = list(map(_call, response.tool_calls))
        reply.state = state_of(response, origin)
        if response.finish_reason == "content_filter":
            reasons = (details.get(name) for name in ("refusal", "block_reason", "finish_reason"))
            reply.refusal = well_formed(str(next(filter(None, reasons), "")))
            reply.finish_reason, reply.calls = "content_filter", []
        elif response.finish_reason == "length":
            reply.finish_reason = "length"
        else:
            reply.finish_reason = "tool_calls" if reply.calls else "stop"

    def _take(self, piece: object) -> None:
        match piece:
            case TextPart(content=text) | TextPartDelta(content_delta=text):
                self._add_text(self._text.take(text))
            case ThinkingPart(content=text) | ThinkingPartDelta(content_delta=str(text)):
                self._add_reasoning(self._reasoning.take(text))
            case ToolCallPart(args=arguments):
                self.characters += _CALL_CHARACTERS + len(str(arguments))
            case ToolCallPartDelta(args_delta=arguments) if arguments:
                self.characters += len(str(arguments))

    def _add_text(self, text: str) -> None:
        if text:
            self.characters += len(text)
            self._reply.text += text
            self._reply.on_text(text)

    def _add_reasoning(self, text: str) -> None:
        if text:
            self.characters += len(text)
            self._reply.reasoning += text
            self._reply.on_reasoning(text)


class _WholeCharacters:
    """Holds back the first half of an emoji, whose second half may be in the next chunk."""

    _held = ""

    def take(self, piece: str) -> str:
        text = self._held + piece
        self._held = text[-1:] if "\ud800" <= text[-1:] <= "\udbff" else ""
        whole: str = well_formed(text.removesuffix(self._held))
        return whole

    def rest(self) -> str:
        whole: str = well_formed(self._held)
        return whole


def _call(part: ToolCallPart) -> ToolCall:
    text = json.dumps(part.args, ensure_ascii=False) if isinstance(part.args, dict) else part.args
    return ToolCall(*well_formed([part.tool_call_id, part.tool_name, text or "{}"]))
