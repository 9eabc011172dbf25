"""Keeping the pages of a plugin that may not use the network off it too.

Every browser enforces the Content-Security-Policy, which covers what a page loads and posts.
`Connection-Allowlist` also covers navigation, WebRTC and DNS, but only Chromium has it. In the
others, web/frame/fence.ts keeps a page in the manager from navigating away.
"""

from nekohost.host import Host
from nekohost.host.surfaces.static import static_url
from nekohost.wire.rights import NETWORK

NO_DNS_PREFETCH = b"x-dns-prefetch-control", b"off"
"""Without it, Firefox looks up the host of every link, and a host name can carry data."""


def is_offline(host: Host, plugin_id: str) -> bool:
    plugin = host.plugins.get(plugin_id)
    return not (plugin and plugin.rights.allows(NETWORK))


def offline_headers(plugin_id: str, main_origin: str) -> list[tuple[bytes, bytes]]:
    paths = static_url(plugin_id), "/assets/", "/media/"
    places = " ".join(["'self'", *(main_origin + path for path in paths)])
    policy = f"default-src {places} data: blob: 'unsafe-inline' 'unsafe-eval'; form-action {places}"
    # The host redirects only among its own origins.
    allowlist = f'(response-origin "{main_origin}");redirects=allow;webrtc=block'
    return [
        (b"content-security-policy", policy.encode()),
        (b"connection-allowlist", allowlist.encode()),
        NO_DNS_PREFETCH,
    ]
