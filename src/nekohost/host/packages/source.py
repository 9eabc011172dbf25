"""Turns whatever a user offers (a package, a bundle, a zip, a folder) into checked plugins."""

import os
import re
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nekohost.host.manifest import MANIFEST_NAME, Manifest, read_manifest
from nekohost.host.packages.archive import PACKAGE_MANIFEST, extract, payload_hash, refusal
from nekohost.host.packages.origin import Origin
from nekohost.host.packages.selection import is_clutter, select_files
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_toml
from nekohost.support.phrases import with_phrase

Kind = Literal["plugin", "bundle", "zip", "folder"]


@dataclass(frozen=True)
class Package:
    kind: Kind
    id: str
    plugins: list[Manifest]
    """The folder of each is a private copy, ready to be moved into place."""
    payload_hash: str | None = None
    verified: bool | None = None
    """True if the hash is the one in `metadata.toml`; None if there is none to compare with."""
    origin: Origin | None = None
    is_update: bool = False
    """It was fetched to update its one plugin, from where that came."""


def unpack(source: Path, scratch: Path, label: str | None = None) -> Package:
    """Copies `source` into `scratch` and checks it, running none of its code.

    Raises `HostError` with the reason, calling the source `label` if its path means nothing to
    the user.
    """
    label = label or str(source)
    root = scratch / "unpacked"
    try:
        if source.is_dir():
            return _from_folder(source, root)
        if not source.is_file():
            raise HostError(Code.NOT_FOUND, f"There is no package, zip or folder at {label}.")
        files = extract(source, root, label)
        packaged = PACKAGE_MANIFEST in files and MANIFEST_NAME not in files
        package = _from_package(root, files, label) if packaged else _from_zip(files, label)
        for name, path in files.items():
            if any(map(is_clutter, name.split("/"))):
                path.unlink()  # A stray .pyc could even stand in for the source beside it.
        return package
    except HostError as error:
        message = error.message.replace(f"{root}{os.sep}", f"{label}: ")
        raise HostError(Code(error.code), with_phrase(message, error.phrase)) from None
    except OSError as error:
        raise HostError(Code.STORAGE_ERROR, f"{label} could not be unpacked: {error}") from error


def read_plugin_folder(folder: Path) -> Manifest:
    if not (folder / MANIFEST_NAME).is_file():
        raise HostError(Code.INVALID_FILE, f"{folder} is not a plugin: it has no {MANIFEST_NAME}.")
    return read_manifest(folder)


def _from_folder(folder: Path, root: Path) -> Package:
    plugin_id = read_plugin_folder(folder).id
    for name, path in select_files(folder).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, root / name)
        if path.stat().st_mode & stat.S_IXUSR:
            (root / name).chmod(0o755)
    return Package("folder", plugin_id, [read_manifest(root)])


def _from_zip(files: dict[str, Path], label: str) -> Package:
    """The plugin is the outermost one, whatever its folder is called."""
    manifests = [
        parts
        for parts in (name.split("/") for name in files)
        if parts[-1] == MANIFEST_NAME and not any(map(is_clutter, parts))
    ]
    if not manifests:
        raise refusal(label, f"it holds no {MANIFEST_NAME}, so it is not a plugin", "not_a_plugin")
    depth = min(map(len, manifests))
    outermost = sorted("/".join(parts) for parts in manifests if len(parts) == depth)
    if len(outermost) > 1:
        reason = f"it holds several plugins ({', '.join(outermost)}). Unzip it and install each"
        raise refusal(label, reason)
    manifest = read_manifest(files[outermost[0]].parent)
    return Package("zip", manifest.id, [manifest])


def _from_package(root: Path, files: dict[str, Path], label: str) -> Package:
    header = read_toml(files[PACKAGE_MANIFEST])
    kind, package_id = header.get("package_type"), header.get("id")
    if kind not in ("plugin", "bundle"):
        raise refusal(label, f"package_type in {PACKAGE_MANIFEST} must be 'plugin' or 'bundle'")
    if not isinstance(package_id, str) or not is_package_id(package_id):
        raise refusal(label, f"id in {PACKAGE_MANIFEST} must be letters, digits, '.', '_' and '-'")
    actual = payload_hash(files)
    verified = _verify(files, actual, label)
    folders = sorted(filter(Path.is_dir, root.glob("payload/plugins/*")))
    if not folders or (kind == "plugin" and len(folders) > 1):
        raise refusal(label, f"a {kind} package cannot hold {len(folders)} plugins")
    plugins = [read_plugin_folder(folder) for folder in folders]
    if len({manifest.id.casefold() for manifest in plugins}) < len(plugins):
        raise refusal(label, "two of its plugins have the same id")
    return Package(kind, package_id, plugins, actual, verified)


def is_package_id(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9._-]+", text)) and text not in (".", "..")


def _verify(files: dict[str, Path], actual: str, label: str) -> bool | None:
    if "metadata.toml" not in files:
        return None
    match read_toml(files["metadata.toml"]):
        case {"payload": {"hash_algorithm": str(algorithm), "hash": str(expected)}} if (
            algorithm.lower() == "sha256"
        ):
            if expected.lower() != actual:
                raise refusal(
                    label,
                    f"its payload hash is {actual}, but metadata.toml says {expected}. "
                    "It has changed since it was built; get it again",
                )
            return True
    raise refusal(label, "metadata.toml must give a payload hash, with the algorithm sha256")
