"""`nekohost chat`."""

import argparse
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import printable
from nekohost.support.errors import Code, HostError

if TYPE_CHECKING:
    from nekohost.support.layout import Layout

_REPLY_LAG_SECONDS = 5
_SIGNAL_CHECK_SECONDS = 0.2
"""On Windows, Ctrl+C does not interrupt a wait."""


def register(commands: Commands) -> None:
    command = commands.add(
        "chat",
        run,
        "Talk with the companion of the running host.",
        "With TEXT it prints the reply and ends. Without, each line is a message; Ctrl+C stops a "
        "reply, and at the prompt ends the chat.",
    )
    command.add_argument("text", nargs="*", metavar="TEXT", help="one message")
    command.add_argument(
        "--image", type=Path, action="append", default=[], help="attach it to the first message"
    )


def run(arguments: argparse.Namespace) -> None:
    from nekohost.cli.client import Client
    from nekohost.support.layout import Layout

    layout, images = Layout(arguments.data), [_encoded(path) for path in arguments.image]
    chat = _Chat(layout, images)
    if arguments.text:
        _write(chat.say(" ".join(arguments.text)) + "\n")
        return

    printer = _Printer()
    Client.require(layout).follow("/api/chat/events", printer.show, printer.show_end)
    printer.idle.wait(_REPLY_LAG_SECONDS)
    while (line := _read_line()) is not None:
        if chat.take_as_answer(line) or not line.strip():
            continue
        printer.idle.clear()
        try:
            chat.say(line)
        except HostError as error:
            if not error.code.startswith("MODEL_"):  # Those are in the chat, as notices.
                _report(error)
                continue
        printer.idle.wait(_REPLY_LAG_SECONDS)


class _Chat:
    def __init__(self, layout: "Layout", images: list[str]) -> None:
        from nekohost.cli.approvals import Questions

        self._layout = layout
        self._images = images
        self._has_news = threading.Event()
        self._questions = Questions(layout, self._has_news.set)

    def say(self, text: str) -> str:
        """Return the reply. While it is awaited, the user may be asked to approve a call."""
        from concurrent.futures import ThreadPoolExecutor

        images, self._images = self._images, []
        with ThreadPoolExecutor(1) as sender:
            reply = sender.submit(self._post, "", text=text, images=images)
            reply.add_done_callback(lambda _: self._has_news.set())
            try:
                while not reply.done():
                    if self._questions.open_id and sys.stdin.isatty():
                        self.take_as_answer(input("? "))
                    elif self._has_news.wait(_SIGNAL_CHECK_SECONDS):
                        self._has_news.clear()
            except (EOFError, KeyboardInterrupt):
                self._post("/stop")
                return ""
        return str(reply.result()["reply"])

    def take_as_answer(self, line: str) -> bool:
        """Lines from a pipe were written before any question, and so answer none."""
        try:
            return sys.stdin.isatty() and self._questions.answer(line)
        except HostError as error:
            _report(error)
            return True

    def _post(self, path: str, **body: object) -> Any:
        from nekohost.cli.client import Client

        return Client.require(self._layout).request("POST", f"/api/chat{path}", body)


def _report(error: HostError) -> None:
    print(printable(f"error: {error.message}"), file=sys.stderr)


def _read_line() -> str | None:
    try:
        return input("> " if sys.stdin.isatty() else "")
    except (EOFError, KeyboardInterrupt):
        return None


def _encoded(path: Path) -> str:
    import base64

    try:
        return base64.b64encode(path.read_bytes()).decode()
    except OSError as error:
        raise HostError(Code.INVALID_FILE, f"{path} cannot be read: {error.strerror}.") from error


class _Printer:
    """Prints the chat as it happens, also what plugins push."""

    def __init__(self) -> None:
        self.idle = threading.Event()
        self._character = ""
        self._summaries: dict[str, str] = {}

    def show_end(self) -> None:
        print("The host has stopped.", file=sys.stderr)

    def show(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "state", "character": character, "busy": busy}:
                self._character = character
                if not busy:
                    self.idle.set()
            case {"type": "delta", "text": text}:
                _write(text)
            case {"item": {"kind": "assistant", "status": "running"} as item}:
                _write(f"{self._character}: {_text_of(item)}")
            case {"item": {"kind": "assistant"}}:
                _write("\n")
            case {"item": {"kind": "tool", "title": title} as item}:
                status = item.get("status", "done")
                detail = "" if status == "done" else _text_of(item)
                _write(f"  [{title}: {status}] {detail}".rstrip() + "\n")
            case {"item": {"kind": "push" | "notice" as kind} as item}:
                _write(f"[{item.get('plugin_id', kind)}] {_text_of(item)}\n")
            case {"type": "card", "is_gone": True}:
                self._summaries.pop(event["id"], None)
            case {"type": "card", "id": id, "summary": summary}:
                # A new card has come as an item too, and a view has not.
                if summary != self._summaries.get(id, "" if event["is_view"] else summary):
                    _write(f"[{event['plugin_id']}] {summary}\n")
                self._summaries[id] = summary


def _text_of(item: dict[str, Any]) -> str:
    return " ".join(part.get("text", f"({part['type']})") for part in item["parts"])


def _write(text: str) -> None:
    print(printable(text), end="", flush=True)
