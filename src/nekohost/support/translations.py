"""A plugin's translated text. The plugin and the host resolve it by the same rules."""

import logging
import os
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import msgspec

from nekohost.support.errors import HostError
from nekohost.support.plain_files import open_plain_file
from nekohost.support.sizes import KIB

logger = logging.getLogger(__name__)

MAX_CATALOG_BYTES = 512 * KIB
_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}|\{([\w.]+)\}")


class PluginI18n:
    """Flat catalogs of text, by locale."""

    def __init__(
        self, messages: Mapping[str, Mapping[str, Any]] | None = None, *, default_locale: str = "en"
    ) -> None:
        self.messages = dict(messages or {})
        self.default_locale = default_locale

    def t(self, key: str, *, locale: str | None = None, default: str = "", **params: Any) -> str:
        """The text for `key` in the nearest locale that has one; else `default`; else the key."""
        return self._translate(key, locale, default, params)

    def resolve(self, value: Any, *, locale: str | None = None) -> Any:
        """Copy `value` with every `tr` reference in it replaced by text."""
        if isinstance(value, list):
            return [self.resolve(item, locale=locale) for item in value]
        if not isinstance(value, dict):
            return value
        if isinstance(key := value.get("$i18n"), str):
            params = value.get("params")
            default = str(value.get("default") or "")
            return self._translate(key, locale, default, params if isinstance(params, dict) else {})
        return {name: self.resolve(item, locale=locale) for name, item in value.items()}

    def _translate(self, key: str, locale: str | None, default: str, params: dict[str, Any]) -> str:
        def fill(placeholder: re.Match[str]) -> str:
            value = params.get(placeholder[1] or placeholder[2])
            return placeholder[0] if value is None else str(value)

        texts = (self.messages.get(name, {}).get(key) for name in self._fallbacks(locale or ""))
        text = next((text for text in texts if isinstance(text, str)), default or key)
        return _PLACEHOLDER.sub(fill, text) if params else text

    def _fallbacks(self, locale: str) -> list[str]:
        language = locale.partition("-")[0]
        chinese = ["zh-CN"] if language.lower() == "zh" else []
        own = self.default_locale
        return [locale, language, *chinese, own, own.partition("-")[0], "en"]


def load_translations(
    folder: Path,
    *,
    default_locale: str = "en",
    pinned: Callable[[Path], AbstractContextManager[Path]] = nullcontext,
) -> PluginI18n:
    """Read each `<locale>.json` in `folder`. One that cannot be used is logged and skipped."""
    messages = {}
    for path in sorted(Path(folder).glob("*.json")) if os.path.isdir(folder) else ():  # noqa: PTH112
        try:
            with pinned(path) as file:
                messages[path.stem] = _read_catalog(file)
        except HostError as error:
            logger.warning("A catalog is skipped: %s", error.message)
        except (OSError, ValueError, RecursionError) as error:
            logger.warning("%s is skipped: %s. Save it as one JSON object in UTF-8.", path, error)
    return PluginI18n(messages, default_locale=default_locale)


def _read_catalog(path: Path) -> dict[str, Any]:
    with open_plain_file(path) as file:
        content = file.read(MAX_CATALOG_BYTES + 1)
    if len(content) > MAX_CATALOG_BYTES:
        raise ValueError(f"it is over {MAX_CATALOG_BYTES:,} bytes")
    catalog = msgspec.json.decode(content.decode("utf-8-sig"))
    if not isinstance(catalog, dict):
        raise ValueError("it is not an object")
    return catalog
