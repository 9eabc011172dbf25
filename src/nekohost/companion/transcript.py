"""What is kept of the chat: the items that the user sees, and the turns that the model had."""

import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

import msgspec

from nekohost.companion.history_file import HistoryFile
from nekohost.companion.messages import Message
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import Phrase
from nekohost.support.sizes import MIB
from nekohost.wire.values import from_json, to_json

KEPT_TURNS = 500
KEPT_PUSHES = 1000
"""Only pushes are ever pruned from what the user sees, so no plugin can crowd out the rest."""
KEPT_PUSH_MEDIA_BYTES = 256 * MIB

_FORMAT_1 = """
CREATE TABLE items (id INTEGER PRIMARY KEY AUTOINCREMENT, push_number INTEGER UNIQUE, body BLOB);
CREATE TABLE media (id TEXT UNIQUE, is_pushed INTEGER, mime TEXT, data BLOB);
CREATE TABLE turns (id INTEGER PRIMARY KEY, messages BLOB);
"""
_FORMAT_2 = """
CREATE TABLE inbox (id TEXT PRIMARY KEY, body BLOB);
CREATE TABLE waiting_pushes (id TEXT PRIMARY KEY, body BLOB);
"""
_FORMAT_3 = "CREATE TABLE cards (id TEXT PRIMARY KEY, body BLOB);"
_PRUNE_MEDIA = """
DELETE FROM media WHERE rowid IN (
    SELECT n FROM (
        SELECT rowid AS n, sum(max(length(data), 65536)) OVER (ORDER BY rowid DESC) AS total
        FROM media WHERE is_pushed
    ) WHERE total > ?
)
"""


class Part(TypedDict):
    """Text, or media by `url`."""

    type: Literal["text", "image", "audio", "video"]
    text: NotRequired[str]
    url: NotRequired[str]
    title: NotRequired[str]
    autoplay: NotRequired[bool]


class Retry(msgspec.Struct):
    """What failed: the id of the user's item, and the number of its turn."""

    item_id: int
    turn: int


class Item(msgspec.Struct, omit_defaults=True):
    kind: Literal["user", "assistant", "reasoning", "tool", "push", "notice"]
    parts: list[Part]
    id: int = 0
    time: float = 0
    plugin_id: str = ""
    title: str = ""
    arguments: str = ""
    status: Literal["done", "running", "failed", "stopped", "finishing", "unanswered"] = "done"
    progress: float | None = None
    code: str = ""
    """Of a notice: a `Code`, or a word of the chat's own, such as `REPLY_EMPTY`."""
    phrase: Phrase | None = None
    retry: Retry | None = None
    card_id: str = ""
    """Of a push that is a card. Its text is the card's summary."""

    @property
    def text(self) -> str:
        return "\n".join([part["text"] for part in self.parts if "text" in part])


def text_part(text: str) -> Part:
    return {"type": "text", "text": text}


class Transcript:
    """Every method may raise `HostError`. A change is on the disk after `file.synced()`."""

    def __init__(self, path: Path) -> None:
        self.file = HistoryFile(path, [_FORMAT_1, _FORMAT_2, _FORMAT_3])

    def add(self, items: Sequence[Item]) -> None:
        """Gives each its id and time."""
        with self.file.writing() as db:
            (pushes,) = db.execute("SELECT ifnull(max(push_number), 0) FROM items").fetchone()
            for item in items:
                item.time = time.time()
                number = (pushes := pushes + 1) if item.kind == "push" else None
                row = db.execute("INSERT INTO items VALUES (NULL, ?, ?)", (number, to_json(item)))
                item.id = row.lastrowid or 0
            db.execute("DELETE FROM items WHERE push_number <= ?", [pushes - KEPT_PUSHES])

    def update(self, item: Item) -> None:
        with self.file.writing() as db:
            db.execute("UPDATE items SET body = ? WHERE id = ?", [to_json(item), item.id])

    def items(self, limit: int, before: int | None = None) -> list[Item]:
        """The last `limit` items before an id, oldest first."""
        with self.file.reading() as db:
            query = "SELECT id, body FROM items WHERE id < ifnull(?, 9e18) ORDER BY id DESC LIMIT ?"
            rows = db.execute(query, [before, limit]).fetchall()
        return [msgspec.convert({**from_json(body), "id": id}, Item) for id, body in reversed(rows)]

    def add_media(self, data: bytes, mime: str, *, is_pushed: bool) -> str:
        """Returns its URL."""
        media_id = secrets.token_urlsafe(12)
        with self.file.writing() as db:
            db.execute("INSERT INTO media VALUES (?, ?, ?, ?)", [media_id, is_pushed, mime, data])
            db.execute(_PRUNE_MEDIA, [KEPT_PUSH_MEDIA_BYTES])
        return f"/api/chat/media/{media_id}"

    def media(self, media_id: str) -> tuple[bytes, str]:
        with self.file.reading() as db:
            found = db.execute("SELECT data, mime FROM media WHERE id = ?", [media_id]).fetchone()
        if found is None:
            raise HostError(Code.NOT_FOUND, "That file is no longer in the chat's history.")
        return found[0], found[1]

    def save_turn(self, number: int, messages: list[Message]) -> None:
        stored = to_json([(each.role, each.text, each.extra) for each in messages])
        with self.file.writing() as db:
            db.execute("INSERT OR REPLACE INTO turns VALUES (?, ?)", [number, stored])
            db.execute("DELETE FROM turns WHERE id <= ?", [number - KEPT_TURNS])

    def turns(self) -> dict[int, list[Message]]:
        with self.file.reading() as db:
            rows = db.execute("SELECT id, messages FROM turns ORDER BY id").fetchall()
        return {id: [Message(*fields) for fields in from_json(stored)] for id, stored in rows}

    def clear(self) -> None:
        with self.file.writing() as db:
            for table in ("items", "media", "turns"):
                db.execute(f"DELETE FROM {table}")
        self.file.erase_deleted()
