"""Showing text from a plugin or a model in a terminal, and asking the user a question there."""

import json
import re
import sys
import time

TIME_FORMAT = "%Y-%m-%d %H:%M:%S"


def printable(text: str) -> str:
    """Without control characters, by which the text could drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def print_text(*parts: object, sep: str = " ") -> None:
    """As `print`, for what may hold a plugin's own words."""
    print(printable(sep.join(map(str, parts))), flush=True)


def print_json(value: object, indent: int | None = 2) -> None:
    """JSON escapes most control characters, and this the rest."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    print(re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text))


def local_time(seconds: float | None = None) -> str:
    """By default, the present."""
    return time.strftime(TIME_FORMAT, time.localtime(seconds))


def user_agrees(question: str) -> bool:
    """False if there is nobody to ask."""
    try:
        return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
