"""pydantic-ai's models for Chat Completions and Responses, whoever serves them."""

import re
from collections.abc import AsyncIterator
from typing import Any

from openai import AsyncOpenAI
from openai._models import construct_type
from openai.types.chat import ChatCompletionToolParam
from openai.types.chat.chat_completion_chunk import ChatCompletionChunk, ChoiceDelta
from openai.types.responses import Response, ResponseStreamEvent
from pydantic_ai.models import Model
from pydantic_ai.models.openai import (
    OpenAIChatModel,
    OpenAIResponsesModel,
    OpenAIResponsesModelSettings,
    OpenAIStreamedResponse,
)
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from nekohost.models.addresses import Address, Protocol
from nekohost.models.library.chat_completions import ChatCompletions
from nekohost.models.library.history import EMPTY_REASONING
from nekohost.models.library.http import Connections

_OPENAI_NAME = re.compile(r"gpt-\d|o\d")


def openai_model(
    name: str, address: Address, key: str, connections: Connections, protocol: Protocol
) -> Model[Any]:
    http = connections.client
    client = AsyncOpenAI(
        base_url=address.base_url, api_key=key, http_client=http, timeout=None, max_retries=0
    )
    # Azure wants the key by another name. This also drops OPENAI_CUSTOM_HEADERS.
    client._custom_headers = {"api-key": key} if "api-version" in address.query else {}
    if address.provider != "openai":
        client.organization = client.project = None  # The environment's, and for OpenAI alone.
    provider = _provider(name, address, client)
    if protocol == "responses":
        _prepare_responses()
        # As with Chat Completions, the provider is to keep no copy of the conversation.
        settings = OpenAIResponsesModelSettings(openai_store=False)
        return OpenAIResponsesModel(name, provider=provider, settings=settings)
    client.chat.completions = ChatCompletions(client, connections)  # type: ignore[assignment, misc]
    if address.provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel

        return OpenRouterModel(name, provider=provider)
    return _ChatModel(name, provider=provider)


def _prepare_responses() -> None:
    """The SDK builds its parsers at the first event, which would hold up the loop for 0.1 s."""
    event = {"type": "response.created", "response": {"output": [{"type": "message"}]}}
    construct_type(value=event, type_=ResponseStreamEvent)
    Response.model_rebuild()


def _provider(name: str, address: Address, client: AsyncOpenAI) -> Provider[AsyncOpenAI]:
    """The library knows each provider's habits. A relay passes on those of DeepSeek's models."""
    known = address.provider or ("deepseek" if name.startswith("deepseek-") else None)
    if known and known not in ("anthropic", "google"):
        make: Any = infer_provider_class(known)
        provider: Provider[AsyncOpenAI] = make(openai_client=client)
        return provider
    return _OtherProvider("other", openai_client=client)


class _OtherProvider(OpenAICompatibleProvider):
    def model_profile(self, model_name: str) -> OpenAIModelProfile:  # type: ignore[override]
        """Local servers ignore `max_completion_tokens`, which OpenAI's own models insist on."""
        is_openai = bool(_OPENAI_NAME.match(model_name))
        own = OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=is_openai,
            # Some servers send the usage so far with every chunk. Those must not be added up.
            openai_chat_streaming_repeats_usage_totals=True,
        )
        return {**(super().model_profile(model_name) or {}), **own}


class _ChatStream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        """Mends two things that the library would lose."""
        ids: list[str | None] = []
        positions: dict[int, int] = {}
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or ():
                choice.delta = delta = choice.delta or ChoiceDelta()
                if getattr(delta, "reasoning_content", None) == "":
                    self.provider_details = {**(self.provider_details or {}), EMPTY_REASONING: True}
                for call in delta.tool_calls or ():
                    # Some servers give every call the same index, and only the id tells them apart.
                    at = positions.get(call.index)
                    if at is None or (call.id and ids[at] and call.id != ids[at]):
                        at = positions[call.index] = len(ids)
                        ids.append(call.id)
                    call.index = at
            yield chunk


class _ChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _ChatStream

    def _map_tool_definition(
        self, f: ToolDefinition, model_settings: ModelSettings
    ) -> ChatCompletionToolParam:
        tool = super()._map_tool_definition(f, model_settings)
        if "gemini" in self.model_name.lower() and not f.parameters_json_schema.get("properties"):
            del tool["function"]["parameters"]  # In this protocol, it refuses an empty object.
        return tool
