"""The one error model, shared by both ends of the wire and by every caller of the host."""

from typing import Any


class HostError(Exception):
    """A request failed. `code` is for programs and `message` is for people."""

    def __init__(self, code: str, message: str, details: Any = None, traceback: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details
        self.traceback = traceback


class EntryError(HostError):
    """The failure is the handler's own: it returned `Err`, raised, or was called wrongly.

    `code` is then the plugin's choice, so it says nothing about the state of the host.
    """

    def __init__(
        self, code: str, message: str, details: Any = None, traceback: str = "", cause: str = ""
    ) -> None:
        super().__init__(code, message, details, traceback)
        self.cause = cause
        """The class name of the plugin's exception, if there was one."""
