"""What the manager is shown of plugins' models and spending."""

from msgspec import Struct

from nekohost.host import Plugin
from nekohost.models.gateway.gateway import Gateway
from nekohost.models.gateway.spending import DEFAULT_DAILY_TOKENS, DaySpending, Spending
from nekohost.models.gateway.usages import TIERS, declared_usages, lacking
from nekohost.models.saved_models import usage_key


class SpentOnDay(Struct):
    day: str
    input_tokens: int
    output_tokens: int
    requests: int


class PluginSpending(Struct):
    plugin_id: str
    daily_tokens: int
    """Its budget."""
    tokens_today: int
    is_over_budget: bool
    """A request has been refused today, with this budget."""
    days: list[SpentOnDay]
    """Newest first."""


class UsageView(Struct):
    id: str
    label: str
    description: str
    model_id: str | None
    """None while it follows the default."""
    lacks: list[str]
    """The capabilities that it declares and its model has not."""


class ModelName(Struct):
    id: str
    title: str


class PluginModelsView(Struct):
    usages: list[UsageView]
    """Those that it declares, and the older tiers that it has asked for."""
    models: list[ModelName]
    default_id: str | None
    default_daily_tokens: int
    spending: PluginSpending


def spending_of(spending: Spending, plugin_id: str) -> PluginSpending:
    today, budget = spending.of_today(plugin_id), spending.budget(plugin_id)
    days = sorted(spending.days(plugin_id).items(), reverse=True)
    spent = [_spent(day, it) for day, it in days if it.requests]
    used = spending.tokens_today(plugin_id)
    return PluginSpending(plugin_id, budget, used, today.refused_at == budget, spent)


def models_of(gateway: Gateway, plugin: Plugin, locale: str | None) -> PluginModelsView:
    saved, asked = gateway.models.saved, gateway.spending.usages(plugin.id)
    listed = declared_usages(plugin) | {id: tier for id, tier in TIERS.items() if id in asked}
    usages = []
    for id, usage in listed.items():
        label, description = plugin.i18n.resolve([usage.label, usage.description], locale=locale)
        key = usage_key(plugin.id, id)
        model = saved.chosen_for(key)
        lacks = lacking(model, usage.capabilities) if model else []
        usages.append(
            UsageView(id, str(label or id), str(description), saved.choices.get(key), lacks)
        )
    models = [ModelName(id, model.title) for id, model in saved.by_id.items() if model.is_complete]
    spending = spending_of(gateway.spending, plugin.id)
    return PluginModelsView(usages, models, saved.default_id, DEFAULT_DAILY_TOKENS, spending)


def _spent(day: str, spent: DaySpending) -> SpentOnDay:
    return SpentOnDay(day, spent.input_tokens, spent.output_tokens, spent.requests)
