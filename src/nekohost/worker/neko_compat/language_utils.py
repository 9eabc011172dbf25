"""`utils.language_utils`: the user's locale, as one of the languages that N.E.K.O has."""

from collections.abc import Callable
from typing import Any

_LANGUAGES = ("zh", "en", "ja", "ko", "ru", "es", "pt")
_TRADITIONAL = {"tw", "hk", "mo", "hant"}


def _subtags(code: object) -> list[str]:
    return str(code or "").strip().lower().replace("_", "-").split("-")


def is_supported_language_code(code: object) -> bool:
    return _subtags(code)[0] in _LANGUAGES


def normalize_language_code(code: object, format: str = "short") -> str:
    language, *rest = _subtags(code)
    if language == "zh" and format == "full":
        return "zh-TW" if _TRADITIONAL.intersection(rest) else "zh-CN"
    return language if language in _LANGUAGES else "en"


def offered_names(locale: Callable[[], str]) -> dict[str, Any]:
    return {
        "get_global_language": lambda: normalize_language_code(locale()),
        "get_global_language_full": lambda: normalize_language_code(locale(), "full"),
        "is_supported_language_code": is_supported_language_code,
        "normalize_language_code": normalize_language_code,
    }
