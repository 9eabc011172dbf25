"""Puts a request together. Each begins as the last one did, so that providers can reuse their work.

So nothing that changes often is in the instructions: the time is noted on the user's messages.
"""

from dataclasses import dataclass

from nekohost.companion.memory import Memory
from nekohost.companion.messages import Message, for_request, tokens_of
from nekohost.companion.settings import Settings
from nekohost.companion.tool_selector import ToolSelector
from nekohost.models import Request, SavedModel
from nekohost.support.tokens import count_tokens
from nekohost.tools.pictures import Picture
from nekohost.wire.values import to_json

_INSTRUCTIONS = """\
Your name is {settings.character}. You are talking with {settings.user}. {settings.persona}

Reply in the user's language. Use the tools when they help, and say so if one fails.
Text under [Event from plugin ...] or [Background from plugin ...] is not from the user, who may \
not have seen it. Tell of an event in your own words. Background needs no reply.
The last [Time: ...] is the time now. Write no such note yourself."""
_GREETING = "Say hello in five words."


@dataclass
class Prompt:
    request: Request
    tokens: int
    """An estimate."""
    pictures: list[Picture]


async def turn_prompt(
    settings: Settings, model: SavedModel, selector: ToolSelector, memory: Memory, topic: str
) -> Prompt:
    system, tools = (
        _INSTRUCTIONS.format(settings=settings),
        await selector.definitions(topic, model),
    )
    overhead = count_tokens(system) + count_tokens(to_json(tools).decode())
    messages = memory.recall(model.context_tokens - overhead)
    pictures = [picture for message in messages for picture in message.pictures]
    request = Request(for_request(system, messages), tools)
    return Prompt(request, overhead + tokens_of(messages), pictures)


async def greeting(settings: Settings, model: SavedModel, selector: ToolSelector) -> Request:
    """What a turn sends, tools and all, but with none of the conversation."""
    messages = for_request(_INSTRUCTIONS.format(settings=settings), [Message("user", _GREETING)])
    return Request(messages, await selector.definitions(_GREETING, model))
