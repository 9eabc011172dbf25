"""What decorators record about a handler, and where they record it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from nekohost.wire.messages import Table, Text, ToolInfo

F = TypeVar("F", bound=Callable[..., Any])

EntryKind: TypeAlias = Literal[
    "service", "action", "hook", "custom", "lifecycle", "consumer", "timer"
]
HandlerKey: TypeAlias = tuple[str, str]
"""Event type and id."""

_MARKS_ATTR = "__neko_marks__"


@dataclass(eq=False)
class EventMeta:
    event_type: str
    id: str
    name: Text = ""
    description: Text = ""
    input_schema: Table | None = None
    kind: str = "action"
    auto_start: bool = False
    persist: bool | None = None
    params: Any = None
    """The Pydantic model of the arguments, declared or found in the signature."""
    model_validate: bool = True
    timeout: float | None = None
    llm_result_fields: list[str] | None = None
    llm_result_model: Any = None
    llm_result_schema: Table | None = None
    quick_action: bool = False
    metadata: Table = field(default_factory=dict)
    extra: Table = field(default_factory=dict)
    dynamic: bool = False
    tool: ToolInfo | None = None

    def __post_init__(self) -> None:
        self.event_type = non_blank(self.event_type, "event_type")
        self.id = non_blank(self.id, "id")
        self.name = self.name or self.id
        self.description = self.description or ""
        if self.timeout is None:
            self.timeout = self.metadata.get("timeout")
        if isinstance(self.timeout, bool) or not isinstance(self.timeout, int | float | None):
            raise TypeError(f"The timeout of {self.id!r} must be a number, not {self.timeout!r}.")
        if not isinstance(self.input_schema, dict | None):
            raise TypeError(f"The schema of {self.id!r} must be a dict, not {self.input_schema!r}.")
        fields = self.llm_result_fields
        if fields is not None and not (
            isinstance(fields, list | tuple) and all(isinstance(name, str) for name in fields)
        ):
            raise ValueError(f"llm_result_fields of {self.id!r} must be a list of strings.")

    @property
    def key(self) -> HandlerKey:
        return self.event_type, self.id


class EventHandler(NamedTuple):
    meta: EventMeta
    handler: Callable[..., Any]


def non_blank(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{what} must be a non-empty string, not {value!r}.")
    return value.strip()


def mark(function: F, attribute: str, value: object) -> F:
    """Record `value` on a function, which may carry any number of marks.

    `attribute` holds the latest one, where plugins' own tests look for it.
    """
    target = getattr(function, "__func__", function)  # staticmethod and classmethod
    setattr(target, attribute, value)
    setattr(target, _MARKS_ATTR, (*marks_of(target), value))
    return function


def marks_of(function: object) -> tuple[object, ...]:
    marks: tuple[object, ...] = getattr(function, _MARKS_ATTR, ())
    return marks
