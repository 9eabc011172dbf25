"""A plugin's configuration: its layers, its profiles, and changes to them."""

from nekohost.host.config.layers import Config

__all__ = ["Config"]
