"""How the host tells an application, or the server, what is happening."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from nekohost.host.logs import LogLine
    from nekohost.host.plugin import Plugin
    from nekohost.host.pushes import Push
    from nekohost.host.runs import Run

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Signal(Generic[T]):
    """Listeners are plain functions. They run at once on the host's loop, so they must be quick."""

    def __init__(self) -> None:
        self.count = 0
        """How often it has been emitted, by which a cache can tell that it is still good."""
        self._listeners: tuple[Callable[[T], object], ...] = ()

    @contextmanager
    def connected(self, listener: Callable[[T], object]) -> Iterator[None]:
        self._listeners += (listener,)
        try:
            yield
        finally:
            self._listeners = tuple(each for each in self._listeners if each is not listener)

    def emit(self, value: T) -> None:
        self.count += 1
        for listener in self._listeners:
            try:
                listener(value)
            except Exception:  # An application's bug must not fail the call that it was watching.
                logger.exception("The listener %r failed.", listener)


class Signals:
    def __init__(self) -> None:
        self.plugin_changed: Signal[Plugin] = Signal()
        """A plugin was added, or its status, entries, pages, config or preferences changed."""
        self.plugin_removed: Signal[Plugin] = Signal()
        self.status_reported: Signal[Plugin] = Signal()
        self.run_changed: Signal[Run] = Signal()
        """A run that is kept in the history began, made progress or ended."""
        self.pushed: Signal[Push] = Signal()
        self.logged: Signal[tuple[str, LogLine]] = Signal()
        """A plugin's id, and a line of its log."""
