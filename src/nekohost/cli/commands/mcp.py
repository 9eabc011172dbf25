"""`nekohost mcp`. It only copies bytes: the host that it is joined to speaks the protocol."""

import argparse
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from nekohost.cli.commands.serve import DEFAULT_PORT
from nekohost.cli.parsing import Commands, full_path
from nekohost.support.errors import Code, HostError

if TYPE_CHECKING:
    import socket

_CHUNK_BYTES = 256 * 1024


def register(commands: Commands) -> None:
    command = commands.add(
        "mcp",
        run,
        "Offer the plugins' tools to an MCP client over stdio.",
        "It uses the running host, or starts one that lasts for as long as anything uses it.",
    )
    add = command.add_argument
    add("paths", nargs="*", metavar="PATH", help="a plugin, or a folder of plugins, to serve too")
    add("--port", type=int, default=DEFAULT_PORT, help="for a host that it starts, if it is free")


def run(arguments: argparse.Namespace) -> None:
    import http.client
    import threading

    from nekohost.cli.attaching import find_or_start
    from nekohost.support.layout import Layout

    paths = [str(full_path(path).resolve()) for path in arguments.paths]
    client = find_or_start(Layout(arguments.data), paths, arguments.port)
    client.request("POST", "/mcp/paths", {"paths": paths})

    pipe = http.client.HTTPConnection("127.0.0.1", client.port)
    headers = {"Authorization": f"Bearer {client.token}".encode(), "Transfer-Encoding": b"chunked"}
    try:
        pipe.request("POST", "/mcp/pipe", headers=headers)  # The body follows, as stdin gives it.
        threading.Thread(target=_send_stdin, args=[pipe.sock], daemon=True).start()
        replies = pipe.getresponse()
        while chunk := replies.read1(_CHUNK_BYTES):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
    except (OSError, http.client.HTTPException) as error:
        raise HostError(
            Code.NOT_READY, "The host has stopped. Connect again to start one."
        ) from error


def _send_stdin(requests: "socket.socket") -> None:
    with suppress(OSError):  # The reading thread reports a lost host.
        while chunk := os.read(sys.stdin.fileno(), _CHUNK_BYTES):
            requests.sendall(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        requests.sendall(b"0\r\n\r\n")
