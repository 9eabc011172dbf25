import os
from contextlib import closing

import pytest

from cluster.rig import SECRET, Cluster, Nats, Node
from companion import card_plugin
from nekohost.host import HostError
from nekohost.host.confinement.kernel import this_kernel
from nekohost.host.plugins.plugin_views import describe
from nekohost.testing.harness import RunningPlugin
from support import is_alive, serve, wait_for, write_plugin

RELAY = """
@plugin_entry()
async def relay(self, to):
    return unwrap(await self.plugins.call_entry(f"{to}:where"))
"""


def test_plugins_on_the_host_and_two_nodes_call_each_other(cluster, neko, probe, demo):
    local = neko.load(probe(RELAY, id="local"))
    cluster.node("pi", probe(RELAY, manifest='dependencies = ["gpu"]'))
    cluster.until("load_failed", "pi")
    cluster.node("box", probe(id="gpu"))
    cluster.until("running", "pi")  # By itself, once what it needs has joined.

    assert local.call("relay", to="demo")["node"] == "pi"
    assert demo.call("relay", to="gpu")["node"] == "box"
    assert demo.call("relay", to="local") == local.call("where")
    assert demo.info["node"] == "pi"


def test_a_node_confines_its_plugin_and_tells_the_level(cluster, neko, probe, demo, tmp_path):
    (diary := tmp_path / "diary").write_text("dear")
    cluster.node("pi", probe("@plugin_entry()\ndef read(self, path): return open(path).read()"))
    cluster.until("running", "pi")
    assert demo.info["confinement"] == this_kernel().level
    refusal = demo.run("read", path=str(diary)).error
    assert refusal.code == "PLUGIN_PERMISSION_DENIED"
    demo.allow(f"read={diary}")
    assert demo.call("read", path=str(diary)) == "dear"


def test_it_learns_the_users_language(cluster, neko, probe, demo):
    neko.set_locale("ja")
    cluster.node("pi", probe("@plugin_entry()\ndef speak(self):\n    return self.ctx.locale"))
    cluster.until("running", "pi")
    assert demo.call("speak") == "ja"
    neko.set_locale("zh-CN")
    wait_for(lambda: demo.call("speak") == "zh-CN")


def test_its_card_is_on_the_host_and_a_button_reaches_it(cluster, probe, demo):
    cluster.node("pi", probe(card_plugin.PLUGIN))
    cluster.until("running", "pi")
    demo.call("card", actions=card_plugin.ACTIONS)
    assert demo.press(demo.cards[0], "play")["message"] == "Started Nya"
    assert demo.cards[0].summary == "Playing Nya"


def test_the_host_stops_starts_and_reloads_it(cluster, neko, probe, demo):
    crash = "@plugin_entry()\ndef crash(self):\n    os._exit(3)"
    cluster.node("pi", probe(crash))
    cluster.until("running", "pi")
    first = demo.call("where")["pid"]

    demo.stop()
    assert not is_alive(first)
    assert (demo.info["status"], demo.run("where").error.code) == ("stopped", "NOT_READY")
    neko.do(neko.host.start, "demo")
    assert "exited" in demo.run("crash").error.message
    assert demo.call("where")["pid"] != first

    probe("broken code")
    with pytest.raises(HostError, match="SyntaxError"):
        demo.restart()
    probe("@plugin_entry()\ndef added(self): ...", manifest='version = "2.0.0"')
    demo.restart()
    assert "added" in demo.entries
    assert demo.info["version"] == "2.0.0"


def test_a_flood_of_pushes_arrives_whole_and_ahead_of_a_large_reply(cluster, probe, demo):
    body = """
    @plugin_entry()
    async def flood(self, value):
        for n in range(300):  # Far more than a node holds.
            parts = [{"type": "text", "text": f"{n:<400000}"}]
            while not self.push_message(parts=parts)["submitted"]:
                pass
        return {"value": value}
    """
    cluster.node("pi", probe(body))
    cluster.until("running", "pi")
    value = os.urandom(4 * 2**20).hex()

    assert demo.call("flood", value=value) == {"value": value}
    assert [int(push["content"]) for push in demo.pushes] == list(range(300))


def test_a_message_may_be_far_over_the_servers_limit(neko, probe, demo, tmp_path):
    (config := tmp_path / "nats.conf").write_text("max_payload: 4096")
    with (
        Nats(tmp_path / "nats", "--auth", SECRET, "-c", config) as nats,
        Cluster(neko, nats.url, tmp_path) as cluster,
    ):
        cluster.node("pi", probe())
        cluster.until("running", "pi")
        value = os.urandom(2**20).hex()
        assert demo.call("echo", value=value) == {"value": value}


def test_large_messages_cross_a_slow_network_and_nothing_goes_offline(cluster, cable, probe, demo):
    node = cluster.node("pi", probe(), probe(id="other"), url=cable.url)
    cluster.until("running", "pi")
    cluster.until("running", "pi", "other")
    demo.call("echo", value="x" * 2**22)  # So that the slowness comes as a surprise.
    cable.rate = 200_000
    value = os.urandom(450_000).hex()

    assert demo.call("echo", value=value) == {"value": value}
    assert "Retrying" not in node.output


def test_the_host_gets_config_and_locales_but_no_code(cluster, neko, probe, demo, tmp_path):
    files = {
        "config.example.toml": '[demo]\nword = "shipped"',
        "i18n/ja.json": '{"plugin.name": "デモ"}',
        "ui/panel.tsx": 'import { dial } from "./dial";',
        "ui/dial.tsx": "export const dial = 1;",
        "cookies.json": "{}",
    }
    manifest = '[[plugin.ui.panel]]\nentry = "ui/panel.tsx"'
    (own := tmp_path / "pi/plugins/demo/config").mkdir(parents=True)
    (own / "plugin.toml").write_text('demo.word = "from when it was a host"')
    cluster.node("pi", probe(files=files, manifest=manifest))
    cluster.until("running", "pi")
    plugin = neko.host.plugins["demo"]

    mirrored = {p.relative_to(plugin.folder).as_posix() for p in plugin.folder.rglob("*.*")}
    assert mirrored == {"plugin.toml", *files} - {"cookies.json"}
    assert neko.do(describe, plugin, "ja").name == "デモ"
    assert demo.call("setting") == {"value": "shipped"}
    demo.call("choose", word="own")
    assert demo.config["demo"] == {"word": "own"}
    assert 'word = "own"' in (own / "plugin.toml").read_text()
    assert ["was a host" in kept.read_text() for kept in own.glob("*.kept")] == [True]


def test_static_pages_are_served_as_they_are_now(nats, probe, tmp_path):
    body = """
    @plugin_entry()
    def publish(self, name, text=None):
        site = self.data_path("site")
        site.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text) if text else (site / name).unlink()
        self.register_static_ui(site)
    """
    folder = probe(body, files={"static/index.html": "shipped", "static/a/b.css": "b {}"})
    node = Node(tmp_path / "pi", folder, "--nats", nats.url)
    with closing(node), serve(tmp_path / "host", "--nats", nats.url) as server:

        def page(name):
            reply = server.http.get(f"/plugin/demo/ui/{name}", follow_redirects=True)
            return reply.text if reply.is_success else reply.status_code

        wait_for(lambda: server.call("demo", "echo")["success"])
        assert "shipped" in page("")
        assert page("a/b.css") == "b {}"

        (tmp_path / "private").mkdir()
        (tmp_path / "private/secret.txt").write_text("secret")
        (folder / "static").rename(folder / "shipped")
        (folder / "static").symlink_to(tmp_path / "private")
        assert page("secret.txt") == 404

        server.call("demo", "publish", name="index.html", text="written")
        assert "written" in page("")
        for text in ("one", "three", None):
            server.call("demo", "publish", name="late.txt", text=text)
            assert page("late.txt") == (text or 404)
        assert page("%2e%2e/%2e%2e/%2e%2e/output.txt") in (403, 404)


def test_a_second_claim_on_an_id_is_refused(cluster, neko, probe, demo, tmp_path):
    neko.load(write_plugin(tmp_path / "local", id="Taken"))
    cluster.node("pi", folder := probe(), "--replica")
    cluster.until("running", "pi")

    rival = cluster.node("rival", folder, probe(id="taken"))
    assert rival.process.wait(30) == 1
    assert "The node 'pi' already serves 'demo'" in rival.output
    assert "already a plugin 'Taken' on the host" in rival.output
    assert demo.call("where")["node"] == "pi"
    assert RunningPlugin(neko, "Taken").info["node"] is None
