"""A plugin's status, and the one table of the changes that it may go through."""

from enum import StrEnum


class Status(StrEnum):
    STOPPED = "stopped"
    STARTING = "starting"
    """Also while its libraries are installed, and during a reload or an upgrade. Calls wait."""
    RUNNING = "running"
    UNRESPONSIVE = "unresponsive"
    """Running, but blocked."""
    STOPPING = "stopping"
    LOAD_FAILED = "load_failed"
    START_FAILED = "start_failed"
    CRASHED = "crashed"
    """Waiting to be restarted, or given up on."""
    OFFLINE = "offline"
    """On a machine that cannot be reached."""


UP = (Status.RUNNING, Status.UNRESPONSIVE)

TRANSITIONS: dict[Status, set[Status]] = {
    Status.STOPPED: {Status.STARTING, Status.LOAD_FAILED},
    Status.STARTING: {
        Status.RUNNING,
        Status.STOPPING,
        Status.LOAD_FAILED,
        Status.START_FAILED,
        Status.CRASHED,
    },
    Status.RUNNING: {Status.UNRESPONSIVE, Status.STARTING, Status.STOPPING},
    Status.UNRESPONSIVE: {Status.RUNNING, Status.STARTING, Status.STOPPING},
    Status.STOPPING: {Status.STOPPED},
    Status.LOAD_FAILED: {Status.STARTING, Status.STOPPED},
    Status.START_FAILED: {Status.STARTING, Status.STOPPING},
    Status.CRASHED: {Status.STARTING, Status.STOPPING},
}
"""For the machine that runs the plugin. A host sees the best status among a plugin's nodes, which
may skip steps, or `OFFLINE`."""
