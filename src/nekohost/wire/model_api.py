"""What both ends know of the Chat Completions API that plugins are offered."""

from nekohost.support.sizes import MIB
from nekohost.wire.messages import ModelOutput, Table
from nekohost.wire.values import to_json

MAX_MODEL_REQUEST_BYTES = 16 * MIB
TIER_PREFIX = "tier:"
TEXT_TIERS = (
    "conversation",
    "summary",
    "correction",
    "emotion",
    "vision",
    "agent",
    "game_main",
    "game_summary",
)
"""Usages from before manifests declared any. Every plugin has them, with `TIER_PREFIX`."""


class GatewayError(Exception):
    """A failure as the plugin's client gets it: an HTTP status, and a body in OpenAI's shape."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def body(self) -> Table:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        return {"error": {"message": str(self), "type": kind, "param": None, "code": self.code}}

    def output(self) -> ModelOutput:
        return ModelOutput(to_json(self.body()), self.status)


def check_request_size(size: int) -> None:
    if size > MAX_MODEL_REQUEST_BYTES:
        message = f"A model's request may be at most {MAX_MODEL_REQUEST_BYTES:,} bytes."
        raise GatewayError(413, "request_too_large", message)
