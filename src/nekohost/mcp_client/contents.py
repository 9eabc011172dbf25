"""A server's results and resources, as an entry's data."""

from collections.abc import Sequence
from typing import Any

from mcp import types

from nekohost.wire.messages import Table

Contents = types.TextResourceContents | types.BlobResourceContents


def text_of(result: types.CallToolResult) -> str:
    return "\n".join(filter(None, map(_text_of_block, result.content)))


def data_of(result: types.CallToolResult) -> Any:
    output = text_of(result) if result.structured_content is None else result.structured_content
    images = [
        {"data_b64": block.data, "mime": block.mime_type}
        for block in result.content
        if isinstance(block, types.ImageContent)
    ]
    return _with_images(output, images)


def data_of_resource(contents: Sequence[Contents]) -> Any:
    parts, images = [], []
    for each in contents:
        part: Table = {"uri": str(each.uri), "mime": each.mime_type}
        if isinstance(each, types.TextResourceContents):
            part["text"] = each.text
        elif (each.mime_type or "").startswith("image/"):
            images.append({"data_b64": each.blob, "mime": each.mime_type})
        else:
            part["data_b64"] = each.blob
        parts.append(part)
    return _with_images({"contents": parts}, images)


def listed(resource: types.Resource | types.ResourceTemplate) -> Table:
    is_template = isinstance(resource, types.ResourceTemplate)
    address = "uri_template" if is_template else "uri"
    row = {
        address: str(getattr(resource, address)),
        "name": resource.title or resource.name,
        "description": resource.description,
        "mime": resource.mime_type,
    }
    return {key: value for key, value in row.items() if value}


def _with_images(output: Any, images: list[Any]) -> Any:
    """Images take the form in which an LLM tool returns them, so that they reach the model."""
    return {"output": output, "images": images} if images else output


def _text_of_block(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
        case types.ImageContent():
            return ""
    return f"[{block.type} content, which nekohost does not pass on]"
