"""Showing a server's entry for editing, without its secrets."""

import hmac
import re
import secrets

from msgspec import structs

from nekohost.mcp_client.server_entry import ServerEntry, with_texts
from nekohost.support.environment import looks_secret
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import phrased

_KEY = secrets.token_bytes()
_MASK = re.compile(r"\[hidden [0-9a-f]{8}\]")
_ONLY_A_VARIABLE = re.compile(r"(Bearer )?\$\{(env:)?\w+\}|")
_LIKELY_SECRET = re.compile(
    r"(?<=://)[^/\s]+(?=@)"  # A user and password.
    r"|(?<==)[^&\s]+"  # A value in a query, or of an option.
    r"|(?<=: ).+"  # A header's value.
    r"|(?<![\w-])(?=[A-Za-z_-]*\d)[\w-]{20,}",  # What looks like a key.
    re.ASCII,
)


class Masks:
    """`entry` has a mask in place of each secret. A mask that comes back stands for that secret."""

    def __init__(self, saved: ServerEntry) -> None:
        self._secrets: dict[str, str] = {}
        earlier = ["", *saved.args]
        self.entry = structs.replace(
            saved,
            command=self._mask_within(saved.command),
            args=list(map(self._mask_argument, saved.args, earlier)),
            env={name: self._mask(value) for name, value in saved.env.items()},
            url=self._mask_within(saved.url),
            headers={name: self._mask(value) for name, value in saved.headers.items()},
            oauth=structs.replace(saved.oauth, client_secret=self._mask(saved.oauth.client_secret)),
        )

    def restore(self, edited: ServerEntry) -> ServerEntry:
        """Raises `HostError` rather than send a secret to another host than it was meant for."""
        has_moved = _host_of(edited.url) != _host_of(self.entry.url)

        def secret(mask: re.Match[str]) -> str:
            if has_moved or mask[0] not in self._secrets:
                message = "The server has changed, so type its hidden values again."
                raise HostError(Code.CONFLICT, phrased(message, "mcp_hidden_values"))
            return self._secrets[mask[0]]

        return with_texts(edited, lambda text: _MASK.sub(secret, text))

    def _mask(self, secret: str) -> str:
        if _ONLY_A_VARIABLE.fullmatch(secret):
            return secret
        mask = f"[hidden {hmac.new(_KEY, secret.encode(), 'sha256').hexdigest()[:8]}]"
        self._secrets[mask] = secret
        return mask

    def _mask_within(self, text: str) -> str:
        return _LIKELY_SECRET.sub(lambda found: self._mask(found[0]), text)

    def _mask_argument(self, argument: str, earlier: str) -> str:
        is_value = earlier.startswith("-") and "=" not in earlier and looks_secret(earlier)
        return self._mask(argument) if is_value else self._mask_within(argument)


def _host_of(url: str) -> tuple[str, str]:
    scheme, _, rest = url.partition("://")
    return scheme, re.split(r"[/?#\\]", rest)[0].rpartition("@")[2]
