"""The host's errors, and the HTTP status that goes with each code."""

from nekohost.wire.errors import EntryError, HostError

__all__ = ["EntryError", "HostError", "status_of"]

_STATUSES = {
    "VALIDATION_ERROR": 400,
    "INVALID_FILE": 400,
    "PLUGIN_DISABLED": 400,
    "PLUGIN_DEPENDENCY_CHECK_FAILED": 400,
    "PLUGIN_PYTHON_DEPENDENCIES_MISSING": 400,
    "UNAUTHORIZED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "PLUGIN_NOT_FOUND": 404,
    "PLUGIN_NOT_RUNNING": 404,
    "RUN_NOT_FOUND": 404,
    "CONFLICT": 409,
    "MODEL_NOT_SET": 409,
    "TOO_LARGE": 413,
    "MALFORMED_BODY": 422,
    "BUSY": 429,
    "CANCELED": 499,
    "MODEL_FAILED": 502,
    "NOT_READY": 503,
    "TIMEOUT": 504,
    "STORAGE_ERROR": 507,
}


def status_of(error: HostError) -> int:
    return 500 if isinstance(error, EntryError) else _STATUSES.get(error.code, 500)
