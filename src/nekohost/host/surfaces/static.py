"""A plugin's static site: its folder, its address, and which files may be served from it."""

from pathlib import Path
from urllib.parse import quote

from nekohost.host.manifest import Manifest
from nekohost.wire.messages import StaticUi


def file_inside(folder: Path, relative: str) -> Path | None:
    """The file at `relative`, unless there is none or it lies outside `folder`, links followed."""
    try:
        path = (folder / relative).resolve()
        return path if path.is_relative_to(folder.resolve()) and path.is_file() else None
    except (OSError, ValueError):  # A name that the file system cannot hold.
        return None


def static_site(manifest: Manifest, registered: StaticUi | None = None) -> StaticUi | None:
    """What `/plugin/{id}/ui/` serves: the folder that the plugin registered, else `static`."""
    folder = manifest.folder / "static"
    return registered or (StaticUi(str(folder)) if folder.is_dir() else None)


def has_index(site: StaticUi | None) -> bool:
    return site is not None and file_inside(Path(site.directory), site.index_file) is not None


def static_url(plugin_id: str, file: str = "") -> str:
    return f"/plugin/{plugin_id}/ui/{quote(file)}"
