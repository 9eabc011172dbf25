"""Shows entries with plain parameters. nekohost makes their forms from the signatures.

The texts are in i18n/, in three languages.
"""

import random
from typing import Annotated, Any

from pydantic import Field

from plugin.sdk.plugin import (
    Err,
    NekoPluginBase,
    Ok,
    Result,
    SdkError,
    neko_plugin,
    plugin_entry,
    tr,
)


def label(key: str) -> dict[str, Any]:
    """A field's title and description, which each viewer sees in their own language."""
    return {"title": tr(key), "description": tr(f"{key}.help")}


@neko_plugin
class Hello(NekoPluginBase):
    @plugin_entry(name=tr("greet"), description=tr("greet.help"))
    async def greet(
        self,
        name: Annotated[str, Field(**label("name"))],
        times: Annotated[int, Field(**label("times"))] = 1,
    ) -> Ok[dict[str, list[str]]]:
        self.logger.info("Greeting {}", name)
        return Ok({"messages": [self._say("greeting", name=name)] * times})

    @plugin_entry(
        name=tr("roll"),
        description=tr("roll.help"),
        llm_result_fields=["total"],
        quick_action=True,
    )
    async def roll(
        self,
        dice: Annotated[int, Field(**label("dice"))] = 2,
        sides: Annotated[int, Field(**label("sides"))] = 6,
    ) -> Result[dict[str, Any], SdkError]:
        if not (1 <= dice <= 100 and sides >= 2):
            return Err(SdkError(self._say("bad_dice"), code="BAD_DICE"))
        rolls = [random.randint(1, sides) for _ in range(dice)]
        return Ok({"total": sum(rolls), "rolls": rolls})

    def _say(self, key: str, **params: Any) -> str:
        return self.i18n.t(key, locale=self.ctx.locale, **params)
