"""The token, and the lesser secrets that browsers get in its place.

A browser sends its cookies to every port of 127.0.0.1, a plugin's own server included. So none of
these is a cookie: each is kept in the `localStorage` of the one origin that it is for.
"""

import hmac
import os
import re
import secrets
import time
from pathlib import Path

from starlette.requests import HTTPConnection

from nekohost.support.files import read_optional_text, read_text, write_atomically
from nekohost.support.layout import Layout

CODE_SECONDS = 600
MAX_CODES = 100
KEY_PARAMETER = "nekohost_key"
"""Carries a key in an address, for what cannot send a header."""
DERIVED_KEY = re.compile(rb"[0-9a-f]{40}")


def load_token(layout: Layout) -> str:
    return os.environ.get("NEKOHOST_TOKEN", "").strip() or _lasting_secret(layout.token)


class Credentials:
    """The keys are derived, so they outlast a restart and all end when the token changes."""

    def __init__(self, layout: Layout, token: str, port: int) -> None:
        self.token = token
        # With the salt, a plugin cannot guess a weak token from its page's key.
        self._secret = (_lasting_secret(layout.own / "salt") + token).encode()
        self._codes: dict[str, float] = {}
        self.session = self._derive("manager", port)
        """What a signed-in manager sends as its Bearer."""
        self.cli_session = self._derive("command line", port)
        """What commands send. Unlike a short token, it is never held up by someone's guesses."""

    def page_key(self, plugin_id: str, origin: str) -> str:
        """It begins with its `page_key_id`."""
        return f"{self.page_key_id(plugin_id, origin)}.{self._derive('page', plugin_id, origin)}"

    def page_key_id(self, plugin_id: str, origin: str) -> str:
        """No secret. A page tells by it whether the key that it has kept is still good."""
        return self._derive("id", plugin_id, origin)[:12]

    def sandbox_key(self, plugin_id: str) -> str:
        """For a page that has no origin to tell its plugin by."""
        return f"{plugin_id}:{self._derive('sandbox', plugin_id)}"

    def plugin_with(self, sandbox_key: str) -> str | None:
        plugin_id = sandbox_key.rpartition(":")[0]
        return (
            plugin_id if plugin_id and matches(sandbox_key, self.sandbox_key(plugin_id)) else None
        )

    def signature(self, path: str) -> str:
        """A key for `GET path` alone, so that a copied link to a picture gives away no more."""
        return self._derive("link", path)

    def issue_code(self) -> str:
        """A code that signs one browser in, soon. It may be seen in a command line."""
        code = secrets.token_urlsafe(18)
        self._codes[code] = time.time() + CODE_SECONDS
        if len(self._codes) > MAX_CODES:
            del self._codes[next(iter(self._codes))]
        return code

    def redeem_code(self, code: str) -> bool:
        return self._codes.pop(code, 0) > time.time()

    def _derive(self, *purpose: object) -> str:
        return hmac.new(self._secret, ascii(purpose).encode(), "sha256").hexdigest()[:40]


def matches(given: bytes | str, secret: str) -> bool:
    return hmac.compare_digest(given.encode() if isinstance(given, str) else given, secret.encode())


def bearer_in(headers: dict[bytes, bytes]) -> bytes:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    return given if scheme.lower() == b"bearer" else b""


def key_in_address(request: HTTPConnection) -> str:
    """It counts only for reading."""
    return request.query_params.get(KEY_PARAMETER, "") if request.scope["method"] == "GET" else ""


def _lasting_secret(file: Path) -> str:
    if not read_optional_text(file).strip():
        write_atomically(file, secrets.token_urlsafe(32).encode())
    return read_text(file).strip()
