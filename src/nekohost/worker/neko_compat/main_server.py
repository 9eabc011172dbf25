"""The routes of N.E.K.O's main server that have a true answer here.

They are answered over the plugin's own link, so the host applies that plugin's rights.
"""

import hashlib
import json
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit

from nekohost.support.errors import HostError
from nekohost.wire.limits import MAX_RECORDS_PER_READ
from nekohost.wire.messages import TOOL_PREFIX, ListPlugins, Names, ReadBus, Table
from nekohost.wire.records import ConversationRecord, Query, decode_record
from plugin.sdk.plugin.link import HostLink, current_call

_TIMEOUT_SECONDS = 10
_SPEAKERS = {"user_message": "human", "assistant_message": "ai", "proactive_reply": "ai"}


def answer(method: str, url: str, names: Names, link: Callable[[], HostLink]) -> tuple[int, Table]:
    """The status and the JSON body."""
    parts, character = urlsplit(url), names.character
    query = dict(parse_qsl(parts.query))
    recent_file = f"recent_{character}.json"
    try:
        match method, parts.path.rstrip("/"):
            case "GET", "/api/characters/current_catgirl":
                return HTTPStatus.OK, {"current_catgirl": character}
            case "GET", "/api/characters":
                cards: Table = {character: {}} if character else {}
                return HTTPStatus.OK, {"猫娘": cards, "当前猫娘": character}
            case "GET", "/api/tools":
                if query.get("role", character) != character:
                    return HTTPStatus.NOT_FOUND, _failure(f"The only role is {character!r}.")
                tools = _tools(link(), character)
                return HTTPStatus.OK, {"ok": True, "tools_by_role": {character: tools}}
            case "GET", "/api/memory/recent_files":
                return HTTPStatus.OK, {"files": [recent_file]}
            case "GET", "/api/memory/recent_file":
                if query.get("filename") != recent_file:
                    return HTTPStatus.NOT_FOUND, _failure(f"The only file is {recent_file}.")
                return HTTPStatus.OK, _recent_turns(link())
    except HostError as error:
        return error.http_status, _failure(error.message)
    return HTTPStatus.NOT_IMPLEMENTED, _failure(
        f"{method} {parts.path} is a route of the N.E.K.O application that nekohost lacks. "
        "It has no avatar, voice, games, emotion or long-term memory."
    )


def _failure(reason: str) -> Table:
    return {"ok": False, "success": False, "error": reason}


def _tools(link: HostLink, character: str) -> list[Table]:
    return [
        {"name": event["id"].removeprefix(TOOL_PREFIX), "source": f"plugin:{plugin['plugin_id']}"}
        for plugin in link.request_blocking(ListPlugins(with_handlers=True), _TIMEOUT_SECONDS)
        for event in plugin["events"]
        if plugin["status"] == "running" and event["id"].startswith(TOOL_PREFIX)
        if event.get("role", character) == character
    ]


def _recent_turns(link: HostLink) -> Table:
    request = ReadBus(
        Query("conversations", MAX_RECORDS_PER_READ), current_call.get().context.get("run_id")
    )
    turns = [
        {"type": _SPEAKERS[turn.turn_type], "data": {"content": turn.content}}
        for turn in map(decode_record, link.request_blocking(request, _TIMEOUT_SECONDS).records)
        if isinstance(turn, ConversationRecord) and turn.turn_type in _SPEAKERS
    ]
    content = json.dumps(turns, ensure_ascii=False)
    return {"content": content, "fingerprint": hashlib.sha256(content.encode()).hexdigest()}
