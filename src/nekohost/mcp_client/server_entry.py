"""One server's item in a file of MCP servers, in the spellings of the usual clients."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias
from urllib.parse import unquote, urlsplit

import msgspec

from nekohost.support.environment import environment_for_children
from nekohost.wire.messages import Table

Transport: TypeAlias = Literal["stdio", "http", "sse"]

_VARIABLE = re.compile(r"\$\{(?:(?P<scope>env|input):)?(?P<name>[\w-]+?)(?::-(?P<default>.*?))?\}")
_TRANSPORTS = {"stdio": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}
_OTHER_SPELLINGS = {"serverUrl": "url", "httpUrl": "url", "transport": "type"}
_SHORTEST_SECRET = 6


class OAuthClient(msgspec.Struct, rename="camel", omit_defaults=True):
    """For an authorization server at which a client cannot register itself."""

    client_id: str = ""
    client_secret: str = ""
    issuer: str = ""
    scopes: list[str] | None = None


class ServerEntry(msgspec.Struct, omit_defaults=True):
    type: Transport | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    oauth: OAuthClient = msgspec.field(default_factory=OAuthClient)
    disabled: bool = False

    @property
    def transports(self) -> list[Transport]:
        """Those to try, in order."""
        if self.command:
            return ["stdio"]
        if self.type in ("http", "sse"):
            return [self.type]
        is_sse = urlsplit(self.url).path.rstrip("/").endswith("/sse")
        return ["sse", "http"] if is_sse else ["http", "sse"]

    @property
    def can_sign_in(self) -> bool:
        """Whether it is at a URL, and brings no authorization of its own."""
        has_own = "authorization" in map(str.lower, self.headers)
        return not (self.command or has_own or "@" in urlsplit(self.url).netloc)

    def without_secrets(self, text: str, *more: str) -> str:
        """Errors tend to quote the URL or a header, and other plugins can read them."""
        values = [*self.env.values(), *self.headers.values(), self.oauth.client_secret, *more]
        words = [word for value in self.headers.values() for word in value.split()[1:]]
        query = [pair.partition("=")[2] for pair in self.url.partition("?")[2].split("&")]
        secrets = [self.url, *values, *words, *query, *map(unquote, query)]
        for secret in sorted(secrets, key=len, reverse=True):  # One may hold another.
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return text


def entry_as_written(item: object) -> ServerEntry:
    """With its variables still in it. Raises `ValueError`."""
    if not isinstance(item, dict):
        raise ValueError("it must be an object")
    given = {_OTHER_SPELLINGS.get(key, key): value for key, value in _present(item).items()}
    if isinstance(kind := given.get("type"), str):
        given["type"] = _TRANSPORTS.get(re.sub("[-_ ]", "", kind.lower()))
        if given["type"] is None:
            raise ValueError(f'its type is {kind[:40]!r}. Use "stdio", "http" or "sse"')
    if isinstance(given.get("args"), list):
        given["args"] = list(map(_as_text, given["args"]))
    for key in ("env", "headers"):
        if isinstance(given.get(key), dict):
            given[key] = {name: _as_text(value) for name, value in _present(given[key]).items()}
    return msgspec.convert(given, ServerEntry)


def readable_part(item: object) -> ServerEntry:
    """As written, less each faulty key, so that mending one in a form loses no other."""
    sound: Table = {}
    for key, value in item.items() if isinstance(item, dict) else ():
        with suppress(ValueError):
            entry_as_written({key: value})
            sound[key] = value
    return entry_as_written(sound)


def usable_entry(item: object, file: Path) -> ServerEntry:
    """With its variables filled in. Raises `ValueError`."""
    entry = with_texts(entry_as_written(item), partial(_VARIABLE.sub, partial(_variable, file)))
    if not (entry.command or entry.url):
        raise ValueError("it needs a command or a url")
    if not (entry.command or _is_web_address(entry.url)):
        raise ValueError("its url must begin with http:// or https://, and name a host")
    return entry


def with_texts(entry: ServerEntry, change: Callable[[str], str]) -> ServerEntry:
    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: changed(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    return msgspec.convert(changed(msgspec.to_builtins(entry)), ServerEntry)


def unknown_keys(item: object) -> Table:
    """What another client has put in an item."""
    known = {*ServerEntry.__struct_fields__, *_OTHER_SPELLINGS}
    return {k: v for k, v in item.items() if k not in known} if isinstance(item, dict) else {}


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # Its message would quote the URL.
        return False


def _present(table: Table) -> Table:
    return {key: value for key, value in table.items() if value is not None}


def _as_text(value: object) -> object:
    return msgspec.json.encode(value).decode() if isinstance(value, int | float) else value


def _variable(file: Path, reference: re.Match[str]) -> str:
    name, default = reference["name"], reference["default"]
    if reference["scope"] == "input":
        raise ValueError(f"only VS Code can ask for {reference[0]}. Use an environment variable")
    workspace = file.parent.parent if file.parent.name in (".vscode", ".cursor") else file.parent
    editors = {"userHome": str(Path.home()), "workspaceFolder": str(workspace)}
    environment = environment_for_children()
    value = editors.get(name, environment.get(name.upper() if os.name == "nt" else name))
    if default is not None:
        return value or default
    if value is None:
        raise ValueError(f"the environment variable {name} is not set")
    return value
