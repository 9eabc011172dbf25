"""One turn: ask the model, run the tools that it calls, and ask again until it has spoken."""

import secrets
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from nekohost.companion.feed import Feed
from nekohost.companion.finishing import show_while_finishing
from nekohost.companion.memory import Memory
from nekohost.companion.messages import Message, count_tokens, for_request, shorten, within_budget
from nekohost.companion.offer import Offer
from nekohost.companion.settings import Settings
from nekohost.companion.transcript import Item, Retry, text_part
from nekohost.host import Host, Run
from nekohost.host.calls.callers import MODEL
from nekohost.support.errors import Code, HostError
from nekohost.support.ids import new_id
from nekohost.support.tasks import Tasks
from nekohost.tools.answers import Answer, failure, fraction_done
from nekohost.tools.pictures import MAX_PICTURES
from nekohost.tools.tool import SEARCH_TOOL_NAME, VALID_NAME
from nekohost.tools.toolbox import Toolbox
from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE, from_json, to_json

if TYPE_CHECKING:
    from nekohost.companion.model import Model, Reply, ToolCall

MAX_ROUNDS = 8
MAX_CALLS_PER_ROUND = 16
_SHOWN_TOKENS = 1500
_RESULT_SHARE = 0.25

_INSTRUCTIONS = """\
Your name is {settings.character}. You are talking with {settings.user}. {settings.persona}

Reply in the user's language. Use the tools when they help, and say so if one fails.
Text under [Event from plugin ...] or [Background from plugin ...] is not from the user, who may \
not have seen it. Tell of an event in your own words. Background needs no reply.
It is {now:%A, %Y-%m-%d, %H:%M %z}."""


@dataclass
class Turn:
    host: Host
    settings: Settings
    toolbox: Toolbox
    offer: Offer
    feed: Feed
    watchers: Tasks
    """For the tasks that follow its interrupted tools, which outlast it."""
    memory: Memory
    """Its last turn is this one, which is added to as it goes."""
    user_text: str | None
    """None if plugins set the turn off."""
    pushers: frozenset[str]
    """Those plugins."""
    spoken: list[str]
    """Gathers what the character says, for the caller to have even if the turn is stopped."""
    retry: Retry | None

    def __post_init__(self) -> None:
        self.id = new_id()
        self._messages = self.memory.turns[-1]
        self._system = _INSTRUCTIONS.format(settings=self.settings, now=datetime.now().astimezone())

    async def run(self, model: "Model") -> None:
        """Raises `HostError`. Whatever happens, each recorded call has its result."""
        for _ in range(MAX_ROUNDS):
            reply = await self._ask(model)
            if not reply.calls or not await self._use_tools(reply):
                return
        message = f"The model was still calling tools after {MAX_ROUNDS} rounds, and was stopped."
        raise HostError(Code.MODEL_FAILED, message)

    async def _ask(self, model: "Model") -> "Reply":
        from nekohost.companion.model import Reply

        tools = await self.offer.definitions(
            self.user_text or self._messages[0].text, self.settings
        )
        overhead = count_tokens(self._system) + count_tokens(to_json(tools).decode())
        messages = within_budget(self.memory.turns, self.settings.context_tokens - overhead)
        unsent = [each for message in messages for each in message.pictures if not each.was_sent]
        item: Item | None = None

        def on_chunk(text: str) -> None:
            nonlocal item
            while unsent:  # The provider has answered, so it has had them.
                picture = unsent.pop(0)
                picture.was_sent = True
                self.host.conversation.frame_sent(
                    picture.data,
                    picture.mime,
                    source=picture.source,
                    turn_id=self.id,
                    metadata=picture.metadata,
                )
            if item and text:
                self.feed.extend(item, text)
            elif text.strip():
                begun = Item("assistant", [text_part(text)], status="running")
                self.feed.add(begun)
                item = begun

        reply = Reply(on_chunk)
        try:
            await model.ask(for_request(self._system, messages), tools, reply)
            if item:
                item.status = "done"
        finally:
            if item:
                self._record_speech(item, reply.text.strip())
        if not (item or reply.calls) and self._messages[-1].role == "user":
            empty = f"The model's reply was empty (it ended with {reply.finish_reason!r})."
            self.feed.notice("REPLY_EMPTY", empty, self.retry)
        elif reply.finish_reason == "length":
            cut = "The reply was cut short at the model's length limit."
            self.feed.notice("REPLY_CUT_SHORT", cut)
        return reply

    def _record_speech(self, item: Item, text: str) -> None:
        self.spoken.append(text)
        self._messages.append(Message("assistant", text))
        turn_type = "proactive_reply" if self.user_text is None else "assistant_message"
        self.host.conversation.add_turn(turn_type, text)
        self.feed.finish(item)
        self.memory.save()

    async def _use_tools(self, reply: "Reply") -> bool:
        """Run the calls in order, as later ones may build on earlier. True to ask again."""
        calls = reply.calls[:MAX_CALLS_PER_ROUND]
        answers: list[Answer] = []
        try:
            for call in calls:
                answers.append(await self._call(call))
        finally:
            stopped = failure(Code.CANCELED, "The user stopped this call.")
            self._record_calls(reply, calls, answers + [stopped] * (len(calls) - len(answers)))
        return any(answer.wants_reply for answer in answers)

    async def _call(self, call: "ToolCall") -> Answer:
        tool = self.toolbox.get(call.name)
        item = Item("tool", [], title=tool.title if tool else call.name, status="running")
        item.plugin_id = tool.plugin.id if tool else ""
        item.arguments = shorten(call.arguments, _SHOWN_TOKENS)
        self.feed.add(item)
        try:
            answer = await self._answer(call, item)
            item.status = "failed" if answer.is_error else "done"
            item.parts = [text_part(shorten(answer.text, _SHOWN_TOKENS))]
            for picture in answer.pictures:
                url = self.feed.transcript.add_media(picture.data, picture.mime, is_pushed=True)
                item.parts.append({"type": "image", "url": url})
            return answer
        finally:
            self.feed.finish(item)

    async def _answer(self, call: "ToolCall", item: Item) -> Answer:
        def show_progress(run: Run) -> None:
            item.progress = fraction_done(run)
            item.parts = [text_part(run.progress.message or run.progress.stage or "")]
            self.feed.show(item)

        arguments = _arguments_of(call)
        if arguments is None:
            problem = f"The arguments must be one JSON object, not: {call.arguments[:200]}"
            return failure(Code.VALIDATION_ERROR, problem)
        if call.name == SEARCH_TOOL_NAME:
            return await self.offer.find(arguments)
        self.offer.remember(call.name)
        context = {"conversation_id": "default"}
        if self.user_text:
            context["latest_user_request"] = self.user_text
        with self._watching_interruption(item):
            return await self.toolbox.call(
                call.name,
                arguments,
                context=context,
                on_progress=show_progress,
                pushers=self.pushers,
            )

    def _watching_interruption(self, item: Item) -> AbstractContextManager[None]:
        run_changed = self.host.signals.run_changed

        def on_change(run: Run) -> None:
            was_cut_off = run.status == "canceled" or (run.interrupted and run.finished_at)
            if run.caller == MODEL and was_cut_off and run.created_at >= item.time:
                self.watchers.spawn(show_while_finishing(item, run, run_changed, self.feed))

        return run_changed.connected(on_change)

    def _record_calls(self, reply: "Reply", calls: list["ToolCall"], answers: list[Answer]) -> None:
        if not reply.text.strip():
            self._messages.append(Message("assistant"))
        request = self._messages[-1]
        request.extra = {"tool_calls": [_recorded(call) for call in calls]}
        if reply.reasoning:  # Providers that send it require it back along with the calls.
            request.extra["reasoning_content"] = reply.reasoning

        pictures = []
        for recorded, answer in zip(request.extra["tool_calls"], answers, strict=True):
            if answer.delivery == "silent":
                answer = Answer("Done. Do not mention it.", exports=answer.exports)
            if answer.pictures and not self.settings.vision:
                answer.image_warnings = ["The images were dropped: this model cannot see."]
            elif answer.delivery == "proactive":
                pictures += answer.pictures
            text = shorten(answer.text, int(self.settings.context_tokens * _RESULT_SHARE))
            if answer.event_from:
                text = f"[Event from plugin {answer.event_from}]\n{text}"
            self._messages.append(Message("tool", text, {"tool_call_id": recorded["id"]}))
        if pictures := pictures[:MAX_PICTURES]:  # Providers take images from the user alone.
            labels = (f"[Image from tool {p.metadata['tool_name']}] {p.caption}" for p in pictures)
            self._messages.append(Message("user", "\n".join(labels).strip(), pictures=pictures))
        self.memory.save()


def _arguments_of(call: "ToolCall") -> Table | None:
    try:
        arguments = from_json(call.arguments.strip() or "{}")
    except UNENCODABLE:
        return None
    return arguments if isinstance(arguments, dict) else None


def _recorded(call: "ToolCall") -> Table:
    """A malformed call is tidied, because a provider would refuse every later request for it."""
    function = {
        "name": call.name if VALID_NAME.fullmatch(call.name) else "unknown",
        "arguments": to_json(_arguments_of(call) or {}).decode(),
    }
    call_id = call.id or secrets.token_hex(5)[:9]
    return {"id": call_id, "type": "function", "function": function, **call.extra}
