"""Which files of a plugin's folder belong in a package or an installation."""

import os
import unicodedata
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path

from nekohost.host.manifest import MANIFEST_NAME
from nekohost.host.packages.archive import check_names, check_size, refusal
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_optional_toml
from nekohost.support.layout import Layout

SUFFIXES = (".neko-plugin", ".neko-bundle")
_CLUTTER = {
    *("__pycache__", "__MACOSX", ".DS_Store", ".git", ".github", ".idea", ".vscode", ".venv"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache"),
}


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name is left by tools, wherever it is."""
    return name in _CLUTTER or name.endswith((".pyc", ".pyo"))


@dataclass(frozen=True)
class BuildRules:
    """The `[tool.neko.build]` table of `pyproject.toml`."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    exclude_dirs: tuple[str, ...] = ()
    exclude_files: tuple[str, ...] = ()

    def enters(self, name: str) -> bool:
        return name not in ("build", "dist") and not _matches(
            name, self.exclude_dirs + self.exclude
        )

    def takes(self, name: str) -> bool:
        if name.endswith(SUFFIXES) or _matches(name, self.exclude_files + self.exclude):
            return False
        return not self.include or _matches(name, self.include)


def read_build_rules(folder: Path) -> BuildRules:
    file = folder / "pyproject.toml"
    match read_optional_toml(file):
        case {"tool": {"neko": {"build": table} | {"pack": table}}}:
            known = [field.name for field in fields(BuildRules)]
        case _:
            return BuildRules()
    if not isinstance(table, dict):
        raise HostError(Code.INVALID_FILE, f"{file}: tool.neko.build must be a table.")
    for key, patterns in table.items():
        if key not in known:
            message = f"{file}: tool.neko.build.{key} is not one of {', '.join(known)}."
            raise HostError(Code.INVALID_FILE, message)
        if not isinstance(patterns, list) or not all(isinstance(each, str) for each in patterns):
            message = f"{file}: tool.neko.build.{key} must be a list of strings."
            raise HostError(Code.INVALID_FILE, message)
    return BuildRules(**{key: tuple(patterns) for key, patterns in table.items()})


def select_files(folder: Path) -> dict[str, Path]:
    """The files to ship, by their name in the plugin. Refuses what an archive could not hold."""
    rules = read_build_rules(folder)
    selected = []
    pending = [(folder, "")]
    while pending:
        parent, prefix = pending.pop()
        for entry in list(os.scandir(parent)):
            path, name = Path(entry), prefix + unicodedata.normalize("NFC", entry.name)
            wanted = _enters(rules, path, name) if entry.is_dir() else rules.takes(name)
            if not wanted or is_clutter(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append((path, f"{name}/"))
            elif entry.is_file(follow_symlinks=False):
                selected.append((name, path))
            else:
                reason = f"{name} is a link or a device. Replace it with a copy, or exclude it"
                raise refusal(folder, f"{reason} under [tool.neko.build] in pyproject.toml")
    check_size(folder, len(selected), sum(path.stat().st_size for _, path in selected))
    check_names(folder, (name for name, _ in selected))
    files = dict(sorted(selected))
    if MANIFEST_NAME not in files:
        raise refusal(folder, f"[tool.neko.build] in pyproject.toml leaves out {MANIFEST_NAME}")
    return files


def _enters(rules: BuildRules, path: Path, name: str) -> bool:
    # A host's data folder holds its token and the author's own settings.
    foreign = (path / "pyvenv.cfg").exists() or _is_data_folder(path)
    return rules.enters(name) and not foreign


def _is_data_folder(path: Path) -> bool:
    layout = Layout(path)
    return layout.lock.exists() or layout.installations.exists()


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    base = name.rpartition("/")[2]
    return any(
        fnmatchcase(name, pattern) or ("/" not in pattern and fnmatchcase(base, pattern))
        for pattern in patterns
    )
