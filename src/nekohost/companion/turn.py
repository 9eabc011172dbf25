"""One turn: ask the model, run the tools that it calls, and ask again until it has spoken."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

from msgspec import structs

from nekohost.companion.feed import Feed
from nekohost.companion.finishing import show_while_finishing
from nekohost.companion.memory import Memory
from nekohost.companion.messages import Message, shorten
from nekohost.companion.prompt import Prompt, turn_prompt
from nekohost.companion.settings import Settings
from nekohost.companion.streamed_item import StreamedItem
from nekohost.companion.tool_selector import ToolSelector
from nekohost.companion.transcript import Item, Retry, text_part
from nekohost.host import Host, Run
from nekohost.host.calls.callers import MODEL
from nekohost.models import ModelError, Models, Reply, SavedModel, ToolCall
from nekohost.models.requests import STATE_FIELD
from nekohost.models.saved_model import MIN_CONTEXT_TOKENS
from nekohost.support.errors import Code, HostError
from nekohost.support.ids import new_id
from nekohost.support.phrases import phrase_of, phrased
from nekohost.support.tasks import Tasks
from nekohost.tools.answers import Answer, failure, fraction_done
from nekohost.tools.pictures import MAX_PICTURES, Picture
from nekohost.tools.tool import SEARCH_TOOL_NAME, VALID_NAME
from nekohost.tools.toolbox import Toolbox
from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE, from_json, to_json

MAX_ROUNDS = 8
MAX_CALLS_PER_ROUND = 16
_SHOWN_TOKENS = 1500
_RESULT_SHARE = 0.25
_SMALLER_SHARE = 0.7
"""Of a request that was too long, how much is tried next."""


@dataclass
class Turn:
    host: Host
    models: Models
    model: SavedModel
    settings: Settings
    toolbox: Toolbox
    selector: ToolSelector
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
        self.accepted_context = self.model.context_tokens
        """It falls when the model answers a request that had to be made smaller."""

    async def run(self) -> None:
        """Raises `HostError`. Whatever happens, each recorded call has its result."""
        with self.models.observer.turn(by_user=self.user_text is not None):
            await self._converse()

    async def _converse(self) -> None:
        for _ in range(MAX_ROUNDS):
            reply = await self._ask()
            self._note_outcome(reply)
            if not reply.calls or not await self._use_tools(reply):
                return
        message = f"The model was still calling tools after {MAX_ROUNDS} rounds, and was stopped."
        raise HostError(
            Code.MODEL_FAILED, phrased(message, "model_kept_calling", rounds=MAX_ROUNDS)
        )

    async def _ask(self) -> Reply:
        """A request that is too long, or refused for what came before, is repeated with less."""
        topic = self.user_text or self._messages[0].text
        while True:
            prompt = await turn_prompt(self.settings, self.model, self.selector, self.memory, topic)
            reply = Reply()
            try:
                await self._stream(prompt, reply)
                return reply
            except ModelError as error:
                if reply.text or not self._make_smaller(prompt, error):
                    raise

    def _make_smaller(self, prompt: Prompt, error: ModelError) -> bool:
        if error.reason != "model_overflowed":
            # A second refusal in a row may be due to the history.
            return error.blames_request and self.memory.was_refused and self.memory.leave_out_more()
        size = min(prompt.tokens, self.model.context_tokens)
        smaller = max(MIN_CONTEXT_TOKENS, round(int(size * _SMALLER_SHARE), -2))
        self.model = structs.replace(self.model, context_tokens=smaller)
        return smaller < size

    async def _stream(self, prompt: Prompt, reply: Reply) -> None:
        thought, speech = StreamedItem(self.feed, "reasoning"), StreamedItem(self.feed, "assistant")

        def on_text(text: str) -> None:
            thought.finish(is_whole=True)
            speech.extend(text)

        reply.on_begin = lambda: self._publish_frames(prompt.pictures)
        reply.on_reasoning, reply.on_text = thought.extend, on_text
        try:
            await self.models.ask(self.model, prompt.request, reply, cache=True)
        finally:
            self._record_speech(reply)
            for item in (thought, speech):
                item.finish(is_whole=reply.finish_reason not in (None, "content_filter"))
            if reply.text.strip():
                self.memory.save()
        if reply.finish_reason == "content_filter":
            raise ModelError(self.model, "model_filtered", reply.refusal)

    def _publish_frames(self, pictures: list[Picture]) -> None:
        """The provider has answered, so it has had them."""
        for picture in (each for each in pictures if not each.was_sent):
            picture.was_sent = True
            self.host.conversation.frame_sent(
                picture.data,
                picture.mime,
                source=picture.source,
                turn_id=self.id,
                metadata=picture.metadata,
            )

    def _record_speech(self, reply: Reply) -> None:
        if text := reply.text.strip():
            self.spoken.append(text)
            self._messages.append(_message_of(reply))
            turn_type = "proactive_reply" if self.user_text is None else "assistant_message"
            self.host.conversation.add_turn(turn_type, text)

    def _note_outcome(self, reply: Reply) -> None:
        if self.memory.note_accepted():
            left_out = "The provider refused earlier messages, so the model no longer gets them."
            self.feed.notice("HISTORY_REFUSED", left_out)
        if (tokens := self.model.context_tokens) < self.accepted_context:
            self.accepted_context = tokens
            lowered = (
                f"The model could not read that much, so its context is now {tokens:,} tokens."
            )
            phrase = phrase_of(phrased(lowered, "context_lowered", tokens=f"{tokens:,}"))
            self.feed.notice("CONTEXT_LOWERED", lowered, phrase=phrase)
        if reply.finish_reason == "length":
            cut = "The reply was cut short at the model's length limit."
            self.feed.notice("REPLY_CUT_SHORT", cut, None if reply.text.strip() else self.retry)
        elif not (reply.text.strip() or reply.calls):
            self.feed.notice("REPLY_EMPTY", "The model's reply was empty.", self.retry)

    async def _use_tools(self, reply: Reply) -> bool:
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

    async def _call(self, call: ToolCall) -> Answer:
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

    async def _answer(self, call: ToolCall, item: Item) -> Answer:
        def show_progress(run: Run) -> None:
            item.progress = fraction_done(run)
            item.parts = [text_part(run.progress.message or run.progress.stage or "")]
            self.feed.show(item)

        arguments = _arguments_of(call)
        if arguments is None:
            problem = f"The arguments must be one JSON object, not: {call.arguments[:200]}"
            return failure(Code.VALIDATION_ERROR, problem)
        if call.name == SEARCH_TOOL_NAME:
            return await self.selector.find(arguments)
        self.selector.remember(call.name)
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
        signals = self.host.signals

        def on_change(run: Run) -> None:
            was_cut_off = run.status == "canceled" or (run.interrupted and run.finished_at)
            if run.caller == MODEL and was_cut_off and run.created_at >= item.time:
                self.watchers.spawn(
                    show_while_finishing(item, run, signals.finishing_changed, self.feed)
                )

        return signals.run_changed.connected(on_change)

    def _record_calls(self, reply: Reply, calls: list[ToolCall], answers: list[Answer]) -> None:
        if not reply.text.strip():
            self._messages.append(_message_of(reply))
        request = self._messages[-1]
        request.extra["tool_calls"] = [_recorded(call) for call in calls]

        pictures = []
        for recorded, answer in zip(request.extra["tool_calls"], answers, strict=True):
            if answer.delivery == "silent":
                answer = Answer(
                    "Done. Do not mention it.", exports=answer.exports, warning=answer.warning
                )
            if answer.pictures and not self.model.vision:
                answer.image_warnings = ["The images were dropped: this model cannot see."]
            elif answer.delivery == "proactive":
                pictures += answer.pictures
            text = shorten(answer.text, int(self.model.context_tokens * _RESULT_SHARE))
            if answer.event_from:
                text = f"[Event from plugin {answer.event_from}]\n{text}"
            if answer.warning:
                text = f"{text}\n{answer.warning}"
            self._messages.append(Message("tool", text, {"tool_call_id": recorded["id"]}))
        if pictures := pictures[:MAX_PICTURES]:  # Providers take images from the user alone.
            labels = (f"[Image from tool {p.metadata['tool_name']}] {p.caption}" for p in pictures)
            self._messages.append(Message("user", "\n".join(labels).strip(), pictures=pictures))
        self.memory.save()


def _message_of(reply: Reply) -> Message:
    extra = {STATE_FIELD: reply.state} if reply.state else {}
    return Message("assistant", reply.text.strip(), extra)


def _arguments_of(call: ToolCall) -> Table | None:
    try:
        arguments = from_json(call.arguments.strip() or "{}")
    except UNENCODABLE:
        return None
    return arguments if isinstance(arguments, dict) else None


def _recorded(call: ToolCall) -> Table:
    """A malformed call is tidied, because a provider would refuse every later request for it."""
    name = call.name if VALID_NAME.fullmatch(call.name) else "unknown"
    return ToolCall(call.id, name, to_json(_arguments_of(call) or {}).decode()).encoded()
