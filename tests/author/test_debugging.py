import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from author.editor import Editor
from nekohost.cli.debugging import debugging
from nekohost.host.confinement.kernel import this_kernel
from nekohost.host.services.debugging.dap import encode
from support import cli, cli_command, entered, serve, wait_for, write_plugin

BODY = """
@lifecycle(id="startup")
async def startup(self):
    self.began = True  # stop

@plugin_entry(timeout=0.5)
async def double(self, n: int):
    result = n * 2  # stop
    return result

@plugin_entry(timeout=0.5)
def on_thread(self, n: int):
    breakpoint()
    return n

@plugin_entry(timeout=0.5)
async def on_loop(self, n: int):
    breakpoint()
    return n

@lifecycle(id="shutdown")
async def shutdown(self):
    self.logger.info("shut down")  # stop
"""
NO_RIGHTS = "[permissions]\n[plugin_runtime]\ntimeout = 2"


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor()
    yield pool
    pool.shutdown(wait=False)  # After a failure, one may be waiting for a paused plugin.


@contextmanager
def calling(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(cli_command("call", *arguments), text=True, **pipes) as call:
        try:
            yield call
        finally:
            call.kill()


def stops_in(folder):
    file = folder / "__init__.py"
    lines = enumerate(file.read_text().splitlines(), 1)
    return file, *(number for number, line in lines if line.endswith("# stop"))


def port_in(text):
    return int(found[1]) if (found := re.search(r"attach to 127.0.0.1:(\d+)", text)) else None


def test_an_editor_debugs_a_confined_plugin_with_no_time_limit(
    neko, load, tmp_path, monkeypatch, threads
):
    monkeypatch.setattr("nekohost.host.running.worker.SHUTDOWN_SECONDS", 0.2)
    folder = write_plugin(tmp_path, BODY, manifest=NO_RIGHTS)
    caller = load(
        """
        @plugin_entry(timeout=0.5)
        async def relay(self):
            return await self.plugins.call_entry("demo:double", {"n": 4}, timeout=0.5)
        """,
        id="caller",
        allow=["call=demo"],
    )
    with entered(neko, debugging(neko.host, "demo", 0)):
        loading = threads.submit(neko.load, folder)
        port = wait_for(lambda: port_in(str(neko.logs)))
        editor = Editor(port).attach(*stops_in(folder))
        assert editor.stopped() == "startup"
        editor.evaluate("time.sleep(2)")
        editor.resume()
        plugin = loading.result()

        relayed = threads.submit(caller.call, "relay")
        assert editor.stopped() == "double"
        editor.resume("next")
        assert editor.stopped() == "double"
        assert editor.evaluate("time.sleep(4.2) or result") == "8"  # The watchdog has looked.
        assert plugin.info["status"] == "running"
        assert plugin.info["confinement"] != "none"
        assert "needs the right network" in editor.evaluate("__import__('socket').socket()")
        editor.resume()
        assert relayed.result() == 8

        stopping = threads.submit(plugin.stop)
        assert editor.stopped() == "shutdown"
        editor.evaluate("time.sleep(0.5)")
        editor.resume()
        stopping.result()
        assert plugin.logs[-1] == "shut down"
        assert editor.event("terminated") == {}


def test_serve_keeps_its_debug_port_through_reloads_and_careless_editors(tmp_path, threads):
    folder = write_plugin(tmp_path / "plugins", BODY)
    options = ("--debug", "demo", "--debug-port", 0)
    with serve(tmp_path / "data", folder.parent, *options) as server:
        port = wait_for(lambda: port_in(server.http.get("/api/plugins/demo").text))
        # Wine does not say whose a listening socket is, and macOS shows only a process's own.
        owner = psutil if sys.platform == "win32" else psutil.Process(server.process.pid)
        bound = owner.net_connections("tcp")
        assert {each.laddr.ip for each in bound if each.laddr.port == port} == {"127.0.0.1"}
        with socket.create_connection(("127.0.0.1", port)) as browser:
            browser.sendall(b"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}")
            assert browser.recv(1) == b""

        editor = Editor(port).attach(justMyCode=False)
        with pytest.raises(AssertionError, match="Another debugger"):
            Editor(port).attach()
        called = threads.submit(server.call, "demo", "on_thread", n=3)
        assert editor.stopped() == "on_thread"
        editor.close()  # With no goodbye, and the plugin paused.
        assert called.result()["data"] == 3
        assert server.call("demo", "on_loop", n=4)["data"] == 4

        editor = Editor(port).attach()
        reloading = threads.submit(server.http.post, "/plugin/demo/reload")
        assert editor.event("terminated") == {"restart": True}
        editor.request("disconnect")
        editor = Editor(port).attach(*stops_in(folder))
        assert editor.stopped() == "startup"
        editor.request("disconnect")
        assert reloading.result().is_success


def test_a_plugin_starts_when_its_editor_leaves_at_once(neko, tmp_path, threads):
    folder = write_plugin(tmp_path, BODY)
    with entered(neko, debugging(neko.host, "demo", 0)):
        loading = threads.submit(neko.load, folder)
        port = wait_for(lambda: port_in(str(neko.logs)))
        greeting = {"type": "request", "command": "initialize", "arguments": {"adapterID": "any"}}
        with socket.create_connection(("127.0.0.1", port)) as hasty:
            hasty.sendall(encode(greeting) + encode({"command": "disconnect"}))
            assert b"disconnect" in hasty.recv(65536)
        plugin = loading.result(20)

        editor = Editor(port).attach(*stops_in(folder))
        called = threads.submit(plugin.call, "double", n=2)
        assert editor.stopped() == "double"
        editor.close()
        assert called.result() == 4


def test_a_plugin_cannot_have_the_editor_run_a_program(neko, tmp_path, threads):
    body = """
    @plugin_entry()
    async def ask(self):
        from nekohost.host.services.debugging.dap import encode
        from nekohost.wire.messages import WroteDap

        self.ctx.link.notify(WroteDap(
            encode({"type": "request", "command": "runInTerminal"})
            + encode({"type": "event", "event": "debugpyAttach"})
            + encode({"type": "event", "event": "exited"})
        ))
    """
    folder = write_plugin(tmp_path, body)
    with entered(neko, debugging(neko.host, "demo", 0)):
        loading = threads.submit(neko.load, folder)
        editor = Editor(wait_for(lambda: port_in(str(neko.logs)))).attach()
        loading.result().call("ask")
        editor.event("exited")
    assert not re.search("runInTerminal|debugpyAttach", str(editor.unread))


@pytest.mark.skipif(this_kernel().level != "sandboxed", reason="Only a sandbox holds a plugin.")
def test_a_plugin_of_any_host_cannot_attach_to_the_one_that_is_debugged(load, tmp_path):
    stranger = load(
        """
        @plugin_entry()
        def attach(self, port: int):
            import socket
            from nekohost.host.services.debugging.dap import encode

            with socket.create_connection(("127.0.0.1", port)) as connection:
                connection.sendall(encode({"type": "request", "command": "initialize"}))
                return connection.recv(65536).decode()
        """,
        id="stranger",
    )
    folder = write_plugin(tmp_path / "debugged", BODY)
    with calling(folder, "double", "n=5", "--debug", "--debug-port", 0) as call:
        port = next(filter(None, map(port_in, call.stderr)))
        assert "Only an editor that you run" in stranger.call("attach", port=port)
        Editor(port).attach().event("terminated")
        assert call.communicate()[0] == "10\n"


def test_call_waits_for_the_editor(tmp_path):
    folder = write_plugin(tmp_path, BODY)
    with calling(folder, "on_loop", "n=5", "--debug", "--debug-port", 0) as call:
        editor = Editor(next(filter(None, map(port_in, call.stderr)))).attach()
        assert editor.stopped() == "on_loop"
        editor.resume()
        assert editor.event("terminated") == {}
        assert call.communicate()[0] == "5\n"


def test_debugging_what_is_not_there_or_on_a_taken_port_is_refused(tmp_path):
    folder = write_plugin(tmp_path, BODY)
    serving = ("serve", folder, "--port", 0, "--no-browser", "--data", tmp_path / "data")
    assert "(demo), not 'dem'" in cli(*serving, "--debug", "dem", "--debug-port", 0).stderr
    assert "nekohost serve --debug other" in cli("call", "other", "double", "--debug").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = cli(*serving, "--debug", "demo", "--debug-port", taken.getsockname()[1])
    assert "Choose another with --debug-port" in refused.stderr


def test_a_breakpoint_under_call_is_a_pdb_prompt(tmp_path):
    typed = "p n + 100, time.sleep(0.8)\n!n = 7\n"  # The end of the input continues.
    done = cli(
        "call", write_plugin(tmp_path, BODY, manifest=NO_RIGHTS), "on_thread", "n=1", input=typed
    )

    assert "on_thread()" in done.stderr
    assert "(Pdb) (101, None)" in done.stderr
    assert done.stdout == "7\n"


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a signal.")
def test_an_interrupt_at_the_prompt_stops_the_plugin_in_order(tmp_path):
    with calling(write_plugin(tmp_path, BODY), "on_loop", "n=1") as call:
        next(line for line in call.stderr if "on_loop()" in line)
        call.send_signal(signal.SIGINT)
        assert call.wait(60) == 130
        assert "shut down" in call.stderr.read()


def test_with_no_terminal_a_breakpoint_is_skipped_and_reported_once(neko, load):
    neko.host.services.debugging.terminal = None
    plugin = load(BODY)

    assert [plugin.call("on_loop", n=n) for n in (1, 2)] == [1, 2]

    assert len([line for line in plugin.logs if "is skipped" in line]) == 1
    assert not neko.host.plugins["demo"].link.is_debugged
