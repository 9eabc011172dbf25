"""Parsing a plugin's Python files, in the host or in its worker."""

import ast
import threading
import warnings
from contextlib import suppress

_parsing = threading.Lock()
"""Before Python 3.11.8, two threads in `ast.parse` can fail with SystemError."""


def parse_python(source: bytes) -> ast.Module:
    """Empty if it is no Python. Importing it says so, if the plugin ever does."""
    with (
        _parsing,
        warnings.catch_warnings(action="ignore"),
        suppress(SyntaxError, ValueError, RecursionError),
    ):
        return ast.parse(source)
    return ast.Module([], [])
