"""The library's exceptions, as `ModelError`."""

import json
import re
from contextlib import suppress

import httpx2
from pydantic_ai import exceptions as library

from nekohost.models.failures import ModelError, Reason
from nekohost.models.saved_model import SavedModel

_MAX_NESTING = 8
_BY_CLASS: dict[type[Exception], Reason] = {
    library.ModelContextWindowExceededError: "model_overflowed",
    library.ModelQuotaExceededError: "model_out_of_credit",
    library.ModelAuthenticationError: "model_key_refused",
    library.ModelNotFoundError: "model_not_found",
    library.ModelRateLimitError: "model_busy",
    library.ContentFilterError: "model_refused_content",
}
_BY_STATUS: dict[int | None, Reason] = {
    401: "model_key_refused",
    402: "model_out_of_credit",
    403: "model_key_refused",
    404: "model_not_found",
    405: "model_not_found",
    413: "model_overflowed",
    429: "model_busy",
}
# For what the library cannot tell from the status or a code, as with most local servers.
_BY_WORDS: dict[str, Reason] = {
    r"context (length|size|window)|range of input length|(prompt|input) is too long"
    r"|token count.*exceeds|exceeded model token limit": "model_overflowed",
    r"content exists risk|inappropriate|content (management|filter|policy)|moderation|flagged"
    r"|high risk|敏感": "model_refused_content",
    r"api key not valid|valid api key": "model_key_refused",
    r"credit balance|in good standing": "model_out_of_credit",
}
_FEATURES = re.compile(r"image|vision|multimodal|\btools?\b", re.IGNORECASE)


def explain(error: Exception, model: SavedModel, status: int | None) -> ModelError:
    """`status` is that of the reply, unless it was a success."""
    match error:
        case TimeoutError():
            return ModelError(model, "model_silent")
        case library.ModelConnectionError() | httpx2.TransportError() if not _body_of(error):
            began = getattr(error, "in_stream", False) or getattr(error, "phase", None) == "read"
            reason: Reason = "model_broke_off" if began else "model_unreachable"
            return ModelError(model, reason, _root_cause(error))
        case library.ModelEmptyResponseError() | library.ModelInvalidResponseError():
            return ModelError(model, "model_unreadable", error.message)
        case library.ModelAPIError(__cause__=json.JSONDecodeError()):
            return ModelError(model, "model_unreadable", error.message)
        case library.ModelAPIError() | library.ContentFilterError():
            said = _words_of(error.body) or ("" if status else error.message)
            retry_after = getattr(error, "retry_after", None)
            return ModelError(model, _reason(error, status, said), said, status, retry_after)
        case library.UserError():
            return ModelError(model, "model_rejected", error.message)
    return ModelError(model, "model_unreadable", f"{type(error).__name__}: {error}")


def _body_of(error: Exception) -> object:
    return getattr(error, "body", None)


def _reason(error: Exception, status: int | None, said: str) -> Reason:
    by_words = (why for words, why in _BY_WORDS.items() if re.search(words, said, re.IGNORECASE))
    by_class = (why for kind, why in _BY_CLASS.items() if isinstance(error, kind))
    if status not in (401, 402, 429) and (reason := next(by_words, None)):
        return reason
    if reason := next(by_class, None) or _BY_STATUS.get(status):
        return reason
    if status and status < 400:  # A redirect.
        return "model_not_found"
    if status < 500 if status else isinstance(error, library.ModelRequestRejectedError):
        return "model_rejected_feature" if _FEATURES.search(said) else "model_rejected"
    return "model_server_failed"


def _words_of(body: object, depth: int = 0) -> str:
    """The message in an error's body. A relay such as OpenRouter nests its provider's."""
    if depth > _MAX_NESTING:
        return ""
    match body:
        case str():
            with suppress(ValueError, RecursionError):
                return _words_of(json.loads(body), depth + 1) or body.strip()
            return body.strip()
        case [first, *_]:
            return _words_of(first, depth + 1)
        case dict():
            names = ("message", "msg", "detail", "error", "errors", "metadata", "raw")
            found = (_words_of(body.get(name), depth + 1) for name in names)
            return ": ".join(dict.fromkeys(filter(None, found)))
    return ""


def _root_cause(error: BaseException) -> str:
    while error.__cause__ and str(error.__cause__):
        error = error.__cause__
    return str(error)
