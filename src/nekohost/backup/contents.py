"""What a backup holds. A name is a path below the data folder, with slashes.

It is a gzipped tar file: first `MANIFEST`, and then each name below `DATA`.
"""

import os
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

FORMAT = 1
MANIFEST = "nekohost-backup.json"
DATA = "data/"
SECRETS_NOTICE = (
    "This backup holds secrets: tokens, model keys, plugins' passwords and the chat. "
    "Keep it private."
)
MAX_DEPTH = 100
MAX_NAME_BYTES = 2000

_INSTALLATIONS = r"\.neko-plugin-installations"
OWN_FOLDERS = re.compile(rf"nekohost|plugins|logs|{_INSTALLATIONS}")
_LEFT_OUT = re.compile(
    r"lost\+found|nekohost/(lock|address\.json|restoring|environments|bridge)|plugins/[^/]+/cache"
    rf"|(nekohost|{_INSTALLATIONS})/\.scratch-[^/]+|{_INSTALLATIONS}/.+/.+/__pycache__"
    rf"|{_INSTALLATIONS}/downloads"
)
_LINKED_BY_USER = re.compile(
    rf"{OWN_FOLDERS.pattern}|(nekohost|logs|{_INSTALLATIONS})/[^/]+|{_INSTALLATIONS}/plugins/[^/]+"
    r"|plugins/[^/]+(/data|/config|/config/plugin\.toml)?"
)
_ONE_PLUGINS = re.compile(rf"(plugins/[^/]+|{_INSTALLATIONS}/(plugins|previous)/[^/]+)/")


class Manifest(Struct):
    format: int
    version: str = ""
    """Of nekohost."""
    created_at: float = 0
    root: str = ""
    """Where the data folder was."""
    notice: str = SECRETS_NOTICE


@dataclass
class Outcome:
    files: int = 0
    notes: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    """What should have been copied, and was not."""


def is_included(root: Path, path: Path) -> bool:
    """All of the data folder is, unless that is the user's whole home."""
    if root not in path.parents:
        return False
    is_home = Path(os.path.expanduser("~")).resolve().is_relative_to(root)  # noqa: PTH111
    return not is_home or bool(OWN_FOLDERS.fullmatch(path.relative_to(root).parts[0]))


def is_left_out(name: str) -> bool:
    """It is made again when needed, or means nothing on another machine."""
    return bool(_LEFT_OUT.fullmatch(name))


def may_be_users_link(name: str) -> bool:
    """No confined plugin can put a link there. The host follows one, and so does a backup."""
    return bool(_LINKED_BY_USER.fullmatch(name))


def is_harmless_link(name: str, target: str) -> bool:
    """Whether it stays within one plugin's folder, also by way of other such links."""
    home = _ONE_PLUGINS.match(name)
    if not home or may_be_users_link(name) or re.search(r"[\\:\0]", target):
        return False
    # In a normal path, `..` comes only at the start, and so never after another link.
    reached = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
    return target == posixpath.normpath(target) and f"{reached}/".startswith(home[0])
