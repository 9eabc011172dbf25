"""Files that need no token: plugins' static pages and catalogs, and the web assets."""

import asyncio
import gzip
import mimetypes
import os
from pathlib import Path
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, RedirectResponse
from msgspec import Struct
from starlette.types import Receive, Scope, Send

from nekohost.host import Plugin
from nekohost.host.surfaces.sources import LOCALE
from nekohost.host.surfaces.static import file_inside, has_index, static_site, static_url
from nekohost.server.callers import caller_of, is_navigation, remote_origin
from nekohost.server.pages.documents import PRELUDE, STORAGE, page_script, script_tag, with_scripts
from nekohost.server.pages.offline import offline_headers
from nekohost.server.replies import replies
from nekohost.server.web import Json, NamedPlugin, error_response
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB
from nekohost.wire.messages import StaticUi

ASSETS = Path(__file__).parents[1] / "assets"
LISTED_FILES = 50
MAX_DOCUMENT_BYTES = 64 * MIB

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
_VARY = "Sec-Fetch-Mode, Upgrade-Insecure-Requests"

router = APIRouter()


class ViewerLocale(Struct):
    locale: str


class UiInfo(Struct):
    plugin_id: str
    has_ui: bool
    explicitly_registered: bool
    origin: str | None
    ui_path: str | None
    static_dir: str | None
    static_files: list[str]
    static_files_count: int


def _media_type(path: Path) -> str:
    known = _MEDIA_TYPES.get(path.suffix.lower()) or mimetypes.guess_type(path.name)[0]
    return known or "application/octet-stream"


def _etag(status: os.stat_result) -> str:
    """Two versions from packages may agree in size and time of modification."""
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return '"{:x}-{:x}-{:x}-{:x}"'.format(*stamp)


def _find(folder: Path, name: str) -> Path:
    if path := file_inside(folder, name):
        return path
    if ".." in name.replace("\\", "/").split("/"):
        raise HostError(Code.FORBIDDEN, f"{name!r} is outside the folder that is served.")
    raise HostError(Code.NOT_FOUND, f"There is no file {name!r}.")


class _PluginFile(Response):
    """A file that the browser may keep, but asks about before each use: it may have been edited."""

    def __init__(self, plugin: Plugin, folder: Path, name: str, *, may_keep: bool = True) -> None:
        super().__init__()
        self._files, self._path = plugin.files, _find(folder, name)
        if not self._files.may_read(self._path):
            message = f"{name!r} is not served: it is not in a folder that '{plugin.id}' may read."
            raise HostError(Code.FORBIDDEN, f"{message} Keep pages in its own folder or its data.")
        self._cache_control = "no-cache" if may_keep else "no-store"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with self._files.pinned(self._path) as file:
                await (await self._reply(Request(scope), file))(scope, receive, send)
        except HostError as error:
            await error_response(error)(scope, receive, send)

    async def _reply(self, request: Request, file: Path) -> Response:
        status, media_type = await asyncio.to_thread(os.stat, file), _media_type(self._path)
        headers = {**_HEADERS, "Cache-Control": self._cache_control, "Vary": _VARY}
        plugin_id = caller_of(request).plugin_id
        if plugin_id is None:
            # Navigations are redirected. Should one get here, it must not have the manager's origin.
            headers["Content-Security-Policy"] = "sandbox"
        elif media_type == "text/html" and is_navigation(dict(request.headers.raw)):
            if status.st_size > MAX_DOCUMENT_BYTES:
                raise HostError(Code.TOO_LARGE, f"A page may be {MAX_DOCUMENT_BYTES:,} bytes.")
            tags = _first_scripts(request, plugin_id)
            page = await asyncio.to_thread(lambda: with_scripts(file.read_bytes(), tags))
            return Response(page, 200, headers, media_type)
        headers["ETag"] = _etag(status)
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(None, 304, headers)
        return FileResponse(file, 200, headers, media_type, stat_result=status)


def _first_scripts(request: Request, plugin_id: str) -> str:
    state, remote = request.app.state, remote_origin(request)
    data = {"main": remote or state.origins.main, "media": state.host.media.origin}
    if remote:
        prelude = script_tag(PRELUDE, data | {"key-id": f"{plugin_id}:"})
        return prelude + script_tag(STORAGE, {"plugin": plugin_id})
    key_id = state.credentials.page_key_id(plugin_id, state.origins.at(request.scope))
    return script_tag(PRELUDE, data | {"key-id": key_id})


def site_of(plugin: Plugin) -> StaticUi | None:
    return static_site(plugin.manifest, plugin.report.pages.static_ui) if plugin.manifest else None


def _served_names(plugin: Plugin, folder: Path) -> list[str]:
    files = plugin.files
    paths = folder.rglob("*") if files.may_read(folder.resolve()) else ()
    names = (path.relative_to(folder).as_posix() for path in paths)
    return sorted(name for name in names if files.find(folder, name))


@router.get("/assets/frame/offline/{plugin_id}", include_in_schema=False)
def get_offline_panel(plugin: NamedPlugin, request: Request) -> Response:
    """The document of a TSX panel, with the headers that keep it off the network."""
    reply = get_asset("frame/panel.html", request)
    main = remote_origin(request) or request.app.state.origins.main
    reply.raw_headers += offline_headers(plugin.id, main)
    return reply


@router.get("/assets/{name:path}", include_in_schema=False)
def get_asset(name: str, request: Request) -> Response:
    path = _find(ASSETS, name)
    etag = f"W/{_etag(path.stat())}"  # Weak, as it stands for the gzipped form too.
    headers = {**_HEADERS, "Cache-Control": "no-cache", "ETag": etag, "Vary": "Accept-Encoding"}
    if request.headers.get("if-none-match") == etag:
        return Response(None, 304, headers)
    content = path.read_bytes()
    if "gzip" in request.headers.get("accept-encoding", ""):
        content, headers["Content-Encoding"] = gzip.compress(content, 5), "gzip"
    return Response(content, headers=headers, media_type=_media_type(path))


@router.get("/plugin-ui-sdk/display.js", include_in_schema=False)
def get_display_script(request: Request) -> Response:
    return page_script(request.url.path)


@router.get("/plugin/{plugin_id}/ui", include_in_schema=False)
async def add_slash(plugin: NamedPlugin, request: Request) -> Response:
    """Without it, the page's relative links would miss its folder."""
    query = request.url.query
    return RedirectResponse(static_url(plugin.id) + (f"?{query}" if query else ""))


@router.get("/plugin/{plugin_id}/ui/{name:path}", response_class=FileResponse)
async def get_static_file(plugin: NamedPlugin, name: str) -> Response:
    """A file of the plugin's static folder; with no name, its index. Needs no token."""
    await plugin.link.fetch_static(
        name or (plugin.report.pages.static_ui or StaticUi("")).index_file
    )
    site = site_of(plugin)
    if site is None:
        raise HostError(Code.NOT_FOUND, f"Plugin '{plugin.id}' has no static folder.")
    may_keep = bool(name) and "no-store" not in site.cache_control
    return _PluginFile(plugin, Path(site.directory), name or site.index_file, may_keep=may_keep)


@router.get("/plugin/{plugin_id}/ui-api/i18n/{locale}.json", response_class=FileResponse)
def get_catalog(plugin: NamedPlugin, locale: str) -> Response:
    """One of the plugin's catalogs, with no fallback. Needs no token."""
    if plugin.manifest is None or not LOCALE.fullmatch(locale):
        raise HostError(Code.NOT_FOUND, f"Plugin '{plugin.id}' has no catalog {locale!r}.")
    return _PluginFile(plugin, plugin.manifest.locales_dir, f"{locale}.json")


@router.get("/plugin/{plugin_id}/ui-api/locale")
@replies(ViewerLocale)
async def get_locale(plugin: NamedPlugin, request: Request, locale: str = "") -> Json:
    """The language last chosen in the manager, else the browser's, else `en`. Needs no token."""
    chosen = locale or unquote(request.cookies.get("nekohost_locale", ""))
    found = LOCALE.match(chosen or request.headers.get("accept-language", ""))
    return Json(ViewerLocale(found[0] if found else "en"), headers=_HEADERS)


@router.get("/plugin/{plugin_id}/ui-info")
@replies(UiInfo)
async def get_ui_info(plugin: NamedPlugin, request: Request) -> Json:
    """What the plugin's static folder holds, and the `origin` that its pages run on."""
    site = site_of(plugin)
    files = await asyncio.to_thread(_served_names, plugin, Path(site.directory)) if site else []
    origin = None
    if site:
        origin = remote_origin(request) or await request.app.state.origins.of_plugin(plugin.id)
    return Json(
        UiInfo(
            plugin_id=plugin.id,
            has_ui=has_index(site),
            explicitly_registered=plugin.report.pages.static_ui is not None,
            origin=origin,
            ui_path=static_url(plugin.id) if has_index(site) else None,
            static_dir=site.directory if site else None,
            static_files=files[:LISTED_FILES],
            static_files_count=len(files),
        )
    )
