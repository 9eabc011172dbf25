"""A push, as an item in the chat and in the inbox."""

import asyncio
import re
from collections import defaultdict, deque
from typing import Literal
from urllib.parse import urlsplit

from nekohost.companion.feed import Feed
from nekohost.companion.inbox import MAX_ITEMS, Inbox, InboxKind
from nekohost.companion.transcript import Item, Part, text_part
from nekohost.companion.waiting_pushes import bytes_of
from nekohost.host import Host
from nekohost.host.bus.pushes import Push, fill_names
from nekohost.support.errors import HostError
from nekohost.wire.messages import Table
from nekohost.wire.rights import NETWORK

MAX_ALLOWED_PER_PLUGIN = 1000
INBOX_DELAY_SECONDS = 0.05
"""Of a flood, only the pushes that would stay in the inbox are put there."""

_PASSIVE_TYPE = re.compile(r"image/(png|jpeg|gif|webp|avif)|(audio|video)/[a-z0-9.-]+")
"""Types that run no script when opened, as SVG or HTML would."""


class Display:
    def __init__(self, host: Host, feed: Feed, inbox: Inbox) -> None:
        self._host = host
        self._feed = feed
        self._inbox = inbox
        self._allowed: defaultdict[str, list[str]] = defaultdict(list)
        self._unsaved: list[Item] = []
        self._for_inbox: defaultdict[tuple[InboxKind, str], deque[Push]] = defaultdict(
            lambda: deque(maxlen=MAX_ITEMS)
        )

    def on_push(self, push: Push) -> None:
        self._extend_allow_list(push)
        if _is_for_hud(push):
            self._queue_for_inbox("hud", push)
        if _is_for_chat(push):
            self._show(push, "done")

    def show_unanswered(self, push: Push) -> None:
        """With no model to pass it on, a reminder would otherwise reach nobody."""
        message = push.message
        if message.ai_behavior == "respond" and not (message.visibility or _is_for_chat(push)):
            self._show(push, "unanswered")

    def _show(self, push: Push, status: Literal["done", "unanswered"]) -> None:
        if parts := self._parts_of(push):
            if not self._unsaved:  # A burst shares one commit, which is most of a push's cost.
                asyncio.get_running_loop().call_soon(self._save)
            title = push.message.description
            item = Item("push", parts, plugin_id=push.plugin_id, title=title, status=status)
            self._unsaved.append(item)
            if not _is_for_hud(push):
                self._queue_for_inbox("push", push)

    def flush(self) -> None:
        self._save()
        self._fill_inbox()

    def _queue_for_inbox(self, kind: InboxKind, push: Push) -> None:
        if not self._for_inbox:
            asyncio.get_running_loop().call_later(INBOX_DELAY_SECONDS, self._fill_inbox)
        self._for_inbox[kind, push.plugin_id].append(push)

    def _fill_inbox(self) -> None:
        for (kind, plugin_id), pushes in self._for_inbox.items():
            for push in pushes:
                text = fill_names(push.text, self._host.conversation.names)
                self._inbox.add(kind, text or push.message.description, plugin_id)
        self._for_inbox.clear()

    def _save(self) -> None:
        items, self._unsaved = self._unsaved, []
        if not items:
            return
        try:
            self._feed.add(*items)
        except HostError as error:
            for plugin_id in {item.plugin_id for item in items}:
                self._host.plugins.warn(plugin_id, error.message)

    def _extend_allow_list(self, push: Push) -> None:
        """Note the domains and URLs whose media this plugin may start playing."""
        for part in push.message.parts:
            if part.get("action") == "media_allowlist_add":
                lists = (part.get("domains"), part.get("http_urls"))
                added = [str(each) for given in lists if isinstance(given, list) for each in given]
                allowed = dict.fromkeys([*added, *self._allowed[push.plugin_id]])
                self._allowed[push.plugin_id] = list(allowed)[:MAX_ALLOWED_PER_PLUGIN]

    def _parts_of(self, push: Push) -> list[Part]:
        shown = []
        for part in push.message.parts:
            try:
                if part.get("action") != "media_allowlist_add":
                    shown.append(self._within_rights(self._part(part, push.plugin_id), push))
            except (ValueError, HostError) as error:
                warning = f"A part of a push is not shown: {str(error).rstrip('.')}."
                self._host.plugins.warn(push.plugin_id, warning)
        return shown

    def _part(self, part: Table, plugin_id: str) -> Part:
        match part:
            case {"type": "text"}:
                return text_part(
                    fill_names(str(part.get("text", "")), self._host.conversation.names)
                )
            case {"type": "image" | "audio" | "video" as kind}:
                return {"type": kind, "url": self._address_of(part)}
            case {"type": "ui_action", "action": "media_play_url"}:
                url = _web_address(part.get("url"))
                return {
                    "type": "video" if part.get("media_type") == "video" else "audio",
                    "url": url,
                    "title": " · ".join(str(part[k]) for k in ("name", "artist") if part.get(k)),
                    "autoplay": self._is_allowed(url, plugin_id),
                }
        raise ValueError(f"the chat knows no {part.get('action') or part.get('type')!r}")

    def _within_rights(self, part: Part, push: Push) -> Part:
        """Playing an address sends it out. For a plugin without the network, it is only shown."""
        url, plugin = part.get("url", "/"), self._host.plugins.get(push.plugin_id)
        is_own = url.startswith(("/", f"{self._host.media.origin}/"))
        return part if is_own or (plugin and plugin.rights.allows(NETWORK)) else text_part(url)

    def _address_of(self, part: Table) -> str:
        data = bytes_of(part, self._host)
        if data is None:
            return _web_address(part.get("url"))
        mime = str(part.get("mime")).partition(";")[0].lower()
        mime = mime if _PASSIVE_TYPE.fullmatch(mime) else "application/octet-stream"
        return self._feed.transcript.add_media(data, mime, is_pushed=True)

    def _is_allowed(self, url: str, plugin_id: str) -> bool:
        name = f".{urlsplit(url).hostname}"
        return any(url == each or name.endswith(f".{each}") for each in self._allowed[plugin_id])


def _is_for_chat(push: Push) -> bool:
    return "chat" in push.message.visibility or push.message.message_type == "music_play_url"


def _is_for_hud(push: Push) -> bool:
    return "hud" in push.message.visibility and bool(push.text.strip())


def _web_address(url: object) -> str:
    if not (isinstance(url, str) and url.startswith(("http://", "https://", "/plugin/"))):
        raise ValueError("it needs data, or an http or https URL")
    return url
