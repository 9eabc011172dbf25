"""What the plugin and the host say to each other, as JSON.

Installed copies of the plugin outlive upgrades of the host. Add only fields that they can do
without, or else raise `PROTOCOL`, here and in the plugin's `session.py`.
"""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from nekohost.wire.messages import Export, Names, Progress, Table

PROTOCOL = 1
PLUGIN_ID = "nekohost_bridge"

Name = Annotated[str, Meta(max_length=256)]


class Poll(Struct):
    protocol: int
    installation: Name
    """It tells a restart of the plugin from a copy in another N.E.K.O."""
    pid: int
    missing: Annotated[list[Name], Meta(max_length=32)]
    """The features that this N.E.K.O lacks, as the plugin's `features.py` names them."""
    revision: str
    """Of the offers that the plugin has registered."""
    delivered: dict[str, int]
    """The last number that N.E.K.O has been given of each series."""


class Offer(Struct):
    id: str
    """Of the entry or the tool in N.E.K.O."""
    name: str
    """What a `BridgeCall` names."""
    as_tool: bool
    title: str
    description: str
    schema: Table
    timeout: float | None
    result_fields: list[str] | None
    role: str | None


class SentPush(Struct):
    plugin_id: str
    source: str
    priority: int
    visibility: list[str]
    ai_behavior: str
    parts: list[Table]
    """An image that was uploaded here has its bytes under `uploaded`."""
    metadata: Table
    target_lanlan: str | None
    coalesce_key: str


class SentCard(Struct):
    plugin_id: str
    id: str
    is_view: bool
    is_gone: bool
    title: str
    html: str
    css: str
    summary: str
    keys: list[str]
    revision: int
    """That at which its actions last changed."""
    images: dict[str, bytes]
    """By their addresses in `html` and `css`."""


class Delivery(Struct, omit_defaults=True):
    series: str
    """New at each start of the host, so that no number is used twice."""
    number: int
    push: SentPush | None = None
    card: SentCard | None = None


class BridgeNews(Struct):
    revision: str
    offers: list[Offer] | None
    """None if the plugin has this revision."""
    deliveries: list[Raw]
    """Each is a `Delivery`."""
    progress: dict[str, Progress]
    """By N.E.K.O's id of each run."""
    wants_frames: bool


class CallContext(Struct, omit_defaults=True):
    """What is taken from N.E.K.O's `_ctx`. In a tool's call, the model may have written it."""

    run_id: str | None = None
    entry_timeout: float | None = None
    lanlan_name: str | None = None
    conversation_id: str | None = None
    latest_user_request: str | None = None


class BridgeCall(Struct):
    name: str
    args: Table
    context: CallContext


class CallFailure(Struct):
    code: str
    message: str
    details: Any = None


class CallOutcome(Struct, omit_defaults=True):
    result: Any
    """What the plugin's handler returns to N.E.K.O."""
    error: CallFailure | None = None
    exports: list[Export] = []


class BridgePress(Struct):
    plugin_id: str
    card_id: str
    key: str
    revision: int


class SpokenTurn(Struct, frozen=True):
    type: Name
    text: str
    at: float
    conversation_id: Name = "default"
    is_voice: bool = False


class SeenFrame(Struct):
    image: bytes
    mime: Name
    source: Name | None
    at: float


class ConversationNews(Struct):
    names: Names
    """Each is empty while N.E.K.O has not told it."""
    turns: Annotated[list[SpokenTurn], Meta(max_length=1000)]
    frames: Annotated[list[SeenFrame], Meta(max_length=16)]
