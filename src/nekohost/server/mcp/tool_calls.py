"""The request and the reply of `tools/call`, as bytes.

The SDK validates and copies every value several times over, which for a large one would hold up
all other calls. So these two are read and written here, and the SDK speaks the rest of MCP.
"""

import asyncio
import base64
from collections.abc import AsyncIterator, Iterator
from typing import Literal

import msgspec
from mcp.types import INVALID_REQUEST
from msgspec import Raw, Struct, field

from nekohost.tools.answers import Answer
from nekohost.wire.large_values import LARGE_BYTES
from nekohost.wire.messages import Export, Table
from nekohost.wire.surrogates import well_formed_json
from nekohost.wire.values import UNENCODABLE, from_own_json, to_json

_PIECE_CHARACTERS = 256 * 1024
_NO_ARGUMENTS = Raw(b"{}")
_LINE_ENDS_TO_SPACES = bytes.maketrans(b"\r\n", b"  ")


class Params(Struct, forbid_unknown_fields=True):
    name: str
    arguments: Raw = _NO_ARGUMENTS
    meta: Table = field(default_factory=dict, name="_meta")


class ToolCall(Struct):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: Params


_decode_call = msgspec.json.Decoder(ToolCall).decode


def parse_call(message: bytes | bytearray) -> tuple[ToolCall, Table | Raw] | None:
    """A call, and apart from it its arguments for `Toolbox.call`. None for any other message."""
    try:
        call = _decode_call(well_formed_json(message))
        arguments, call.params.arguments = call.params.arguments, _NO_ARGUMENTS
        if memoryview(arguments)[0] != ord("{"):
            return None
        return call, arguments if len(arguments) > LARGE_BYTES else from_own_json(arguments)
    except UNENCODABLE:
        return None


def refusal(message: str) -> Table:
    return {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": message}}


def reply_head(request_id: int | str) -> bytes:
    """A result and a closing brace complete it."""
    return b'{"jsonrpc":"2.0","id":%b,"result":' % to_json(request_id)


async def result_pieces(answer: Answer, is_structured: bool, more: Table) -> AsyncIterator[bytes]:
    """A `CallToolResult` with the fields of `more`, on one line. Other tasks run between pieces."""
    text = await asyncio.to_thread(lambda: answer.text)

    async def in_turns() -> AsyncIterator[bytes]:
        for piece in _pieces(answer, text, is_structured, more):
            yield piece
            await asyncio.sleep(0)

    return in_turns()


def result_of(answer: Answer, is_structured: bool, more: Table) -> bytes:
    """The same in one piece, for a small answer."""
    return b"".join(_pieces(answer, answer.text, is_structured, more))


def _pieces(answer: Answer, text: str, is_structured: bool, more: Table) -> Iterator[bytes]:
    yield b'{"content":[{"type":"text","text":"'
    for part in _parts(text):
        yield to_json(part)[1:-1]
    yield b'"}'
    for block in _attachments(answer):
        yield b"," + to_json(block)
    yield b"]"
    if is_structured:
        yield b',"structuredContent":'
        for part in _parts(text if answer.is_plain else to_json(answer.output).decode()):
            # A worker wrote the `Raw` parts, and a line's end there would end the message.
            yield part.encode().translate(_LINE_ENDS_TO_SPACES)
    yield b"," + to_json({"isError": answer.is_error, **more})[1:]


def _parts(text: str) -> Iterator[str]:
    return (text[at : at + _PIECE_CHARACTERS] for at in range(0, len(text), _PIECE_CHARACTERS))


def _attachments(answer: Answer) -> Iterator[Table]:
    if answer.warning:
        yield {"type": "text", "text": answer.warning}
    for picture in answer.pictures:
        yield {"type": "image", "data": picture.base64, "mimeType": picture.mime}
        if picture.caption:
            yield {"type": "text", "text": picture.caption}
    for number, file in enumerate(answer.files, 1):
        yield _file_block(file, number)


def _file_block(file: Export, number: int) -> Table:
    data, mime = base64.b64encode(file.binary or b"").decode(), file.mime or ""
    if mime.startswith("audio/"):
        return {"type": "audio", "data": data, "mimeType": mime}
    resource = {"uri": f"nekohost:export/{number}", "blob": data}
    return {"type": "resource", "resource": resource | ({"mimeType": mime} if mime else {})}
