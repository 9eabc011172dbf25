"""A provider that reasons wants its state back with the results of its tool calls.

A plugin rebuilds the assistant's message from OpenAI's fields, so the host keeps that state.
"""

from nekohost.models.requests import STATE_FIELD, Reply
from nekohost.wire.messages import Table

KEPT_REPLIES = 64


class KeptReasoning:
    """Of one plugin, by the id and name of each reply's first call."""

    def __init__(self) -> None:
        self._states: dict[tuple[str, str], Table] = {}

    def keep(self, reply: Reply) -> None:
        if reply.calls and reply.state:
            self._states[reply.calls[0].id, reply.calls[0].name] = reply.state
            if len(self._states) > KEPT_REPLIES:
                del self._states[next(iter(self._states))]

    def restore(self, messages: list[Table]) -> None:
        for message in messages:
            message.pop(STATE_FIELD, None)
            match message:
                case {"tool_calls": [{"id": str(id), "function": {"name": str(name)}}, *_]}:
                    message[STATE_FIELD] = self._states.get((id, name))
