"""One streamed request to the model. Importing this is slow, so it waits for the first."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.resources.chat import AsyncCompletions

from nekohost.companion.settings import Settings
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Table

RETRY_SECONDS = (0.5, 2.0)
MAX_RETRY_AFTER_SECONDS = 15
MAX_REPLY_CHARACTERS = 500_000

_ADVICE = {
    400: "If it cannot take images or tools, or has a smaller context, say so in Settings.",
    401: "Check the key in Settings.",
    403: "Check the key in Settings, and what it is allowed to use.",
    404: "Check the address, which usually ends in /v1, and the model's name in Settings.",
    429: "It is busy, or the key's quota is used up. Try again later.",
}


@dataclass
class ToolCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Table = field(default_factory=dict)
    """What the provider needs to be given back, such as Gemini's thought signature."""


@dataclass
class Reply:
    """Filled in as it arrives, so that what came before a failure is not lost."""

    on_chunk: Callable[[str], object]
    """Called with each chunk's text, which may be empty."""
    text: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish_reason: str | None = None
    _open_calls: dict[object, ToolCall] = field(default_factory=dict)

    def take(self, choice: Table) -> bool:
        """False for an empty chunk, which some servers send for as long as they are stalled."""
        delta = choice.get("delta") or {}
        text = _text(delta.get("content") or delta.get("refusal"))
        self.text += text
        self.reasoning += _text(delta.get("reasoning_content"))
        for piece in delta.get("tool_calls") or ():
            self._take_call(piece)
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self.on_chunk(text)
        return any(value for field_name, value in delta.items() if field_name != "role")

    @property
    def size(self) -> int:
        calls = sum(100 + len(call.arguments) for call in self.calls)
        return len(self.text) + len(self.reasoning) + calls

    def _take_call(self, piece: Table) -> None:
        call = self._open_calls.get(piece.get("index"))
        # Some servers give every call the same index, and only the id tells them apart.
        if call is None or (piece.get("id") and call.id and piece["id"] != call.id):
            call = self._open_calls[piece.get("index")] = ToolCall()
            self.calls.append(call)
        function = piece.get("function") or {}
        call.id = call.id or _text(piece.get("id"))
        call.name = call.name or _text(function.get("name"))
        call.arguments += _text(function.get("arguments"))
        if "extra_content" in piece:
            call.extra["extra_content"] = piece["extra_content"]


class Model:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        is_local = urlsplit(settings.url).hostname in ("127.0.0.1", "localhost", "::1")
        try:
            http = openai.DefaultAsyncHttpxClient(trust_env=not is_local)
        except (ImportError, ValueError, OSError) as error:
            advice = "Check ALL_PROXY, HTTPS_PROXY and SSL_CERT_FILE in the host's environment."
            raise self._failure(f"cannot be asked. {advice} ({error})") from None
        self._client = openai.AsyncOpenAI(
            base_url=settings.url,
            api_key=settings.key or "none",  # Without one, the client would send OPENAI_API_KEY.
            timeout=None,
            max_retries=0,  # Its own retries can wait for minutes without a word.
            http_client=http,
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def greet(self) -> str:
        """Hold the shortest of conversations, to show that the settings work."""
        reply = Reply(lambda text: None)
        await self.ask([{"role": "user", "content": "Say hello in five words."}], [], reply)
        return reply.text.strip()[:200]

    async def ask(self, messages: list[Table], tools: list[Table], reply: Reply) -> None:
        """Raises `HostError`. A request is repeated only while nothing has come of it."""
        for delay in (*RETRY_SECONDS, None):
            try:
                return await self._stream(messages, tools, reply)
            except openai.APIError as error:
                wait = None if delay is None or reply.size else _retry_after(error, delay)
                if wait is None:
                    status = error.status_code if isinstance(error, openai.APIStatusError) else None
                    raise self._failure(_explain(error), status) from None
            except TimeoutError:
                seconds = f"{self._settings.timeout_seconds:g} s"
                raise self._failure(f"was silent for {seconds}. Try again.") from None
            except (ValueError, TypeError, AttributeError, RecursionError) as error:
                raise self._failure(f"sent something that is no chat reply ({error}).") from None
            await asyncio.sleep(wait)
        return None

    async def _stream(self, messages: Any, tools: Any, reply: Reply) -> None:
        patience, loop = self._settings.timeout_seconds, asyncio.get_running_loop()
        async with asyncio.timeout(patience) as silence:
            stream = await AsyncCompletions(self._client).create(
                model=self._settings.model,
                messages=messages,
                tools=tools or openai.omit,
                stream=True,
            )
            async with stream:
                async for chunk in stream:
                    for choice in chunk.choices or ():
                        if reply.take(choice.to_dict(warnings=False)):
                            silence.reschedule(loop.time() + patience)
                    if reply.size > MAX_REPLY_CHARACTERS:
                        raise self._failure(f"wrote over {MAX_REPLY_CHARACTERS:,} characters.")
        if reply.finish_reason is None:
            began = "broke off its reply. Try again."
            raise self._failure(began if reply.size else f"sent no reply. {_ADVICE[404]}")

    def _failure(self, what: str, status: int | None = None) -> HostError:
        """Providers quote the key in their errors."""
        message = f"The model at {urlsplit(self._settings.url).netloc} {what}"
        if self._settings.key:
            message = message.replace(self._settings.key, "[key]")
        return HostError(Code.MODEL_FAILED, _text(message[:1000]), {"status": status})


def _text(value: Any) -> str:
    """JSON can spell half of a surrogate pair, which could be neither stored nor sent back."""
    return str.encode(value or "", errors="replace").decode()


def _retry_after(error: openai.APIError, delay: float) -> float | None:
    if isinstance(error, openai.RateLimitError | openai.InternalServerError):
        asked = error.response.headers.get("retry-after", "")
        delay = int(asked) if asked.isdecimal() else delay
        return delay if delay <= MAX_RETRY_AFTER_SECONDS else None
    return delay if isinstance(error, openai.APIConnectionError) else None


def _explain(error: openai.APIError) -> str:
    if isinstance(error, openai.APIConnectionError):
        cause = str(error.__cause__ or "") or error.message
        return f"cannot be reached, or hung up. Is it running, at that address? ({cause})"
    said = error.body.get("message") if isinstance(error.body, dict) else None
    if isinstance(error, openai.APIStatusError):
        advice = _ADVICE.get(error.status_code, "Try again later.")
        return f"answered {error.status_code}. {advice} It said: {said or error.message}"
    return f"reported an error: {said or error.message}"
