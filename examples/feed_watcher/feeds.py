"""Fetching RSS and Atom feeds."""

import html
import re
from dataclasses import dataclass
from urllib.parse import urljoin
from urllib.request import Request, urlopen
from xml.etree import ElementTree

MAX_FEED_BYTES = 5_000_000
MAX_TEXT_CHARACTERS = 1500


@dataclass
class Item:
    id: str
    title: str
    link: str
    text: str


def fetch(url: str) -> list[Item]:
    """In the feed's order, which is newest first. It blocks, and raises `OSError` or `ValueError`."""
    if not url.startswith(("http://", "https://")):
        raise ValueError("the address must begin with https:// or http://")
    with urlopen(Request(url, headers={"User-Agent": "feed_watcher"}), timeout=20) as reply:
        document = reply.read(MAX_FEED_BYTES + 1)
    if len(document) > MAX_FEED_BYTES:
        raise ValueError(f"it is over {MAX_FEED_BYTES:,} bytes")
    try:
        root = ElementTree.fromstring(document)
    except ElementTree.ParseError as error:
        raise ValueError(f"it is no RSS or Atom feed: {error}") from None
    if root.tag.rpartition("}")[2] not in ("rss", "feed", "RDF"):
        raise ValueError("it is no RSS or Atom feed")
    return [_item(each, url) for each in root.findall(".//{*}item") + root.findall("{*}entry")]


def _item(element: ElementTree.Element, feed_url: str) -> Item:
    def text(*names: str) -> str:
        found = (each for name in names for each in element.iterfind("{*}" + name))
        return next(filter(None, ("".join(each.itertext()).strip() for each in found)), "")

    pages = (it for it in element.iterfind("{*}link") if it.get("rel", "alternate") == "alternate")
    link = text("link") or next((each.get("href", "") for each in pages), "")
    title, body = _plain(text("title")), _plain(text("description", "summary", "content"))
    return Item(text("guid", "id") or link or title, title, link and urljoin(feed_url, link), body)


def _plain(markup: str) -> str:
    text = html.unescape(re.sub(r"<[^<>]*>", " ", markup))
    return " ".join(text.split())[:MAX_TEXT_CHARACTERS]
