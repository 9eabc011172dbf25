"""Turning what a handler returned or raised into what its caller receives."""

import errno
import traceback
from collections.abc import Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from nekohost.support.errors import Code, EntryError, HostError
from nekohost.support.phrases import phrase_of, phrased, with_phrase
from nekohost.support.sizes import KIB
from nekohost.wire.limits import MAX_FRAME_BYTES
from nekohost.wire.messages import Problem, Returned
from nekohost.wire.values import UNENCODABLE, plain, to_json, to_msgpack
from nekohost.worker.confinement.refusals import Refusal, refusals
from nekohost.worker.remedies import with_import_remedy, with_remedy
from plugin.sdk.plugin.errors import SdkError
from plugin.sdk.plugin.results import Err, Ok

MAX_RESULT_BYTES = MAX_FRAME_BYTES - 64 * KIB
MAX_MESSAGE_CHARACTERS = 16 * KIB
MAX_DETAILS_BYTES = 256 * KIB

_ENVELOPE = {"success", "error", "time"}
_PLUMBING = (str(Path(__file__).parents[1]), "<frozen ")


def encode_result(result: Any, as_json: bool) -> Returned:
    """Raises `EntryError` for an `Err`, and for a value that cannot travel."""
    while isinstance(result, Ok):
        result = result.value
    if isinstance(result, Err):
        raise entry_error(result.error)
    try:
        envelope = None
        if (
            isinstance(result, dict)
            and type(result.get("success")) is bool
            and result.keys() >= _ENVELOPE
        ):
            # With no `data`, it only looks like an envelope, and all of it is the data.
            envelope = plain({**result, "data": None})
            result = result.get("data", result if result["success"] else None)
        data = to_json(result) if as_json else to_msgpack(result)
    except UNENCODABLE as error:
        cause = with_remedy(str(error), "Return dicts, lists, strings and numbers.")
        reason = f"The result cannot be sent: {cause}"
        raise EntryError(Code.INTERNAL, reason) from None
    if len(data) > MAX_RESULT_BYTES:
        reason = f"The result is {len(data):,} bytes and the limit is {MAX_RESULT_BYTES:,}."
        raise EntryError(Code.TOO_LARGE, f"{reason} Write it to a file and return the path.")
    return Returned(data, envelope)


def entry_error(error: object, *, raised: bool = False) -> EntryError:
    """`error` is what an `Err` holds, or what a handler raised."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    message, code, details = str(error) or type(error).__name__, None, None
    if isinstance(error, SdkError):
        code, details = getattr(error, "code", None), getattr(error, "details", None)
    elif isinstance(error, Mapping):
        code, details = error.get("code"), error.get("details")
        message = str(error.get("message") or message)
    elif raised:
        message = f"Unexpected error: {with_import_remedy(error) or with_remedy(message)}"
    if refusal := refusals.behind(error):
        code = code or Code.PLUGIN_PERMISSION_DENIED
        details = details or {"right": refusal.right}
    if refusal := refusal or refusals.during_this_call():
        message = _with_refusal(str(error) if raised else message, refusal)
    try:
        details = plain(details)
        if (size := len(to_msgpack(details))) > MAX_DETAILS_BYTES:
            raise ValueError(f"they are {size:,} bytes and the limit is {MAX_DETAILS_BYTES:,}")
    except UNENCODABLE as unencodable:
        details = f"The details cannot be sent: {unencodable}"
    code_text = str(code.name if isinstance(code, Enum) else code or Code.INTERNAL)
    message = message[:MAX_MESSAGE_CHARACTERS]
    return EntryError(code_text, message, details, _traceback(error), type(error).__name__)


def problem_of(error: BaseException, folder: str) -> Problem:
    """Say what went wrong, and on which line of the plugin in `folder`."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames]
    cause = with_import_remedy(error) or str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
        cause = error.msg
    if refusal := refusals.behind(error):
        cause = _with_refusal(cause, refusal)
    lacks_right = refusal or (
        isinstance(error, SdkError | HostError) and error.code == Code.PLUGIN_PERMISSION_DENIED
    )
    code = Code.PLUGIN_PERMISSION_DENIED if lacks_right else Code.PLUGIN_START_FAILED
    summary = f"{type(error).__name__}: {with_remedy(cause)}"
    summary = summary[:MAX_MESSAGE_CHARACTERS]
    own = [(Path(file), line) for file, line in places if Path(file).is_relative_to(folder)]
    if not own:
        phrase = phrase_of(error.args[0]) if error.args else None
        return Problem(with_phrase(summary, phrase), _traceback(error), code)
    path, line = own[-1]
    message, file = f"{path}, line {line}: {summary}", path.relative_to(folder)
    if isinstance(error, ModuleNotFoundError) and cause == f"No module named {error.name!r}":
        message = phrased(message, "missing_module", module=error.name, file=file, line=line)
    else:
        message = phrased(message, "raised", cause=summary, file=file, line=line)
    return Problem(message, _traceback(error), code)


def _with_refusal(message: str, refusal: Refusal) -> str:
    explanation = refusals.explain(refusal)
    if explanation in message:
        return message.removeprefix(f"[Errno {errno.EACCES}] ")
    return f"{message.rstrip('.')}. {explanation}".removeprefix(". ")


def format_frames(frames: Iterable[traceback.FrameSummary]) -> str:
    return "".join(traceback.format_list(_without_plumbing(frames)))


def _traceback(error: object) -> str:
    if not isinstance(error, BaseException) or error.__traceback__ is None:
        return ""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = _without_plumbing(report.stack)
    if not (
        report.stack or report.__cause__ or isinstance(error, SyntaxError | BaseExceptionGroup)
    ):
        return ""  # It would only repeat the message.
    return "".join(report.format())[-4 * MAX_MESSAGE_CHARACTERS :]


def _without_plumbing(frames: Iterable[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    """Start after the worker's own frames, which tell an author nothing."""
    kept: list[traceback.FrameSummary] = []
    for frame in frames:
        if frame.filename.startswith(_PLUMBING):
            continue
        if kept or Path(frame.filename).parent.name not in ("asyncio", "futures", "importlib"):
            kept.append(frame)
    return kept
