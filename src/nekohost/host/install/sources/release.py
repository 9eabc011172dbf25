"""What every kind of source gives."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from packaging.version import InvalidVersion, Version

from nekohost.host.packages.origin import Origin
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import PhraseKey, phrased

MAX_DOWNLOAD_SECONDS = 1800
SILENCE_SECONDS = 30

Report = Callable[[str], None]


@dataclass(frozen=True)
class Release:
    origin: Origin
    """Its `sha256` is the one that the source promises, if it does."""
    save: Callable[[Path, Report], Awaitable[None]]
    """Writes the archive to a file, whose folder it may use meanwhile."""
    payload_hash: str | None = None
    yanked: frozenset[str] = frozenset()
    """The other revisions that their author has withdrawn."""


class Source(Protocol):
    async def release(self) -> Release:
        """What installing from it now would fetch. Raises `HostError`."""


def is_newer(offered: str, installed: str) -> bool:
    """Where the two have no order, as commits do not, any other is newer."""
    try:
        return Version(offered) > Version(installed)
    except InvalidVersion:
        return offered != installed


def bad_source(text: str, reason: str, key: PhraseKey | None = None) -> HostError:
    message = f"{text[:200]!r} is refused: {reason}."
    return HostError(
        Code.VALIDATION_ERROR, phrased(message, key, source=text[:200]) if key else message
    )
