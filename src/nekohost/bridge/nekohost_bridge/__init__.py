"""The plugin that runs in N.E.K.O. The host never imports it: `package.py` copies this folder.

It uses only the standard library and those names of the SDK that N.E.K.O had in April 2026.
Whatever is newer is looked for first, in `features.py`. `protocol.py` beside this folder describes
the messages.
"""

import asyncio
from typing import Any

from plugin.sdk import plugin as sdk
from plugin.sdk.plugin import NekoPluginBase, lifecycle, message, neko_plugin, plugin_entry

from .session import Session


@neko_plugin
class BridgePlugin(NekoPluginBase):
    def __init__(self, ctx: Any) -> None:
        super().__init__(ctx)
        self._session = Session(self)

    @lifecycle(id="startup")
    async def startup(self, **_: Any) -> None:
        self._session.configure(await self.config.dump())
        self._session.start()

    @lifecycle(id="config_change")
    async def config_change(self, new_config: dict[str, Any], **_: Any) -> None:
        self._session.configure(new_config)

    @lifecycle(id="shutdown")
    async def shutdown(self, **_: Any) -> None:
        await asyncio.to_thread(self._session.stop)

    @plugin_entry(id="status", name="Status", description="Tell whether nekohost is connected.")
    async def status(self, **_: Any) -> dict[str, Any]:
        return self._session.status

    @message(id="user_message", source="chat")
    async def user_message(self, sender: str = "", **_: Any) -> None:
        """The words come from the bus. Only this tells the user's name."""
        self._session.conversation.user = sender

    if hasattr(sdk, "ui"):

        @sdk.ui.action(id="press_card")
        @plugin_entry(
            id="press_card",
            name="Card button",
            description="Used by the buttons of cards.",
            timeout=0,
            metadata={"agent_hidden": True},
        )
        async def press_card(self, key: str, revision: int, **args: Any) -> Any:
            card = self._session.deliveries.card_behind(args.get("_ctx", {}).get("card_id"))
            return await self._session.entries.press(card, key, revision)
