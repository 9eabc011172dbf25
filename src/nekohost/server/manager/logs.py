"""Plugins' logs, as the manager shows and searches them."""

from contextlib import aclosing

from fastapi import APIRouter
from msgspec import Struct

from nekohost.host import Plugin
from nekohost.server.manager.previews import shortened
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json
from nekohost.support.log_files import LogLine
from nekohost.support.log_search import Level, LogFilter
from nekohost.support.text_search import search_terms

router = APIRouter()

MAX_LOG_LINES = 1000
MAX_LINE_CHARACTERS = 8000
MAX_LOG_CHARACTERS = 1_000_000
"""In one reply or event. A page paints nothing while it reads one."""


class PluginLogLine(Struct):
    plugin_id: str
    time: float
    level: str
    file: str
    line: int
    message: str

    @classmethod
    def of(cls, plugin_id: str, line: LogLine) -> "PluginLogLine":
        message = shortened(line.message, MAX_LINE_CHARACTERS)
        return cls(plugin_id, line.time, line.level, line.file, line.line, message)


class FoundLines(Struct):
    lines: list[PluginLogLine]
    has_earlier: bool


@router.get("/api/logs")
@replies(FoundLines)
async def search_logs(
    host: CurrentHost, plugin_id: str = "", q: str = "", level: Level = "DEBUG"
) -> Json:
    """The latest 1,000 lines, oldest first, that have every word of `q` and at least that `level`.

    All the log files of the plugin are searched or, without `plugin_id`, those of every plugin.
    """
    wanted = LogFilter(search_terms(q), level)
    newest: list[PluginLogLine] = []
    for plugin in [host.plugins[plugin_id]] if plugin_id else list(host.plugins):
        too_old = newest[-1].time if len(newest) > MAX_LOG_LINES else 0
        newest += await _newest_lines(plugin, wanted, too_old)
        newest.sort(key=lambda line: -line.time)
        del newest[MAX_LOG_LINES + 1 :]
    lines, characters = [], 0
    for line in newest[:MAX_LOG_LINES]:
        if (characters := characters + len(line.message)) > MAX_LOG_CHARACTERS:
            break
        lines.append(line)
    return Json(FoundLines(lines[::-1], has_earlier=len(lines) < len(newest)))


async def _newest_lines(plugin: Plugin, wanted: LogFilter, too_old: float) -> list[PluginLogLine]:
    found: list[PluginLogLine] = []
    async with aclosing(plugin.log.search(wanted)) as lines:
        async for line in lines:
            if len(found) > MAX_LOG_LINES or line.time < too_old:
                break
            found.append(PluginLogLine.of(plugin.id, line))
    return found
