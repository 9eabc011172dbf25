"""The errors that the SDK raises or returns inside `Err`."""

from enum import IntEnum
from typing import Any


class ErrorCode(IntEnum):
    SUCCESS = 0
    VALIDATION_ERROR = 400
    NOT_FOUND = 404
    TIMEOUT = 408
    CONFLICT = 409
    INTERNAL = 500


class SdkError(RuntimeError):
    """A failure to report to the caller, who also receives its `code` and `details`."""

    def __init__(
        self, message: str = "", *, code: Any = None, details: Any = None, **context: Any
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.details = details
        self.context = {name: value for name, value in context.items() if value is not None}
        vars(self).update(self.context)


class TransportError(SdkError):
    """The host or the disk did not do what was asked, or the feature is switched off."""


class HostTimeoutError(TransportError, TimeoutError):
    """The host did not answer in time."""


class CardSubmissionError(SdkError):
    """The host did not take a card or a view, or a change to one."""


class ValidationError(SdkError):
    """An argument is not acceptable."""


class ConflictError(SdkError):
    """The id or name is taken."""


class NotFoundError(SdkError):
    pass


class PluginCallError(SdkError):
    """Another plugin could not be reached, or answered with a failure."""


class ResultError(SdkError):
    """An `Err` was unwrapped, and what it held was no exception."""

    def __init__(self, error: object) -> None:
        super().__init__(str(error))
        self.error = error


class LlmResultValidationError(ValueError):
    """A result lacks what its entry promised the model."""
