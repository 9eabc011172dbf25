"""The settings of pip and uv that lie among the files which every plugin may read."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from nekohost.support.addresses import may_hold_secret

SHARED_SETTINGS = [
    *("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml", "/etc/xdg/uv/uv.toml"),
    "/Library/Application Support/pip/pip.conf",
    str(Path(sys.prefix, "pip.ini" if sys.platform == "win32" else "pip.conf")),
]


def settings_with_passwords() -> list[str]:
    """Only these are kept back, since a hole in a folder makes each start slower."""
    found = []
    for path in SHARED_SETTINGS:
        with suppress(OSError), open(path, "rb") as file:  # noqa: PTH123 - at every start
            if may_hold_secret(file.read().decode(errors="replace")):
                found.append(os.path.realpath(path))
    return found
