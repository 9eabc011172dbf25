"""A download may have the id of an installed plugin, and would then get its data and rights."""

import re

from nekohost.host.packages.origin import Origin
from nekohost.support.phrases import phrased


def other_publisher(plugin_id: str, installed: Origin | None, offered: Origin | None) -> str | None:
    """A warning, if `offered` is a download from elsewhere than the installed version."""
    if offered is None or offered.kind == "file":
        return None
    if installed and (installed.kind, installed.publisher) == (offered.kind, offered.publisher):
        return None
    warning = (
        f"The installed {plugin_id} came from {installed.source if installed else 'elsewhere'}. "
        f"The one from {offered.source} takes its place, with its settings, data and rights."
    )
    return phrased(warning, "other_publisher", plugin=plugin_id, source=offered.source)


def names_plugin(origin: Origin, plugin_id: str) -> bool:
    """Whether the user, in giving this source, has said which plugin it is."""
    address = origin.source.partition("?")[0] if origin.kind == "url" else origin.publisher
    name = re.split(r"[/:]", origin.source if origin.kind == "market" else address)[-1]
    spelled = re.sub(r"[-_]", "[-_]", plugin_id)
    pattern = rf"(n\.e\.k\.o_plugin_)?{spelled}([-_]v?\d[\d.]*)?(\.neko-plugin|\.zip)?(#.*)?"
    return bool(re.fullmatch(pattern, name, re.IGNORECASE))
