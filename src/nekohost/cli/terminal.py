"""Showing text from a plugin or a model in a terminal, and asking the user a question there."""

import re
import sys
import time

TIME_FORMAT = "%Y-%m-%d %H:%M:%S"


def printable(text: str) -> str:
    """Without control characters, by which the text could drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def local_time(seconds: float | None = None) -> str:
    """By default, the present."""
    return time.strftime(TIME_FORMAT, time.localtime(seconds))


def user_agrees(question: str) -> bool:
    """False if there is nobody to ask."""
    try:
        return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
