"""The SQLite files that this process uses, so that a stop can leave each whole in itself."""

import threading
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Protocol
from weakref import WeakSet


class _Table(Protocol):
    path: Path

    def close(self) -> None: ...


class _Session(Protocol):
    path: Path

    def abort(self) -> Future[None]: ...


class OpenFiles:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tables: WeakSet[_Table] = WeakSet()
        self._sessions: WeakSet[_Session] = WeakSet()

    def add_table(self, table: _Table) -> None:
        with self._lock:
            self._tables.add(table)

    def add_session(self, session: _Session) -> None:
        with self._lock:
            self._sessions.add(session)

    def checkpoint(self, folder: Path) -> list[str]:
        """Make these files whole, and those under `folder`. They can still be used afterwards.

        Returns a warning for each where that failed.
        """
        from nekohost.support.sqlite_files import checkpoint_folder  # It imports SQLite.

        with self._lock:
            paths = {table.path for table in self._tables}
            paths |= {session.path for session in self._sessions}
        return checkpoint_folder(folder, paths)

    def close_sessions(self, timeout: float) -> None:
        """They lose what they have not committed."""
        with self._lock:
            sessions = list(self._sessions)
        wait([session.abort() for session in sessions], timeout)

    def close_tables(self) -> None:
        """Each commits what is waiting, and opens again if it is used."""
        with self._lock:
            tables = list(self._tables)
        for table in tables:
            table.close()


open_files = OpenFiles()
