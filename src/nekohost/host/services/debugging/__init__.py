"""The host's end of an author's tools: pdb, debugpy and coverage.

Each runs in the worker and speaks over the worker's own socket, so the plugin needs no right for
it, and stays confined.
"""

from typing import TYPE_CHECKING

from nekohost.host.plugins.plugin import Plugin
from nekohost.support.errors import Code, HostError
from nekohost.support.signals import Signal
from nekohost.wire import messages as m

if TYPE_CHECKING:
    from nekohost.host.services.debugging.port import DebugPort
    from nekohost.host.services.debugging.terminal import Terminal


class Debugging:
    def __init__(self) -> None:
        self.terminal: Terminal | None = None
        """Where `breakpoint()` prompts. Without one, it is skipped."""
        self.port: DebugPort | None = None
        self.covered: Signal[m.Covered] = Signal()

    async def serve(self, plugin: Plugin, request: m.Breakpoint | m.Prompt | m.ReadDap) -> object:
        match request:
            case m.Breakpoint():
                plugin.link.is_debugged |= self.terminal is not None
                return self.terminal is not None
            case m.Prompt(text) if self.terminal:
                return await self.terminal.ask(text)
            case m.ReadDap() if self.port and self.port.plugin_id == plugin.id:
                return await self.port.read(plugin)
        raise HostError(Code.FORBIDDEN, f"Plugin '{plugin.id}' is not being debugged.")

    def on_notice(self, plugin: Plugin, notice: m.WroteDap | m.Covered) -> None:
        if isinstance(notice, m.Covered):
            self.covered.emit(notice)
        elif self.port:
            self.port.write(plugin, notice.data)
