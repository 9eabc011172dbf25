"""Which NATS server to use, and the proof of who we are."""

import os
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from nats.aio.client import RawCredentials, Server

from nekohost.support.addresses import is_loopback
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_text

CREDENTIALS_VARIABLE = "NEKOHOST_NATS_CREDS"
AUTHORITY_VARIABLE = "NEKOHOST_NATS_CA"
RECONNECT_SECONDS = 0.5
ENCODING_ADVICE = (
    "Percent-encode the special characters of a secret in the URL: "
    "# as %23, / as %2F, ? as %3F, : as %3A, [ as %5B, ] as %5D and % as %25"
)


class Access:
    """Raises `HostError`, before anything is sent, if the server cannot be used safely."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("nats", "tls") or not parts.hostname or parts.port == 0:
                raise ValueError
            if "@" in parts.path + parts.query + parts.fragment:
                raise ValueError  # What was taken for the host is the start of the secret.
        except ValueError:
            message = "The NATS URL must be nats://SECRET@host:port or tls://SECRET@host:port."
            raise HostError(Code.VALIDATION_ERROR, f"{message} {ENCODING_ADVICE}.") from None
        self._hostname = parts.hostname
        self.address = parts.netloc.rpartition("@")[2]
        """The URL's host and port. Unlike the URL, it may be shown."""
        self.options: dict[str, Any] = {"servers": f"{parts.scheme}://{self.address}"}
        """For `Client.connect`."""

        if parts.scheme == "tls":
            self.options["tls"] = _tls_context(os.environ.get(AUTHORITY_VARIABLE))
        elif is_loopback(parts.hostname):
            self.options["reconnect_to_server_handler"] = self._same_machine
        else:
            raise HostError(
                Code.FORBIDDEN,
                f"A plain connection to {self.address} would show the secret and every call to "
                "the network. Give the NATS server a TLS certificate, and use tls:// in the URL.",
            )
        if path := os.environ.get(CREDENTIALS_VARIABLE):
            self.options["user_credentials"] = _credentials(Path(path).expanduser())
        elif parts.password is not None:  # The client would not decode what it finds in a URL.
            self.options["user"] = unquote(parts.username or "")
            self.options["password"] = unquote(parts.password)
        elif parts.username:
            self.options["token"] = unquote(parts.username)

    def _same_machine(self, servers: list[Server], _info: object) -> tuple[Server, float]:
        """A server may advertise others, which a plain connection must not follow."""
        return next(it for it in servers if it.uri.hostname == self._hostname), RECONNECT_SECONDS


def _tls_context(authority: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=authority and Path(authority).expanduser())
    except OSError as error:
        message = f"{AUTHORITY_VARIABLE} must name a PEM certificate, but {authority}: {error}."
        raise HostError(Code.INVALID_FILE, message) from error


def _credentials(path: Path) -> RawCredentials:
    """The client would hang on another kind of file, and misread one with CRLF."""
    text = read_text(path)
    if "BEGIN NATS USER JWT" not in text or "BEGIN USER NKEY SEED" not in text:
        message = f"{path} is not a NATS .creds file: it lacks the user's JWT or NKey seed."
        raise HostError(Code.INVALID_FILE, f"{message} Correct {CREDENTIALS_VARIABLE}.")
    return RawCredentials(text)
