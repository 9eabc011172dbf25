"""The user's changes to a plugin's rights."""

from collections.abc import Callable

from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.grants import Grants
from nekohost.host.running.lifecycle import Lifecycle
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import RightsChanged
from nekohost.wire.rights import CONVERSATION, EVERYTHING, Right, Rights, needs_restart


class RightsEditor:
    """A running plugin has the change when a method returns, for which it may be restarted.

    A plugin that is not listed now can be changed too, if this data folder has served it before.
    """

    def __init__(self, catalog: Catalog, grants: Grants, lifecycle: Lifecycle) -> None:
        self._catalog = catalog
        self._grants = grants
        self._lifecycle = lifecycle

    async def allow(self, plugin_id: str, *rights: str) -> None:
        allowed = frozenset(map(Right.parse, rights))
        await self._change(
            plugin_id, lambda old: Rights(old.granted | allowed, old.denied - allowed)
        )
        if CONVERSATION in allowed and self._catalog.get(plugin_id):
            await self._lifecycle.set_preference(plugin_id, {"denied_stores": ()})

    async def deny(self, plugin_id: str, *rights: str) -> None:
        """Denying a folder also takes away the rights to what is in it."""
        denied = frozenset(map(Right.parse, rights))

        def without(old: Rights) -> Rights:
            covering = Rights(denied - {EVERYTHING})
            kept = frozenset(each for each in old.granted - denied if not covering.allows(each))
            for right in denied:
                if wider := next((each for each in kept if each.covers(right)), None):
                    message = f"Plugin '{plugin_id}' has {wider}, which includes {right}."
                    raise HostError(Code.CONFLICT, f"{message} Deny that instead.")
            return Rights(kept, old.denied | denied)

        await self._change(plugin_id, without)

    async def _change(self, plugin_id: str, change: Callable[[Rights], Rights]) -> None:
        self._catalog.require_open()
        if plugin_id not in self._grants:  # It is unknown, or its manifest is broken.
            raise self._catalog[plugin_id].unreadable()
        old = self._grants.of(plugin_id)
        await self._grants.change(plugin_id, change)
        new = self._grants.of(plugin_id)
        if (plugin := self._catalog.get(plugin_id)) is None:
            return
        plugin.forget_refusals(lambda right: new.allows(right) or right in new.denied - old.denied)
        plugin.link.notify(RightsChanged(new))
        if needs_restart(old.granted, new.granted):
            try:
                await self._lifecycle.restart_if_wanted(plugin_id)
            except HostError as error:
                error.message = f"The rights of {plugin_id} are changed, but: {error.message}"
                raise
