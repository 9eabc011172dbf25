"""The companion: one character, on one of the saved models, who uses the host's plugins."""

from nekohost.companion.companion import Companion

__all__ = ["Companion"]
