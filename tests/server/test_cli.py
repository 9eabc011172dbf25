import errno
import json
import socket
import sys

import psutil
import pytest

from nekohost import Host, HostError
from nekohost.server.listening import listen
from support import EXAMPLES, cli, is_alive, serve, wait_for, write_plugin


def test_call_follows_the_schema_and_prints_only_the_data(server):
    pairs = ["text=007", "count=7", "flag=true", "items=[1, 2]", 'free={"a": "猫"}']
    done = server.cli("call", "demo", "echo", *pairs)
    assert json.loads(done.stdout) == ["007", 7, True, [1, 2], {"a": "猫"}]
    assert (done.returncode, done.stderr) == (0, "")
    assert "not txet" in server.cli("call", "demo", "echo", "txet=a").stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["demo", "fail"], "no luck"),
        (["demo", "boom"], 'raise ValueError("it broke")'),
        (["demo", "ehco"], "Did you mean 'echo'"),
        (["nobody", "echo"], "no plugin 'nobody'"),
        (["hello", "greet"], "missing required argument: name"),
        (["demo", "echo", "count=many"], "count must be a JSON integer"),
        (["demo", "echo", "count"], "KEY=VALUE"),
        (["no/such", "echo"], "has no plugin.toml"),
    ],
)
def test_a_failed_call_explains_itself_on_stderr(server, arguments, complaint):
    done = server.cli("call", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert complaint in done.stderr


def test_a_folder_is_called_on_a_temporary_host_that_keeps_data_only_if_asked(tmp_path):
    def notes(*arguments):
        return json.loads(cli("call", EXAMPLES / "notes", *arguments).stdout)

    notes("add", "text=kept", "--data", tmp_path)
    assert notes("find", "--data", tmp_path)["count"] == 1
    assert notes("find")["count"] == 0
    broken = cli("call", write_plugin(tmp_path, module="import absent_library"), "any")
    assert "line 5: ModuleNotFoundError" in broken.stderr


def test_plugins_are_listed_controlled_and_their_logs_read(server):
    assert "greet, roll" in server.cli("list").stdout
    assert "name (string, required)  Whom to greet" in server.cli("list", "hello").stdout
    for action, status in [("stop", "stopped"), ("start", "running"), ("reload", "running")]:
        assert server.cli(action, "units").returncode == 0
        assert json.loads(server.cli("list", "units", "--json").stdout)[0]["status"] == status
    assert (
        server.call("units", "convert", value=100, source="C", target="F")["data"]["value"] == 212
    )
    server.call("demo", "echo", text="猫")
    wait_for(lambda: server.cli("logs", "demo", "-n", "1").stdout.endswith("echo 猫\n"))
    assert "no plugin 'nobody'" in server.cli("logs", "nobody").stderr


def test_commands_that_need_a_host_say_how_to_get_one(tmp_path):
    assert "nekohost serve" in cli("stop", "demo", "--data", tmp_path).stderr
    assert "no plugins" in cli("list", "--data", tmp_path).stdout


def test_a_busy_port_or_data_folder_is_refused_before_any_plugin_starts(server, sample, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = cli("serve", sample, "--port", port, "--data", tmp_path, "--no-browser")
    assert done.returncode == 1
    assert f"Port {port}" in done.stderr
    assert "--port" in done.stderr
    assert not (tmp_path / "logs").exists()
    assert "Another host" in server.cli("serve", "--port", "0", "--no-browser").stderr
    assert server.cli("list").returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes or SIGTERM")
def test_the_token_is_private_and_terminating_shuts_plugins_down(tmp_path):
    folder = write_plugin(tmp_path, "@lifecycle(id='shutdown')\ndef bye(self): print('bye')")
    with serve(tmp_path / "data", folder) as server:
        assert server.plugin("demo")["status"] == "running"
        for name in ("token", "address.json"):
            assert (server.data / "nekohost" / name).stat().st_mode & 0o077 == 0
    assert server.process.returncode == 0
    assert cli("logs", "demo", "--data", server.data).stdout.endswith("bye\n")


def test_workers_die_with_a_killed_host_and_a_new_host_needs_no_cleanup(tmp_path):
    busy = "@plugin_entry(timeout=0.2)\nasync def spin(self):\n    while True: pass"
    idle = "@plugin_entry()\ndef child(self): return subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']).pid"
    folders = [write_plugin(tmp_path, busy, id="busy"), write_plugin(tmp_path, idle, id="idle")]
    with serve(tmp_path / "data", *folders) as server:
        assert is_alive(server.call("idle", "child")["data"])
        assert server.call("busy", "spin")["error"]["code"] == "TIMEOUT"
        tree = [child.pid for child in psutil.Process(server.process.pid).children(recursive=True)]
        server.process.kill()
        wait_for(lambda: not any(map(is_alive, tree)))
    assert "No host is running" in server.cli("stop", "busy").stderr
    with serve(tmp_path / "data", *folders, env={"NEKOHOST_TOKEN": "chosen"}) as server:
        assert (server.token, server.plugin("busy")["status"]) == ("chosen", "running")


def test_a_port_that_the_system_forbids_is_named_with_the_option(tmp_path, monkeypatch):
    def forbid(self, address):
        raise PermissionError(errno.EACCES, "Access is denied")

    host = Host(data=tmp_path)
    monkeypatch.setattr(socket.socket, "bind", forbid)
    with pytest.raises(HostError, match=r"Port 48916 .*Access is denied.*--port"):
        listen(host, 48916)
