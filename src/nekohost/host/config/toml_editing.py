"""Editing TOML text, so that only the lines of what changes are touched."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from nekohost.host.config.toml_writing import KeyPath, inline, needs_header, pair, sections
from nekohost.wire.messages import Table

_STRING = r""""(?:[^"\\]|\\.)*+"|'[^']*'"""
_LONG_STRING = r'"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}' + r"|'''.*?'{3,5}"
_KEY = rf"(?:[\w \t.-]|{_STRING})++"
_OPENING = re.compile(rf"[ \t]*(?:(?P<brackets>\[\[?)(?P<table>{_KEY})]]?|(?P<key>{_KEY})=[ \t]*)?")
_TOKEN = re.compile(rf"{_LONG_STRING}|{_STRING}|#[^\n]*|[][{{}}\n]", re.DOTALL)
_DEPTH = {"[": 1, "{": 1, "]": -1, "}": -1}


def edited(text: str, old: Table, wanted: Table) -> str:
    """`text` is valid TOML that holds `old`. The result holds `wanted`."""
    document = _Document(text)
    document.edit_table((), old, wanted)
    return document.text() if text else document.text().lstrip("\n")


def identical(a: Any, b: Any) -> bool:
    """Like `==`, but `true`, `1` and `1.0` differ, and `nan` equals itself."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(identical(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(identical, a, b))
    return type(a) is type(b) and (a == b or (a != a and b != b))


class _Document:
    """A "line" is a header, a comment, a blank, or a key with the whole of its value."""

    def __init__(self, text: str) -> None:
        self._lines = [""]
        self._new_pairs = defaultdict[int, list[str]](list)
        self._new_sections = defaultdict[int, list[str]](list)
        self._removed: set[KeyPath] = set()
        self._paths: list[KeyPath] = [()]
        """What each line defines."""
        self._values: dict[KeyPath, tuple[int, int, int]] = {}
        """The line of each value, and where in it the value starts and ends."""
        self._homes: dict[KeyPath, tuple[int, KeyPath]] = {(): (0, ())}
        """For each table that has lines of its own: the last of them, and the header above it."""
        self._last_headers: dict[KeyPath, KeyPath] = {}
        """For each table and array of tables, the last header that has a part of it below."""
        self._index(text if text.endswith("\n") or not text else text + "\n")

    def text(self) -> str:
        lines, pairs, tables = self._lines, self._new_pairs, self._new_sections
        for number, path in enumerate(self._paths if self._removed else ()):
            if any(path[: size + 1] in self._removed for size in range(len(path))):
                if lines[number].lstrip().startswith("[") and lines[number - 1].isspace():
                    lines[number - 1] = ""
                lines[number] = ""
        return "".join(
            text
            for number, line in enumerate(lines)
            for text in (line, *pairs.get(number, ()), *tables.get(number, ()))
        )

    def _index(self, text: str) -> None:
        header: KeyPath = ()
        lengths = Counter[KeyPath]()
        in_heading = True
        for opening, value_end, end in _split(text):
            number, start = len(self._lines), opening.start()
            self._lines.append(text[start:end])
            path: KeyPath = ()
            if opening["table"]:
                *outer, last = split_key(opening["table"])
                for key in outer:
                    path = (*path, key)
                    path = (*path, lengths[path] - 1) if path in lengths else path
                path = (*path, last)
                if opening["brackets"] == "[[":
                    lengths[path] += 1
                    path = (*path, lengths[path] - 1)
                header = path
                self._homes[path] = number, header
                for size in range(len(path)):
                    self._last_headers[path[: size + 1]] = header
            elif opening["key"]:
                path = (*header, *split_key(opening["key"]))
                self._values[path] = number, opening.end() - start, value_end - start
                for size in range(len(header), len(path)):
                    self._homes[path[:size]] = number, header
                    self._last_headers[path[:size]] = header
            in_heading = in_heading and not path and not self._lines[number].isspace()
            if in_heading:
                self._homes[()] = number, ()
            self._paths.append(path)

    def edit_table(self, path: KeyPath, old: Table, wanted: Table) -> None:
        for key in old.keys() - wanted.keys():
            self._removed.add((*path, key))
        added = {}
        for key, value in wanted.items():
            if key not in old or not self._edit((*path, key), old[key], value):
                added[key] = value
        if path in self._homes:
            number, header = self._homes[path]
            for key in [key for key, value in added.items() if not needs_header(value)]:
                self._new_pairs[number].append(pair((*path[len(header) :], key), added.pop(key)))
            for key, value in added.items():
                self._add_sections(path, (*path, key), value)
        elif added:
            self._add_sections(path, path, added)

    def _edit(self, path: KeyPath, old: Any, value: Any) -> bool:
        """False if the value cannot stand where the old one did, which has then been removed."""
        if identical(old, value):
            return True
        if path in self._values:
            number, start, end = self._values[path]
            line, text = self._lines[number], inline(value)
            if isinstance(value, list) and "\n" in line[start:end]:
                text = "[\n" + "".join(f"    {inline(item)},\n" for item in value) + "]"
            self._lines[number] = line[:start] + text + line[len(line[:end].rstrip()) :]
        elif isinstance(old, list) and isinstance(value, list) and needs_header(value):
            self._edit_array(path, old, value)
        elif isinstance(old, dict) and isinstance(value, dict) and (value or self._is_headed(path)):
            self.edit_table(path, old, value)
        else:
            self._removed.add(path)
            return False
        return True

    def _edit_array(self, path: KeyPath, old: list[Table], wanted: list[Table]) -> None:
        """Items that end both lists stay as they are, so that each keeps its own comments."""
        old, wanted = list(old), list(wanted)
        while len(old) > 1 and wanted and identical(old[-1], wanted[-1]):
            del old[-1], wanted[-1]
        for index, item in enumerate(old):
            if index < len(wanted):
                self.edit_table((*path, index), item, wanted[index])
            else:
                self._removed.add((*path, index))
        self._add_sections((*path, len(old) - 1), path, wanted[len(old) :])

    def _is_headed(self, path: KeyPath) -> bool:
        return path in self._homes and self._homes[path][1] == path

    def _add_sections(self, below: KeyPath, path: KeyPath, value: Table | list[Table]) -> None:
        number = self._homes[self._last_headers[below]][0] if below else len(self._lines) - 1
        self._new_sections[number] += sections(path, value)


def _split(text: str) -> Iterator[tuple[re.Match[str], int, int]]:
    """For each line: its header or key, where its value ends, and where it ends itself."""
    end = 0
    while end < len(text) and (opening := _OPENING.match(text, end)):
        depth = 0
        for token in _TOKEN.finditer(text, opening.end()):
            depth += _DEPTH.get(token[0], 0)
            if depth == 0 and token[0][0] in "#\n":
                break
        end = text.index("\n", token.start()) + 1
        yield opening, token.start(), end


def split_key(dotted: str) -> list[str]:
    """The names in a dotted key. Raises `ValueError` if it has quotes and is no TOML key."""
    if '"' not in dotted and "'" not in dotted:
        return [key.strip() for key in dotted.split(".")]
    keys, table = [], tomllib.loads(f"{dotted} = 0")
    while isinstance(table, dict):
        ((key, table),) = table.items()
        keys.append(key)
    return keys
