"""Telling any number of listeners that something has happened."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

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
