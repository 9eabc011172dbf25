"""`nekohost chat`."""

import argparse
import re
import sys
import threading
from pathlib import Path
from typing import Any

from nekohost.cli.parsing import Commands
from nekohost.support.errors import Code, HostError

_REPLY_LAG_SECONDS = 5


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

    def post(path: str, **body: object) -> Any:
        return Client.require(layout).request("POST", f"/api/chat{path}", body)

    def say(text: str) -> str:
        try:
            return str(post("", text=text, images=images)["reply"])
        except KeyboardInterrupt:
            post("/stop")
            return ""
        finally:
            images.clear()

    if arguments.text:
        _write(say(" ".join(arguments.text)) + "\n")
        return

    printer = _Printer()
    events = Client.require(layout).open("GET", "/api/chat/events")
    threading.Thread(target=printer.follow, args=[events], daemon=True).start()
    printer.idle.wait(_REPLY_LAG_SECONDS)
    while (line := _read_line()) is not None:
        if not line.strip():
            continue
        printer.idle.clear()
        try:
            say(line)
        except HostError as error:
            if not error.code.startswith("MODEL_"):  # Those are in the chat, as notices.
                print(f"error: {error.message}", file=sys.stderr)
                continue
        printer.idle.wait(_REPLY_LAG_SECONDS)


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

    def follow(self, events: Any) -> None:
        import json
        from http.client import HTTPException

        try:
            for line in events:
                if line.startswith(b"data:"):
                    self._show(json.loads(line.removeprefix(b"data:")))
        except (OSError, HTTPException):
            print("The host has stopped.", file=sys.stderr)

    def _show(self, event: dict[str, Any]) -> None:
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


def _text_of(item: dict[str, Any]) -> str:
    return " ".join(part.get("text", f"({part['type']})") for part in item["parts"])


def _write(text: str) -> None:
    """Without control characters, by which a model or a plugin could drive the terminal."""
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), end="", flush=True)
