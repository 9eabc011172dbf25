"""One request's reply, in OpenAI's shapes, from its first piece until the plugin has read it."""

import asyncio
import time

from nekohost.models.gateway.completion_request import CompletionRequest
from nekohost.models.requests import Reply, Usage
from nekohost.support.ids import new_id
from nekohost.wire.messages import ModelOutput, Table
from nekohost.wire.model_api import GatewayError
from nekohost.wire.values import to_json


class Exchange:
    """The status waits for the first piece, so that a failure before it is an ordinary error."""

    task: asyncio.Task[None]

    def __init__(self, request: CompletionRequest) -> None:
        self.id = new_id()
        self.has_ended = False
        self._head = {
            "id": f"chatcmpl-{self.id}",
            "created": int(time.time()),
            "model": request.model,
        }
        self._is_streamed, self._streams_usage = bool(request.stream), request.streams_usage
        self._status = 200
        self._has_events = False
        self._unread: list[bytes] = []
        self._readable = asyncio.Event()

    async def read(self) -> ModelOutput:
        await self._readable.wait()
        body, self._unread = b"".join(self._unread), []
        if not self.has_ended:
            self._readable.clear()
        return ModelOutput(body, self._status, self._has_events, "" if self.has_ended else self.id)

    def add(self, delta: Table, finish_reason: str | None = None) -> None:
        if self._is_streamed:
            delta = delta if self._has_events else {"role": "assistant", **delta}
            self._add_chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def finish(self, reply: Reply, used: Usage) -> None:
        calls = [call.encoded() for call in reply.calls]
        refusal = {"refusal": reply.refusal} if reply.refusal else {}
        if not self._is_streamed:
            extra = {"tool_calls": calls, "reasoning_content": reply.reasoning, **refusal}
            message = {"role": "assistant", "content": reply.text or (None if calls else "")}
            present = {name: value for name, value in extra.items() if value}
            choice = {
                "index": 0,
                "message": message | present,
                "finish_reason": reply.finish_reason,
            }
            body = {"object": "chat.completion", "choices": [choice], "usage": _encoded(used)}
            return self._end(to_json(self._head | body))
        for index, call in enumerate(calls):
            self.add({"tool_calls": [{"index": index, **call}]})
        self.add(refusal, reply.finish_reason)
        if self._streams_usage:
            self._add_chunk(choices=[], usage=_encoded(used))
        return self._end(b"data: [DONE]\n\n")

    def fail(self, error: GatewayError) -> None:
        if self._has_events:
            self._end(_event(error.body()))
        else:
            self._status = error.status
            self._end(to_json(error.body()))

    def _add_chunk(self, **fields: object) -> None:
        self._has_events = True
        self._unread.append(_event({**self._head, "object": "chat.completion.chunk", **fields}))
        self._readable.set()

    def _end(self, last: bytes) -> None:
        self.has_ended = True
        self._unread.append(last)
        self._readable.set()


def _event(data: Table) -> bytes:
    return b"data: %b\n\n" % to_json(data)


def _encoded(used: Usage) -> Table:
    return {
        "prompt_tokens": used.input_tokens,
        "completion_tokens": used.output_tokens,
        "total_tokens": used.input_tokens + used.output_tokens,
        "prompt_tokens_details": {"cached_tokens": used.cached_tokens},
    }
