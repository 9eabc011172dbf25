"""Every message between the host and a worker. A request is answered; a notice is not.

No message names its sender: the host knows a plugin by the socket that it speaks on.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Generic, Literal, TypeAlias, TypeVar, Union, get_args

from msgspec import Meta, Raw, Struct, msgpack
from msgspec.structs import force_setattr

from nekohost.support.activity import Activity
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import Phrase, phrase_of, with_phrase
from nekohost.wire.framing import Body
from nekohost.wire.records import Query
from nekohost.wire.rights import Rights

R = TypeVar("R")
Table: TypeAlias = dict[str, Any]
Text: TypeAlias = str | Table
"""Plain text, or a reference to a translation as `tr` makes it."""

ENTRY = "plugin_entry"
LIFECYCLE = "lifecycle"
MESSAGE = "message"
UI_CONTEXT = "ui_context"
TOOL_PREFIX = "__llm_tool__"
INHERITED_CONTEXT = ("lanlan_name", "conversation_id", "latest_user_request")
"""The keys of `_ctx` that pass from a call to the calls that it leads to."""
DEBUG_VARIABLE = "NEKOHOST_DEBUG"
"""In `Launch.environ`: the id of the plugin that is to wait for an editor's debugger."""
COVERAGE_VARIABLE = "NEKOHOST_COVERAGE"
"""In `Launch.environ`: the options with which to measure coverage."""


class Message(Struct, array_like=True, tag=True):
    pass


class Notice(Message):
    pass


class Request(Message, Generic[R]):
    """`R` is the type of the reply."""


# Values that messages carry


class Problem(Struct, frozen=True):
    """Why a plugin is not as it should be."""

    message: str
    traceback: str = ""
    code: Code = Code.PLUGIN_START_FAILED
    """The code of the error that a failed start is reported with."""
    phrase: Phrase | None = None

    def __post_init__(self) -> None:
        if phrase := phrase_of(self.message):
            force_setattr(self, "phrase", phrase)
            force_setattr(self, "message", str(self.message))

    @classmethod
    def of(cls, error: HostError) -> "Problem":
        return cls(error.message, error.traceback, Code.parse(error.code), error.phrase)

    @property
    def phrased(self) -> str:
        """The message, for an error that repeats it or names it as its cause."""
        return with_phrase(self.message, self.phrase)


class Names(Struct, frozen=True):
    """Who is talking, and in which language."""

    user: str = ""
    character: str = ""
    locale: str = "en"


class ConfigSnapshot(Struct):
    revision: int
    config: Table


class SettingsChange(Struct, array_like=True):
    """What a change of config would make of the table that the plugin's Settings class reads."""

    before: Any
    after: Any


class ToolInfo(Struct, frozen=True):
    name: str
    role: str | None = None


class HandlerInfo(Struct, omit_defaults=True):
    """What the host knows of an entry, timer or other handler."""

    event_type: str
    id: str
    name: Text = ""
    description: Text = ""
    kind: str = "action"
    input_schema: Table = {}
    timeout: float | None = None
    llm_result_fields: list[str] | None = None
    llm_result_schema: Table | None = None
    metadata: Table = {}
    dynamic: bool = False
    method: str = ""
    """Shared by the handlers that one method serves, such as an entry and a tool."""
    tool: ToolInfo | None = None
    ui_action: Table | None = None
    quick_action: Table | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.event_type, self.id


class StaticUi(Struct, frozen=True):
    directory: str
    index_file: str = "index.html"
    cache_control: str = "public, max-age=3600"


class Returned(Struct, array_like=True):
    """A handler's result, encoded once in the worker and passed on by the host unread."""

    data: bytes
    envelope: Table | None = None
    """If the handler returned an envelope, as `finish` builds one: all of it but its data."""


class Page(Struct, array_like=True):
    """Encoded records, oldest first, and where in the store they were read."""

    records: list[Raw]
    positions: list[int]
    cursor: int
    """The position of the last record that the read considered."""
    oldest: int
    """The position of the oldest record that the store still holds."""


class Launch(Struct):
    """All that a fresh worker needs to become one plugin."""

    plugin_id: str
    entry: str
    folder: str
    storage_dir: str
    python: str
    library_paths: list[str]
    environ: dict[str, str]
    config: ConfigSnapshot
    names: Names
    rights: Rights
    store_enabled: bool
    database_enabled: bool
    database_name: str
    state_backend: str
    persist_mode: str | None
    default_locale: str
    locales_dir: str
    timers: str


# From the host to a worker


class Start(Request[Problem | None]):
    """Run the startup handlers. The reply is what they raised, if anything."""


class Stop(Request[None]):
    pass


class Ping(Request[None]):
    pass


class Call(Request[Returned]):
    event_type: str
    id: str
    args: Raw
    context: Table
    """What the handler sees as `_ctx`."""
    depth: int
    as_json: bool
    """JSON for people and programs; MessagePack for another plugin, so that bytes stay bytes."""


class ApplyConfig(Request[Problem | None]):
    """The config was changed from outside. The reply is what `config_change` raised."""

    snapshot: ConfigSnapshot


class CheckSettings(Request[None]):
    """Fails with `VALIDATION_ERROR` if the Settings class refuses one of the changes."""

    changes: list[SettingsChange]


class WaitForHandler(Request[None]):
    """Answered once a handler that is `StillFinishing` has ended."""

    run_id: str


class NamesChanged(Notice):
    names: Names


class RightsChanged(Notice):
    rights: Rights


# From a worker to the host


class Hello(Request[Launch]):
    pass


class Loaded(Notice):
    problem: Problem | None
    settings: Table | None = None
    """The `section` and `schema` of the plugin's Settings class."""


class Stalled(Notice):
    stack: str | None
    """Where it hangs; None once it runs again."""
    part: Literal["loop", "threads"] = "loop"
    """The event loop is blocked, or plain handlers hold every thread."""


class Refused(Notice):
    """The plugin tried something for which it lacks a right."""

    right: str
    attempt: str
    """What follows "tried to"."""
    run_id: str | None = None
    is_repeated: bool = False
    """The user has been told of it, and only the run's caller has not."""


class HandlersChanged(Notice):
    added: list[HandlerInfo]
    removed: list[tuple[str, str]]
    complete: bool = False
    """`added` is the whole list."""


class PagesChanged(Notice):
    static_ui: StaticUi | None
    list_actions: list[Table]


class Logged(Notice):
    time: float
    level: str
    file: str
    line: int
    message: str


class StatusReported(Notice):
    status: Table


class StillFinishing(Notice):
    """The run was cancelled, but its handler is a plain function, which nothing can interrupt."""

    run_id: str


class Pushed(Notice):
    source: str
    priority: int
    visibility: list[str]
    ai_behavior: str
    parts: list[Table]
    metadata: Table
    target_lanlan: str | None
    coalesce_key: str
    message_type: str
    content: str | None
    description: str


class CallPlugin(Request[Returned]):
    plugin_id: str
    event_type: str
    id: str
    args: Raw
    """MessagePack, which the host reads on a thread if it is large."""
    context: Table
    depth: int
    timeout: float | None
    parent_id: str | None
    """The run whose handler makes the call, or began the task or thread that does."""


class ListPlugins(Request[list[Table]]):
    with_handlers: bool = False


class ReadSystemConfig(Request[Table]):
    pass


class ReadActivity(Request[Activity]):
    """Answered by the machine that runs the worker."""


class ReadConfig(Request[Table]):
    view: Literal["base", "effective", "profile", "profiles"]
    profile: str | None = None


class WriteConfig(Request[ConfigSnapshot]):
    action: Literal[
        "update", "replace", "put_profile", "update_profile", "delete_profile", "activate_profile"
    ]
    values: Table = {}
    profile: str = ""


class PreviewConfig(Request[list[SettingsChange]]):
    """What `write` would do to the table `section`. Nothing is saved."""

    write: WriteConfig
    section: str


class Progress(Struct, frozen=True, omit_defaults=True):
    progress: Annotated[float, Meta(ge=0, le=1)] | None = None
    stage: Annotated[str, Meta(max_length=128)] | None = None
    message: Annotated[str, Meta(max_length=512)] | None = None
    step: Annotated[int, Meta(ge=0)] | None = None
    step_total: Annotated[int, Meta(ge=0)] | None = None
    eta_seconds: Annotated[float, Meta(ge=0)] | None = None
    metrics: Table | None = None


class UpdateRun(Request[Table]):
    run_id: str
    progress: Progress


class Export(Struct, kw_only=True):
    type: Literal["text", "json", "url", "binary", "binary_url"]
    label: str | None = None
    description: str | None = None
    text: str | None = None
    json: Any = None
    url: str | None = None
    binary_url: str | None = None
    binary: bytes | None = None
    mime: str | None = None
    metadata: Table = {}


class PushExport(Request[str]):
    run_id: str
    export: Export


class UploadImage(Request[str]):
    """Keep a JPEG for a while. The reply is its URL."""

    jpeg: bytes


class CardAction(Struct, frozen=True):
    entry: str
    args: Table = {}


class CardFields(Struct):
    """None leaves a field as it is."""

    title: str | None = None
    html: str | None = None
    css: str | None = None
    summary: str | None = None
    actions: dict[str, CardAction] | None = None


class CreateCard(Request[str]):
    """The reply is its id."""

    is_view: bool
    fields: CardFields


class UpdateCard(Request[None]):
    id: str
    fields: CardFields


class CloseCard(Request[None]):
    id: str


class ModelOutput(Struct, array_like=True):
    """The next part of an HTTP reply of the Chat Completions API."""

    body: bytes
    status: int = 200
    is_stream: bool = False
    stream_id: str = ""
    """What to read the rest by, if there is more."""


class AskModel(Request[ModelOutput]):
    body: bytes
    run_id: str | None = None
    """The run that asks, for its trace. Empty if none does, and None if that is not known."""


class ReadModelStream(Request[ModelOutput]):
    """The plugin asks for each part, so that any of its threads or loops can read a stream."""

    stream_id: str


class CloseModelStream(Notice):
    stream_id: str


class ReadBus(Request[Page]):
    query: Query
    run_id: str | None = None


class FollowBus(Request[Page]):
    """Like `ReadBus` for the records past `cursor`, but answered only once the store has moved.

    A watcher asks again when it is done with the reply, so a slow one never builds a queue.
    """

    query: Query
    cursor: int


class Breakpoint(Request[bool]):
    """The plugin has called `breakpoint()`. The reply is whether the host has a terminal for it."""


class Prompt(Request[str]):
    """What pdb has printed. The reply is the user's command."""

    text: str


class ReadDap(Request[bytes]):
    """The reply is the editor's next message to debugpy."""


class WroteDap(Notice):
    data: bytes


class Covered(Notice):
    files: dict[str, list[Any]]
    """The lines that have run in each, or the pairs of lines if branches are measured."""


MESSAGE_TYPES = (*Notice.__subclasses__(), *Request.__subclasses__())
decode_message: Callable[[Body], Message] = msgpack.Decoder(
    Union[MESSAGE_TYPES]  # noqa: UP007
).decode


@cache
def reply_decoder(request_type: Any) -> Callable[[Body], Any]:
    (reply_type,) = get_args(request_type.__orig_bases__[-1])
    return msgpack.Decoder(reply_type).decode
