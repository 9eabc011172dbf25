"""When each plugin last changed, by which a page knows what to read again."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Depends, FastAPI, Request

from nekohost.host import Host, Plugin


class Journal:
    def __init__(self) -> None:
        self.time = self._began = time.time()
        """The time of the latest change. It never repeats or goes back."""
        self._revisions: dict[str, float] = {}

    def revision_of(self, plugin: Plugin) -> float:
        return self._revisions.get(plugin.id, self._began)

    def note_change(self, plugin: Plugin) -> None:
        self.time = self._revisions[plugin.id] = max(time.time(), self.time + 1e-6)


@asynccontextmanager
async def keeping_journal(app: FastAPI) -> AsyncIterator[None]:
    host: Host = app.state.host
    journal = app.state.journal = Journal()
    with host.signals.plugin_changed.connected(journal.note_change):
        yield


async def _journal_of(request: Request) -> Journal:
    journal: Journal = request.app.state.journal
    return journal


CurrentJournal = Annotated[Journal, Depends(_journal_of)]
