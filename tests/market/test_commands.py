import json
import subprocess
import threading

from market.installs import installed, leftovers, origins
from market.mock_market import package
from support import cli, cli_command, serve, wait_for

NO_RIGHTS = "[permissions.require]\n"


def test_search_install_and_update_through_a_running_host(server, market):
    market.list("demo", name="Demo\x1b[2J", description="Tells its\nversion\x07.")
    market.publish("demo", "1.0.0", package(manifest=NO_RIGHTS))
    market.publish("other", "1.0.0")
    found = server.cli("search", "its").stdout
    assert found.startswith("market:demo  1.0.0  Demo[2J  by Ada\n    Tells its version.\n\n")

    done = server.cli("install", "market:demo").stdout
    assert "Downloading" in done
    assert "Installed demo 1.0.0." in done
    installed(server, "market:other")
    market.publish("demo", "2.0.0")
    market.publish("other", "1.1.0")
    assert "demo 1.0.0 has an update: 2.0.0" in server.cli("update", "--check").stdout

    done = server.cli("update")
    assert done.returncode == 1
    assert "demo 2.0.0 wants rights" in done.stderr
    assert "Upgraded other from 1.0.0 to 1.1.0." in done.stdout
    assert "Upgraded demo from 1.0.0 to 2.0.0." in server.cli("update", "demo", "--yes").stdout
    assert "From: market:demo\nRevision: 2.0.0\nSHA-256: " in server.cli("list", "demo").stdout


def test_a_host_killed_in_a_download_changes_nothing_and_no_host_is_needed(market, tmp_path):
    data, gate = tmp_path / "data", threading.Event()
    market.publish("demo", "1.0.0")
    with serve(data) as server:
        installed(server, "market:demo")
        before = origins(server)["demo"]["origin"]
        market.publish("demo", "2.0.0")
        market.replies[stored := "/storage/assets/demo-2.0.0.neko-plugin"].gate = gate
        command = cli_command("update", "demo", "--data", data)
        with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as update:
            wait_for(lambda: stored in market.requests)
            server.process.kill()
            assert "The host stopped before it had finished" in update.stderr.read()
    gate.set()
    assert json.loads(cli("list", "--json", "--data", data).stdout)[0]["origin"] == before
    assert "Upgraded demo from 1.0.0 to 2.0.0." in cli("update", "--data", data).stdout
    assert leftovers(data) == []
