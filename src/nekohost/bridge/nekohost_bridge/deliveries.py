"""Giving N.E.K.O the pushes and cards of nekohost's plugins, each once and in order."""

import asyncio
import base64
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .features import push_takes

Table = dict[str, Any]

MAX_SERIES = 16
DONE_BYTES = 64 * MAX_SERIES
"""Each record is padded to this, and so covers the one before."""
MAX_CARDS = 500
RETRY_SECONDS = (0.05, 0.2, 0.5, 1.0)
UPLOAD_SECONDS = 10


class BusyError(Exception):
    """N.E.K.O cannot take a push now. It is still nekohost's to keep."""


class Deliveries:
    """What has been delivered is saved at each step, so that a restart repeats nothing.

    A kill between a push and its record repeats that push. So the record is a single write to a
    file that is already open.
    """

    def __init__(self, plugin: Any, missing: list[str]) -> None:
        self.done: dict[str, int] = {}
        """The last number that was delivered of each series."""
        self.start_delay = 0.0
        self._started_at = time.monotonic()
        self._plugin = plugin
        self._missing = missing
        self._coalesces = push_takes(plugin, "coalesce_key")
        self._cards_file: Path = plugin.data_path("cards.json")
        self._cards: dict[str, Table] = {}
        """By N.E.K.O's id of each card, nekohost's `plugin_id` and `card_id`."""

    def load(self) -> None:
        """Follow it with `close`."""
        done_file: Path = self._plugin.data_path("done.json")
        done_file.parent.mkdir(parents=True, exist_ok=True)
        done_file.touch()
        self.done, self._cards = _read(done_file), _read(self._cards_file)
        self._done_file = done_file.open("r+b", buffering=0)

    def close(self) -> None:
        self._done_file.close()

    def card_behind(self, shown_id: str) -> Table | None:
        return self._cards.get(shown_id)

    async def deliver(self, delivery: Table) -> None:
        """Raises `BusyError`. One that N.E.K.O refuses for good is logged and passed over."""
        if (early := self._started_at + self.start_delay - time.monotonic()) > 0:
            await asyncio.sleep(min(early, RETRY_SECONDS[-1]))
            raise BusyError("N.E.K.O is starting.")
        try:
            if push := delivery.get("push"):
                await self._push(push)
            else:
                await self._show(delivery["card"])
        except BusyError:
            raise
        except Exception as error:  # noqa: BLE001  It must not hold up those behind it.
            sender = (delivery.get("push") or delivery["card"])["plugin_id"]
            self._plugin.logger.warning("N.E.K.O refused a message of {}: {}", sender, error)
        self.done[delivery["series"]] = delivery["number"]
        self._save(has_card="card" in delivery)

    def _save(self, *, has_card: bool) -> None:
        self.done = dict(list(self.done.items())[-MAX_SERIES:])
        try:
            if has_card:
                self._cards = dict(list(self._cards.items())[-MAX_CARDS:])
                draft = self._cards_file.with_suffix(".new")
                draft.write_text(json.dumps(self._cards), "ascii")
                draft.replace(self._cards_file)
            self._done_file.seek(0)
            self._done_file.write(json.dumps(self.done).encode().ljust(DONE_BYTES))
        except OSError as error:
            self._plugin.logger.warning("What was delivered cannot be saved: {}", error)

    async def _push(self, push: Table) -> None:
        options = {name: push[name] for name in ("source", "priority", "metadata", "target_lanlan")}
        if "push_parts" in self._missing:
            options |= _first_version(push)
        else:
            parts = [await self._part(part) for part in push["parts"]]
            options |= {name: push[name] for name in ("visibility", "ai_behavior")}
            options["parts"] = [part for part in parts if part]
            if self._coalesces and push["coalesce_key"]:
                options["coalesce_key"] = push["coalesce_key"]
        for pause in RETRY_SECONDS:
            receipt = self._plugin.push_message(**options)
            reason = receipt.get("reason") if isinstance(receipt, dict) else None
            if reason is None:
                return
            if reason == "payload_too_large":
                raise ValueError("it is too large")
            await asyncio.sleep(pause)
        raise BusyError(f"N.E.K.O takes no pushes now ({reason}).")

    async def _part(self, part: Table) -> Table | None:
        if "uploaded" in part:
            return await self._upload(part["uploaded"])
        if "binary_base64" in part:
            part["data"] = base64.b64decode(part.pop("binary_base64"))
        return part

    async def _upload(self, jpeg: str) -> Table | None:
        """The rest of a message is worth having without an image."""
        if "image_uploads" in self._missing:
            return None
        try:
            images = self._plugin.ctx.images
            return dict(await images.upload(base64.b64decode(jpeg), timeout=UPLOAD_SECONDS))
        except (RuntimeError, ValueError, OSError) as error:
            self._plugin.logger.warning("N.E.K.O did not take an image: {!r}", error)
            return None

    async def _show(self, card: Table) -> None:
        ctx, is_view = self._plugin.ctx, card["is_view"]
        origin = {"plugin_id": card["plugin_id"], "card_id": card["id"]}
        shown_id = next((id for id, each in self._cards.items() if each == origin), None)
        shown = shown_id and (ctx.get_view if is_view else ctx.get_card)(shown_id)
        if card["is_gone"]:
            if shown_id and shown:
                del self._cards[shown_id]
                await (shown.close() if is_view else shown.update(actions={}))
        elif shown:
            await shown.update(**await self._fields(card))
        else:
            create = ctx.create_view if is_view else ctx.create_card
            self._cards[(await create(**await self._fields(card))).id] = origin

    async def _fields(self, card: Table) -> Table:
        html, css = card["html"], card["css"]
        for address, jpeg in card["images"].items():
            if uploaded := await self._upload(jpeg):
                html, css = (text.replace(address, uploaded["url"]) for text in (html, css))
        actions = {
            key: {"entry": "press_card", "args": {"key": key, "revision": card["revision"]}}
            for key in card["keys"]
        }
        title = {"title": card["title"]} if card["is_view"] else {}
        return {"html": html, "css": css, "summary": card["summary"], "actions": actions, **title}


def _read(file: Path) -> Table:
    with suppress(FileNotFoundError, ValueError):  # A power cut may leave the file empty.
        return dict(json.loads(file.read_bytes()))
    return {}


def _first_version(push: Table) -> Table:
    """The keywords of an SDK without `parts`. There, the type decides who gets the message."""
    text = "\n".join(
        str(part.get("text", "")) for part in push["parts"] if part.get("type") == "text"
    )
    kind = "proactive_notification" if push["ai_behavior"] == "respond" else "text"
    metadata = push["metadata"]
    for part in push["parts"]:
        if part.get("action") in ("media_play_url", "media_allowlist_add"):
            kind, metadata = part["action"].replace("media", "music"), {**metadata, **part}
    description = str(metadata.get("description") or "")
    return {"message_type": kind, "content": text, "metadata": metadata, "description": description}
