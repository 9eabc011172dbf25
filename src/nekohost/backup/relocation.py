"""Making the paths that a data folder holds fit its new place."""

import json
import re
from collections.abc import Callable, MutableMapping, MutableSequence
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from nekohost.backup.contents import is_included
from nekohost.support.errors import HostError
from nekohost.support.file_trees import walk
from nekohost.support.files import read_text
from nekohost.support.layout import Layout

_PREVIOUS = r"\.neko-plugin-installations/previous/[^/]+/[^/]+"
_READ_BY_HOST = re.compile(
    rf"nekohost/(?!nodes/).+\.(json|toml)|(plugins/[^/]+|{_PREVIOUS}/storage)/config/.+\.toml"
    rf"|{_PREVIOUS}/(report\.json|new-rights)"
)
_RIGHT = re.compile(r"(read=|write=)?(.*)", re.DOTALL)


def relocate(staged: Path, old_root: str, new_root: Path) -> None:
    """In the host's own files and plugins' config, move each path that was in the data folder."""
    is_windows = not old_root.startswith("/")
    root = PureWindowsPath(old_root) if is_windows else PurePosixPath(old_root)
    if not root.is_absolute() or old_root == str(new_root):
        return
    tops = {path.name for path in staged.iterdir()}

    def moved(text: str) -> str:
        right, path = _RIGHT.findall(text)[0]
        if (given := type(root)(path)).is_relative_to(root):
            parts = given.relative_to(root).parts
            # With a root such as /data, a setting of "/data/query" is most likely no file.
            if (parts and parts[0] in tops) or (not parts and len(root.parts) > 2):
                return f"{right}{new_root.joinpath(*parts)}"
        return text

    for name, path in walk(staged):
        if _READ_BY_HOST.fullmatch(name) and path.is_file() and not path.is_symlink():
            # A file that cannot be parsed stays as it is, for the host to report.
            with suppress(HostError, ValueError, RecursionError, TOMLKitError):
                text = read_text(path)
                if root.name in text or not root.name.isascii():
                    _rewrite(path, text, moved)


def notes_on_what_is_outside(layout: Layout) -> list[str]:
    return _notes_on_plugins(layout) + _notes_on_mcp_servers(layout)


def _notes_on_mcp_servers(layout: Layout) -> list[str]:
    with suppress(HostError, ValueError, TypeError):
        [file] = json.loads(read_text(layout.named_mcp_file))
        if not is_included(layout.root, Path(file)):
            return [f"The backup lacks {file}, which --mcp-servers named. Copy that file yourself."]
    return []


def _notes_on_plugins(layout: Layout) -> list[str]:
    with suppress(HostError, ValueError, TypeError, KeyError, AttributeError):
        outside = {
            record["id"]
            for folder, record in json.loads(read_text(layout.rights)).items()
            if folder.startswith("/") or PureWindowsPath(folder).is_absolute()
        }
        installed = {folder.name for folder in layout.installed.glob("*")}
        if ids := ", ".join(sorted(outside - installed)):
            return [f"The backup has the data of {ids}, but no code served from another folder."]
    return []


def _rewrite(path: Path, text: str, moved: Callable[[str], str]) -> None:
    formats: dict[str, tuple[Callable[[str], Any], Callable[[Any], str]]] = {
        ".json": (json.loads, lambda document: json.dumps(document, ensure_ascii=False, indent=2)),
        ".toml": (tomlkit.parse, tomlkit.dumps),
        "": (str.splitlines, "\n".join),
    }
    parse, dump = formats[path.suffix]
    if _move_within(document := parse(text), moved):
        path.write_bytes(dump(document).encode())


def _move_within(value: Any, moved: Callable[[str], str]) -> bool:
    """In place, so that a TOML file keeps its comments. True if anything has changed."""
    if not isinstance(value, MutableMapping | MutableSequence):
        return False
    has_changed = False
    for key in list(value) if isinstance(value, MutableMapping) else range(len(value)):
        if not isinstance(item := value[key], str):
            has_changed |= _move_within(item, moved)
        elif (new := moved(str(item))) != item:
            value[key], has_changed = new, True
    return has_changed
