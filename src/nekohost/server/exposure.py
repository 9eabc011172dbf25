"""How the host is reached from beyond 127.0.0.1: through a proxy, or on a trusted network."""

import re
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.types import Scope

from nekohost.support.addresses import is_loopback
from nekohost.support.errors import Code, HostError

Headers = dict[bytes, bytes]

LOOPBACK = "127.0.0.1"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_ADDRESS_AS_HOST = re.compile(r"(localhost|\d+(\.\d+){3}|\[[\da-f:]+\])(:\d+)?")
_SET_BY_PROXIES = (b"x-forwarded-for", b"x-forwarded-host", b"x-forwarded-proto", b"forwarded")
_REMEDY = (
    "Put a proxy with TLS in front and name it with --public-url https://NAME, or add "
    "--trusted-network if nobody else can listen on that network."
)


class Visit(NamedTuple):
    """A request that has not come straight to 127.0.0.1."""

    origin: str
    """The one that its sender sees."""
    address: str
    """The sender's, also where a proxy is in between."""

    @property
    def visitor(self) -> str:
        """The address, or its network for IPv6, where one machine has many."""
        is_v6 = ":" in self.address
        return str(IPv6Network((self.address, 64), strict=False)) if is_v6 else self.address


class Exposure:
    """Raises `HostError` for settings under which a token would cross a network in clear."""

    def __init__(
        self, host: str = LOOPBACK, public_url: str | None = None, *, trusted: bool = False
    ) -> None:
        self.address = _address_in(host)
        self.public_origin = None if public_url is None else _origin_in(public_url)
        self.trusted = trusted
        self.is_open = bool(self.public_origin or trusted or str(self.address) != LOOPBACK)
        public = urlsplit(self.public_origin or "")
        self.tls_origin = self.public_origin if public.scheme == "https" else None
        # A proxy may pass the name on without its port.
        self._public_names = {public.netloc, re.sub(r":\d+$", "", public.netloc)} - {""}
        if trusted or self.tls_origin:
            return
        if not self.address.is_loopback:
            raise _in_clear(f"--host {host}")
        if public.hostname and not is_loopback(public.hostname):
            raise _in_clear(f"--public-url {public_url}")

    def visit(self, scope: Scope, headers: Headers) -> Visit | None:
        """None for a request to 127.0.0.1 from this machine. Raises `HostError` to refuse one."""
        peer, (own, port) = scope["client"][0], scope["server"]
        is_nearby = peer == own or is_loopback(peer)
        name = headers.get(b"host", b"").decode("latin-1").lower()
        is_proxied = not headers.keys().isdisjoint(_SET_BY_PROXIES)
        is_local = is_nearby and own == LOOPBACK and name in (f"{own}:{port}", f"localhost:{port}")
        if is_local and not (is_proxied and self.public_origin):
            return None
        if not (is_nearby or self.trusted):
            message = "This request has crossed a network without TLS. Use the host's public URL."
            remedy = "If the proxy is on another machine, start the host with --trusted-network."
            raise HostError(Code.FORBIDDEN, f"{message} {remedy}")
        is_address = _ADDRESS_AS_HOST.fullmatch(name)
        if self.public_origin and (name in self._public_names or (is_proxied and is_address)):
            if self.tls_origin and headers.get(b"x-forwarded-proto") == b"http":
                raise HostError(Code.FORBIDDEN, f"Use {self.public_origin}, which has TLS.")
            # A proxy adds the last address. Those before it are the sender's word.
            forwarded = headers.get(b"x-forwarded-for", b"").decode("latin-1").rpartition(",")[2]
            sender = forwarded.strip() if is_nearby or self.tls_origin else ""
            return Visit(self.public_origin, _plain_address(sender) or _plain_address(peer))
        if is_address:  # Unlike a name, no other site can make it point here.
            return Visit(f"http://{name}", _plain_address(peer))
        message = f"This host does not answer to the name {name[:256]!r}."
        raise HostError(Code.FORBIDDEN, f"{message} Give it that name with --public-url.")

    def url_for_others(self, port: int) -> str | None:
        """Where another machine finds the host, as far as can be told here."""
        if self.public_origin or self.address.is_loopback:
            return self.public_origin
        address = _first_network_address() if self.address.is_unspecified else self.address
        if address is None:
            return None
        return f"http://[{address}]:{port}" if address.version == 6 else f"http://{address}:{port}"


def _in_clear(option: str) -> HostError:
    message = f"With {option}, tokens would cross the network unencrypted."
    return HostError(Code.VALIDATION_ERROR, f"{message} {_REMEDY}")


def _address_in(host: str) -> IPv4Address | IPv6Address:
    try:
        return ip_address(LOOPBACK if host == "localhost" else host.strip("[]"))
    except ValueError:
        message = f"--host takes an IP address of this machine, or 0.0.0.0 for all, not {host!r}."
        remedy = "A name goes in --public-url, and a port in --port."
        raise HostError(Code.VALIDATION_ERROR, f"{message} {remedy}") from None


def _origin_in(url: str) -> str:
    """As a browser writes it."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        name = (parts.hostname or "").encode("idna").decode()
        has_more = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
        if parts.scheme in _DEFAULT_PORTS and re.fullmatch(r"[\w.:-]+", name) and not has_more:
            port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
            return f"{parts.scheme}://{f'[{name}]' if ':' in name else name}{port}"
    message = f"--public-url takes an address like https://neko.example.com, not {url!r}."
    raise HostError(Code.VALIDATION_ERROR, f"{message} It may have a port, but no path.")


def _plain_address(text: str) -> str:
    """Empty if it is none."""
    try:
        address = ip_address(text)
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):  # As a number, it loses its zone, which is free text.
        return str(address.ipv4_mapped or IPv6Address(int(address)))
    return text


def _first_network_address() -> IPv4Address | None:
    import socket

    import psutil

    cards = psutil.net_if_addrs().values()
    found = (
        IPv4Address(it.address) for card in cards for it in card if it.family == socket.AF_INET
    )
    return next((each for each in found if not (each.is_loopback or each.is_link_local)), None)
