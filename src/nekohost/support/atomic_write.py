"""Writing a file so that a crash leaves the old content or the new, never a mixture."""

import os
import sys
import tempfile
import time
from pathlib import Path


def replace_file(path: Path, content: bytes) -> None:
    """Write `path`, readable by this user alone, and the folders above it."""
    path = path.resolve()  # Write through a link instead of replacing it.
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        _replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while anyone, a virus scanner for one, has the target open. That passes."""
    deadline = time.monotonic() + (2 if sys.platform == "win32" else 0)
    while True:
        try:
            source.replace(target)
            return
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)
