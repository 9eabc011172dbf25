"""Sending whatever a plugin logs to the host, which owns the log files."""

import io
import logging
import os
import sys
from contextlib import suppress

from nekohost.wire.limits import MAX_LOG_CHARACTERS
from nekohost.wire.messages import Logged
from plugin.sdk.plugin.link import HostLink


class _ToHost(logging.Handler):
    def __init__(self, link: HostLink) -> None:
        super().__init__()
        self._link = link

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record)
        except Exception:  # noqa: BLE001 - formatting runs the plugin's code; logging reports it
            self.handleError(record)
            return
        if (excess := len(text) - MAX_LOG_CHARACTERS) > 0:
            half = MAX_LOG_CHARACTERS // 2
            text = f"{text[:half]} [{excess:,} characters left out] {text[-half:]}"
        line = Logged(record.created, record.levelname, record.filename, record.lineno, text)
        self._link.notify(line)


def forward_logs(link: HostLink) -> None:
    """The plugin's loggers speak from INFO up, and libraries from WARNING up."""
    logging.root.addHandler(_ToHost(link))
    logging.captureWarnings(True)
    level = os.environ.get("NEKO_LOG_LEVEL", "").upper()
    logging.getLogger("plugin").setLevel(logging.getLevelNamesMapping().get(level, logging.INFO))
    sys.stdout, sys.stderr = _text_stream(1), _text_stream(2)


def _text_stream(descriptor: int) -> io.TextIOWrapper:
    """The host reads UTF-8, a line at a time, whatever the locale says."""
    binary = os.fdopen(descriptor, "wb", closefd=False)
    return io.TextIOWrapper(binary, "utf-8", "backslashreplace", line_buffering=True)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):  # The plugin may have closed it.
            stream.flush()
