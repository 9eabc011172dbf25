"""Files that need no token: plugins' static pages and catalogs, and the web assets."""

import gzip
import mimetypes
from pathlib import Path
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, RedirectResponse
from msgspec import Struct

from nekohost.host import Plugin
from nekohost.host.surfaces.sources import LOCALE
from nekohost.host.surfaces.static import file_inside, has_index, static_site, static_url
from nekohost.server.replies import replies
from nekohost.server.web import Json, NamedPlugin
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import StaticUi

ASSETS = Path(__file__).parents[1] / "assets"
LISTED_FILES = 50

# Windows takes these from its registry, where other programs often break them.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".mjs": "text/javascript",
    ".svg": "image/svg+xml",
    ".ts": "text/plain",
    ".wasm": "application/wasm",
}
# A sandboxed panel has no origin, so even its own scripts and fonts are cross-origin to it.
_HEADERS = {"Access-Control-Allow-Origin": "*", "X-Content-Type-Options": "nosniff"}

router = APIRouter()


class ViewerLocale(Struct):
    locale: str


class UiInfo(Struct):
    plugin_id: str
    has_ui: bool
    explicitly_registered: bool
    origin: str
    ui_path: str | None
    static_dir: str | None
    static_files: list[str]
    static_files_count: int


def _media_type(path: Path) -> str:
    known = _MEDIA_TYPES.get(path.suffix.lower()) or mimetypes.guess_type(path.name)[0]
    return known or "application/octet-stream"


def _find(folder: Path, name: str) -> Path:
    if path := file_inside(folder, name):
        return path
    if ".." in name.replace("\\", "/").split("/"):
        raise HostError(Code.FORBIDDEN, f"{name!r} is outside the folder that is served.")
    raise HostError(Code.NOT_FOUND, f"There is no file {name!r}.")


def _plugin_file(request: Request, path: Path, cache_control: str) -> FileResponse:
    headers = {**_HEADERS, "Cache-Control": cache_control}
    if not request.app.state.origins.is_pages(request.scope):
        # Navigations are redirected. Should one get here, it must not have the manager's origin.
        headers |= {"Content-Security-Policy": "sandbox", "Vary": "Sec-Fetch-Mode"}
    return FileResponse(path, headers=headers, media_type=_media_type(path))


def _site(plugin: Plugin) -> StaticUi | None:
    return static_site(plugin.manifest, plugin.report.pages.static_ui) if plugin.manifest else None


@router.get("/assets/{name:path}", include_in_schema=False)
def get_asset(name: str, request: Request) -> Response:
    path = _find(ASSETS, name)
    content, headers = path.read_bytes(), {**_HEADERS, "Cache-Control": "no-cache"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        content, headers["Content-Encoding"] = gzip.compress(content, 5), "gzip"
    return Response(content, headers=headers, media_type=_media_type(path))


@router.get("/plugin/{plugin_id}/ui", include_in_schema=False)
async def add_slash(plugin: NamedPlugin, request: Request) -> Response:
    """Without it, the page's relative links would miss its folder."""
    query = request.url.query
    return RedirectResponse(static_url(plugin.id) + (f"?{query}" if query else ""))


@router.get("/plugin/{plugin_id}/ui/{name:path}", response_class=FileResponse)
async def get_static_file(plugin: NamedPlugin, name: str, request: Request) -> FileResponse:
    """A file of the plugin's static folder; with no name, its index. Needs no token."""
    await plugin.link.fetch_static(
        name or (plugin.report.pages.static_ui or StaticUi("")).index_file
    )
    site = _site(plugin)
    if site is None:
        raise HostError(Code.NOT_FOUND, f"Plugin '{plugin.id}' has no static folder.")
    path = _find(Path(site.directory), name or site.index_file)
    return _plugin_file(request, path, site.cache_control if name else "no-store")


@router.get("/plugin/{plugin_id}/ui-api/i18n/{locale}.json", response_class=FileResponse)
def get_catalog(plugin: NamedPlugin, locale: str, request: Request) -> FileResponse:
    """One of the plugin's catalogs, with no fallback. Needs no token."""
    if plugin.manifest is None or not LOCALE.fullmatch(locale):
        raise HostError(Code.NOT_FOUND, f"Plugin '{plugin.id}' has no catalog {locale!r}.")
    return _plugin_file(request, _find(plugin.manifest.locales_dir, f"{locale}.json"), "no-cache")


@router.get("/plugin/{plugin_id}/ui-api/locale")
@replies(ViewerLocale)
async def get_locale(plugin: NamedPlugin, request: Request) -> Json:
    """The language last chosen in the manager, else the browser's, else `en`. Needs no token."""
    chosen = unquote(request.cookies.get("nekohost_locale", ""))
    locale = LOCALE.match(chosen or request.headers.get("accept-language", ""))
    return Json(ViewerLocale(locale[0] if locale else "en"), headers=_HEADERS)


@router.get("/plugin/{plugin_id}/ui-info")
@replies(UiInfo)
def get_ui_info(plugin: NamedPlugin, request: Request) -> Json:
    """What the plugin's static folder holds, and the `origin` that its pages run on."""
    site = _site(plugin)
    paths = Path(site.directory).rglob("*") if site else ()
    root = Path(site.directory if site else "")
    files = sorted(path.relative_to(root).as_posix() for path in paths if path.is_file())
    return Json(
        UiInfo(
            plugin_id=plugin.id,
            has_ui=has_index(site),
            explicitly_registered=plugin.report.pages.static_ui is not None,
            origin=request.app.state.origins.pages,
            ui_path=static_url(plugin.id) if has_index(site) else None,
            static_dir=site.directory if site else None,
            static_files=files[:LISTED_FILES],
            static_files_count=len(files),
        )
    )
