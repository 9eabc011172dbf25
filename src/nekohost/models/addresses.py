"""What a model's address tells: whose server it is, and which protocol that speaks."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

Protocol = Literal["chat", "responses", "anthropic", "gemini"]

_PROVIDERS = {
    r"(\w+\.)?api\.openai\.com": "openai",
    r"api\.anthropic\.com": "anthropic",
    r"generativelanguage\.googleapis\.com": "google",
    r"openrouter\.ai": "openrouter",
    r"api\.deepseek\.com": "deepseek",
    r"dashscope(-\w+)?\.aliyuncs\.com": "alibaba",
    r"api\.moonshot\.(ai|cn)": "moonshotai",
    r".*:11434": "ollama",
}
_BY_PROVIDER: dict[str | None, Protocol] = {
    "openai": "responses",  # Its newer models refuse tools on Chat Completions.
    "anthropic": "anthropic",
    "google": "gemini",
}
_BY_ROUTE: dict[str, Protocol] = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/messages": "anthropic",
}


@dataclass(frozen=True)
class Address:
    base_url: str
    """Without a query, or the route that people copy along with it."""
    query: dict[str, str]
    provider: str | None
    """pydantic-ai's name for it."""
    protocol: Protocol
    is_local: bool


def read_address(url: str) -> Address:
    parts = urlsplit(url)
    path, server = parts.path.rstrip("/"), parts.netloc.lower().removesuffix(":443")
    provider = next(
        (name for known, name in _PROVIDERS.items() if re.fullmatch(known, server)), None
    )
    route = next(filter(path.endswith, _BY_ROUTE), "")
    protocol = _BY_ROUTE.get(route) or _BY_PROVIDER.get(provider, "chat")
    if provider == "google" and path.endswith("/openai"):
        protocol = "chat"
    return Address(
        base_url=f"{parts.scheme}://{parts.netloc}{path.removesuffix(route)}",
        query=dict(parse_qsl(parts.query)),
        provider=provider,
        protocol=protocol,
        is_local=parts.hostname in ("127.0.0.1", "localhost", "::1"),
    )


def is_same_server(url: str, other: str) -> bool:
    return urlsplit(url)[:2] == urlsplit(other)[:2]
