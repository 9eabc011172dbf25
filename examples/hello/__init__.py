"""Entries with plain parameters. Their forms and schemas come from the signatures."""

import random
from typing import Annotated, Any

from plugin.sdk.plugin import Err, NekoPluginBase, Ok, Result, SdkError, neko_plugin, plugin_entry


@neko_plugin
class Hello(NekoPluginBase):
    @plugin_entry(name="Greet", description="Greet someone by name.")
    async def greet(
        self,
        name: Annotated[str, "Whom to greet"],
        times: Annotated[int, "How many times"] = 1,
    ) -> Ok[dict[str, list[str]]]:
        self.logger.info("Greeting {}", name)
        return Ok({"messages": [f"Hello, {name}!"] * times})

    @plugin_entry(
        name="Roll dice",
        description="Roll some dice and add them up.",
        llm_result_fields=["total"],
        quick_action=True,
    )
    async def roll(
        self,
        dice: Annotated[int, "How many dice"] = 2,
        sides: Annotated[int, "Sides on each"] = 6,
    ) -> Result[dict[str, Any], SdkError]:
        if not (1 <= dice <= 100 and sides >= 2):
            return Err(SdkError("Roll 1 to 100 dice, with at least 2 sides.", code="BAD_DICE"))
        rolls = [random.randint(1, sides) for _ in range(dice)]
        return Ok({"total": sum(rolls), "rolls": rolls})
