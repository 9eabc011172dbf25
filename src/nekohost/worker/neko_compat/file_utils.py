"""`utils.file_utils`."""

import ast
import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from nekohost.support.atomic_write import replace_file

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\b[^\W\d]\w*|,(?=\s*[]}])""")
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}


def atomic_write_text(path: str | Path, content: str, *, encoding: str = "utf-8") -> None:
    replace_file(Path(path), content.encode(encoding))


def atomic_write_json(
    path: str | Path, data: Any, *, encoding: str = "utf-8", **options: Any
) -> None:
    text = json.dumps(data, **{"ensure_ascii": False, "indent": 2, **options})
    atomic_write_text(path, text, encoding=encoding)


def read_json(path: str | Path, *, encoding: str = "utf-8-sig") -> Any:
    return json.loads(Path(path).read_text(encoding))


def robust_json_loads(raw: str) -> Any:
    """Read JSON as models write it: with bare keys, single quotes, spare commas, doubled braces."""
    text = raw.strip()
    if text.startswith("{{"):
        text = text.replace("{{", "{").replace("}}", "}")
    return json.loads(_TOKEN.sub(_as_json, text))


def _as_json(match: re.Match[str]) -> str:
    token = match[0]
    if token == ",":
        return ""
    if token.startswith("'"):
        return json.dumps(ast.literal_eval(token.replace("\n", r"\n")))
    if not token.startswith('"') and re.compile(r"\s*:").match(match.string, match.end()):
        return json.dumps(token)
    return _CONSTANTS.get(token, token)


def _on_thread(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    async def run(*args: Any, **options: Any) -> Any:
        return await asyncio.to_thread(function, *args, **options)

    return run


atomic_write_json_async = _on_thread(atomic_write_json)
atomic_write_text_async = _on_thread(atomic_write_text)
read_json_async = _on_thread(read_json)
