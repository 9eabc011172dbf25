"""The character as the user has set it, and which model speaks for it."""

import asyncio
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, structs

from nekohost.models import COMPANION, SavedModel, SavedModels
from nekohost.models.saved_models import MAIN
from nekohost.support.errors import Code, HostError
from nekohost.support.settings import changed, read_settings, write_settings
from nekohost.wire.messages import Table

FORMAT = 1

_Name = Annotated[str, Meta(min_length=1, max_length=64)]


class Settings(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    character: _Name = "Neko"
    user: _Name = "User"
    persona: Annotated[str, Meta(max_length=8000)] = (
        "You are a warm, playful cat-eared companion. You keep your replies short."
    )
    unprompted_per_hour: Annotated[int, Meta(ge=0, le=3600)] = 30
    """How many replies each plugin may set off."""


class SettingsFile:
    """It shows and changes the fields of the companion's model along with its own."""

    def __init__(self, path: Path, models: SavedModels) -> None:
        self.current = Settings()
        self._path = path
        self._models = models
        self._saving = asyncio.Lock()
        self._holds_a_model = False
        self._problem: HostError | None = None
        try:
            own, of_model = _split(read_settings(path, Table, FORMAT))
            self.current, self._holds_a_model = changed(self.current, own), bool(of_model)
        except HostError as error:
            message = f"{path}: {error.message} Correct or delete it, and restart."
            is_named = error.code == Code.INVALID_FILE
            self._problem = error if is_named else HostError(Code.INVALID_FILE, message)

    @property
    def problem(self) -> HostError | None:
        """Why the defaults are in use. Plugins run all the same, and the file is left alone."""
        return self._problem or self._models.problem

    @property
    def model(self) -> SavedModel:
        """It may be incomplete."""
        return self._models.by_id.get(self.model_id) or SavedModel()

    @property
    def model_id(self) -> str:
        return self._models.id_for(COMPANION) or MAIN

    def check_readable(self) -> None:
        if self.problem:
            raise self.problem.with_traceback(None)

    def view(self) -> Table:
        """All but the key."""
        locked = self._models.locked(self.model_id)
        return {"locked": locked, **structs.asdict(self.current), **self.model.view()}

    def preview(self, changes: Table) -> tuple[Settings, SavedModel]:
        """What `current` and `model` would be after `change`."""
        self.check_readable()
        own, of_model = _split(changes)
        return changed(self.current, own), self._models.preview(self.model_id, of_model)

    async def change(self, changes: Table) -> None:
        async with self._saving:
            settings, _ = self.preview(changes)
            if of_model := _split(changes)[1]:
                await self._models.change(self.model_id, of_model)
            elif self._holds_a_model:
                await self._models.save()
            await asyncio.to_thread(write_settings, self._path, settings, FORMAT)
            self.current, self._holds_a_model = settings, False

    async def migrate(self) -> None:
        """Leave the model that the first release kept in this file to the saved models."""
        if self._holds_a_model:
            await self.change({})


def _split(fields: Table) -> tuple[Table, Table]:
    """The companion's own fields, and its model's."""
    of_model = {key: value for key, value in fields.items() if key in SavedModel.__struct_fields__}
    return {key: value for key, value in fields.items() if key not in of_model}, of_model
