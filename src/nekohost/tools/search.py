"""Finding the tools that fit a request: by manifests' keywords first, then by BM25."""

import re
import sqlite3
import unicodedata
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

from nekohost.host import Plugin
from nekohost.host.plugins.plugin_views import text_of
from nekohost.tools.tool import Tool

MAX_QUERY_CHARACTERS = 2000
MAX_QUERY_TERMS = 64

_HAN = "\u3400-\u9fff\uf900-\ufaff"
_UNSPACED = f"{_HAN}\u3041-\u30fa\u30fc\uac00-\ud7af"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class ToolIndex:
    """It may be built on another thread than the one that searches it."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = tools
        self._rows_of: dict[Plugin, list[int]] = {}
        for row, tool in enumerate(tools):
            self._rows_of.setdefault(tool.plugin, []).append(row)
        self._keywords = [
            (plugin, _matcher(keyword)) for plugin in self._rows_of for keyword in _keywords(plugin)
        ]
        about = {plugin: _indexed(_plugin_text(plugin)) for plugin in self._rows_of}
        documents = [(_indexed(_tool_text(tool)), about[tool.plugin]) for tool in tools]
        holders = Counter(term for texts in documents for term in {*" ".join(texts).split()})
        self._common = {term for term, count in holders.items() if count > len(tools) / 2}

        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute(
            "CREATE VIRTUAL TABLE tools USING fts5(tool, plugin, content='', tokenize='porter')"
        )
        self._db.executemany(
            "INSERT INTO tools(rowid, tool, plugin) VALUES (?, ?, ?)",
            ((row, *texts) for row, texts in enumerate(documents)),
        )
        self._db.commit()

    def search(self, query: str, limit: int) -> list[Tool]:
        """The best first. Plugins whose keywords match get up to half of the places outright."""
        query = query[:MAX_QUERY_CHARACTERS]
        terms = list(dict.fromkeys(_terms(query)))[:MAX_QUERY_TERMS]
        # BM25 gives no weight to a term that most tools have, yet ranking by it takes the longest.
        ranked = self._ranked([t for t in terms if t not in self._common]) or self._ranked(terms)
        named = dict.fromkeys(plugin for plugin, matches in self._keywords if matches(query))
        shortlist = [row for row in ranked if self._tools[row].plugin in named]
        shortlist += [row for plugin in named for row in self._rows_of[plugin]]
        shortlist = list(dict.fromkeys(shortlist))
        rows = dict.fromkeys([*shortlist[: (limit + 1) // 2], *ranked[:limit], *shortlist])
        return [self._tools[row] for row in list(rows)[:limit]]

    def _ranked(self, terms: list[str]) -> list[int]:
        if not terms:
            return []
        found = self._db.execute(
            "SELECT rowid FROM tools(?) ORDER BY bm25(tools, 3, 1) LIMIT 200",
            [" OR ".join(f'"{term}"' for term in terms)],
        )
        return [row for (row,) in found]


def _terms(text: str) -> Iterator[str]:
    """Words. Scripts that have no spaces give pairs of characters, and each ideograph alone."""
    text = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", text))
    for unspaced, word in _RUNS.findall(text):
        if word:
            yield word.lower()
        else:
            yield from (unspaced[i : i + 2] for i in range(len(unspaced) - 1))
            yield from _HAN_CHARACTER.findall(unspaced)


def _indexed(text: str) -> str:
    return " ".join(_terms(text))


def _tool_text(tool: Tool) -> str:
    """In every language that the plugin has, since the user may write in any of them."""
    i18n, texts = tool.plugin.i18n, [tool.handler.name, tool.handler.description]
    locales = [None, *i18n.messages]
    translated = (str(i18n.resolve(text, locale=each)) for text in texts for each in locales)
    return " ".join(dict.fromkeys([tool.own_name, *translated]))


def _plugin_text(plugin: Plugin) -> str:
    keys, locales = ("name", "short_description", "description"), [None, *plugin.i18n.messages]
    translated = (text_of(plugin, key, locale) for key in keys for locale in locales)
    return " ".join(dict.fromkeys([plugin.id, *translated, *_keywords(plugin)]))


def _keywords(plugin: Plugin) -> list[str]:
    return list(filter(None, plugin.manifest.plugin.keywords)) if plugin.manifest else []


@lru_cache(maxsize=4096)
def _matcher(keyword: str) -> Callable[[str], bool]:
    """A keyword is a regular expression, or plain text if it is not a valid one.

    Pydantic's engine takes linear time. With `re`, a plugin's pattern could stall the host.
    """
    with suppress(SchemaError):
        return SchemaValidator(core_schema.str_schema(pattern=f"(?i){keyword}")).isinstance_python
    return lambda text: keyword.casefold() in text.casefold()
