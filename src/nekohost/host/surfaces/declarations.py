"""A plugin's surfaces: the panels and guides that its manifest declares under [plugin.ui].

A mistake there never keeps a plugin from loading. It becomes a warning.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from nekohost.host.manifest import Manifest
from nekohost.host.surfaces.static import file_inside, has_index, static_site, static_url
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import StaticUi, Table, Text

KINDS = ("panel", "guide", "docs")
MODES = ("static", "hosted-tsx", "markdown", "auto")
_MODE_BY_SUFFIX = {
    ".tsx": "hosted-tsx",
    ".jsx": "hosted-tsx",
    ".md": "markdown",
    ".mdx": "markdown",
}
NOT_SERVED = "entry_not_served"
OPEN_IN = ("iframe", "new_tab", "same_tab")
_PANEL_PERMISSIONS = ("state:read", "config:read", "action:call")
_PERMISSIONS = (*_PANEL_PERMISSIONS, "config:write", "logs:read", "runs:read", "document:parse")


@dataclass(frozen=True, kw_only=True)
class Surface:
    id: str
    kind: str
    mode: str
    title: Text | None = None
    entry: str | None = None
    url: str | None = None
    open_in: str = "iframe"
    context: str | None = None
    """The id of its `@ui.context` provider, if that is not the surface's own."""
    permissions: list[str]
    available: bool = True
    legacy_static_compat: bool | None = None

    def dump(self) -> Table:
        fields = {**asdict(self), "ui_path": self.url}
        return {name: value for name, value in fields.items() if value is not None}


@dataclass
class Surfaces:
    items: list[Surface] = field(default_factory=list)
    warnings: list[dict[str, str]] = field(default_factory=list)
    """Each has a `path` in the manifest, a `code` and a `message`."""
    hidden: Surface | None = None
    """The static site's own panel, if it is not shown. Its pages may still call actions."""

    def get(self, kind: str, surface_id: str) -> Surface | None:
        return next((it for it in self.items if (it.kind, it.id) == (kind, surface_id)), None)

    def find(self, kind: str, surface_id: str) -> Surface:
        if surface := self.get(kind, surface_id):
            return surface
        if self.hidden and (kind, surface_id) == (self.hidden.kind, self.hidden.id):
            return self.hidden
        known = ", ".join(f"{it.kind} {it.id!r}" for it in self.items) or "none"
        message = f"The plugin has no {kind} {surface_id!r}. Its surfaces are: {known}."
        raise HostError(Code.PLUGIN_UI_SURFACE_NOT_FOUND, message)

    def warn(self, path: str, code: str, remedy: str) -> None:
        self.warnings.append({"path": path, "code": code, "message": f"{path} {remedy}."})


def read_surfaces(manifest: Manifest, registered: StaticUi | None = None) -> Surfaces:
    """The declared surfaces, and the panel that a static site gets without asking."""
    found = Surfaces()
    ui = manifest.document["plugin"].get("ui", {})
    if not isinstance(ui, dict):
        found.warn("plugin.ui", "invalid_ui_shape", "must be a table")
        ui = {}
    for kind in KINDS if ui.get("enabled", True) else ():
        for path, table in _tables(ui.get(kind, []), f"plugin.ui.{kind}", found):
            surface = _Declaration(manifest, registered, table, path, found).read(kind)
            if surface and found.get(kind, surface.id):
                found.warn(f"{path}.id", "invalid_id", f"repeats {surface.id!r}. Choose another")
            elif surface:
                found.items.append(surface)

    if has_index(static_site(manifest, registered)):
        _add_site_panel(found, static_url(manifest.id), ui.get("expose_legacy_static_panel", True))
    return found


def _add_site_panel(found: Surfaces, url: str, shown: bool) -> None:
    """It is `main`, and first, unless a declared panel has that id."""
    is_main = not found.get("panel", "main")
    panel = Surface(
        id="main" if is_main else "static",
        kind="panel",
        mode="static",
        entry="static/index.html",
        url=url,
        permissions=list(_PANEL_PERMISSIONS),
        legacy_static_compat=True,
    )
    if not shown:
        found.hidden = panel
    elif is_main:
        found.items.insert(0, panel)
    elif not (found.get("panel", panel.id) or any(each.url == url for each in found.items)):
        found.items.append(panel)


def _tables(declared: Any, path: str, found: Surfaces) -> Iterable[tuple[str, Table]]:
    if not isinstance(declared, dict | list):
        found.warn(path, "invalid_surface_list", f"must be written as [[{path}]] tables")
        return
    for index, table in enumerate([declared] if isinstance(declared, dict) else declared):
        if isinstance(table, dict):
            yield f"{path}[{index}]", table
        else:
            found.warn(f"{path}[{index}]", "invalid_surface_shape", "must be a table")


@dataclass
class _Declaration:
    """One [[plugin.ui.*]] table."""

    manifest: Manifest
    registered: StaticUi | None
    table: Table
    path: str
    found: Surfaces

    def read(self, kind: str) -> Surface | None:
        entry = self._text("entry", "missing_entry")
        file = PurePosixPath((entry or "").replace("\\", "/"))
        mode = self._mode(_MODE_BY_SUFFIX.get(file.suffix.lower(), "static") if entry else "auto")
        if not entry and mode != "auto":
            self._warn("entry", "missing_entry", "is missing. Name the page's file")
            return None
        available = not entry or file_inside(self.manifest.folder, str(file)) is not None
        if not available:
            self._warn("entry", "entry_not_found", f"is {entry!r}, which is no file of the plugin")
        url = self._url(file) if entry and mode == "static" else None
        if available and entry and mode == "static" and url is None:
            available = False
            remedy = f"Move it to static/, or call register_static_ui({str(file.parent)!r})"
            self._warn("entry", NOT_SERVED, f"is {entry!r}, whose folder is not served. {remedy}")
        default_id = "main" if file.stem in ("", "index", "panel") else file.stem
        title = self.table.get("title")
        return Surface(
            id=self._text("id", "invalid_id") or default_id,
            kind=kind,
            mode=mode,
            title=title if isinstance(title, str | dict) else None,
            entry=str(file) if entry else None,
            url=url,
            open_in=self._choice("open_in", OPEN_IN, "invalid_open_in") or "iframe",
            context=self._text("context", "invalid_id"),
            permissions=self._permissions(kind),
            available=available,
        )

    def _warn(self, key: str, code: str, remedy: str) -> None:
        self.found.warn(f"{self.path}.{key}", code, remedy)

    def _text(self, key: str, code: str) -> str | None:
        value = self.table.get(key)
        if isinstance(value, str) and value.strip():
            return value.strip()
        if value is not None:
            self._warn(key, code, "must be text that is not blank")
        return None

    def _choice(self, key: str, choices: tuple[str, ...], code: str) -> str | None:
        value = self.table.get(key)
        if value in choices:
            return str(value)
        if value is not None:
            self._warn(key, code, f"is {value!r}. Use one of {', '.join(choices)}")
        return None

    def _mode(self, inferred: str) -> str:
        if not isinstance(self.table.get("mode"), str):
            return self._choice("mode", MODES, "invalid_mode") or inferred
        return self._choice("mode", MODES, "unsupported_mode") or "static"

    def _url(self, file: PurePosixPath) -> str | None:
        site = self.registered or StaticUi(str(self.manifest.folder / "static"))
        path, folder = self.manifest.folder / file, Path(site.directory)
        if path.is_relative_to(folder):
            inside = path.relative_to(folder).as_posix()
        elif file.is_relative_to("static"):
            inside = str(file.relative_to("static"))
        elif not folder.is_relative_to(self.manifest.folder):  # A copy, in its data or a mirror.
            inside = file.name
        else:
            return None
        return static_url(self.manifest.id, "" if inside == site.index_file else inside)

    def _permissions(self, kind: str) -> list[str]:
        asked = self.table.get("permissions")
        if asked is None:
            return list(_PANEL_PERMISSIONS) if kind == "panel" else ["state:read"]
        if not isinstance(asked, list):
            self._warn("permissions", "invalid_permissions", "must be a list. Nothing is granted")
            return []
        for index, item in enumerate(asked):
            if item not in _PERMISSIONS:
                code = "unknown_permission" if isinstance(item, str) else "invalid_permission"
                remedy = f"is {item!r}. Use one of {', '.join(_PERMISSIONS)}"
                self._warn(f"permissions[{index}]", code, remedy)
        return list(dict.fromkeys(item for item in asked if item in _PERMISSIONS))
