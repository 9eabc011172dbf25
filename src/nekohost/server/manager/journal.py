"""When each plugin last changed, by which a page knows what to read again."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import FastAPI

from nekohost.host import Host, Plugin
from nekohost.server.web import from_state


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


CurrentJournal = Annotated[Journal, from_state("journal")]
