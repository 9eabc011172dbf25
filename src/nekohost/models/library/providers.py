"""pydantic-ai's model for each protocol. Each imports only its own provider's SDK.

A client is always given a key, since with none it would send the environment's own. It never
retries: the SDKs can wait for minutes without a word.
"""

import re
from typing import Any

import httpx2
from pydantic_ai.models import Model

from nekohost.models.addresses import Address, Protocol
from nekohost.models.library.http import Connections
from nekohost.models.saved_model import SavedModel


def library_model(
    saved: SavedModel, address: Address, protocol: Protocol, connections: Connections
) -> Model[Any]:
    key = saved.key or "none"
    if protocol == "anthropic":
        return _anthropic(saved.model, address, key, connections.client)
    if protocol == "gemini":
        return _gemini(saved.model, address, key, connections.client)
    from nekohost.models.library.openai_models import openai_model

    return openai_model(saved.model, address, key, connections, protocol)


def _anthropic(name: str, address: Address, key: str, http: httpx2.AsyncClient) -> Model[Any]:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    root = address.base_url.removesuffix("/v1")
    client = AsyncAnthropic(base_url=root, api_key=key, http_client=http, max_retries=0)
    client._custom_headers = {}  # It has read ANTHROPIC_CUSTOM_HEADERS, meant for another server.
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))


def _gemini(name: str, address: Address, key: str, http: httpx2.AsyncClient) -> Model[Any]:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    root = re.sub(r"/v1(beta)?(/openai)?$", "", address.base_url)
    provider = GoogleProvider(base_url=root, api_key=key, http_client=http)
    return GoogleModel(name.removeprefix("models/"), provider=provider)
