"""How a start ended, and the policy that is told so before the plugin takes any call."""

from dataclasses import dataclass
from enum import Enum, auto

from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.status import Status
from nekohost.wire.messages import Problem


class Blame(Enum):
    """Whose fault a problem is."""

    PLUGIN = auto()
    """Its own code raised or exited."""
    ENVIRONMENT = auto()
    """Something that it needs is missing: another plugin, a library, a right or its config."""
    UNKNOWN = auto()
    """It ran out of time or was killed, which a busy machine can cause too."""


@dataclass(frozen=True)
class StartOutcome:
    status: Status
    """`RUNNING`, `LOAD_FAILED` or `START_FAILED`."""
    problem: Problem | None = None
    """With `RUNNING`, what its `startup` raised."""
    blame: Blame = Blame.PLUGIN


class StartPolicy:
    """This one accepts every outcome. `UpgradePolicy` extends it.

    A method that raises `HostError` fails the start. A stop waits for a method that has begun, so
    no other change comes between a verdict and its effect.
    """

    async def before_planning(self, plugin: Plugin) -> None:
        """Its files are about to be read."""

    async def before_launch(self, plugin: Plugin) -> None:
        """Its code is about to run."""

    async def accepts(self, plugin: Plugin, outcome: StartOutcome) -> bool:
        return True

    async def before_retry(self, plugin: Plugin, rejected: StartOutcome) -> None:
        """The worker has ended, and the start is about to be made again."""

    def advice_after_crash(self, plugin: Plugin) -> str:
        """What to add to the message."""
        return ""
