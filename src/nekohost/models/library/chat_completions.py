"""Takes the place of the OpenAI SDK's `chat.completions`, under pydantic-ai.

The SDK walks every message for its type, and builds every chunk field by field. That took more
time than all the rest of a request. Results and errors here are still of the SDK's classes.
"""

from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any, Self

import httpx2
from openai import APIError, AsyncOpenAI, NotGiven, Omit
from openai._streaming import SSEDecoder
from openai.types.chat import ChatCompletionChunk
from pydantic import ValidationError

from nekohost.models.library.http import Answer, Connections
from nekohost.wire.messages import Table
from nekohost.wire.values import to_json


class ChatCompletions:
    def __init__(self, client: AsyncOpenAI, connections: Connections) -> None:
        self._client, self._connections = client, connections
        self._url = f"{client.base_url}chat/completions"
        headers = client.default_headers | client.auth_headers
        self._headers = {name: value for name, value in headers.items() if isinstance(value, str)}
        ChatCompletionChunk.model_rebuild()  # Or the first chunk would hold up the loop.

    async def create(
        self,
        *,
        extra_headers: dict[str, str],
        extra_body: Table | None,
        timeout: object,
        **fields: object,
    ) -> "_Stream":
        """The request is sent when its first chunk is asked for."""
        given = {name: it for name, it in fields.items() if not isinstance(it, (Omit, NotGiven))}
        body = to_json(given | (extra_body or {}))
        return _Stream(self._chunks(self._headers | extra_headers, body))

    async def _chunks(
        self, headers: dict[str, str], body: bytes
    ) -> AsyncGenerator[ChatCompletionChunk]:
        async with self._connections.post(self._url, headers, body) as answer:
            if not httpx2.codes.is_success(answer.status):
                raise await self._refusal(answer)
            async for event in SSEDecoder().aiter_bytes(answer.body):
                if event.data.startswith("[DONE]"):
                    await answer.drain()
                    return
                yield self._chunk(event.json())

    def _chunk(self, data: Any) -> ChatCompletionChunk:
        if error := data.get("error"):
            raise APIError("The stream reported an error.", self._request(), body=error)
        try:
            return ChatCompletionChunk.model_validate(data)
        except ValidationError:  # Many servers leave out a field, or have a value of their own.
            return ChatCompletionChunk.construct(**data)

    async def _refusal(self, answer: Answer) -> APIError:
        text = b"".join([piece async for piece in answer.body])
        headers = answer.headers.items()
        waits = {name: it for name, it in headers if "retry" in name.lower() and it.isascii()}
        response = httpx2.Response(
            answer.status, headers=waits, content=text, request=self._request()
        )
        return self._client._make_status_error_from_response(response)

    def _request(self) -> httpx2.Request:
        return httpx2.Request("POST", self._url)


class _Stream:
    def __init__(self, chunks: AsyncGenerator[ChatCompletionChunk]) -> None:
        self._chunks = chunks

    def __aiter__(self) -> AsyncIterator[ChatCompletionChunk]:
        return self._chunks

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._chunks.aclose()
