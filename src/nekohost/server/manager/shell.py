"""The manager's one HTML page, at the address of each of its views."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from nekohost.server.pages.files import ASSETS
from nekohost.support.files import read_text

router = APIRouter(include_in_schema=False)

# web/manager/shell/routes.tsx has the view for each. /plugins and /runs belong to the API.
_PATHS = (
    "/",
    "/plugins/{plugin_id}",
    "/plugins/{plugin_id}/{tab:path}",
    "/history",
    "/history/{run_id}",
    "/chat",
    "/logs",
    "/bus",
    "/performance",
    "/access",
    "/settings",
    "/docs",
)
_POLICY = (
    "default-src 'self'",
    "img-src 'self' data: blob:",
    # The chat plays what plugins push, from wherever it is. An image from elsewhere is a link.
    "media-src 'self' data: blob: http: https:",
    "frame-src 'self' http://127.0.0.1:*",  # Plugins' static pages have a port of their own.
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


def manager_page(status: int = 200) -> Response:
    """It holds nothing private: in a browser that is not signed in, it says how to sign in."""
    return HTMLResponse(read_text(ASSETS / "manager" / "index.html"), status, _HEADERS)


async def _show_view() -> Response:
    return manager_page()


for path in _PATHS:
    router.get(path)(_show_view)
