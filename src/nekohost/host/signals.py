"""How the host tells an application, or the server, what is happening."""

from dataclasses import dataclass

from nekohost.host.bus.pushes import Push
from nekohost.host.calls.approvals import Approval
from nekohost.host.calls.runs import Run
from nekohost.host.plugins.plugin import Plugin
from nekohost.support.log_files import LogLine
from nekohost.support.signals import Signal
from nekohost.wire.rights import Right


@dataclass(frozen=True)
class Signals:
    """Each signal belongs to the part that emits it. This gathers them for listeners."""

    plugin_changed: Signal[Plugin]
    """A plugin was added, or its status, entries, pages, config or preferences changed."""
    plugin_removed: Signal[Plugin]
    refused: Signal[tuple[Plugin, Right]]
    """A plugin lacked a right. It is not repeated until the user has answered."""
    status_reported: Signal[Plugin]
    run_changed: Signal[Run]
    """A run that is kept in the history began, made progress or ended."""
    finishing_changed: Signal[Run]
    """The handler of a run that has ended was found to go on, or has ended too."""
    approval_changed: Signal[Approval]
    """An AI's call began or ceased to wait for the user."""
    pushed: Signal[Push]
    logged: Signal[tuple[str, LogLine]]
    """A plugin's id, and a line of its log."""
