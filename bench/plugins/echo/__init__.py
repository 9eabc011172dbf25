from plugin.sdk.plugin import NekoPluginBase, Ok, neko_plugin, plugin_entry


@neko_plugin
class Echo(NekoPluginBase):
    @plugin_entry(description="Give the text back.")
    async def echo(self, text: str):
        return Ok({"text": text})
