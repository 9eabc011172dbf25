"""`ctx.permissions`: what the user has allowed, by N.E.K.O's names for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from nekohost.wire.rights import EVERYTHING, PERMISSION_IDS, Rights
from plugin.sdk.plugin.logger import PluginLogger


@dataclass(frozen=True)
class PermissionState:
    status: Literal["granted", "denied", "undecided"]
    background: bool
    """Whether it may also be used while the user is away. A granted one always may."""
    enforced: bool


Callback = Callable[[str, PermissionState], object]


@dataclass(frozen=True)
class Subscription:
    cancel: Callable[[], object]

    def unsubscribe(self) -> None:
        self.cancel()


class Permissions:
    def __init__(self, rights: Rights, logger: PluginLogger) -> None:
        self._rights = rights
        self._logger = logger
        self._callbacks: dict[object, Callback] = {}

    def get(self, permission: str) -> PermissionState:
        """One that is about files or variables is granted once any of them is."""
        if permission not in PERMISSION_IDS:
            raise ValueError(f"{permission!r} is not one of {', '.join(PERMISSION_IDS)}.")
        kind, rights = PERMISSION_IDS[permission], self._rights
        if kind is None or EVERYTHING in rights.granted:
            return PermissionState("granted", background=True, enforced=False)
        kinds = (kind, "write") if kind == "read" else (kind,)
        if any(right.kind in kinds for right in rights.granted):
            return PermissionState("granted", background=True, enforced=True)
        is_denied = any(right.kind is kind for right in rights.denied)
        return PermissionState("denied" if is_denied else "undecided", False, enforced=True)

    def on_change(self, callback: Callback) -> Subscription:
        """`callback` is a plain function, and gets a permission and its new state."""
        self._callbacks[key := object()] = callback
        return Subscription(lambda: self._callbacks.pop(key, None))

    def adopt(self, rights: Rights) -> None:
        """For the worker, when the host has sent a change."""
        before = {id: self.get(id) for id in PERMISSION_IDS}
        self._rights = rights
        for id in (id for id, state in before.items() if state != self.get(id)):
            for callback in list(self._callbacks.values()):
                try:
                    callback(id, self.get(id))
                except Exception:
                    self._logger.exception("A callback of permissions.on_change failed.")
