"""A file of MCP servers, as Claude Desktop, Cursor or VS Code writes it."""

import re
from pathlib import Path

import msgspec

from nekohost.mcp_client.server_entry import ServerEntry, usable_entry
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_optional_text, write_atomically
from nekohost.support.phrases import phrased
from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE, from_json, to_json

_TEXT = r'(?P<text>"(?:[^"\\]|\\.)*+")'
_COMMENT = re.compile(rf"{_TEXT}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_TEXT}|,(?=\s*[}}\]])")


class ServersFile:
    """What the file holds now. Its methods block, and raise `HostError`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        text = read_optional_text(path)
        bare = _COMMENT.sub(r"\g<text>", text)
        self._has_comments = bare != text
        try:
            self._document = from_json(_LAST_COMMA.sub(r"\g<text>", bare).strip() or "{}")
        except UNENCODABLE as error:
            raise HostError(Code.INVALID_FILE, f"{path} is not valid JSON: {error}.") from error
        self._key, self.items = self._find_servers()

    def item(self, name: str) -> object:
        if name not in self.items:
            raise HostError(Code.NOT_FOUND, f"{self._path} has no MCP server {name[:80]!r}.")
        return self.items[name]

    def entry(self, name: str) -> ServerEntry:
        try:
            return usable_entry(self.item(name), self._path)
        except ValueError as error:
            message = f"{self._path}: {self._key}.{name}: {error}."
            raise HostError(Code.INVALID_FILE, message) from None

    def save(self) -> None:
        """Write `items`, and all else that the file held."""
        if self._has_comments:
            message = f"{self._path} has comments, which saving would lose. Edit it by hand."
            raise HostError(Code.CONFLICT, phrased(message, "mcp_comments", file=self._path))
        write_atomically(self._path.resolve(), msgspec.json.format(to_json(self._document)) + b"\n")

    def _find_servers(self) -> tuple[str, Table]:
        if isinstance(holder := self._document, dict):
            if "mcpServers" not in holder and isinstance(holder.get("mcp"), dict):
                holder = holder["mcp"]  # VS Code's settings.json
            key = "servers" if "servers" in holder and "mcpServers" not in holder else "mcpServers"
            if not holder:
                holder[key] = {}
            if isinstance(holder.get(key), dict):
                return key, holder[key]
        form = '{"mcpServers": {"name": {"command": "..."}}}'
        raise HostError(Code.INVALID_FILE, f"{self._path} must have the form {form}.")
