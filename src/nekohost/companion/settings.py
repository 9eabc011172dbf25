"""The character and the model, as the user has set them."""

import asyncio
import os
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, inspect, structs

from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_text, write_atomically
from nekohost.wire.messages import Table

FORMAT = 1
_VARIABLES = {"url": "NEKOHOST_MODEL_URL", "model": "NEKOHOST_MODEL", "key": "NEKOHOST_MODEL_KEY"}

_Name = Annotated[str, Meta(min_length=1, max_length=64)]


class Settings(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    character: _Name = "Neko"
    user: _Name = "User"
    persona: Annotated[str, Meta(max_length=8000)] = (
        "You are a warm, playful cat-eared companion. You keep your replies short."
    )
    url: Annotated[str, Meta(max_length=2000)] = ""
    model: Annotated[str, Meta(max_length=200)] = ""
    key: Annotated[str, Meta(max_length=4000)] = ""
    vision: bool = True
    tools: bool = True
    context_tokens: Annotated[int, Meta(ge=2000, le=2_000_000)] = 16_000
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120
    """How long the model may stay silent."""
    unprompted_per_hour: Annotated[int, Meta(ge=0, le=3600)] = 30
    """How many replies each plugin may set off."""

    def __post_init__(self) -> None:
        address = urlsplit(self.url)
        is_sound = address.scheme in ("http", "https") and address.hostname and address.port != 0
        if self.url and not (is_sound and self.url.isprintable() and "@" not in address.netloc):
            raise ValueError("url must look like https://host/v1, with no password in it")
        if not (self.key.isascii() and self.key.isprintable()):
            raise ValueError("key has a character that no key has. Copy it again")

    @property
    def has_model(self) -> bool:
        return bool(self.url and self.model)


class SettingsFile:
    """The environment's variables win over the file. Its key is never written there."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._saving = asyncio.Lock()
        self._saved = self.current = Settings()
        self._from_environment = {
            field: value
            for field, variable in _VARIABLES.items()
            if (value := os.environ.get(variable, "").strip())
        }
        self.problem: HostError | None = None
        """Why the defaults are in use. Plugins run all the same, and the file is left alone."""
        try:
            self._saved = self._read() if path.exists() else self._saved
            self.current = _changed(self._saved, self._from_environment)
        except HostError as error:
            self.problem = error
        except ValueError as error:
            variables = ", ".join(_VARIABLES.values())
            self.problem = HostError(Code.VALIDATION_ERROR, f"{error}. Check {variables}.")

    def view(self) -> Table:
        """All but the key."""
        shown = structs.asdict(self.current)
        locked = {field: _VARIABLES[field] for field in self._from_environment}
        return {"has_key": bool(shown.pop("key")), "locked": locked, **shown}

    def preview(self, changes: Table) -> Settings:
        """What `current` would be after `change`."""
        return _changed(self._to_save(changes), self._from_environment)

    async def change(self, changes: Table) -> None:
        async with self._saving:
            saved = self._to_save(changes)
            document = msgspec.json.encode({"format": FORMAT, **msgspec.to_builtins(saved)})
            await asyncio.to_thread(write_atomically, self._path, msgspec.json.format(document))
            self._saved, self.current = saved, _changed(saved, self._from_environment)

    def _to_save(self, changes: Table) -> Settings:
        if self.problem:
            raise self.problem
        own = {key: value for key, value in changes.items() if key not in self._from_environment}
        if own.get("key") and "url" in self._from_environment:
            own["url"] = self._from_environment["url"]  # So that the key stays with its server.
        try:
            return _changed(self._saved, own)
        except ValueError as error:
            raise HostError(Code.VALIDATION_ERROR, f"{error}.") from error

    def _read(self) -> Settings:
        try:
            document = msgspec.json.decode(read_text(self._path), type=Table)
            if document.pop("format", FORMAT) != FORMAT:
                message = f"{self._path} was written by a newer nekohost. Upgrade this one."
                raise HostError(Code.INVALID_FILE, message)
            return msgspec.convert(document, Settings)
        except (msgspec.DecodeError, RecursionError) as error:
            message = f"{self._path}: {error}. Correct or delete it, and restart."
            raise HostError(Code.INVALID_FILE, message) from error


def _check_each(changes: Table) -> None:
    """Raises `ValueError`, in plainer words than msgspec's."""
    types = {field.name: field.type for field in structs.fields(Settings)}
    for name, value in changes.items():
        if name not in types:
            raise ValueError(f"There is no setting {name[:64]!r}")
        try:
            msgspec.convert(value, types[name])
        except msgspec.ValidationError:
            raise ValueError(f"{name} must be {_wanted(inspect.type_info(types[name]))}") from None


def _wanted(kind: inspect.Type) -> str:
    match kind:
        case inspect.IntType():
            return f"a whole number from {kind.ge:,} to {kind.le:,}"
        case inspect.FloatType():
            return f"a number above {kind.gt:g} and at most {kind.le:,g}"
        case inspect.StrType():
            return f"text of {kind.min_length or 0} to {kind.max_length:,} characters"
    return "true or false"


def _changed(settings: Settings, changes: Table) -> Settings:
    """A key belongs to its server: it is never carried over to another."""
    changes = {k: v.strip() if isinstance(v, str) else v for k, v in changes.items()}
    _check_each(changes)
    changed = msgspec.convert(structs.asdict(settings) | changes, Settings)
    has_moved = urlsplit(changed.url)[:2] != urlsplit(settings.url)[:2]
    is_orphan = has_moved and settings.url and "key" not in changes
    return structs.replace(changed, key="") if is_orphan else changed
