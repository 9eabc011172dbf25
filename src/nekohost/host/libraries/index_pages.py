"""The pages of a package index, in HTML (PEP 503) or JSON (PEP 691)."""

import json
import re
from collections.abc import Callable
from html import escape
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urljoin, urlsplit

import msgspec

_LIBRARY_FILE = re.compile(r"\.(whl|zip|tgz|tar(\.\w+)?)$")
_FACT = re.compile(
    r"(data-)?(requires-python|yanked|(core|dist-info)-metadata|upload-time)|hashes|size|filename"
)


class _JsonPage(msgspec.Struct):
    files: list[dict[str, Any]]


class _HtmlPage(HTMLParser):
    def __init__(self, content: bytes) -> None:
        super().__init__()
        self.base = ""
        self.files: list[dict[str, Any]] = []
        self.feed(content.decode(errors="replace"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "base":
            self.base = given.get("href", "")
        elif tag == "a":
            self.files.append({**given, "url": given.get("href", "")})


def with_other_links(
    content: bytes, content_type: str, url: str, link_to: Callable[[str, str], str]
) -> bytes:
    """The page at `url`, with nothing in it but its files and what uv chooses them by.

    `link_to` gets each file's address and name, and gives its new link. Raises `ValueError`.
    """
    if is_json := content_type.endswith("json"):
        listed = msgspec.json.decode(content, type=_JsonPage).files
    else:
        page = _HtmlPage(content)
        listed, url = page.files, urljoin(url, page.base)
    files = []
    for file in listed:
        address = urljoin(url, file.get("url", ""))
        name = file.get("filename") or urlsplit(address).path.rpartition("/")[2]
        if _LIBRARY_FILE.search(name):
            facts = {key: value for key, value in file.items() if _FACT.fullmatch(key)}
            files.append({**facts, "url" if is_json else "href": link_to(address, name)})
    if is_json:
        return json.dumps({"meta": {"api-version": "1.0"}, "files": files}).encode()
    return "\n".join(map(_anchor, files)).encode()


def _anchor(attributes: dict[str, str]) -> str:
    listed = " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items())
    return f"<a {listed}></a>"
