"""How a worker is started as a fresh interpreter."""

import sys
from pathlib import Path

_SCRIPT = Path(__file__).parents[3] / "worker" / "__main__.py"


def spawn_command(python: Path | None) -> list[str]:
    """`python` is not what runs: a library's build script could have replaced it."""
    return [sys.executable, "-S", "-P", str(_SCRIPT), str(python or sys.executable)]
