"""What a plugin may do beyond its own folders. The host keeps the record, and both ends use it."""

import os
import re
import shlex
import sys
from enum import StrEnum
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import Literal, TypeAlias

from msgspec import Struct

from nekohost.support.errors import Code, HostError

MAX_TARGET_CHARACTERS = 1024

ConfinementLevel: TypeAlias = Literal["sandboxed", "guarded", "none"]


class RightKind(StrEnum):
    NETWORK = "network"
    PROGRAMS = "programs"
    CONVERSATION = "conversation"
    MODEL = "model"
    DESKTOP = "desktop"
    READ = "read"
    WRITE = "write"
    ENV = "env"
    CALL = "call"
    EVERYTHING = "everything"


_TARGETS = {
    RightKind.READ: "PATH",
    RightKind.WRITE: "PATH",
    RightKind.ENV: "NAME",
    RightKind.CALL: "PLUGIN",
}
_PLAIN_WORDS = {
    RightKind.NETWORK: "use the network",
    RightKind.PROGRAMS: "start other programs",
    RightKind.CONVERSATION: "read your conversation, and what other plugins are asked and say",
    RightKind.MODEL: "use your model",
    RightKind.DESKTOP: "use your screen, keyboard and sound",
    RightKind.READ: "read {}",
    RightKind.WRITE: "read and change {}",
    RightKind.ENV: "read the environment variable {}",
    RightKind.CALL: "call the plugin {}, and so use what that one may do",
    RightKind.EVERYTHING: "do everything that you can do, with no confinement",
}

_CHECKED_BY_HOST = (RightKind.CONVERSATION, RightKind.MODEL, RightKind.CALL)

PERMISSION_IDS: dict[str, RightKind | None] = {
    "system.network:connect": RightKind.NETWORK,
    "system.network:listen": RightKind.NETWORK,
    "system.fs:read": RightKind.READ,
    "system.fs:write": RightKind.WRITE,
    "system.process:spawn": RightKind.PROGRAMS,
    "system.env:read": RightKind.ENV,
    "plugin_sdk.models:invoke": RightKind.MODEL,
    "plugin_sdk.main_agent.conversations:read": RightKind.CONVERSATION,
    "plugin_sdk.main_agent.memory:read": RightKind.CONVERSATION,
    "plugin_sdk.main_agent.messages:push": None,
}
"""N.E.K.O's names, as a manifest declares them, and the right that each needs."""


class Right(Struct, frozen=True, order=True, array_like=True):
    kind: RightKind
    target: str = ""
    """The path, variable or plugin that it is about."""

    @classmethod
    def parse(cls, text: str) -> "Right":
        """From the form that `str` gives, such as "network" or "read=/srv/music"."""
        name, has_target, target = text.partition("=")
        kind = next((each for each in RightKind if each == name), None)
        if kind is None or (kind in _TARGETS) != bool(has_target):
            forms = (f"{each}={_TARGETS[each]}" if each in _TARGETS else each for each in RightKind)
            raise _malformed(text, f"Use one of {', '.join(forms)}")
        if len(target) > MAX_TARGET_CHARACTERS or re.search(r"[\x00-\x1f\x7f-\x9f]", target):
            raise _malformed(text, "It is too long, or has a control character")
        if _TARGETS.get(kind) == "PATH":
            if not _as_path(target).is_absolute():
                raise _malformed(text, "Give the full path")
            return cls(kind, os.path.normpath(target) if os.path.isabs(target) else target)  # noqa: PTH117
        if has_target and not re.fullmatch(r"[\w.()-]+", target):
            raise _malformed(text, f"Write one {_TARGETS[kind]} after the =")
        return cls(kind, target)

    def __str__(self) -> str:
        return f"{self.kind}={self.target}" if self.target else str(self.kind)

    @property
    def has_target(self) -> bool:
        return self.kind in _TARGETS

    @property
    def in_plain_words(self) -> str:
        """What follows "It may"."""
        return _PLAIN_WORDS[self.kind].format(self.target)

    def covers(self, other: "Right") -> bool:
        """Writing covers reading, and a folder covers all that is in it."""
        if other.kind in (RightKind.READ, RightKind.WRITE) and self.kind in (other.kind, "write"):
            return _as_path(other.target).is_relative_to(_as_path(self.target))
        return self == other or self.kind is RightKind.EVERYTHING


NETWORK = Right(RightKind.NETWORK)
PROGRAMS = Right(RightKind.PROGRAMS)
CONVERSATION = Right(RightKind.CONVERSATION)
MODEL = Right(RightKind.MODEL)
DESKTOP = Right(RightKind.DESKTOP)
EVERYTHING = Right(RightKind.EVERYTHING)


class Rights(Struct, frozen=True):
    granted: frozenset[Right] = frozenset()
    denied: frozenset[Right] = frozenset()
    """What the user has refused, and so no install or upgrade grants."""

    def allows(self, right: Right) -> bool:
        return right in self.granted or any(each.covers(right) for each in self.granted)

    def targets(self, kind: RightKind) -> list[str]:
        return sorted(each.target for each in self.granted if each.kind is kind)


def needs_restart(old: frozenset[Right], new: frozenset[Right]) -> bool:
    """The host checks some rights itself. The others are built into a worker as it starts."""
    return any(right.kind not in _CHECKED_BY_HOST for right in old ^ new)


def explain_refusal(plugin_id: str, right: Right, attempt: str) -> str:
    """`attempt` is what follows "tried to", such as "connect to example.com"."""
    refusal = f"Plugin '{plugin_id}' tried to {attempt}, which needs the right {right}."
    argument = _as_argument(str(right))
    command = f", or run: nekohost allow {plugin_id} {argument}" if argument else "."
    return f"{refusal} Allow it in the manager{command}"


def _as_argument(text: str) -> str | None:
    """A plugin chooses the path, and the user pastes it into a shell. None if that is not safe."""
    if sys.platform != "win32":
        return shlex.quote(text)
    return None if re.search(r'["$%!`“”„]', text) else f'"{text}"' if "=" in text else text


def _as_path(text: str) -> PurePath:
    """The plugin may be on a node that runs another system."""
    return PurePosixPath(text) if text.startswith("/") else PureWindowsPath(text)


def _malformed(text: str, remedy: str) -> HostError:
    return HostError(Code.VALIDATION_ERROR, f"{text[:200]!r} is not a right. {remedy}.")
