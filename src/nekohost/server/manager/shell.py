"""The manager's one HTML page, at the address of each of its views."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from starlette.routing import compile_path

from nekohost.server.pages.files import ASSETS
from nekohost.support.files import read_text

router = APIRouter(include_in_schema=False)

# web/manager/shell/routes.tsx has the view for each. /plugins and /runs belong to the API.
_PATHS = (
    "/",
    "/plugins/{plugin_id}",
    "/plugins/{plugin_id}/{tab:path}",
    "/discover",
    "/discover/{slug}",
    "/history",
    "/history/{run_id}",
    "/chat",
    "/mcp-servers",
    "/logs",
    "/bus",
    "/performance",
    "/access",
    "/settings",
    "/docs",
    "/open-page",  # Not a view: web/manager/shell/arrival.ts passes the browser on.
)
_POLICY = (
    "default-src 'self'",
    "img-src 'self' data: blob:",
    # The chat plays what plugins push, from wherever it is. An image from elsewhere is a link.
    "media-src 'self' data: blob: http: https:",
    "frame-src 'self' http://127.0.0.1:*",  # Plugins' static pages have ports of their own.
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


_VIEWS = [compile_path(path)[0] for path in _PATHS]


def is_view(path: str) -> bool:
    return any(view.match(path) for view in _VIEWS)


def manager_page(*, session: str = "", stands_in: bool = False) -> Response:
    """Without `session` it holds nothing private, and may say how to sign in.

    It `stands_in` for something else that the browser has asked for without a key.
    """
    marks = f'data-session="{session}"' if session else "data-stands-in" if stands_in else ""
    page = read_text(ASSETS / "manager" / "index.html").replace("<html", f"<html {marks}", 1)
    return HTMLResponse(page, 401 if stands_in else 200, _HEADERS)


async def _show_view() -> Response:
    return manager_page()


for path in _PATHS:
    router.get(path)(_show_view)
