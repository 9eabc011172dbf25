"""What a model is asked, and what it replies."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from nekohost.wire.messages import Table

STATE_FIELD = "provider_state"

FinishReason = Literal["stop", "length", "tool_calls", "content_filter"]


class Request(msgspec.Struct):
    """Each field is as in Chat Completions."""

    messages: list[Table]
    tools: list[Table] | None = None
    tool_choice: Literal["none", "auto", "required"] | Table | None = None
    parallel_tool_calls: bool | None = None
    response_format: Table | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    stop: str | list[str] | None = None


@dataclass
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, if the model wrote it well."""

    def encoded(self) -> Table:
        function = {"name": self.name, "arguments": self.arguments}
        return {"id": self.id, "type": "function", "function": function}


@dataclass
class Usage:
    """Tokens as the provider counts them. Each is 0 if it does not say."""

    input_tokens: int = 0
    """With the cached ones."""
    output_tokens: int = 0
    """With reasoning."""
    cached_tokens: int = 0


def _ignore(text: str) -> None:
    pass


@dataclass
class Reply:
    """Filled in as it arrives, so that what came before a failure is not lost."""

    on_text: Callable[[str], object] = _ignore
    on_reasoning: Callable[[str], object] = _ignore
    on_begin: Callable[[], object] = lambda: None
    has_begun: bool = False
    """The provider has accepted the request, and begun to answer."""
    text: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish_reason: FinishReason | None = None
    """None until the reply is complete."""
    refusal: str = ""
    """The provider's reason for a `content_filter`, if it gives one."""
    usage: Usage = field(default_factory=Usage)
    state: Table | None = None
