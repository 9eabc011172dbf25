"""The companion: one character, on any OpenAI-compatible model, who uses the host's plugins."""

from nekohost.companion.companion import Companion

__all__ = ["Companion"]
