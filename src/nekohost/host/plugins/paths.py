"""Where plugins are looked for, and finding their folders there."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from nekohost.host.manifest import MANIFEST_NAME
from nekohost.support.errors import Code, HostError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PluginPaths:
    """Each path is a plugin, or a folder of plugins. Of two with one id, the earlier wins."""

    served: list[Path]
    installed: Path
    fallback: list[Path] = field(default_factory=list)
    """Plugins that give way to an installed one, such as the examples."""

    def __iter__(self) -> Iterator[Path]:
        return iter([*self.served, self.installed, *self.fallback])

    def add(self, paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
        """Serve more paths, and return those that are new."""
        new = [path for path in map(checked_path, paths) if path not in self.served]
        self.served.extend(new)
        return new

    def is_replaceable(self, folder: Path) -> bool:
        """Whether an install may take the place of the plugin in `folder`."""
        return any(map(folder.is_relative_to, [self.installed, *self.fallback]))


def checked_path(path: str | os.PathLike[str]) -> Path:
    folder = Path(path).expanduser().resolve()
    folder = folder.parent if folder.name == MANIFEST_NAME else folder
    if not folder.is_dir():
        message = f"{folder} is not a plugin's folder, nor a folder of plugins."
        raise HostError(Code.NOT_FOUND, message)
    return folder


def plugin_folders(path: Path) -> list[Path]:
    """`path` itself if it is a plugin, or else the plugins directly inside it."""
    if (path / MANIFEST_NAME).is_file():
        return list(filter(_is_utf8, [path]))
    return list(filter(_is_utf8, sorted(file.parent for file in path.glob(f"*/{MANIFEST_NAME}"))))


def _is_utf8(path: Path) -> bool:
    try:
        str(path).encode()
    except UnicodeEncodeError:
        logger.warning("%a is ignored: its folder's name is not UTF-8. Rename it.", str(path))
        return False
    return True
