"""A plugin's usages, and the saved model that each one gets."""

from collections.abc import Iterable

from nekohost.host import Plugin
from nekohost.host.manifest import ModelUsage
from nekohost.models.saved_model import SavedModel
from nekohost.models.saved_models import SavedModels, usage_key
from nekohost.wire.model_api import TEXT_TIERS, TIER_PREFIX, GatewayError

TIERS = {TIER_PREFIX + tier: ModelUsage(label=tier, required=False) for tier in TEXT_TIERS}


def declared_usages(plugin: Plugin) -> dict[str, ModelUsage]:
    return plugin.manifest.plugin.models if plugin.manifest else {}


def usage_of(plugin: Plugin, usage_id: str) -> ModelUsage | None:
    return declared_usages(plugin).get(usage_id) or TIERS.get(usage_id)


def lacking(model: SavedModel, capabilities: Iterable[str]) -> list[str]:
    return sorted({*capabilities} - {*model.capabilities})


def model_for(saved: SavedModels, plugin: Plugin, usage_id: str, needs: list[str]) -> SavedModel:
    """`needs` are the capabilities that this request takes. Raises `GatewayError`."""
    if (usage := usage_of(plugin, usage_id)) is None:
        declared = ", ".join(declared_usages(plugin)) or "none"
        problem = f"Plugin '{plugin.id}' declares no usage {usage_id[:64]!r} (it has: {declared})."
        advice = (
            "Pass a usage's id as `model`, and declare it in plugin.toml: [plugin.models.<id>]."
        )
        raise GatewayError(403, "usage_not_declared", f"{problem} {advice}")
    if (model := saved.chosen_for(usage_key(plugin.id, usage_id))) is None:
        unset = "No model is set. Add one under Settings in the manager."
        raise GatewayError(403, "model_not_set", str(saved.problem or unset))
    if missing := lacking(model, [*usage.capabilities, *needs]):
        problem = f"The model {model.title} lacks {' and '.join(missing)}."
        advice = f"Give the usage {usage_id!r} another, in the Access tab of plugin '{plugin.id}'."
        raise GatewayError(409, "model_incompatible", f"{problem} {advice}")
    return model
