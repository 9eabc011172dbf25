"""`utils.llm_client`: N.E.K.O's wrapper around the official OpenAI client."""

import asyncio
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

from nekohost.wire.messages import Table

_ROLES = {"human": "user", "ai": "assistant"}
_THINKING = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)
_REQUEST_OPTIONS = (
    "temperature",
    "max_completion_tokens",
    "max_tokens",
    "timeout",
    "extra_body",
    "tools",
    "tool_choice",
)


@dataclass
class BaseMessage:
    content: Any
    additional_kwargs: Table = field(default_factory=dict)
    metadata: Table = field(default_factory=dict)
    type: ClassVar[str] = ""

    @property
    def role(self) -> str:
        return _ROLES.get(self.type, self.type)

    def to_openai(self) -> Table:
        return {"role": self.role, "content": self.content}


class SystemMessage(BaseMessage):
    type = "system"


class HumanMessage(BaseMessage):
    type = "human"


class AIMessage(BaseMessage):
    type = "ai"


@dataclass
class Response:
    """A whole reply, or one chunk of it."""

    content: str
    response_metadata: Table
    usage_metadata: Table | None = None
    finish_reason: str | None = None
    reasoning_content: str | None = None
    tool_call_deltas: list[Table] | None = None


class ChatOpenAI:
    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        api_key: str | None = None,
        *,
        max_retries: int = 2,
        model_kwargs: Table | None = None,
        **options: Any,
    ) -> None:
        import openai

        self.model = model
        self._openai = openai
        self._access: Table = {
            "base_url": base_url,
            "api_key": api_key or "none",  # A local server needs none, but the client wants one.
            "max_retries": max_retries,
        }
        self._options = {name: options.get(name) for name in _REQUEST_OPTIONS}
        self._options |= model_kwargs or {}

    async def ainvoke_raw(self, messages: Any, **overrides: Any) -> Any:
        return await self._async.chat.completions.create(**self._request(messages, overrides))

    def invoke_raw(self, messages: Any, **overrides: Any) -> Any:
        with self._openai.OpenAI(**self._access) as client:
            return client.chat.completions.create(**self._request(messages, overrides))

    async def ainvoke(self, messages: Any, **overrides: Any) -> Response:
        return _whole(await self.ainvoke_raw(messages, **overrides))

    def invoke(self, messages: Any, **overrides: Any) -> Response:
        return _whole(self.invoke_raw(messages, **overrides))

    async def astream(self, messages: Any, **overrides: Any) -> AsyncIterator[Response]:
        streaming = {"stream": True, "stream_options": {"include_usage": True}}
        async with await self.ainvoke_raw(messages, **overrides | streaming) as stream:
            async for chunk in stream:
                yield _read(chunk, "delta")

    async def aclose(self) -> None:
        if client := vars(self).pop("_async", None):
            await client.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    @cached_property
    def _async(self) -> Any:
        return self._openai.AsyncOpenAI(**self._access)

    def _request(self, messages: Any, overrides: Table) -> Table:
        listed = [messages] if isinstance(messages, str) else messages
        options = self._options.copy()
        if overrides.keys() & {"max_tokens", "max_completion_tokens"}:
            options |= {"max_tokens": None, "max_completion_tokens": None}
        request = {"model": self.model, "messages": list(map(_message, listed))}
        return {k: v for k, v in (request | options | overrides).items() if v is not None}


create_chat_llm = ChatOpenAI


async def create_chat_llm_async(*args: Any, **options: Any) -> ChatOpenAI:
    return await asyncio.to_thread(ChatOpenAI, *args, **options)


def _message(given: Any) -> Any:
    match given:
        case str():
            return HumanMessage(given).to_openai()
        case BaseMessage():
            return given.to_openai()
        case {"type": str(kind), "data": {"content": content}}:
            return {"role": _ROLES.get(kind, kind), "content": content}
    return given


def _whole(completion: Any) -> Response:
    response = _read(completion, "message")
    response.content = _THINKING.sub("", response.content)
    return response


def _read(reply: Any, part: str) -> Response:
    fields = reply.to_dict(warnings=False)
    [choice, *_], usage = fields.get("choices") or [{}], fields.get("usage")
    said, reason = choice.get(part) or {}, choice.get("finish_reason")
    metadata = {"token_usage": usage or {}, "finish_reason": reason}
    reasoning, calls = said.get("reasoning_content"), said.get("tool_calls")
    return Response(said.get("content") or "", metadata, usage, reason, reasoning, calls)
