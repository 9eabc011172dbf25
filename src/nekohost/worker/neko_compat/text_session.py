"""`OmniOfflineClient` and its prompts: a conversation of the plugin's own with a model.

It is text only, with no tools. A reply comes in one piece, before `stream_text` returns.
"""

import inspect
from collections.abc import Callable

from nekohost.worker.neko_compat.llm_client import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    create_chat_llm_async,
)

# By language. Plugins fall back on "zh" for any other.
SESSION_INIT_PROMPT = {
    "zh": "在这段对话里，你是{name}。请始终以这个身份说话。",
    "en": "In this conversation you are {name}. Stay in character.",
    "ja": "この会話では、あなたは{name}です。最後までその人物として話してください。",
}
CONTEXT_SUMMARY_READY = {
    "zh": "背景到此为止。{name}，请接着和{master}聊。\n",
    "en": "That is all the background. {name}, go on talking with {master}.\n",
    "ja": "背景は以上です。{name}、{master}との話を続けてください。\n",
}


class OmniOfflineClient:
    _is_responding = False

    def __init__(
        self,
        base_url: str,
        api_key: str,
        model: str = "",
        *,
        on_text_delta: Callable[[str, bool], object] | None = None,
        **_: object,
    ) -> None:
        self._access = (model, base_url, api_key)
        self._on_text = on_text_delta or (lambda text, is_first: None)
        self._conversation_history: list[BaseMessage] = []

    async def connect(self, instructions: str, native_audio: bool = False) -> None:
        self._conversation_history = [SystemMessage(instructions)]

    async def stream_text(self, text: str) -> None:
        self._conversation_history.append(HumanMessage(text))
        await self._reply_to(self._conversation_history)

    async def prompt_ephemeral(self, instruction: str) -> bool:
        """Only the reply stays in the history. Returns whether there was one."""
        return await self._reply_to([*self._conversation_history, HumanMessage(instruction)])

    async def close(self) -> None:
        self._conversation_history = []

    async def _reply_to(self, messages: list[BaseMessage]) -> bool:
        async with await create_chat_llm_async(*self._access) as llm:
            text = (await llm.ainvoke(messages)).content
        if text:
            self._conversation_history.append(AIMessage(text))
            if inspect.isawaitable(told := self._on_text(text, True)):
                await told
        return bool(text)
