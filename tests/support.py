"""Small plugins written inline, and the real command line to run them with."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import AsyncExitStack, aclosing, contextmanager
from pathlib import Path

import httpx
import psutil
import pytest

from nekohost.companion import Companion
from nekohost.models import Models
from nekohost.server.listening import listen
from nekohost.server.serving import serving

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"

_PRELUDE = """\
import asyncio, os, subprocess, sys, threading, time
from typing import *
from pydantic import BaseModel, Field
from plugin.sdk.plugin import *
"""


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_plugin(parent, body="", *, id="demo", module="", manifest="", files=None):
    """Write a plugin whose class `Demo` has `body`, below the code in `module`.

    `manifest` continues the [plugin] table. The SDK and the usual modules are already imported.
    """
    methods = textwrap.indent(textwrap.dedent(body).strip("\n") or "pass", "    ")
    source = f"{textwrap.dedent(module)}\n@neko_plugin\nclass Demo(NekoPluginBase):\n{methods}\n"
    head = f'[plugin]\nid = "{id}"\nentry = "plugin.plugins.{id}:Demo"\n'
    contents = {
        "plugin.toml": head + textwrap.dedent(manifest),
        "__init__.py": _PRELUDE + source,
        **(files or {}),
    }
    texts = {name: textwrap.dedent(it) for name, it in contents.items() if isinstance(it, str)}
    return write_files(Path(parent) / id, contents | texts)


@contextmanager
def entered(harness, context):
    """Hold an async context manager open on the loop of the harness's host."""
    stack = AsyncExitStack()
    try:
        yield harness.do(stack.enter_async_context, context)
    finally:
        harness.do(stack.aclose)


@contextmanager
def serving_over_http(harness):
    """Serve the harness's host, with a companion. Gives the server's address."""
    host = harness.host
    with (
        entered(harness, aclosing(Models(host.layout))) as models,
        entered(harness, harness.do(Companion, host, models).running()) as companion,
        entered(harness, serving(host, models, companion, listen(host, 0))) as address,
    ):
        yield address


def remove_plugins(harness):
    """Take every plugin off its host, with its data, pushes and log."""
    for plugin in list(harness.host.plugins):
        harness.do(harness.host.remove, plugin.id)
        harness.do(harness.host.grants.forget, plugin.id)
        harness.do(harness.host.preferences.forget, plugin.id)
        shutil.rmtree(plugin.storage_dir, ignore_errors=True)
    harness.pushes.clear()
    harness.logs.clear()


def wait_for(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.01)
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def program(name):
    """The path of a program from outside Python. Without it the test is skipped, but not in CI."""
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH.")


def cli_command(*arguments):
    return [sys.executable, "-m", "nekohost", *map(str, arguments)]


def cli(*arguments, **options):
    return subprocess.run(
        cli_command(*arguments), capture_output=True, encoding="utf-8", timeout=120, **options
    )


class Server:
    """A running `nekohost serve`. `http` is a client that sends the token."""

    def __init__(self, process, data):
        address = json.loads((data / "nekohost" / "address.json").read_bytes())
        self.process, self.data = process, data
        self.port, self.token = address["port"], address["token"]
        self.url = f"http://127.0.0.1:{self.port}"
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def cli(self, *arguments, **options):
        return cli(*arguments, "--data", self.data, **options)

    def call(self, plugin_id, entry_id, /, **args):
        """The envelope."""
        return self.http.post(f"/api/call/{plugin_id}/{entry_id}", json=args).json()

    def plugin(self, plugin_id):
        """Its item in /plugins, once it is no longer starting."""
        return self.http.get(f"/api/plugins/{plugin_id}?settled=true").json()


@contextmanager
def serve(data, *arguments, env=None):
    """Run `nekohost serve` on a free port, unless `arguments` name one."""
    address = data / "nekohost" / "address.json"
    address.unlink(missing_ok=True)
    command = cli_command("serve", "--port", "0", "--no-browser", "--data", data, *arguments)
    process = subprocess.Popen(command, env={**os.environ, **(env or {})})
    try:
        wait_for(lambda: address.exists() or process.poll() is not None, 60)
        server = Server(process, data)
        with server.http:
            yield server
    finally:
        process.terminate()
        process.wait(60)


async def eventually(condition, timeout=30):
    """`wait_for`, without blocking the loop."""
    async with asyncio.timeout(timeout):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


def log_of(plugin):
    return [line.message for line in plugin.log.tail(1000)]
