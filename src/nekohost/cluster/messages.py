"""What a host and a node say about a plugin, besides all that a host and a worker say."""

from collections.abc import Callable
from typing import TypeAlias, Union

from msgspec import Raw, Struct, msgpack

from nekohost.host.plugins.status import Status
from nekohost.wire.framing import Body
from nekohost.wire.messages import (
    MESSAGE_TYPES,
    Call,
    ConfigSnapshot,
    Message,
    Notice,
    PagesChanged,
    Problem,
    Request,
    Table,
)
from nekohost.wire.rights import ConfinementLevel, Right, Rights

Files: TypeAlias = dict[str, bytes]
"""Contents, by their path in the plugin's folder."""
Stamp: TypeAlias = tuple[int, int]
"""A file's size, and its time of change in nanoseconds."""


class Welcome(Struct):
    host_id: str
    """Differs after a restart of the host."""
    heard: int
    """How many of the claimant's pushes and log lines have arrived, over all its channels."""


class Prepared(Struct):
    config: ConfigSnapshot
    memory_limit_mb: int | None
    rights: Rights


class StaticFile(Struct):
    stamp: Stamp
    content: bytes | None
    """None if the host's copy has that stamp."""


# From a node to the host


class Claim(Request[Welcome]):
    """The first message on a channel. All later ones are about this plugin."""

    plugin_id: str
    node: str
    claimant: str
    """The same on each channel, until the node's process ends."""
    replica: bool
    former_ids: tuple[str, ...]
    """Those that its folder has had, oldest first."""
    wants_to_run: bool
    confirmed: int
    """How many pushes and log lines the node no longer holds."""
    files: Files
    rights: frozenset[Right]
    """Those of its last start, or else its defaults. A host that knows it has its own record."""
    is_up: bool
    confinement: ConfinementLevel
    """What the node's machine offers."""


class StateChanged(Notice):
    status: Status
    problem: Problem | None
    pages: PagesChanged
    settings: Table | None


class Prepare(Request[Prepared]):
    """A worker is about to start. Fails if the plugin's config or dependencies forbid that."""

    files: Files


class Confirm(Request[None]):
    """The reply shows that the `count` pushes and log lines before this have arrived."""

    count: int


# From the host to a node


class Begin(Request[None]):
    """`Runner.start`."""


class End(Request[None]):
    """`Runner.stop`."""

    to_restart: bool


class CheckResponsive(Notice):
    pass


class ConfigSaved(Notice):
    """Goes ahead of each snapshot, for plugins that read the file at `runtime_config_path`."""

    text: str


class Confirmed(Notice):
    """The host's last word, so that its successor is not sent the same pushes again."""

    count: int


class JoinQueue(Notice):
    """Leave the former queue group, and answer on this subject for a share of the calls."""

    subject: str


class ReadStatic(Request[StaticFile | None]):
    name: str
    known: Stamp | None


class RelayedCall(Call, Request[Raw], tag=Call.__name__):
    """A `Call` to the worker. The node passes its reply on unread, and so need not copy it."""


_FROM_NODE = (Claim, StateChanged, Prepare, Confirm)
_FROM_HOST = (Begin, End, CheckResponsive, ConfigSaved, Confirmed, JoinQueue, ReadStatic)
decode_message: Callable[[Body], Message] = msgpack.Decoder(
    Union[(*MESSAGE_TYPES, *_FROM_NODE, *_FROM_HOST)]
).decode
