"""The saved models. No route returns a key."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Request

from nekohost.models import COMPANION, SavedModel, SavedModels
from nekohost.server.replies import replies
from nekohost.server.routes.chat import MODEL_FIELDS, ChatReply, CurrentCompanion
from nekohost.server.web import Json, json_body, read_object, shaped


async def _saved_of(request: Request) -> SavedModels:
    saved: SavedModels = request.app.state.models.saved
    return saved


Saved = Annotated[SavedModels, Depends(_saved_of)]
router = APIRouter(prefix="/api/models", tags=["Models"])

ModelView = msgspec.defstruct("ModelView", [("id", str), *MODEL_FIELDS])


class ModelList(msgspec.Struct):
    models: list[ModelView]  # type: ignore[valid-type]
    default: str | None
    is_default_locked: bool
    companion: str | None
    """None while it has the default."""


class ModelChoice(msgspec.Struct):
    id: str | None


@router.get("")
@replies(ModelList)
async def list_models(saved: Saved) -> Json:
    if saved.problem:
        raise saved.problem
    return _listing(saved)


@router.post("", openapi_extra=json_body())
@replies(ModelView)
async def add_model(request: Request, saved: Saved) -> Json:
    """The first model is the default."""
    return Json(_view(saved, await saved.add(await read_object(request))))


@router.post("/test", openapi_extra=json_body())
@replies(ChatReply)
async def try_new_model(request: Request, saved: Saved, companion: CurrentCompanion) -> Json:
    """Greet a model that is not saved, with the instructions and tools of a chat turn."""
    return await _tried(saved.preview(None, await read_object(request)), companion)


@router.put("/default", openapi_extra=json_body(ModelChoice))
@replies(ModelList)
async def choose_default_model(request: Request, saved: Saved) -> Json:
    await saved.set_default(shaped(await read_object(request), ModelChoice).id or "")
    return _listing(saved)


@router.put("/companion", openapi_extra=json_body(ModelChoice))
@replies(ModelList)
async def choose_companions_model(request: Request, saved: Saved) -> Json:
    """With a null `id`, the companion has the default."""
    await saved.choose(COMPANION, shaped(await read_object(request), ModelChoice).id)
    return _listing(saved)


@router.patch("/{model_id}", openapi_extra=json_body())
@replies(ModelView)
async def change_model(model_id: str, request: Request, saved: Saved) -> Json:
    await saved.change(model_id, await read_object(request))
    return Json(_view(saved, model_id))


@router.delete("/{model_id}")
@replies(ModelList)
async def remove_model(model_id: str, saved: Saved) -> Json:
    await saved.remove(model_id)
    return _listing(saved)


@router.post("/{model_id}/test", openapi_extra=json_body())
@replies(ChatReply)
async def try_model(
    model_id: str, request: Request, saved: Saved, companion: CurrentCompanion
) -> Json:
    """Greet the model with these changes, which are not saved."""
    return await _tried(saved.preview(model_id, await read_object(request)), companion)


async def _tried(model: SavedModel, companion: CurrentCompanion) -> Json:
    return Json(ChatReply(await companion.greet(model, companion.settings.current)))


def _view(saved: SavedModels, model_id: str) -> msgspec.Struct:
    return ModelView(id=model_id, locked=saved.locked(model_id), **saved.get(model_id).view())


def _listing(saved: SavedModels) -> Json:
    models = [_view(saved, model_id) for model_id in saved.by_id]
    companion = saved.choices.get(COMPANION)
    return Json(ModelList(models, saved.default_id, saved.is_default_locked, companion))
