"""What a plugin shows in the manager besides its panels: a static page and menu items."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nekohost.wire.messages import PagesChanged, StaticUi, Table
from nekohost.wire.values import plain
from plugin.sdk.plugin.link import HostLink
from plugin.sdk.plugin.meta import non_blank


class Pages:
    def __init__(self, link: HostLink) -> None:
        self.static_ui: StaticUi | None = None
        self.list_actions: dict[str, Table] = {}
        self._link = link

    def set_static_ui(self, directory: Path, index_file: str, cache_control: str) -> bool:
        if not (directory / index_file).is_file():
            return False
        self.static_ui = StaticUi(str(directory), str(index_file), str(cache_control or "no-cache"))
        self._announce()
        return True

    def set_list_actions(self, actions: Iterable[Mapping[str, Any]]) -> None:
        """Of two actions with one id, the later replaces the earlier and takes the later place."""
        by_id: dict[str, Table] = {}
        for action in actions:
            if not isinstance(action, Mapping):
                raise TypeError(f"A list action must be a dict, not {type(action).__name__}.")
            action_id = non_blank(action.get("id"), "The id of a list action")
            by_id.pop(action_id, None)
            by_id[action_id] = plain({**action, "id": action_id})
        self.list_actions = by_id
        self._announce()

    def _announce(self) -> None:
        self._link.notify(PagesChanged(self.static_ui, list(self.list_actions.values())))
