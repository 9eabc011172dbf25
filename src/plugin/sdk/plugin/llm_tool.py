"""Tools that the model calls in the middle of a conversation."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nekohost.wire.messages import ENTRY, TOOL_PREFIX, Table, Text, ToolInfo
from plugin.sdk.plugin.meta import EventMeta, F, mark

LLM_TOOL_META_ATTR = "__neko_llm_tool_meta__"


@dataclass(frozen=True)
class LlmToolMeta:
    name: str
    description: Text
    parameters: Table
    timeout_seconds: float = 30.0
    role: str | None = None
    """The one character that may use the tool; None for all."""

    def as_entry(self) -> EventMeta:
        return EventMeta(
            ENTRY,
            entry_id_for_tool(self.name),
            self.name,
            self.description,
            self.parameters,
            timeout=self.timeout_seconds,
            dynamic=True,
            tool=ToolInfo(self.name, self.role),
        )

    @classmethod
    def of_entry(cls, meta: EventMeta) -> "LlmToolMeta | None":
        if meta.tool is None:
            return None
        schema, timeout = meta.input_schema or {}, meta.timeout or 0
        return cls(meta.tool.name, meta.description, schema, timeout, meta.tool.role)


class InferredTool(LlmToolMeta):
    """Its `parameters` are empty, since the signature is read only once the class is whole."""


def llm_tool(
    *,
    name: str | None = None,
    description: Text = "",
    parameters: Table | None = None,
    timeout: float = 30.0,
    role: str | None = None,
    permissions: Sequence[str] | None = None,
) -> Callable[[F], F]:
    """Offer a method to the model. `parameters` is its JSON Schema, by default the signature's."""

    def decorate(function: F) -> F:
        tool_name = function.__name__ if name is None else name
        meta = define_tool(tool_name, description, parameters, timeout, role)
        if parameters is None:
            meta = InferredTool(**vars(meta))
        return mark(function, LLM_TOOL_META_ATTR, meta)

    return decorate


def define_tool(
    name: str, description: Text, parameters: Table | None, timeout: float, role: str | None
) -> LlmToolMeta:
    if not isinstance(parameters, dict | None):
        raise TypeError(f"The parameters of tool {name!r} must be a JSON Schema, as a dict.")
    if not timeout > 0:
        raise ValueError(f"The timeout of tool {name!r} must be above 0, not {timeout}.")
    schema = parameters or {"type": "object", "properties": {}}
    return LlmToolMeta(validate_tool_name(name), description, schema, float(timeout), role)


def validate_tool_name(name: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name):
        raise ValueError(f"A tool's name is 1 to 64 letters, digits, '_', '.' or '-': {name!r}.")
    return name


def entry_id_for_tool(name: str) -> str:
    return TOOL_PREFIX + name
