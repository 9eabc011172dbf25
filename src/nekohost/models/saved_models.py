"""The saved models, the default among them, and who has been given which."""

import asyncio
import os
import secrets
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import structs

from nekohost.models.saved_model import SavedModel
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.settings import read_settings, write_settings
from nekohost.support.signals import Signal
from nekohost.wire.messages import Table

FORMAT = 1
MAX_MODELS = 100
COMPANION = "companion"
MAIN = "main"
"""The id of the model that the environment's variables describe, or `companion.json` does."""

_VARIABLES = {"url": "NEKOHOST_MODEL_URL", "model": "NEKOHOST_MODEL", "key": "NEKOHOST_MODEL_KEY"}


def usage_key(plugin_id: str, usage: str) -> str:
    return f"{plugin_id}/{usage}"


class _Document(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    models: dict[str, SavedModel] = {}
    default: str | None = None
    choices: dict[str, str] = {}


class SavedModels:
    """The environment wins over the file, and its key is never written there.

    A chooser is `COMPANION` or a `usage_key`. Methods raise `HostError`.
    """

    def __init__(self, layout: Layout) -> None:
        self.changed: Signal[None] = Signal()
        self.by_id: dict[str, SavedModel] = {}
        self.problem: HostError | None = None
        """Why there are no models. Plugins run all the same, and the file is left alone."""
        self._path = layout.models
        self._saving = asyncio.Lock()
        self._saved = _Document()
        self._from_environment = {
            field: value
            for field, variable in _VARIABLES.items()
            if (value := os.environ.get(variable, "").strip())
        }
        try:
            self._check_environment()
            saved = read_settings(self._path, _Document, FORMAT)
            self._use(_with_companions_model(saved, layout.companion))
        except HostError as error:
            self.problem = error

    @property
    def default_id(self) -> str | None:
        if self.is_default_locked:
            return MAIN
        saved = self._saved.default
        return saved if saved in self.by_id else next(iter(self.by_id), None)

    @property
    def is_default_locked(self) -> bool:
        return MAIN in self.by_id and bool(self._from_environment.keys() - {"key"})

    @property
    def choices(self) -> dict[str, str]:
        """The id of the model of each chooser that does not use the default."""
        return {who: id for who, id in self._saved.choices.items() if id in self.by_id}

    def id_for(self, chooser: str) -> str | None:
        return self.choices.get(chooser, self.default_id)

    def chosen_for(self, chooser: str) -> SavedModel | None:
        """None unless there is a model that can be asked."""
        model = self.by_id.get(self.id_for(chooser) or "")
        return model if model and model.is_complete else None

    def get(self, model_id: str) -> SavedModel:
        if model_id not in self.by_id:
            raise HostError(Code.NOT_FOUND, f"There is no saved model {model_id[:64]!r}.")
        return self.by_id[model_id]

    def locked(self, model_id: str) -> dict[str, str]:
        """Each field that the environment sets, with its variable."""
        return {field: _VARIABLES[field] for field in self._from_environment if model_id == MAIN}

    def preview(self, model_id: str | None, changes: Table) -> SavedModel:
        """What a model would be after `change`, or with no id, after `add`."""
        return self._as_used(model_id, self._to_save(model_id, changes))

    async def add(self, fields: Table) -> str:
        """Returns its id. The first model is the default."""
        model_id, model = secrets.token_hex(4), self._to_save(None, fields)
        if not model.is_complete:
            raise HostError(Code.VALIDATION_ERROR, "A model needs both url and model.")
        if len(self.by_id) >= MAX_MODELS:
            raise HostError(Code.TOO_LARGE, f"{MAX_MODELS} models are saved. Remove one first.")
        await self._update(lambda saved: _with(saved, model_id, model))
        return model_id

    async def change(self, model_id: str, changes: Table) -> None:
        """`MAIN` is made if it does not exist."""
        await self._update(lambda saved: _with(saved, model_id, self._to_save(model_id, changes)))

    async def remove(self, model_id: str) -> None:
        """Whoever had it goes back to the default."""

        def without(saved: _Document) -> _Document:
            self.get(model_id)
            if locked := self.locked(model_id):
                message = f"The environment sets this model. Unset {', '.join(locked.values())}."
                raise HostError(Code.CONFLICT, message)
            models = {id: each for id, each in saved.models.items() if id != model_id}
            choices = {who: id for who, id in saved.choices.items() if id != model_id}
            return _Document(models, None if saved.default == model_id else saved.default, choices)

        await self._update(without)

    async def set_default(self, model_id: str) -> None:
        self.get(model_id)
        if self.is_default_locked and model_id != MAIN:
            message = "The environment names the default. Unset NEKOHOST_MODEL_URL, NEKOHOST_MODEL."
            raise HostError(Code.CONFLICT, message)
        await self._update(lambda saved: structs.replace(saved, default=model_id))

    async def choose(self, chooser: str, model_id: str | None) -> None:
        """With None, the chooser follows the default."""

        def chosen(saved: _Document) -> _Document:
            choices = {who: id for who, id in saved.choices.items() if who != chooser}
            if model_id is not None:
                self.get(model_id)
                choices[chooser] = model_id
            return structs.replace(saved, choices=choices)

        await self._update(chosen)

    async def save(self) -> None:
        """After this, `companion.json` need no longer describe a model."""
        await self._update(lambda saved: saved)

    async def _update(self, change: Callable[[_Document], _Document]) -> None:
        async with self._saving:
            if self.problem:
                raise self.problem.with_traceback(None)
            saved = change(self._saved)
            await asyncio.to_thread(write_settings, self._path, saved, FORMAT)
            self._use(saved)
        self.changed.emit(None)

    def _use(self, saved: _Document) -> None:
        models = ({MAIN: SavedModel()} if self._from_environment else {}) | saved.models
        self._saved = saved
        self.by_id = {id: self._as_used(id, model) for id, model in models.items()}

    def _as_used(self, model_id: str | None, model: SavedModel) -> SavedModel:
        return model.with_changes(self._from_environment) if model_id == MAIN else model

    def _to_save(self, model_id: str | None, changes: Table) -> SavedModel:
        if self.problem:
            raise self.problem.with_traceback(None)
        if model_id is None:
            return SavedModel().with_changes(changes)
        if model_id != MAIN:
            return self.get(model_id).with_changes(changes)
        own = {key: value for key, value in changes.items() if key not in self._from_environment}
        if "url" in self._from_environment and (own.get("key") or "protocol" in own):
            own["url"] = self._from_environment["url"]  # So that they stay with their server.
        return self._saved.models.get(MAIN, SavedModel()).with_changes(own)

    def _check_environment(self) -> None:
        try:
            self._as_used(MAIN, SavedModel())
        except HostError as error:
            message = f"{error.message} Check {', '.join(_VARIABLES.values())}."
            raise HostError(Code.VALIDATION_ERROR, message) from error


def _with(saved: _Document, model_id: str, model: SavedModel) -> _Document:
    return structs.replace(saved, models=saved.models | {model_id: model})


def _with_companions_model(saved: _Document, path: Path) -> _Document:
    """The first release kept its one model among the companion's settings."""
    try:
        settings = read_settings(path, Table, 1)
    except HostError:
        return saved  # The companion reports it, and leaves it alone.
    if not (fields := {k: v for k, v in settings.items() if k in SavedModel.__struct_fields__}):
        return saved
    try:
        return _with(saved, MAIN, saved.models.get(MAIN, SavedModel()).with_changes(fields))
    except HostError as error:
        message = f"{path}: {error.message} Correct or delete it, and restart."
        raise HostError(Code.INVALID_FILE, message) from error
