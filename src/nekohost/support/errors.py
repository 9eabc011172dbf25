"""The one error model, shared by both ends of the wire and by every caller of the host."""

from enum import StrEnum
from typing import Any, Self

from nekohost.support.phrases import phrase_of, with_phrase


class Code(StrEnum):
    """The host's own error codes. Each equals its name as text, and has an HTTP status."""

    http_status: int

    def __new__(cls, name: str, http_status: int = 500) -> Self:
        code = str.__new__(cls, name)
        code._value_, code.http_status = name, http_status
        return code

    VALIDATION_ERROR = "VALIDATION_ERROR", 400
    INVALID_FILE = "INVALID_FILE", 400
    PLUGIN_DISABLED = "PLUGIN_DISABLED", 400
    PLUGIN_DEPENDENCY_CHECK_FAILED = "PLUGIN_DEPENDENCY_CHECK_FAILED", 400
    PLUGIN_PYTHON_DEPENDENCIES_MISSING = "PLUGIN_PYTHON_DEPENDENCIES_MISSING", 400
    UNAUTHORIZED = "UNAUTHORIZED", 401
    FORBIDDEN = "FORBIDDEN", 403
    PLUGIN_PERMISSION_DENIED = "PLUGIN_PERMISSION_DENIED", 403
    CALL_NOT_APPROVED = "CALL_NOT_APPROVED", 403
    PLUGIN_UI_ACTION_FORBIDDEN = "PLUGIN_UI_ACTION_FORBIDDEN", 403
    NOT_FOUND = "NOT_FOUND", 404
    PLUGIN_NOT_FOUND = "PLUGIN_NOT_FOUND", 404
    PLUGIN_NOT_RUNNING = "PLUGIN_NOT_RUNNING", 404
    PLUGIN_UI_ACTION_NOT_FOUND = "PLUGIN_UI_ACTION_NOT_FOUND", 404
    PLUGIN_UI_SURFACE_NOT_FOUND = "PLUGIN_UI_SURFACE_NOT_FOUND", 404
    RUN_NOT_FOUND = "RUN_NOT_FOUND", 404
    CONFLICT = "CONFLICT", 409
    PLUGIN_UPGRADE_NEEDS_RIGHTS = "PLUGIN_UPGRADE_NEEDS_RIGHTS", 409
    MODEL_NOT_SET = "MODEL_NOT_SET", 409
    TOO_LARGE = "TOO_LARGE", 413
    MALFORMED_BODY = "MALFORMED_BODY", 422
    BUSY = "BUSY", 429
    CANCELED = "CANCELED", 499
    INTERNAL = "INTERNAL", 500
    PLUGIN_START_FAILED = "PLUGIN_START_FAILED", 500
    PLUGIN_UI_ACTION_FAILED = "PLUGIN_UI_ACTION_FAILED", 500
    PLUGIN_UPGRADE_ROLLED_BACK = "PLUGIN_UPGRADE_ROLLED_BACK", 500
    MODEL_FAILED = "MODEL_FAILED", 502
    DOWNLOAD_FAILED = "DOWNLOAD_FAILED", 502
    NOT_READY = "NOT_READY", 503
    TIMEOUT = "TIMEOUT", 504
    STORAGE_ERROR = "STORAGE_ERROR", 507

    @classmethod
    def parse(cls, text: object) -> "Code":
        """A code that came as text. One that this release does not know is `INTERNAL`."""
        return cls.__members__.get(str(text), cls.INTERNAL)


class HostError(Exception):
    """A request failed. `code` is for programs and `message` is for people."""

    def __init__(self, code: Code, message: str, details: Any = None, traceback: str = "") -> None:
        super().__init__(message)
        self.code: str = code
        self.http_status = code.http_status
        self.message = str(message)
        self.phrase = phrase_of(message)
        self.details = details
        self.traceback = traceback

    def __str__(self) -> str:
        return self.message

    @property
    def phrased(self) -> str:
        """The message, for another that repeats it or names it as its cause."""
        return with_phrase(self.message, self.phrase)


class EntryError(HostError):
    """The failure is the handler's own: it returned `Err`, raised, or was called wrongly.

    `code` is then the plugin's choice, so it says nothing about the state of the host.
    """

    def __init__(
        self, code: str, message: str, details: Any = None, traceback: str = "", cause: str = ""
    ) -> None:
        super().__init__(Code.INTERNAL, message, details, traceback)
        self.code = code
        self.cause = cause
        """The class name of the plugin's exception, if there was one."""
