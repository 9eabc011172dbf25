"""References to translated text."""

from typing import Any

from nekohost.wire.messages import Table
from plugin.sdk.plugin.meta import non_blank


def tr(key: str, *, default: str = "", **params: Any) -> Table:
    """Stand for the text of `key`. Each viewer sees it in their own language."""
    reference = {"$i18n": non_blank(key, "key"), "default": default, "params": params}
    return {name: value for name, value in reference.items() if value}
