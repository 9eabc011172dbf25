"""The host: the catalog of plugins, their processes, and everything that passes between them."""

from nekohost.host.errors import EntryError, HostError
from nekohost.host.host import Host
from nekohost.host.plugin import Plugin, Status
from nekohost.host.runs import Run

__all__ = ["EntryError", "Host", "HostError", "Plugin", "Run", "Status"]
