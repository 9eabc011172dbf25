"""The rights that installing a plugin grants: those that it declares, or else the usual ones."""

import re
from pathlib import Path

from nekohost.host.manifest import Manifest
from nekohost.support.sources import is_in_any, read_sources
from nekohost.wire.rights import CONVERSATION, MODEL, NETWORK, PERMISSION_IDS, PROGRAMS, Right

_STORES = r"(conversations|memory|frames|events|messages)"
_SIGNS_OF_USE = {
    CONVERSATION: re.compile(
        rf"""(?i:bus)\b["',)\s]*(None\))?[.,]\s*["']?{_STORES}\b|getattr\(\s*\w*bus\b"""
        r"""|@[\w.]*\bmessage\(|\bmessage\s+as\b|event_type\s*=\s*["']message["']"""
        r"|latest_user_request".encode()
    ),
    MODEL: re.compile(rb"""ctx\b["',\s]*\.?models\b|get_model_api_config|\bllm_client\b"""),
}


def default_rights(manifest: Manifest) -> frozenset[Right]:
    """It reads the plugin's source. A use that it misses is refused, and then offered to the user."""
    used = _used_by_source(manifest.folder)
    if manifest.document["plugin"].get("models"):
        used.add(MODEL)
    if manifest.permissions is None:
        return frozenset({NETWORK, PROGRAMS, *used})
    required, asked = (
        {Right(kind) for id in table if (kind := PERMISSION_IDS.get(id))}
        for table in (manifest.permissions.require, manifest.permissions.ask)
    )
    whole = {right for right in required if not right.has_target}
    return frozenset(whole | (used & {MODEL} - asked))


def _used_by_source(folder: Path) -> set[Right]:
    sources = read_sources(folder).values()
    return {right for right, sign in _SIGNS_OF_USE.items() if is_in_any(sign, sources)}
