"""How the host tells an application, or the server, what is happening."""

from typing import TYPE_CHECKING

from nekohost.support.signals import Signal

if TYPE_CHECKING:
    from nekohost.host.bus.pushes import Push
    from nekohost.host.calls.runs import Run
    from nekohost.host.plugins.logs import LogLine
    from nekohost.host.plugins.plugin import Plugin


class Signals:
    def __init__(self) -> None:
        self.plugin_changed: Signal[Plugin] = Signal()
        """A plugin was added, or its status, entries, pages, config or preferences changed."""
        self.plugin_removed: Signal[Plugin] = Signal()
        self.status_reported: Signal[Plugin] = Signal()
        self.run_changed: Signal[Run] = Signal()
        """A run that is kept in the history began, made progress or ended."""
        self.pushed: Signal[Push] = Signal()
        self.logged: Signal[tuple[str, LogLine]] = Signal()
        """A plugin's id, and a line of its log."""
