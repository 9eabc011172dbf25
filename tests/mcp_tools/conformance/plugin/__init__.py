"""The tools that the official suite's server scenarios call."""

import asyncio
import base64
import io
import wave

from PIL import Image

from plugin.sdk.plugin import NekoPluginBase, llm_tool, neko_plugin

ADDRESS = {
    "type": "object",
    "properties": {"street": {"type": "string"}, "city": {"type": "string"}},
}
WHOLE_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": ADDRESS},
    "properties": {"name": {"type": "string"}, "address": {"$ref": "#/$defs/address"}},
    "additionalProperties": False,
}


def with_image(output):
    Image.new("RGB", (1, 1), "red").save(png := io.BytesIO(), "PNG")
    image = {"data_b64": base64.b64encode(png.getvalue()).decode(), "mime": "image/png"}
    return {"output": output, "images": [image]}


@neko_plugin
class Conformance(NekoPluginBase):
    async def attach(self, data, mime):
        await self.export_push(export_type="binary", binary_data=data, mime=mime, reply=True)

    @llm_tool()
    async def test_simple_text(self):
        return "This is a simple text response for testing."

    @llm_tool()
    async def test_image_content(self):
        return with_image("A red dot")

    @llm_tool()
    async def test_audio_content(self):
        with wave.open(sound := io.BytesIO(), "wb") as writer:
            writer.setparams((1, 1, 8000, 0, "NONE", ""))
            writer.writeframes(bytes(80))
        await self.attach(sound.getvalue(), "audio/wav")

    @llm_tool()
    async def test_embedded_resource(self):
        await self.attach(b"An embedded resource", "text/plain")

    @llm_tool()
    async def test_multiple_content_types(self):
        await self.attach(b"{}", "application/json")
        return with_image("Text, an image and a resource")

    @llm_tool()
    async def test_error_handling(self):
        raise ValueError("This tool always fails.")

    @llm_tool()
    async def test_tool_with_progress(self):
        for progress in (0, 0.5, 1):
            await self.run_update(progress=progress)
            await asyncio.sleep(0.05)
        return "Done"

    @llm_tool(parameters=WHOLE_SCHEMA)
    async def json_schema_2020_12_tool(self, name="", address=None):
        return name
