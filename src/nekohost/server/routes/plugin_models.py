"""Which models plugins use, and how much."""

from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Depends, Request
from msgspec import UNSET, UnsetType

from nekohost.host.plugins.preferences import DailyTokens
from nekohost.models import usage_key
from nekohost.models.gateway import Gateway
from nekohost.models.gateway.usages import declared_usages, lacking, usage_of
from nekohost.models.gateway.views import PluginModelsView, PluginSpending, models_of, spending_of
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, NamedPlugin, json_body, read_object, shaped
from nekohost.support.errors import Code, HostError
from nekohost.wire.rights import MODEL

router = APIRouter(prefix="/api", tags=["Models"])


async def _gateway_of(host: CurrentHost) -> Gateway:
    if not isinstance(gateway := host.services.model_gateway, Gateway):
        raise HostError(Code.NOT_READY, "The host is starting or stopping.")
    return gateway


CurrentGateway = Annotated[Gateway, Depends(_gateway_of)]


class PluginModelsChange(msgspec.Struct, forbid_unknown_fields=True):
    usages: dict[str, str | None] = {}
    """The id of a saved model for each, or null for the default."""
    daily_tokens: DailyTokens | UnsetType | None = UNSET
    """Null for the default."""


class AllSpending(msgspec.Struct):
    plugins: list[PluginSpending]


class UsageBinding(msgspec.Struct):
    status: Literal["bound", "unbound", "incompatible"]
    slot_id: str | None
    capabilities: list[str]


class UsageBindings(msgspec.Struct):
    ready: bool
    requirements: dict[str, UsageBinding]


class ModelSlot(msgspec.Struct):
    id: str
    name: str
    model: str
    capabilities: list[str]


class ModelSlots(msgspec.Struct):
    slots: list[ModelSlot]


@router.get("/plugins/{plugin_id}/models")
@replies(PluginModelsView)
async def read_plugin_models(
    plugin: NamedPlugin, gateway: CurrentGateway, locale: str | None = None
) -> Json:
    """The model for each of its usages, its daily budget, and what it has spent."""
    gateway.spending.check_readable()
    return Json(models_of(gateway, plugin, locale))


@router.patch("/plugins/{plugin_id}/models", openapi_extra=json_body(PluginModelsChange))
@replies(PluginModelsView)
async def change_plugin_models(
    plugin: NamedPlugin, gateway: CurrentGateway, request: Request, locale: str | None = None
) -> Json:
    """It holds from the plugin's next request."""
    change, saved = shaped(await read_object(request), PluginModelsChange), gateway.models.saved
    for usage, model_id in change.usages.items():
        if usage_of(plugin, usage) is None:
            raise HostError(Code.NOT_FOUND, f"Plugin '{plugin.id}' has no usage {usage[:64]!r}.")
        if model_id is not None:
            saved.get(model_id)
    for usage, model_id in change.usages.items():
        await saved.choose(usage_key(plugin.id, usage), model_id)
    if change.daily_tokens is not UNSET:
        await gateway.spending.set_budget(plugin.id, change.daily_tokens)
    return Json(models_of(gateway, plugin, locale))


@router.get("/spending")
@replies(AllSpending)
async def read_spending(gateway: CurrentGateway) -> Json:
    """Tokens by plugin and day, also of plugins that have since been removed."""
    spending = gateway.spending
    spending.check_readable()
    return Json(AllSpending([spending_of(spending, id) for id in spending.spenders()]))


@router.get("/model-config/plugins/{plugin_id}/bindings")
@replies(UsageBindings)
async def read_bindings(plugin: NamedPlugin, gateway: CurrentGateway) -> Json:
    """As in N.E.K.O. The plugin's own processes need no token."""
    saved, requirements, is_ready = gateway.models.saved, {}, True
    for id, usage in declared_usages(plugin).items():
        key = usage_key(plugin.id, id)
        binding = requirements[id] = UsageBinding("unbound", None, list(usage.capabilities))
        if plugin.rights.allows(MODEL) and (model := saved.chosen_for(key)):
            binding.status = "incompatible" if lacking(model, usage.capabilities) else "bound"
            binding.slot_id = saved.id_for(key)
        is_ready = is_ready and (binding.status == "bound" or not usage.required)
    return Json(UsageBindings(is_ready, requirements))


@router.get("/model-config/slots")
@replies(ModelSlots)
async def read_slots(gateway: CurrentGateway) -> Json:
    """As in N.E.K.O. The processes of a plugin that has the right `model` need no token."""
    slots = [
        ModelSlot(id, model.title, model.model, model.capabilities)
        for id, model in gateway.models.saved.by_id.items()
    ]
    return Json(ModelSlots(slots))
