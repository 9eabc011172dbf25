"""Messages in OpenAI's shape as the library's history, and the state that a provider wants back."""

import base64
from typing import Literal

import msgspec
from pydantic import TypeAdapter
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from nekohost.wire.messages import Table
from nekohost.wire.surrogates import well_formed

EMPTY_REASONING = "had_empty_reasoning"
"""Set in a response's details if `reasoning_content` came, but empty. It must go back so."""

_Part = ThinkingPart | TextPart | ToolCallPart
_PARTS = TypeAdapter(list[ModelResponsePart])


class _Text(msgspec.Struct, tag="text"):
    text: str


class _ImageUrl(msgspec.Struct):
    url: str


class _Image(msgspec.Struct, tag="image_url"):
    image_url: _ImageUrl


class _Function(msgspec.Struct):
    name: str
    arguments: str = ""


class _Call(msgspec.Struct):
    id: str
    function: _Function


class _State(msgspec.Struct):
    origin: str
    provider: str | None
    model: str | None
    parts: list[Table]


class _Message(msgspec.Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Text | _Image] | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str = ""
    provider_state: _State | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        if not all(isinstance(part, _Text) for part in self.content):
            raise ValueError(f"a message of the role {self.role} can hold no image")
        return "".join(part.text for part in self.content if isinstance(part, _Text))


def to_history(messages: list[Table], origin: str) -> list[ModelMessage]:
    """Only state from `origin` is restored. Raises `ValueError`."""
    if not messages:
        raise ValueError("it has no messages")
    history: list[ModelMessage] = []
    tool_names: dict[str, str] = {}
    for message in msgspec.convert(messages, list[_Message]):
        if message.role == "assistant":
            tool_names |= {call.id: call.function.name for call in message.tool_calls or ()}
            history.append(_response(message, origin))
        elif history and isinstance(history[-1], ModelRequest):
            history[-1].parts = [*history[-1].parts, _request_part(message, tool_names)]
        else:
            history.append(ModelRequest([_request_part(message, tool_names)]))
    return history


def state_of(response: ModelResponse, origin: str) -> Table | None:
    """None if the reply's text and calls say it all."""
    parts: list[_Part] = [part for part in response.parts if isinstance(part, _Part)]
    has_reasoning = any(isinstance(part, ThinkingPart) for part in parts)
    if not response.tool_calls:  # What stood in <think> tags is of use only until the turn ends.
        parts = [p for p in parts if not (isinstance(p, ThinkingPart) and p.id == "content")]
    elif (response.provider_details or {}).get(EMPTY_REASONING) and not has_reasoning:
        empty = ThinkingPart("", id="reasoning_content", provider_name=response.provider_name)
        parts.insert(0, empty)
    if not any(isinstance(p, ThinkingPart) or p.id or p.provider_details for p in parts):
        return None
    dumped = well_formed(_PARTS.dump_python(list(parts), exclude_none=True))
    state = _State(origin, response.provider_name, response.model_name, dumped)
    encoded: Table = msgspec.to_builtins(state)
    return encoded


def _request_part(message: _Message, tool_names: dict[str, str]) -> ModelRequestPart:
    if message.role == "tool":
        if message.tool_call_id not in tool_names:
            raise ValueError(f"no tool call has the id {message.tool_call_id[:100]!r}")
        return ToolReturnPart(tool_names[message.tool_call_id], message.text, message.tool_call_id)
    if message.role != "user":
        return SystemPromptPart(message.text)
    if not isinstance(message.content, list):
        return UserPromptPart(message.text)
    return UserPromptPart([p.text if isinstance(p, _Text) else _image(p) for p in message.content])


def _image(part: _Image) -> BinaryContent:
    head, _, data = part.image_url.url.partition(";base64,")
    if not (head.startswith("data:image/") and data):
        raise ValueError("an image must be a URL like data:image/png;base64,…")
    return BinaryContent(base64.b64decode(data), media_type=head.removeprefix("data:"))


def _response(message: _Message, origin: str) -> ModelResponse:
    """The message has the last word on its text and calls, which its sender may have changed."""
    text = message.text
    calls = [
        ToolCallPart(call.function.name, call.function.arguments, call.id)
        for call in message.tool_calls or ()
    ]
    state = message.provider_state
    if state is None or state.origin != origin:
        return ModelResponse([*([TextPart(text)] if text else []), *calls])
    kept = _PARTS.validate_python(state.parts)
    is_same = "".join(p.content for p in kept if isinstance(p, TextPart)).strip() == text.strip()
    parts: list[ModelResponsePart] = []
    for part in kept:
        if isinstance(part, ThinkingPart) or (isinstance(part, TextPart) and is_same):
            parts.append(part)
        elif isinstance(part, ToolCallPart) and calls:
            call = calls.pop(0)
            call.id, call.provider_name = part.id, part.provider_name
            call.provider_details = part.provider_details
            parts.append(call)
    if text and not is_same:
        parts.append(TextPart(text))
    return ModelResponse([*parts, *calls], provider_name=state.provider, model_name=state.model)
