"""What the host adds to a plugin's origin, so that its pages need no token in their code."""

import codecs
import re
from html import escape
from pathlib import Path

from starlette.responses import HTMLResponse, Response

from nekohost.support.files import read_text

HANDOVER = "/assets/page/handover.html"
PRELUDE = "/assets/page/prelude.js"
STORAGE = "/assets/page/storage.js"

_SCRIPTS = Path(__file__).parent / "scripts"
_HEADERS = {"Cache-Control": "no-cache"}
# Anything before the doctype would put the page in quirks mode.
_PROLOGUE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:(?:\s|<!--.*?-->|<\?xml[^>]*>)*+<!doctype[^>]*>)?",
    re.IGNORECASE | re.DOTALL,
)


def script_tag(address: str, data: dict[str, str]) -> str:
    attributes = "".join(f' data-{name}="{escape(value)}"' for name, value in data.items())
    return f'<script src="{address}"{attributes}></script>'


def with_scripts(document: bytes, tags: str) -> bytes:
    """An HTML document that runs those scripts before any of its own."""
    if document.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        document = document.decode("utf-16", "replace").encode()
    return _PROLOGUE.sub(lambda start: start[0] + tags.encode(), document, count=1)


def page_script(address: str) -> Response:
    return Response(
        read_text(_SCRIPTS / address.rpartition("/")[2]), 200, _HEADERS, "text/javascript"
    )


def handover_page(main_origin: str) -> Response:
    page = read_text(_SCRIPTS / "handover.html").replace("{main}", escape(main_origin))
    return HTMLResponse(page, 200, _HEADERS)
