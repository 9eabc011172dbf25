"""What the server remembers for pages that are not connected at the moment."""

import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import takewhile
from typing import Annotated

from fastapi import Depends, FastAPI, Request
from msgspec import Struct

from nekohost.host import Host, Plugin
from nekohost.host.bus.pushes import Push, fill_names

MAX_NOTICES = 100
MAX_NOTICE_CHARACTERS = 4000


class HudNotice(Struct):
    plugin_id: str
    time: float
    text: str


class Journal:
    """When each plugin last changed, and the latest notices for the HUD."""

    def __init__(self, host: Host) -> None:
        self.time = self._began = time.time()
        """The time of the latest news. It never repeats or goes back, so it serves as a cursor."""
        self._host = host
        self._revisions: dict[str, float] = {}
        self._notices: deque[HudNotice] = deque(maxlen=MAX_NOTICES)

    def revision_of(self, plugin: Plugin) -> float:
        return self._revisions.get(plugin.id, self._began)

    def notices_since(self, cursor: float) -> list[HudNotice]:
        return list(takewhile(lambda each: each.time > cursor, reversed(self._notices)))[::-1]

    def note_change(self, plugin: Plugin) -> None:
        self._revisions[plugin.id] = self._advance()

    def note_push(self, push: Push) -> None:
        if is_notice(push):
            text = fill_names(push.text, self._host.conversation.names)[:MAX_NOTICE_CHARACTERS]
            self._notices.append(HudNotice(push.plugin_id, self._advance(), text))

    def _advance(self) -> float:
        self.time = max(time.time(), self.time + 1e-6)
        return self.time


def is_notice(push: Push) -> bool:
    return "hud" in push.message.visibility and bool(push.text.strip())


@asynccontextmanager
async def keeping_journal(app: FastAPI) -> AsyncIterator[None]:
    host: Host = app.state.host
    journal = app.state.journal = Journal(host)
    with (
        host.signals.plugin_changed.connected(journal.note_change),
        host.signals.pushed.connected(journal.note_push),
    ):
        yield


async def _journal_of(request: Request) -> Journal:
    journal: Journal = request.app.state.journal
    return journal


CurrentJournal = Annotated[Journal, Depends(_journal_of)]
