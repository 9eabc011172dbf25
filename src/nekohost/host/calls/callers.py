"""Who makes a call."""

from enum import StrEnum

from msgspec import Struct


class CallerKind(StrEnum):
    HOST = "host"
    """The host itself, or the application that embeds it."""
    HTTP = "http"
    CLI = "cli"
    PANEL = "panel"
    PAGE = "page"
    """A plugin's static page."""
    MODEL = "model"
    MCP = "mcp"
    BRIDGE = "bridge"
    """N.E.K.O, which does not say whether the user or a push began its model's turn."""
    PLUGIN = "plugin"


# Looking up a member, or its `value`, is 2% of a call on Python 3.11.
PAGE, PLUGIN = CallerKind.PAGE, CallerKind.PLUGIN


class Token(Struct, frozen=True):
    """A named token, without its secret. One that is made anew under the same name is another."""

    name: str
    plugins: tuple[str, ...] | None
    """The ids of those that it may call. None stands for all, present and future."""
    created_at: float
    bridge: bool = False
    """Whether it may also use the routes under /api/bridge/."""

    def may_call(self, plugin_id: str) -> bool:
        return self.plugins is None or plugin_id in self.plugins


class Caller(Struct, frozen=True):
    kind: CallerKind
    plugin_id: str | None = None
    """The plugin that calls, or whose panel or page does."""
    permissions: tuple[str, ...] = ()
    """What the manifest grants a panel."""
    pushers: frozenset[str] = frozenset()
    """For the model: the plugins whose pushes began its turn. Empty if the user began it."""
    token: Token | None = None
    """The named token that a script or an MCP client has brought."""

    @property
    def label(self) -> str:
        """As runs and `bus.events` show it."""
        return f"plugin:{self.plugin_id}" if self.kind is PLUGIN else self.kind._value_


HOST = Caller(CallerKind.HOST)
HTTP = Caller(CallerKind.HTTP)
CLI = Caller(CallerKind.CLI)
MODEL = Caller(CallerKind.MODEL)
MCP = Caller(CallerKind.MCP)
BRIDGE = Caller(CallerKind.BRIDGE)

AI_KINDS = frozenset([CallerKind.MODEL, CallerKind.MCP, CallerKind.BRIDGE])
