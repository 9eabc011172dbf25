"""The handlers that a plugin has at this moment, kept in step with the host's list."""

import threading
from collections.abc import Callable, Iterable

from msgspec import msgpack

from nekohost.wire.limits import MAX_HANDLER_BYTES, MAX_HANDLERS
from nekohost.wire.messages import HandlerInfo, HandlersChanged
from nekohost.wire.values import UNENCODABLE, plain, to_msgpack
from plugin.sdk.plugin.decorators import QUICK_ACTION_ATTR
from plugin.sdk.plugin.discovery import discover
from plugin.sdk.plugin.errors import ConflictError, ValidationError
from plugin.sdk.plugin.hooks import Hook
from plugin.sdk.plugin.link import HostLink
from plugin.sdk.plugin.meta import EventHandler, EventMeta, HandlerKey
from plugin.sdk.plugin.ui import UI_ACTION_META_ATTR

Handlers = dict[HandlerKey, EventHandler]


class Registry:
    """When ids clash, the plugin's own handler wins, and then that of the latest router."""

    def __init__(self, link: HostLink) -> None:
        self.active: Handlers = {}
        """What can be called."""
        self.hooks: list[Hook] = []
        """In the order in which they run."""
        self.on_added: Callable[[EventMeta], object] | None = None
        self._link = link
        self._own: Handlers = {}
        self._own_hooks: list[Hook] = []
        self._disabled: set[HandlerKey] = set()
        self._routers: dict[object, tuple[Handlers, list[Hook]]] = {}
        self._announcing = False
        self._sizes: dict[HandlerKey, int] = {}
        self._total_size = 0
        self._lock = threading.RLock()

    def adopt(self, plugin: object) -> None:
        self._own, self._own_hooks = discover(plugin, strict=False)
        self._sort_hooks()
        self._update(self._own)

    def announce(self) -> None:
        """Tell the host of every handler, and from now on of every change."""
        with self._lock:
            self._announcing = True
            handlers = [self._describe(handler) for handler in self.active.values()]
            self._link.notify(HandlersChanged(handlers, [], complete=True))

    def all(self) -> Handlers:
        """The active handlers and the disabled ones."""
        with self._lock:
            return {**self.active, **self._own}

    def add(self, handler: EventHandler) -> None:
        key = handler.meta.key
        if not callable(handler.handler):
            raise TypeError(f"The handler of {handler.meta.id!r} must be callable.")
        with self._lock:
            if key in self.active or key in self._own:
                raise ConflictError(f"The id {handler.meta.id!r} is taken. Unregister it first.")
            if len(self._own) >= MAX_HANDLERS:
                raise ValidationError(f"A plugin may have at most {MAX_HANDLERS:,} handlers.")
            described = self._describe(handler)  # First, so that nothing changes if it raises.
            self._own[key] = handler
            self._activate(handler)
            self._tell([described], [])

    def remove(self, key: HandlerKey) -> bool:
        with self._lock:
            if not self._is_dynamic(key):
                return False
            del self._own[key]
            self._disabled.discard(key)
            self._update([key])
            return True

    def set_enabled(self, key: HandlerKey, enabled: bool) -> bool:
        with self._lock:
            if not self._is_dynamic(key):
                return False
            (self._disabled.discard if enabled else self._disabled.add)(key)
            self._update([key])
            return True

    def set_router(self, router: object, handlers: Handlers, hooks: list[Hook]) -> None:
        """Mount a router, or replace what it contributes. If this raises, nothing has changed."""
        with self._lock:
            before = self._routers.get(router, ({}, []))
            try:
                self._mount(router, handlers, hooks)
            except ValidationError:
                self._mount(router, *before)
                raise

    def remove_router(self, router: object) -> None:
        with self._lock:
            self._mount(router, {}, [])
            del self._routers[router]

    def _mount(self, router: object, handlers: Handlers, hooks: list[Hook]) -> None:
        before, _ = self._routers.get(router, ({}, []))
        self._routers[router] = handlers, hooks
        self._sort_hooks()
        self._update({**before, **handlers})

    def _is_dynamic(self, key: HandlerKey) -> bool:
        return key in self._own and self._own[key].meta.dynamic

    def _sort_hooks(self) -> None:
        mounted = [hook for _, hooks in self._routers.values() for hook in hooks]
        self.hooks = sorted(self._own_hooks + mounted, key=lambda hook: hook.meta.priority)

    def _winner(self, key: HandlerKey) -> EventHandler | None:
        if key in self._own:
            return None if key in self._disabled else self._own[key]
        mounted = (handlers for handlers, _ in reversed(self._routers.values()))
        return next((handlers[key] for handlers in mounted if key in handlers), None)

    def _update(self, keys: Iterable[HandlerKey]) -> None:
        added, removed = [], []
        for key in keys:
            winner = self._winner(key)
            if winner is self.active.get(key):
                continue
            if winner is None:
                del self.active[key]
                self._total_size -= self._sizes.pop(key, 0)
                removed.append(key)
            else:
                self._activate(winner)
                added.append(winner)
        self._tell(map(self._describe, added), removed)

    def _activate(self, handler: EventHandler) -> None:
        self.active[handler.meta.key] = handler
        if self.on_added:
            self.on_added(handler.meta)

    def _tell(self, added: Iterable[HandlerInfo], removed: list[HandlerKey]) -> None:
        if self._announcing and ((described := list(added)) or removed):
            self._link.notify(HandlersChanged(described, removed))

    def _describe(self, handler: EventHandler) -> HandlerInfo:
        """Checked here, where the fault is the author's, because the host would refuse it."""
        meta = handler.meta
        try:
            encoded = to_msgpack(_info(handler))
            described = msgpack.decode(encoded, type=HandlerInfo)
        except UNENCODABLE as error:
            raise ValidationError(f"{meta.id!r} is not declared validly: {error}.") from None
        total = self._total_size - self._sizes.get(meta.key, 0) + len(encoded)
        if total > MAX_HANDLER_BYTES:
            limit = f"schemas, descriptions and metadata may total {MAX_HANDLER_BYTES:,} bytes"
            raise ValidationError(f"There is no room for {meta.id!r}: a plugin's {limit}.")
        self._sizes[meta.key], self._total_size = len(encoded), total
        return described


def _info(handler: EventHandler) -> HandlerInfo:
    meta, function = handler
    palette = {"icon": None, "priority": 0} if meta.quick_action else None
    return HandlerInfo(
        event_type=meta.event_type,
        id=meta.id,
        name=plain(meta.name) if isinstance(meta.name, dict) else str(meta.name),
        description=(plain if isinstance(meta.description, dict) else str)(meta.description),
        kind=str(meta.kind),
        input_schema=plain(meta.input_schema or {"type": "object", "properties": {}}),
        timeout=meta.timeout,
        llm_result_fields=meta.llm_result_fields,
        llm_result_schema=meta.llm_result_schema,
        metadata=plain(meta.metadata),
        dynamic=meta.dynamic,
        method=function.__qualname__ if hasattr(function, "__self__") else "",
        tool=meta.tool,
        ui_action=None if meta.tool else plain(getattr(function, UI_ACTION_META_ATTR, None)),
        quick_action=None if meta.tool else plain(getattr(function, QUICK_ACTION_ATTR, palette)),
    )
