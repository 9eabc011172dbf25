"""A bound on the bytes that many holders have between them."""

from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB

_MAX_SMALL_BYTES = MIB


class Budget:
    """The last quarter is for small holders, so that a few large ones cannot shut everyone out."""

    def __init__(self, limit: int, contents: str) -> None:
        self._limit = limit
        self._contents = contents
        self._used = 0

    def resize(self, old: int, new: int) -> None:
        """Change one holder's share, or raise `HostError`. A holder that is alone always fits."""
        others = self._used - old
        room = self._limit * 3 // 4 if new > _MAX_SMALL_BYTES else self._limit
        if new > old and others and others + new > room:
            state = f"The host holds {others / MIB:.0f} MiB of {self._contents}"
            advice = f"and has no room for {new:,} bytes more. Try again when some have ended."
            raise HostError(Code.BUSY, f"{state}, {advice}")
        self._used = others + new
