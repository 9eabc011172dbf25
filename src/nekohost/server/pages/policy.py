"""Keeping the pages of a plugin that may not use the network off it too."""

from nekohost.host import Host
from nekohost.host.surfaces.static import static_url
from nekohost.wire.rights import NETWORK


def offline_policy(host: Host, plugin_id: str, main_origin: str) -> str | None:
    """A Content-Security-Policy for the plugin's panels and pages, or None if it has the right."""
    plugin = host.plugins.get(plugin_id)
    if plugin and plugin.rights.allows(NETWORK):
        return None
    paths = static_url(plugin_id), "/assets/", "/media/"
    places = " ".join(["'self'", *(main_origin + path for path in paths)])
    return f"default-src {places} data: blob: 'unsafe-inline' 'unsafe-eval'; form-action {places}"
