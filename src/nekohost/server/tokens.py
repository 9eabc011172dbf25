"""Named tokens, with which scripts and MCP clients call plugins but cannot manage the host."""

import hashlib
import re
import secrets
import time
from collections.abc import Iterable

from nekohost.host.calls.callers import Token
from nekohost.support.errors import Code, HostError
from nekohost.support.json_file import JsonFile
from nekohost.support.layout import Layout
from nekohost.support.signals import Signal

MAX_TOKENS = 1000
MAX_PLUGINS = 1000
_NAME = re.compile(r"\w([\w .-]{0,62}\w)?")
_PLUGIN_ID = re.compile(r"[^\s,/*]{1,256}")

_FOR_EVERY_TOKEN = re.compile(
    r"POST /api/call/.+|POST /runs|GET /runs/[^/]+(/export)?|POST /runs/[^/]+/cancel"
    r"|GET /plugins|(GET|POST|DELETE) /mcp",
    re.DOTALL,
)


def opens(token: Token, method: str, path: str) -> bool:
    """A route that is not named here is closed to every named token."""
    if _FOR_EVERY_TOKEN.fullmatch(f"{method} {path}"):
        return True
    return token.bridge and path.startswith("/api/bridge/")


class Tokens:
    """Each is kept under the SHA-256 of its secret, which is too long to guess from that."""

    def __init__(self, layout: Layout) -> None:
        """The data folder must be locked."""
        self.revoked: Signal[Token] = Signal()
        self._file = JsonFile(
            layout.own / "tokens.json", dict[str, Token], "Deleting it revokes every named token."
        )
        self._file.load()

    def all(self) -> list[Token]:
        return sorted(self._file.items.values(), key=lambda token: token.name)

    def find(self, secret: bytes) -> Token | None:
        return self._file.items.get(_digest(secret))

    async def create(
        self, name: str, plugins: Iterable[str] | None, *, bridge: bool = False
    ) -> tuple[Token, str]:
        """Also returns the secret, which nobody can learn again."""
        token = Token(_checked_name(name), _checked_plugins(plugins), time.time(), bridge)
        secret = f"nkh_{secrets.token_urlsafe(32)}"

        def add(_: object) -> Token:
            if self._digest_of(name):
                message = f"There is already a token {name!r}. Revoke it, or choose another name."
                raise HostError(Code.CONFLICT, message)
            if len(self._file.items) >= MAX_TOKENS:
                raise HostError(Code.TOO_LARGE, f"There are {MAX_TOKENS:,} tokens. Revoke some.")
            return token

        await self._file.update(_digest(secret.encode()), add)
        return token, secret

    async def revoke(self, name: str) -> Token:
        if (digest := self._digest_of(name)) is None:
            message = f"There is no token {name[:64]!r}. `nekohost token list` shows them all."
            raise HostError(Code.NOT_FOUND, message)
        token = self._file.items[digest]
        await self._file.update(digest, lambda _: None)
        self.revoked.emit(token)
        return token

    def _digest_of(self, name: str) -> str | None:
        return next((key for key, each in self._file.items.items() if each.name == name), None)


def _digest(secret: bytes) -> str:
    return hashlib.sha256(secret).hexdigest()


def _checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        rule = "Use up to 64 letters and digits, with spaces, dots or hyphens between them."
        raise HostError(Code.VALIDATION_ERROR, f"{name[:80]!r} cannot name a token. {rule}")
    return name


def _checked_plugins(plugins: Iterable[str] | None) -> tuple[str, ...] | None:
    if plugins is None:
        return None
    ids = tuple(sorted(set(plugins)))
    if not 0 < len(ids) <= MAX_PLUGINS:
        message = f"A token is for 1 to {MAX_PLUGINS:,} plugins, or else for all of them."
        raise HostError(Code.VALIDATION_ERROR, message)
    for each in ids:
        if not (_PLUGIN_ID.fullmatch(each) and each.isprintable()):
            message = f"{each[:80]!r} is not a plugin's id. `nekohost list` shows the ids."
            raise HostError(Code.VALIDATION_ERROR, message)
    return ids
