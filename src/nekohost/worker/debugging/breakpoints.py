"""`breakpoint()`: pdb, with its prompt on the host's terminal."""

import io
import logging
import pdb
import sys
from contextlib import suppress
from functools import cache
from types import FrameType

from nekohost.support.errors import HostError
from nekohost.wire.messages import Breakpoint, Prompt
from nekohost.worker.link import Link

_NOT_STEPPED_INTO = ("nekohost", "plugin.sdk", "namedtuple_*", *sys.stdlib_module_names)
"""Or a step past the end of a handler would lead into the worker and its event loop."""


def stop_at(frame: FrameType, link: Link) -> None:
    has_terminal = False
    with suppress(HostError):  # This is a forked child, or its node has lost the host.
        has_terminal = link.request_blocking(Breakpoint(), None)
    if not has_terminal:
        _report_skipped(frame.f_code.co_filename, frame.f_lineno)
        return
    link.is_debugged = True
    console = _Console(link)
    skip = [each + below for each in _NOT_STEPPED_INTO for below in ("", ".*")]
    pdb.Pdb(stdin=console, stdout=console, skip=skip, nosigint=True, readrc=False).set_trace(frame)


@cache
def _report_skipped(file: str, line: int) -> None:
    logging.getLogger("plugin").warning(
        "breakpoint() in %s, line %d, is skipped. To stop there, use `nekohost call FOLDER`, "
        "`pytest -s`, or `nekohost serve --debug PLUGIN`.",
        file,
        line,
    )


class _Console(io.StringIO):
    """Keeps what pdb writes until it reads."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return self._link.request_blocking(Prompt(text), None)
