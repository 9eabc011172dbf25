"""One model, as the user has described it."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, structs

from nekohost.models.addresses import is_same_server
from nekohost.support.settings import changed
from nekohost.wire.messages import Table

MIN_CONTEXT_TOKENS = 2000


class SavedModel(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(max_length=64)] = ""
    """The user's own name for it."""
    url: Annotated[str, Meta(max_length=2000)] = ""
    protocol: Literal["auto", "chat", "responses", "anthropic", "gemini"] = "auto"
    model: Annotated[str, Meta(max_length=200)] = ""
    key: Annotated[str, Meta(max_length=4000)] = ""
    vision: bool = True
    tools: bool = True
    context_tokens: Annotated[int, Meta(ge=MIN_CONTEXT_TOKENS, le=2_000_000)] = 16_000
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120
    """How long the model may stay silent."""

    def __post_init__(self) -> None:
        address = urlsplit(self.url)
        is_sound = address.scheme in ("http", "https") and address.hostname and address.port != 0
        if self.url and not (is_sound and self.url.isprintable() and "@" not in address.netloc):
            raise ValueError("url must look like https://host/v1, with no password in it")
        if not (self.key.isascii() and self.key.isprintable()):
            raise ValueError("key has a character that no key has. Copy it again")

    def __repr__(self) -> str:
        return f"<SavedModel {self.model} at {self.server}>"

    @property
    def is_complete(self) -> bool:
        return bool(self.url and self.model)

    @property
    def title(self) -> str:
        return self.name or self.model

    @property
    def server(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def capabilities(self) -> list[str]:
        """In the words of plugins' manifests."""
        optional = {"image_input": self.vision, "tool_calling": self.tools}
        return ["text", "streaming", *(name for name, has in optional.items() if has)]

    def view(self) -> Table:
        """All but the key."""
        shown = structs.asdict(self)
        return {"has_key": bool(shown.pop("key")), **shown}

    def with_changes(self, changes: Table) -> "SavedModel":
        """The key and the protocol belong to the server: neither is carried over to another."""
        result = changed(self, changes)
        if not self.url or is_same_server(self.url, result.url):
            return result
        return changed(self, {"key": "", "protocol": "auto"} | changes)
