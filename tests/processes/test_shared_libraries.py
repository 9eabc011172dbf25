import os
import shutil
import socket
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import psutil
import pydantic
import pytest

from nekohost.wire.shared_libraries import SHARED_LIBRARIES
from support import is_alive, serve, wait_for, write_files, write_plugin

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks its workers")

BODY = """
@plugin_entry()
def evaluate(self, source):
    return {"value": eval(source)}
"""
PARENT = "__import__('os').getppid()"
BARE = {
    "__init__.py": f"""\
import os, sys
from plugin.sdk.plugin import NekoPluginBase, neko_plugin, plugin_entry
@neko_plugin
class Demo(NekoPluginBase):{textwrap.indent(BODY, "    ")}"""
}


def run_program(main, *arguments, **variables):
    source = f"import asyncio, sys\nfrom nekohost import Host\nasync def main():{main}"
    command = [sys.executable, "-c", f"{source}\nasyncio.run(main())", *arguments]
    subprocess.run(command, env=os.environ | variables, timeout=30, check=True)


@pytest.fixture
def importing(load):
    """Start a plugin with these imports, and give a function that evaluates in it."""

    def importing(imports, **options):
        plugin = load(BODY, module=f"import os, sys\n{imports}", **options)
        return lambda source: plugin.call("evaluate", source=source)["value"]

    return importing


def test_plugins_share_what_they_both_import_and_nothing_of_their_own(importing):
    first = importing("import httpx\nhttpx.note = 'private'", id="first")
    second = importing("from httpx import Client", id="second")
    bare = importing("", id="bare", files=BARE)

    assert first("os.getppid()") == second("os.getppid()") != bare("os.getppid()")
    assert not second("hasattr(sys.modules['httpx'], 'note')")
    assert not second("'plugin.plugins.first' in sys.modules")
    assert not bare("'httpx' in sys.modules")


def test_a_shared_library_is_held_to_the_plugins_rights(load):
    body = """
    @plugin_entry()
    async def fetch(self):
        async with aiohttp.ClientSession() as session:
            await session.get(f"http://127.0.0.1:{await self.config.get('port')}")
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        manifest = "[permissions.require]"
        demo = load(body, module="import aiohttp", manifest=manifest, config={"port": port})
        assert "network" in demo.run("fetch").error.message


def test_a_plugins_own_copy_of_a_library_is_the_one_it_gets(importing, tmp_path):
    vendor = tmp_path / "plugins" / "demo" / "vendor"
    shutil.copytree(Path(pydantic.__file__).parent, vendor / "pydantic")
    demo = importing("import pydantic, openai", files={"vendor/openai.py": ""})

    for library in ("pydantic", "openai"):
        assert Path(demo(f"{library}.__file__")).is_relative_to(vendor)


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_a_library_finds_the_plugins_own_copy_of_what_it_looks_for(
    importing, monkeypatch, is_foreseen
):
    if not is_foreseen:
        monkeypatch.setitem(
            SHARED_LIBRARIES, "httpx", SHARED_LIBRARIES["httpx"]._replace(extras=())
        )
    importing("import httpx", id="other")
    files = {"vendor/brotli.py": "VERSION = 'own'"}
    assert importing("import httpx", files=files)("httpx._decoders.brotli.VERSION") == "own"


def test_a_server_imports_no_library_for_a_plugin_that_cannot_share_it(importing):
    importing("import aiohttp", id="other", files={"vendor/brotli.py": ""})
    assert not importing("import httpx")("'aiohttp' in sys.modules")


def test_a_library_on_a_path_that_the_plugin_adds_is_the_one_it_gets(importing):
    imports = "sys.path.insert(0, os.path.dirname(__file__) + '/libs')\nimport openai"
    assert importing(imports, files={"libs/openai.py": "OWN = 1"})("openai.OWN")


def test_a_library_that_cannot_be_imported_fails_only_its_own_plugin(tmp_path):
    broken = write_files(tmp_path / "broken", {"aiohttp.py": "raise SystemError('a mismatch')"})
    first = write_plugin(tmp_path, BODY, id="first", module="import os, httpx")
    second = write_plugin(tmp_path, BODY, id="second", module="import aiohttp")
    program = """
    async with Host(sys.argv[2], data=sys.argv[1]) as host:
        pid = host.plugins["first"].link.pid
        host.add_paths(sys.argv[3])
        await host.ready()
        assert "a mismatch" in host.plugins["second"].problem.message
        assert await host.call("first", "evaluate", {"source": "os.getpid()"}) == {"value": pid}
    """
    run_program(program, tmp_path / "data", first, second, PYTHONPATH=str(broken))


def test_a_plugin_starts_though_its_server_dies_as_it_is_asked(importing):
    server = psutil.Process(importing("import httpx", id="other")("os.getppid()"))
    server.suspend()
    threading.Timer(0.5, server.kill).start()
    assert importing("import httpx")("httpx.__name__") == "httpx"


def test_a_server_that_does_not_answer_is_replaced(load, monkeypatch):
    silent = psutil.Process(load(BODY, id="other").call("evaluate", source=PARENT)["value"])
    silent.suspend()
    monkeypatch.setattr("nekohost.host.running.processes.fork_server.ANSWER_SECONDS", 2)
    assert load(BODY).call("evaluate", source=PARENT)["value"] != silent.pid
    assert not is_alive(silent.pid)


def test_a_policy_larger_than_the_servers_socket_arrives(tmp_path):
    names = {f"WITHHELD_{number}_{'X' * 1000}": "" for number in range(150)}
    program = """
    async with Host(sys.argv[2], data=sys.argv[1]) as host:
        assert await host.call("demo", "evaluate", {"source": "1"}) == {"value": 1}
    """
    run_program(program, tmp_path / "data", write_plugin(tmp_path, BODY), **names)


def test_a_program_ends_when_asyncio_cancels_all_its_tasks_at_once(tmp_path):
    body = "@lifecycle(id='shutdown')\ndef end(self): self.data_path('ended').touch()"
    program = """
    host = Host(sys.argv[2], data=sys.argv[1])

    async def keep_open():
        async with host:
            is_open.set()
            await asyncio.Future()

    is_open, task = asyncio.Event(), asyncio.create_task(keep_open())
    await is_open.wait()
    """
    run_program(program, tmp_path / "data", write_plugin(tmp_path, body, module="import httpx"))
    assert (tmp_path / "data/plugins/demo/data/ended").exists()


def test_a_variable_that_is_set_before_an_import_still_counts(importing):
    demo = importing("os.environ['OPENAI_API_VERSION'] = 'mine'\nimport openai")
    assert demo("openai.api_version") == "mine"


def test_a_library_servers_death_restarts_only_its_own_plugins(neko, importing):
    sharing, bare = importing("import httpx", id="sharing"), importing("", id="bare", files=BARE)
    before, bystander = sharing("os.getpid()"), bare("os.getpid()")

    psutil.Process(before).parent().kill()

    wait_for(lambda: neko.host.plugins["sharing"].link.pid not in (None, before))
    assert sharing("os.getppid()") != bare("os.getppid()")
    assert bare("os.getpid()") == bystander
    assert not is_alive(before)


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_no_server_outlives_the_host(tmp_path, ending):
    folder = write_plugin(tmp_path, BODY, module="import httpx, pydantic")
    with serve(tmp_path / "data", folder) as server:
        server.plugin("demo")
        descendants = psutil.Process(server.process.pid).children(recursive=True)
        assert len(descendants) == 3
        getattr(server.process, ending)()
        wait_for(lambda: not any(is_alive(each.pid) for each in descendants))
