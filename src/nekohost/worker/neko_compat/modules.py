"""What stands behind the names that `wire/neko_internals.py` lists."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from nekohost.support.tokens import count_tokens, truncate_to_tokens
from nekohost.support.translations import PluginI18n, load_translations
from nekohost.wire.messages import Launch, Names, Table
from nekohost.wire.neko_internals import SERVER_PORTS
from nekohost.wire.rights import NETWORK
from nekohost.worker.neko_compat import language_utils
from plugin import sdk
from plugin.sdk.plugin import PluginRouter, get_plugin_logger, tr

if TYPE_CHECKING:
    from plugin.sdk.plugin.models import PluginModels

GetModels: TypeAlias = "Callable[[], PluginModels]"
Offered: TypeAlias = Table | Callable[[], Table]
"""A module's names, or what gives them once it is imported."""


def offered_modules(
    launch: Launch, names: Callable[[], Names], models: GetModels
) -> dict[str, Offered]:
    port = int(os.environ.get("NEKO_USER_PLUGIN_SERVER_PORT", "48916"))
    data_root = Path(launch.storage_dir).parents[1]
    base = f"http://127.0.0.1:{port}"
    manager = ConfigManager(names, models, has_network=launch.rights.allows(NETWORK))
    ocr = _imported_later("shared_ocr")
    return {
        "config": {
            "USER_PLUGIN_SERVER_PORT": port,
            "USER_PLUGIN_BASE": base,
            **SERVER_PORTS,
        },
        "config.network": {"resolve_user_plugin_base": lambda: base},
        "config.prompts_sys": _imported_later("text_session"),
        "main_logic.omni_offline_client": _imported_later("text_session"),
        "utils.config_manager": {"get_config_manager": lambda: manager},
        "utils.file_utils": _imported_later("file_utils"),
        "utils.internal_http_client": _imported_later("internal_http_client"),
        "utils.language_utils": language_utils.offered_names(lambda: names().locale),
        "utils.llm_client": _imported_later("llm_client"),
        # The host counts every request by its plugin, so these labels have nothing to add.
        "utils.token_tracker": {
            "set_call_type": lambda name: None,
            "llm_call_context": nullcontext,
        },
        "utils.tokenize": {"count_tokens": count_tokens, "truncate_to_tokens": truncate_to_tokens},
        "plugin.logging_config": {"get_logger": partial(get_plugin_logger, launch.plugin_id)},
        "plugin.plugins._shared.rapidocr": ocr,
        "plugin.plugins._shared.rapidocr.ocr_backends": ocr,
        "plugin.plugins._shared.rapidocr.rapidocr_support": ocr,
        "plugin.sdk.shared.constants": vars(sdk),
        "plugin.sdk.shared.i18n": {
            "PluginI18n": PluginI18n,
            "load_plugin_i18n_from_dir": load_translations,
            "tr": tr,
        },
        "plugin.sdk.shared.core.router": {"PluginRouter": PluginRouter},
        "plugin.sdk.shared.core.base_runtime": {"resolve_runtime_data_root": lambda: data_root},
    }


def _imported_later(module: str) -> Offered:
    return lambda: vars(import_module(f"{__package__}.{module}"))


class ConfigManager:
    """Knows the user's and the character's names, and the way to the user's models."""

    def __init__(self, names: Callable[[], Names], models: GetModels, *, has_network: bool) -> None:
        self._names = names
        self._models = models
        self._has_network = has_network

    def get_character_data(self) -> tuple[Any, ...]:
        user, character = self._names().user, self._names().character
        characters: dict[str, Any] = {character: {}} if character else {}
        # Then: the user's profile, the characters, roles to names, prompts, and three stores.
        return user, character, {}, characters, {"human": user}, {}, {}, {}, {}

    async def aget_character_data(self) -> tuple[Any, ...]:
        return self.get_character_data()

    def get_model_api_config(self, tier: str) -> Table:
        from nekohost.worker.neko_compat.model_config import model_api_config

        return model_api_config(self._models().endpoint, tier, has_network=self._has_network)

    async def aget_model_api_config(self, tier: str) -> Table:
        return self.get_model_api_config(tier)

    # The quota is that of N.E.K.O's free model. Here the gateway holds each request to a budget.
    def reserve_agent_daily_quota(
        self, source: str = "", units: int = 1, minimum_units: int = 1
    ) -> tuple[int, Table]:
        return units, {"limited": False}

    async def areserve_agent_daily_quota(self, *args: Any, **options: Any) -> tuple[int, Table]:
        return self.reserve_agent_daily_quota(*args, **options)

    def consume_agent_daily_quota(self, source: str = "", units: int = 1) -> tuple[bool, Table]:
        return True, {"limited": False}

    async def aconsume_agent_daily_quota(self, *args: Any, **options: Any) -> tuple[bool, Table]:
        return self.consume_agent_daily_quota(*args, **options)

    async def aensure_region_resolved(self, timeout: float | None = None) -> bool:
        return True  # The gateway's address is the same in every region.
