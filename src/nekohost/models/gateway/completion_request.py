"""The body of a plugin's request. Its functions raise `GatewayError`."""

from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from nekohost.models.requests import Request
from nekohost.support.tokens import BYTES_PER_TOKEN
from nekohost.wire.messages import Table
from nekohost.wire.model_api import GatewayError, check_request_size

DEFAULT_OUTPUT_TOKENS = 1024
IMAGE_TOKENS = 1600

_Limit = Annotated[int, Meta(ge=1)] | None


class _StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


class CompletionRequest(Request, kw_only=True):
    """Other fields are for one provider or another, and are left out."""

    model: str
    """The plugin's usage."""
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: _Limit = None
    max_completion_tokens: _Limit = None
    n: Literal[1] | None = None

    @property
    def output_tokens(self) -> int:
        return self.max_completion_tokens or self.max_tokens or DEFAULT_OUTPUT_TOKENS

    @property
    def streams_usage(self) -> bool:
        return bool(self.stream_options and self.stream_options.include_usage)

    def capabilities(self) -> list[str]:
        needs = {"image_input": any(self._image_urls()), "tool_calling": self.tools}
        return [name for name, is_needed in needs.items() if is_needed]

    def input_tokens(self, body_bytes: int) -> int:
        """An estimate."""
        urls = list(self._image_urls())
        return (body_bytes - sum(map(len, urls))) // BYTES_PER_TOKEN + IMAGE_TOKENS * len(urls)

    def _image_urls(self) -> Iterator[str]:
        for message in self.messages:
            for part in _parts_of(message):
                match part:
                    case {"type": "image_url", "image_url": {"url": str(url)}}:
                        yield url


_decoder = msgspec.json.Decoder(CompletionRequest)


def read_request(body: bytes) -> CompletionRequest:
    check_request_size(len(body))
    try:
        return _decoder.decode(body)
    except (ValueError, RecursionError) as error:
        message = f"The request is not valid: {str(error)[:300]}"
        raise GatewayError(400, "invalid_request", message) from None


def _parts_of(message: Table) -> list[object]:
    content = message.get("content")
    return content if isinstance(content, list) else []
