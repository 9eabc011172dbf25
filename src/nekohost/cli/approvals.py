"""The AI's calls that wait for the user, as questions in a terminal."""

import json
import sys
from collections.abc import Callable
from typing import Any

from nekohost.cli.client import Client, segment
from nekohost.cli.terminal import printable
from nekohost.support.layout import Layout

_CHOICES = {
    "once": {"allow": True},
    "always": {"allow": True, "always": True},
    "no": {"allow": False},
}
_HOW_TO_ANSWER = "Type once, always or no."


class Questions:
    """Shows one at a time, on stderr. `on_change` is called from another thread."""

    def __init__(self, layout: Layout, on_change: Callable[[], object]) -> None:
        self.open_id: str | None = None
        self._layout = layout
        self._on_change = on_change
        self._answered_id: str | None = None
        Client.require(layout).follow("/api/events", self._on_news)

    def answer(self, line: str) -> bool:
        """False if no question is open. Raises `HostError` if it has just been closed."""
        if (approval_id := self.open_id) is None:
            return False
        word = line.strip().lower()
        choice = next((it for name, it in _CHOICES.items() if word in (name, name[0])), None)
        if choice is None:
            _tell(_HOW_TO_ANSWER)
            return True
        self._answered_id, self.open_id = approval_id, None
        Client.require(self._layout).request(
            "POST", f"/api/approvals/{segment(approval_id)}", choice
        )
        return True

    def _on_news(self, news: dict[str, Any]) -> None:
        if not (news.get("approvals") or news.get("fresh")):
            return
        listed = Client.require(self._layout).request("GET", "/api/approvals")["approvals"]
        first = next((each for each in listed if each["id"] != self._answered_id), None)
        if (first and first["id"]) == self.open_id:
            return
        if self.open_id and sys.stdin.isatty():
            _tell("That call is no longer waiting. Press Enter.")
        self.open_id = first and first["id"]
        if first:
            _tell(_question(first))
        self._on_change()


def _question(approval: dict[str, Any]) -> str:
    danger = ", which is marked as dangerous" if approval["dangerous"] else ""
    lines = [
        f"May the AI run {approval['title']!r} of {approval['plugin_id']}{danger}?",
        f"  {json.dumps(approval['args'], ensure_ascii=False)}",
    ]
    if pushers := ", ".join(approval["pushed_by"]):
        lines.append(f"You did not ask for this. It follows a message from {pushers}.")
    lines.append(_HOW_TO_ANSWER if sys.stdin.isatty() else "Answer in the manager.")
    return "\n".join(lines)


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
