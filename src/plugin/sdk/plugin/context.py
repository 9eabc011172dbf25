"""`ctx`: what the host hands to a plugin's constructor."""

import asyncio
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from nekohost.support.errors import HostError
from nekohost.wire.limits import MAX_STATUS_BYTES
from nekohost.wire.messages import (
    ENTRY,
    ConfigSnapshot,
    Launch,
    ListPlugins,
    ReadSystemConfig,
    StatusReported,
    Table,
)
from nekohost.wire.values import UNENCODABLE, plain, to_builtins
from plugin.sdk.plugin.config import PluginConfig
from plugin.sdk.plugin.declared_settings import DeclaredSettings
from plugin.sdk.plugin.link import HostLink, ask, check_timeout, current_call
from plugin.sdk.plugin.logger import get_plugin_logger
from plugin.sdk.plugin.pages import Pages
from plugin.sdk.plugin.plugins import Plugins
from plugin.sdk.plugin.push import PushMessageResult, PushOptions, submit
from plugin.sdk.plugin.registry import Registry
from plugin.sdk.plugin.runs import RunReporting

if TYPE_CHECKING:
    from plugin.sdk.plugin.bus import SdkBusContext
    from plugin.sdk.plugin.cards import Actions, ChatCard, PluginView
    from plugin.sdk.plugin.images import Images
    from plugin.sdk.plugin.models import PluginModels
    from plugin.sdk.plugin.permissions import Permissions
    from plugin.sdk.plugin.state import PluginState


class PluginContext(RunReporting):
    def __init__(self, link: HostLink, launch: Launch) -> None:
        self.plugin_id = launch.plugin_id
        self.config_path = Path(launch.folder) / "plugin.toml"
        self.runtime_config_path = Path(launch.storage_dir) / "config" / "plugin.toml"
        self.metadata: Table = to_builtins(launch.config.config["plugin"])
        self.logger = get_plugin_logger(launch.plugin_id)

        # What the rest of the SDK and the worker share.
        self.link = self._host_link = link
        self.launch = launch
        self.names = launch.names
        self.config_snapshot = launch.config
        self.config_changed = asyncio.Event()
        """Wakes whoever is waiting, on the plugin's loop. It never stays set."""
        self.declared_settings: DeclaredSettings | None = None
        self.registry = Registry(link)
        self.pages = Pages(link)

    @cached_property
    def bus(self) -> "SdkBusContext":
        from plugin.sdk.plugin.bus import SdkBusContext

        return SdkBusContext(self.link)

    @cached_property
    def images(self) -> "Images":
        from plugin.sdk.plugin.images import Images

        return Images(self.link)

    @cached_property
    def models(self) -> "PluginModels":
        from plugin.sdk.plugin.models import PluginModels

        return PluginModels(self.link)

    @cached_property
    def permissions(self) -> "Permissions":
        from plugin.sdk.plugin.permissions import Permissions

        return Permissions(self.launch.rights, self.logger)

    @cached_property
    def state(self) -> "PluginState":
        from plugin.sdk.plugin.state import PluginState

        path = Path(self.launch.storage_dir, "data", ".plugin_state")
        return PluginState(plugin_id=self.plugin_id, path=path, backend=self.launch.state_backend)

    @property
    def run_id(self) -> str | None:
        return current_call.get().context.get("run_id")

    @property
    def current_lanlan(self) -> str | None:
        """The character on whose behalf the current call is made, or else the host's."""
        return current_call.get().context.get("lanlan_name") or self.names.character or None

    @property
    def locale(self) -> str:
        """The user's language, such as "ja" or "zh-CN". It may change while the plugin runs."""
        return self.names.locale

    def adopt_config(self, snapshot: ConfigSnapshot) -> None:
        if snapshot.revision >= self.config_snapshot.revision:
            self.config_snapshot = snapshot
            self.link.loop.call_soon_threadsafe(self._announce_config)

    def _announce_config(self) -> None:
        self.config_changed.set()
        self.config_changed.clear()

    def push_message(self, **options: Unpack[PushOptions]) -> PushMessageResult:
        return submit(self.link, options)

    async def create_card(
        self,
        *,
        html: str,
        summary: str,
        css: str = "",
        actions: "Actions | None" = None,
        target_lanlan: str | None = None,
    ) -> "ChatCard":
        """Post a card in the chat. There is one character, so `target_lanlan` changes nothing."""
        from plugin.sdk.plugin.cards import create

        fields = {"html": html, "css": css, "summary": summary, "actions": actions}
        return self.get_card(await create(self.link, is_view=False, **fields))

    async def create_view(
        self,
        *,
        title: str,
        html: str,
        css: str = "",
        actions: "Actions | None" = None,
        summary: str | None = None,
        target_lanlan: str | None = None,
    ) -> "PluginView":
        """Show a view beside the chat, in place of the plugin's last one."""
        from plugin.sdk.plugin.cards import create

        summary = title if summary is None else summary
        fields = {"title": title, "html": html, "css": css, "summary": summary, "actions": actions}
        return self.get_view(await create(self.link, is_view=True, **fields))

    def get_card(self, card_id: str, *, target_lanlan: str | None = None) -> "ChatCard":
        from plugin.sdk.plugin.cards import ChatCard

        return ChatCard(self.link, card_id)

    def get_view(self, view_id: str, *, target_lanlan: str | None = None) -> "PluginView":
        from plugin.sdk.plugin.cards import PluginView

        return PluginView(self.link, view_id)

    def update_status(self, status: Table) -> None:
        try:
            report = plain(status if isinstance(status, Mapping) else {"status": status})
            refusal: object = self.link.offer(StatusReported(report), MAX_STATUS_BYTES)
        except (HostError, *UNENCODABLE) as error:
            refusal = error
        if refusal:
            self.logger.warning("A status was not reported: {}", refusal)

    async def update_own_config(self, updates: Mapping[str, Any], timeout: float = 10.0) -> Table:
        return self._saved(await self._config.update(updates, timeout=timeout))

    async def replace_own_config(self, config: Mapping[str, Any], timeout: float = 10.0) -> Table:
        return self._saved(await self._config.replace(config, timeout=timeout))

    async def get_own_config(self, timeout: float = 5.0) -> Table:
        return self._found(await self._config.dump(timeout=timeout))

    async def get_own_base_config(self, timeout: float = 5.0) -> Table:
        return self._found(await self._config.base_dump(timeout=timeout))

    async def get_own_effective_config(
        self, profile_name: str | None = None, timeout: float = 5.0
    ) -> Table:
        return self._found(await self._config.profile_effective(profile_name, timeout=timeout))

    async def get_own_profile_config(self, profile_name: str, timeout: float = 5.0) -> Table:
        return self._found(await self._config.profile_get(profile_name, timeout=timeout))

    async def get_own_profiles_state(self, timeout: float = 5.0) -> Table:
        return await self._config.profile_state(timeout=timeout)

    async def upsert_own_profile_config(
        self,
        profile_name: str,
        config: Mapping[str, Any],
        *,
        make_active: bool = False,
        timeout: float = 10.0,
    ) -> Table:
        create = self._config.profile_create
        overlay = await create(profile_name, config, make_active=make_active, timeout=timeout)
        return self._found(overlay)

    async def delete_own_profile_config(self, profile_name: str, timeout: float = 10.0) -> Table:
        removed = await self._config.profile_delete(profile_name, timeout=timeout)
        return {"plugin_id": self.plugin_id, "profile": profile_name, "removed": removed}

    async def set_own_active_profile(self, profile_name: str, timeout: float = 10.0) -> Table:
        await self._config.profile_activate(profile_name, timeout=timeout)
        return await self.get_own_profiles_state(timeout)

    async def query_plugins(self, filters: Table | None = None, timeout: float = 5.0) -> Table:
        wanted = filters or {}
        plugins = await ask(self.link, ListPlugins(with_handlers=True), timeout)
        found = [plugin for plugin in plugins if _matches(plugin, wanted)]
        if not wanted.get("include_events"):
            found = [{k: v for k, v in plugin.items() if k != "events"} for plugin in found]
        return {"plugins": found}

    async def trigger_plugin_event(
        self,
        *,
        target_plugin_id: str,
        event_type: str,
        event_id: str,
        params: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> Any:
        result = await Plugins(self).call(
            plugin_id=target_plugin_id,
            event_type=event_type,
            event_id=event_id,
            params=params,
            timeout=timeout,
        )
        return result.unwrap()

    async def get_system_config(self, timeout: float = 5.0) -> Table:
        check_timeout(timeout)
        return {"config": await ask(self.link, ReadSystemConfig(), timeout)}

    async def query_memory(self, bucket_id: str, query: str, timeout: float = 5.0) -> Table:
        """Deprecated, and recalls nothing, as in N.E.K.O. Recent speech is in `bus.memory`."""
        return {"result": []}

    @cached_property
    def _config(self) -> PluginConfig:
        return PluginConfig(self)

    def _found(self, config: Table) -> Table:
        return {"plugin_id": self.plugin_id, "config": config}

    def _saved(self, config: Table) -> Table:
        outcome = {"success": True, "requires_reload": False, "message": "Config saved"}
        return {**self._found(config), **outcome}


def _matches(plugin: Table, wanted: Table) -> bool:
    events = {(event["event_type"], event["id"]) for event in plugin["events"]}
    custom = {name for kind, id in events for name in (f"{kind}:{id}", kind, id) if kind != ENTRY}
    tests: dict[str, Callable[[Any], bool]] = {
        "plugin_ids": lambda ids: plugin["plugin_id"] in ids,
        "name_contains": lambda text: text.casefold() in plugin["name"].casefold(),
        "status_in": lambda statuses: plugin["status"] in statuses,
        "has_entry": lambda entry_id: (ENTRY, entry_id) in events,
        "has_custom_event": lambda name: name in custom,
    }
    return all(test(wanted[name]) for name, test in tests.items() if wanted.get(name))
