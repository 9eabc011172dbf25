"""Explaining a refusal: the right that would allow it, for the plugin, its log and the host."""

import errno
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from nekohost.wire.policy import Access, Policy, is_inside, is_inside_any, own_entry

if TYPE_CHECKING:
    from plugin.sdk.plugin.link import CurrentCall

E = TypeVar("E", bound=BaseException)
_TellHost = Callable[[str, str, str | None, bool], object]
"""It takes the fields of `Refused`."""

_MAX_REMEMBERED = 1000
_INSIDE_A_PROCESS = re.compile(r"/proc/\d+/(task/\d+/)?(environ|mem|maps|fd|cwd|root)\b")
_PROBES = re.compile(
    r"(^|[/\\])(__pycache__([/\\]|$)|([._]netrc|\.env|\.pdbrc|\.python_history|pyvenv\.cfg)$)"
    r"|^/dev/tty$"
)
"""What libraries try on their own account, and do well without."""
_NO_DISPLAY = re.compile(
    r"\$DISPLAY|DISPLAY (environment|variable|is not set)|(not|n't) open display"
)


class Refusal(NamedTuple):
    right: str | None
    """None if only `everything` would allow it."""
    attempt: str
    """What follows "tried to"."""


class Refusals:
    """Of this process."""

    def __init__(self) -> None:
        self.policy: Policy | None = None
        self._tell_host: _TellHost | None = None
        self._current_call: Callable[[], CurrentCall | None] = lambda: None
        self._reported: dict[str, Refusal] = {}
        self._runs_told: set[tuple[str, str]] = set()
        self._latest: tuple[object, Refusal] | None = None

    def connect(
        self, tell_host: _TellHost, current_call: "Callable[[], CurrentCall | None]"
    ) -> None:
        self._tell_host, self._current_call = tell_host, current_call
        for refusal in list(self._reported.values()):
            self._send(refusal)

    def error(self, refusal: Refusal, *, quietly: bool = False) -> PermissionError:
        """A quiet one is reported only if it makes a call or a start fail."""
        return self.mark(PermissionError(errno.EACCES, self.explain(refusal)), refusal, quietly)

    def mark(self, error: E, refusal: Refusal, quietly: bool) -> E:
        vars(error)["refusal"] = refusal
        if not quietly:
            self.report(refusal)
        return error

    def report(self, refusal: Refusal) -> None:
        self._latest = (call := self._current_call()), refusal
        run_id = call.context.get("run_id") if call else None
        is_news_to_run = self._is_news_to(run_id, refusal.right)
        if (key := refusal.right or refusal.attempt) not in self._reported:
            if len(self._reported) == _MAX_REMEMBERED:
                self._reported.clear()
            self._reported[key] = refusal
            self._send(refusal, run_id)
        elif is_news_to_run:
            self._send(refusal, run_id, is_repeated=True)

    def explain(self, refusal: Refusal) -> str:
        from nekohost.support.errors import HostError
        from nekohost.wire.rights import Right, explain_refusal

        assert self.policy is not None
        tried = f"Plugin '{self.policy.plugin_id}' tried to {refusal.attempt}"
        try:
            right = Right.parse(refusal.right or "")
        except HostError:
            return f"{tried}, which no right short of `everything` allows."
        return explain_refusal(self.policy.plugin_id, right, refusal.attempt)

    def behind(self, error: object) -> Refusal | None:
        """The refusal that led to a failure, however libraries have wrapped it. It is reported."""
        for cause in _causes(error) if self.policy else ():
            refusal = vars(cause).get("refusal") or self._by_the_kernel(cause)
            if isinstance(refusal, Refusal):
                self.report(refusal)
                return refusal
        if refusal := self._missing_display(error):
            self.report(refusal)
        return refusal

    def during_this_call(self) -> Refusal | None:
        """One that the plugin has caught, and that may still be why its call has failed."""
        call, refusal = self._latest or (None, None)
        return refusal if call is not None and call is self._current_call() else None

    def _by_the_kernel(self, error: BaseException) -> Refusal | None:
        assert self.policy is not None
        if not isinstance(error, PermissionError) or not isinstance(error.filename, str | Path):
            return None
        path = os.path.realpath(error.filename)
        for access in ("read", "write"):
            if not self.policy.allows(path, access):
                return of_path(self.policy, path, access if os.path.exists(path) else "write")  # noqa: PTH110
        return None

    def _missing_display(self, error: object) -> Refusal | None:
        """Tk, GTK and the like read their variables in C, so only their message shows the cause."""
        if not (self.policy and "desktop" in self.policy.withheld.values()):
            return None
        return Refusal("desktop", "use the display") if _NO_DISPLAY.search(str(error)) else None

    def _is_news_to(self, run_id: str | None, right: str | None) -> bool:
        if not (run_id and right) or (run_id, right) in self._runs_told:
            return False
        if len(self._runs_told) >= _MAX_REMEMBERED:
            self._runs_told.clear()
        self._runs_told.add((run_id, right))
        return True

    def _send(
        self, refusal: Refusal, run_id: str | None = None, *, is_repeated: bool = False
    ) -> None:
        if self._tell_host and refusal.right:
            self._tell_host(refusal.right, refusal.attempt, run_id, is_repeated)
        elif self._tell_host:
            logging.getLogger("plugin").warning("%s", self.explain(refusal))


refusals = Refusals()


def of_path(policy: Policy, path: str, access: Access, *, is_folder: bool = False) -> Refusal:
    kind = "read" if access == "read" else "write"
    verb = {"read": "read", "socket": "connect to"}.get(access, "change")
    shown = path.encode(errors="backslashreplace").decode()
    attempt = f"{verb} {shown}"
    if entry := own_entry(shown, policy.storage):
        return Refusal(f"write={entry}", attempt)
    if is_inside_any(path, policy.closed) or is_inside_process(path) or shown != path:
        return Refusal(None, attempt)
    if is_inside_any(path, policy.desktop_paths):
        return Refusal("desktop", attempt)
    is_whole = access == "socket" or is_folder or os.path.isdir(path)  # noqa: PTH112
    return Refusal(f"{kind}={_path_to_request(policy, Path(path), is_whole)}", attempt)


def is_probe(path: str) -> bool:
    return bool(_PROBES.search(path))


def is_inside_process(path: str) -> bool:
    return bool(_INSIDE_A_PROCESS.match(path)) and not is_inside(path, f"/proc/{os.getpid()}")


def _path_to_request(policy: Policy, path: Path, is_whole: bool) -> Path:
    """A file's folder, so that one answer does for its neighbours, unless that is far too much."""
    if sys.platform == "linux" and path.is_relative_to("/proc"):
        return Path("/proc")
    folder = str(path.parent)
    too_broad = (os.path.realpath(os.path.expanduser("~")), "/dev", "/etc", *policy.closed)  # noqa: PTH111
    return path if is_whole or any(is_inside(each, folder) for each in too_broad) else path.parent


def _causes(error: object) -> Iterator[BaseException]:
    pending, seen = [error], set()
    while pending:
        if isinstance(each := pending.pop(), BaseException) and id(each) not in seen:
            seen.add(id(each))
            yield each
            pending += [each.__context__, each.__cause__, *each.args]
            pending += each.exceptions if isinstance(each, BaseExceptionGroup) else ()
