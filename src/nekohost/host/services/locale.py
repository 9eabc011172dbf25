"""The user's language, which plugins are told so that they can speak it."""

import asyncio
import locale
import os
import re
import sys
from pathlib import Path

from nekohost.host.services.conversation import Conversation
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_optional_text, write_atomically

_TAG = re.compile(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}")


class UserLocale:
    """The one that the user chose. Until then, that of their browser, or else the system's."""

    def __init__(self, path: Path, conversation: Conversation) -> None:
        self._path = path
        self._conversation = conversation
        self._chosen = ""
        self._saving = asyncio.Lock()

    def load(self) -> None:
        saved = read_optional_text(self._path).strip()
        self._chosen = saved if is_locale(saved) else ""
        self._conversation.set_locale(self._chosen or _system_locale())

    async def choose(self, tag: str) -> None:
        _check(tag)
        async with self._saving:
            if tag != self._chosen:
                await asyncio.to_thread(write_atomically, self._path, tag.encode())
            self._chosen = tag
            self._conversation.set_locale(tag)

    def suggest(self, tag: str) -> None:
        """Use it until the host stops, unless one has been chosen."""
        _check(tag)
        self._conversation.set_locale(self._chosen or tag)


def is_locale(tag: str) -> bool:
    return _TAG.fullmatch(tag) is not None


def _check(tag: str) -> None:
    if not is_locale(tag):
        message = f"{tag[:64]!r} is not a locale. Write it like en, ja or zh-CN."
        raise HostError(Code.VALIDATION_ERROR, message)


def _system_locale() -> str:
    if sys.platform == "win32":
        import ctypes

        name = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    else:
        name = os.getenv("LC_ALL") or os.getenv("LC_MESSAGES") or os.getenv("LANG") or ""
    tag = _TAG.match(name.replace("_", "-"))
    return tag[0] if tag else "en"
