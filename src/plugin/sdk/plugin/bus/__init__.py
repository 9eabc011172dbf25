"""The bus: what the host has seen lately. Plugins read and watch it, and cannot write to it."""

from plugin.sdk.plugin.bus.lists import BusList
from plugin.sdk.plugin.bus.stores import SdkBusContext
from plugin.sdk.plugin.bus.watchers import Delta, Watcher

__all__ = ["BusList", "Delta", "SdkBusContext", "Watcher"]
