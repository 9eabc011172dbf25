"""The host's copy of what it reads in a plugin's folder: manifest, config, locales and pages.

A node names these files one by one, so neither code nor the plugin's own files come along.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import structs

from nekohost.cluster.messages import Files, ReadStatic, Stamp, StaticFile
from nekohost.host.config.profiles import Profiles
from nekohost.host.manifest import MANIFEST_NAME, Manifest
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.surfaces.declarations import read_surfaces
from nekohost.host.surfaces.files import PluginFiles
from nekohost.host.surfaces.sources import read_source
from nekohost.host.surfaces.static import static_site
from nekohost.support.errors import Code, HostError
from nekohost.support.files import write_atomically
from nekohost.support.layout import Layout
from nekohost.wire.limits import MAX_FRAME_BYTES
from nekohost.wire.messages import PagesChanged

_CODE_SUFFIXES = (".py", ".pyc", ".pyw", ".pyd", ".pth")
_COPY_MARK = b"# A copy of the file on the host. Changes made here have no effect.\n"
_replacing = threading.Lock()
"""Replicas start together, and each sends its files."""


def declared_files(plugin: Plugin) -> Files:
    """On a node: what the host needs before it can list and configure the plugin."""
    files = plugin.files
    names = _declared_names(plugin.config.manifest, files)
    paths = {name: files.find(files.folder, name) for name in names if not _is_code(name)}
    return {name: _read_found(files, path) for name, path in paths.items() if path}


def read_static(plugin: Plugin, request: ReadStatic) -> StaticFile | None:
    """On a node: one file of the plugin's static site, as it is now."""
    site = static_site(plugin.config.manifest, plugin.report.pages.static_ui)
    path = plugin.files.find(Path(site.directory), request.name) if site else None
    stamp = _stamp(path) if path and not _is_code(path.name) else None
    if path is None or stamp is None:
        return None
    return StaticFile(stamp, None if stamp == request.known else _read_found(plugin.files, path))


def copy_config(path: Path, text: str) -> None:
    """On a node: keep a copy of the host's runtime file. Any other file there is set aside."""
    old, new = _read(path) if path.exists() else _COPY_MARK, _COPY_MARK + text.encode()
    if not old.startswith(_COPY_MARK):
        path.rename(path.with_name(f"{path.name}.{time.time_ns()}.kept"))
    if new != old:
        write_atomically(path, new)


class Mirror:
    """On the host. Its methods block, and raise `HostError` if the disk fails."""

    def __init__(self, layout: Layout, plugin_id: str) -> None:
        self.folder = layout.own / "nodes" / plugin_id / "plugin"
        self._static = self.folder / "static"
        self._registered = self.folder.parent / "site"

    def replace(self, files: Files) -> None:
        wanted = {_place(self.folder, name): content for name, content in files.items()}
        with _replacing:
            for path in self.folder.resolve().rglob("*"):
                if path not in wanted and path.is_file():
                    path.unlink(missing_ok=True)
            for place, content in wanted.items():
                if place and not (place.is_file() and _read(place) == content):
                    write_atomically(place, content)
            self._static.mkdir(parents=True, exist_ok=True)  # For the files yet to be fetched.

    def localize(self, pages: PagesChanged) -> PagesChanged:
        """`pages`, with its site in the mirror. An empty file stands for the unfetched index."""
        if pages.static_ui is None:
            return pages
        index = _place(self._registered, pages.static_ui.index_file)
        if index and not index.exists():
            write_atomically(index, b"")
        site = structs.replace(pages.static_ui, directory=str(self._registered))
        return PagesChanged(site, pages.list_actions)

    def static_file(self, pages: PagesChanged, name: str) -> tuple[Path | None, Stamp | None]:
        """Where a file of the site belongs, if anywhere, and the stamp of what is there."""
        path = _place(self._registered if pages.static_ui else self._static, name)
        return path, _stamp(path) if path else None


def save_static(path: Path, file: StaticFile | None) -> None:
    if file is None:
        with suppress(OSError):  # There is no copy, or it is a folder.
            path.unlink()
    elif file.content is not None:
        write_atomically(path, file.content)
        os.utime(path, ns=(file.stamp[1], file.stamp[1]))


def _declared_names(manifest: Manifest, files: PluginFiles) -> Iterator[str]:
    folder = manifest.folder
    yield from (MANIFEST_NAME, "config.example.toml", "profiles.toml", "static/index.html")
    for catalog in manifest.locales_dir.glob("*.json"):
        yield PurePosixPath(manifest.plugin.i18n.locales_dir, catalog.name).as_posix()
    # What is broken here is mirrored as it is, for the host to report.
    with suppress(HostError):
        yield from Profiles(manifest, folder).files.values()
    for surface in read_surfaces(manifest).items:
        yield surface.entry or MANIFEST_NAME
        with suppress(HostError):
            for locale in ("", *read_source(files, surface, "")["translations"]):
                source = read_source(files, surface, locale)
                yield from source["translations"].values()
                yield from (script["path"] for script in source["dependencies"])


def _place(folder: Path, name: str) -> Path | None:
    """None for code, and for a name that leads out of `folder`."""
    with suppress(OSError, ValueError):
        path = (folder / name).resolve()
        if folder.resolve() in path.parents and not _is_code(path.name):
            return path
    return None


def _is_code(name: str) -> bool:
    return name.lower().endswith(_CODE_SUFFIXES)


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _read_found(files: PluginFiles, path: Path) -> bytes:
    with files.pinned(path) as file:
        return _read(file, path)


def _read(path: Path, shown: Path | None = None) -> bytes:
    shown = shown or path
    try:
        if path.stat().st_size > MAX_FRAME_BYTES:
            raise HostError(Code.TOO_LARGE, f"{shown} is over {MAX_FRAME_BYTES:,} bytes.")
        return path.read_bytes()
    except OSError as error:
        raise HostError(Code.INVALID_FILE, f"{shown} cannot be read: {error.strerror}.") from error
