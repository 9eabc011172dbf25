"""The host: the catalog of plugins, their processes, and everything that passes between them."""

from nekohost.host.calls.runs import Run
from nekohost.host.host import Host
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.status import Status
from nekohost.support.errors import EntryError, HostError

__all__ = ["EntryError", "Host", "HostError", "Plugin", "Run", "Status"]
