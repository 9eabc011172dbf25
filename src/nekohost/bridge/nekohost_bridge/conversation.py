"""Telling nekohost what is said in N.E.K.O, by whom and in which language."""

import asyncio
import inspect
import time
from collections.abc import Callable, Mapping
from typing import Any

from .client import RequestError
from .entries import Post, Table
from .features import language_of

READ_SECONDS = 0.5
"""These stores cannot be watched."""
MAX_RECORDS = 200
LATE_SECONDS = 10
"""A record may reach its store this long after a newer one."""


class Conversation:
    def __init__(self, plugin: Any, post: Post, missing: list[str]) -> None:
        self.user = self.character = ""
        self.wants_frames = False
        self._plugin = plugin
        self._post = post
        self._is_readable = "conversation" not in missing
        self._turns_since = self._frames_since = time.time()
        self._sent: list[tuple[str, Table]] = []
        """The latest turns that nekohost has, each with the store that it is from."""
        self._unreadable: set[str] = set()

    def set_character(self, name: str) -> None:
        self.character = name

    async def follow(self) -> None:
        """For one connection. What could not be sent is read again for the next."""
        told = None
        while True:
            turns, frames = await self._new_turns(), await self._new_frames()
            for _, turn in turns:
                self.character = turn["character"] or self.character
            locale = language_of(self._plugin.ctx)
            names = {"user": self.user, "character": self.character, "locale": locale}
            if turns or frames or names != told:
                said = [turn for store, turn in turns if not self._is_echo(store, turn, turns)]
                await self._send({"names": names, "turns": said, "frames": frames})
                told = names
                self._note_sent(turns, frames)
            await asyncio.sleep(READ_SECONDS)

    async def _send(self, news: Table) -> None:
        try:
            await self._post("conversation", news)
        except RequestError as error:
            if error.code not in ("MALFORMED_BODY", "TOO_LARGE"):
                raise
            self._plugin.logger.warning("nekohost refused a part of the conversation: {}", error)

    async def _new_turns(self) -> list[tuple[str, Table]]:
        if not self._is_readable:
            return []
        since = self._turns_since
        spoken = await self._read("conversations", _turn, max_count=MAX_RECORDS, since_ts=since)
        remembered = await self._read("memory", _utterance, bucket_id="default", limit=20)
        turns = [("conversations", it) for it in spoken] + [("memory", it) for it in remembered]
        new = [it for it in turns if it[1]["at"] >= self._turns_since and it not in self._sent]
        return sorted((it for it in new if it[1]["text"]), key=lambda it: it[1]["at"])

    def _is_echo(self, store: str, turn: Table, new: list[tuple[str, Table]]) -> bool:
        """The user's words may be in either store or both. Memory also knows if they were spoken."""
        others = [it for it in self._sent if it[0] != store]
        others += [it for it in new if it[0] != store and it[0] == "memory"]
        return turn["type"] == "user_message" and any(
            (it["type"], it["text"]) == (turn["type"], turn["text"])
            and abs(it["at"] - turn["at"]) < LATE_SECONDS
            for _, it in others
        )

    async def _new_frames(self) -> list[Table]:
        if not (self._is_readable and self.wants_frames):
            return []
        frames = await self._read("frames", _frame, max_count=4, since_ts=self._frames_since)
        return sorted(frames, key=lambda frame: frame["at"])

    def _note_sent(self, turns: list[tuple[str, Table]], frames: list[Table]) -> None:
        if frames:
            self._frames_since = frames[-1]["at"] + 1e-6
        if turns:
            self._turns_since = max(self._turns_since, turns[-1][1]["at"] - LATE_SECONDS)
            oldest = self._turns_since - LATE_SECONDS
            self._sent = [it for it in self._sent + turns if it[1]["at"] >= oldest]

    async def _read(self, name: str, shape: Callable[[Any], Table], **query: Any) -> list[Table]:
        if (store := getattr(self._plugin.bus, name, None)) is None:
            return []
        try:
            records = store.get(**query)
            found = list(map(shape, await records if inspect.isawaitable(records) else records))
        except Exception as error:  # noqa: BLE001  Calls and pushes go on without it.
            if name not in self._unreadable:
                self._plugin.logger.warning("bus.{} cannot be read: {}", name, error)
            self._unreadable.add(name)
            return []
        self._unreadable.discard(name)
        return found


def _turn(record: Any) -> Table:
    return {
        "type": record.turn_type or "",
        "text": record.content or "",
        "at": record.timestamp or 0,
        "character": record.lanlan_name or "",
        "conversation_id": record.conversation_id or "default",
    }


def _frame(record: Any) -> Table:
    image = {"image": record.image_base64, "mime": record.mime}
    return {**image, "source": record.source, "at": float(record.timestamp)}


def _utterance(record: Any) -> Table:
    said = record.dump()
    if not isinstance(wrapped := said.get("value", {}), Mapping):  # As N.E.K.O's own SDK has it.
        said = getattr(wrapped, "raw", None) or {}
    return {
        "type": "user_message",
        "text": str(said.get("content") or "") if said.get("type") == "user_message" else "",
        "at": said.get("_ts") or 0,
        "character": said.get("lanlan") or "",
        "is_voice": bool(said.get("is_voice")),
    }
