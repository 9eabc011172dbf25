"""On Windows and macOS each worker is a fresh interpreter, and pays for all that it imports."""

import subprocess
import sys


def test_a_worker_starts_without_what_most_plugins_never_need():
    code = (
        "import asyncio, sys; before = {*sys.modules}; "  # On Windows, asyncio imports tempfile.
        "import nekohost.worker.main; print(*sys.modules.keys() - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    seldom_needed = {"difflib", "importlib.abc", "pydantic", "shutil", "sqlite3", "tempfile"}
    assert seldom_needed.isdisjoint(loaded)
