from contextlib import closing

import pytest

from cluster.rig import Cluster, Node
from nekohost import HostError
from nekohost.host import Run
from nekohost.testing.harness import Harness, RunningPlugin
from support import is_alive, wait_for

CHATTER = """
@plugin_entry()
async def chatter(self):
    async def count():
        for n in range(100_000):
            self.push_message(parts=[{"type": "text", "text": str(n)}], source="count")
            self.logger.info("line {}", n)
            await asyncio.sleep(0.01)

    self.counting = asyncio.create_task(count())
"""
WATCHER = """
@lifecycle(id="startup")
async def startup(self):
    self.seen = []
    watcher = (await self.bus.events.get()).watch()
    watcher.subscribe()(lambda delta: self.seen.extend(e.entry_id for e in delta.added))
    watcher.start()

@plugin_entry()
async def watched(self):
    return {"seen": self.seen}
"""


def hang(neko, demo):
    """A call that has begun on the node, and will not end."""
    run = neko.do(neko.host.calls.submit, Run("demo", "hang"))
    wait_for(lambda: any(push["content"] == "hanging" for push in demo.pushes))
    return run


def assert_ran_once_and_failed(neko, run, node):
    error = neko.do(neko.host.calls.finished, run).error
    assert error.code == "NOT_READY"
    assert "'pi' went offline" in error.message
    assert "may have run" in error.message
    assert (node.data / "plugins/demo/data/runs").read_text() == "x"


def test_a_killed_node_fails_its_calls_and_may_come_straight_back(cluster, neko, probe, demo):
    node = cluster.node("pi", folder := probe())
    cluster.until("running", "pi")
    worker, run = demo.call("where")["pid"], hang(neko, demo)

    node.process.kill()
    node.process.wait()
    cluster.node("pi", folder)  # Before the host can know that the first is gone.

    assert_ran_once_and_failed(neko, run, node)
    cluster.until("running", "pi")
    assert demo.call("where")["pid"] != worker
    assert not is_alive(worker)
    assert_ran_once_and_failed(neko, run, node)


def test_a_partition_loses_nothing_and_repeats_nothing(cluster, cable, neko, probe, demo):
    node = cluster.node("pi", probe(CHATTER), url=cable.url)
    cluster.until("running", "pi")
    demo.call("chatter")
    worker, run = demo.call("where"), hang(neko, demo)

    cable.cut()
    assert_ran_once_and_failed(neko, run, node)
    assert cluster.state() == ("offline", "pi")
    assert "'pi' is offline" in demo.run("echo").error.message
    demo.set_config({"demo": {"word": "meanwhile"}})
    wait_for(lambda: "has lost the host" in node.output)
    before = len(demo.pushes)
    cable.mend()

    cluster.until("running", "pi")
    assert demo.call("where") == worker
    assert demo.call("setting") == {"value": "meanwhile"}
    counted = [int(push["content"]) for push in demo.pushes if push["source"] == "count"]
    assert len(counted) > before
    assert counted == list(range(len(counted)))
    lines = [line for line in demo.logs if line.startswith("line ")]
    assert lines == [f"line {n}" for n in range(len(lines))]
    assert_ran_once_and_failed(neko, run, node)


def test_it_returns_after_nats_restarts_and_obeys_what_it_missed(cluster, nats, neko, probe, demo):
    node = cluster.node("pi", probe(), probe(id="other"))
    cluster.until("running", "pi")
    cluster.until("running", "pi", "other")
    other = RunningPlugin(neko, "other")
    demo.call("echo", value="x" * 2**21)
    run, other_worker = hang(neko, demo), other.call("where")["pid"]

    nats.stop()
    assert_ran_once_and_failed(neko, run, node)
    with pytest.raises(HostError, match="stops when the node returns"):
        other.stop()
    nats.start()

    cluster.until("running", "pi")
    cluster.until("stopped", "pi", "other")
    assert not is_alive(other_worker)
    assert len(demo.call("echo", value="x" * 2**21)["value"]) == 2**21


def test_a_plugin_runs_on_while_the_host_restarts(nats, probe, tmp_path):
    nats.stop()
    folder = probe(WATCHER + CHATTER)
    with closing(Node(tmp_path / "pi", folder, "--name", "pi", "--nats", nats.url)) as node:
        wait_for(lambda: "out of reach" in node.output)
        with Harness(tmp_path / "host") as neko, Cluster(neko, nats.url, tmp_path) as cluster:
            nats.start()  # Both ends were started before it.
            cluster.until("running", "pi")
            demo = RunningPlugin(neko, "demo")
            worker = demo.call("where")
            for word in "abcdef":
                demo.set_config({"demo": {"word": word}})
            demo.call("chatter")
            wait_for(lambda: len(demo.pushes) > 10)
        earlier = demo.pushes

        with Harness(tmp_path / "host") as neko, Cluster(neko, nats.url, tmp_path) as cluster:
            cluster.until("running", "pi")
            demo = RunningPlugin(neko, "demo")
            assert demo.call("where") == worker
            demo.set_config({"demo": {"word": "after"}})
            assert demo.call("setting") == {"value": "after"}
            wait_for(lambda: demo.call("watched")["seen"][:3] == ["where", "chatter", "where"])
            counted = [int(push["content"]) for push in earlier + demo.pushes]
            assert counted == list(range(len(counted)))


def test_a_node_that_is_ended_hands_over_its_last_words(cluster, probe, demo):
    body = """
    @lifecycle(id="shutdown")
    async def shutdown(self):
        await self.config.set("demo.word", "last")
        self.push_message(parts=[{"type": "text", "text": "bye"}])
    """
    node = cluster.node("pi", probe(body))
    cluster.until("running", "pi")

    node.process.terminate()
    assert node.process.wait(30) == 0
    cluster.until("offline", "pi")
    assert "goodbye" in demo.info["problem"]["message"]
    assert [push["content"] for push in demo.pushes] == ["bye"]
    assert demo.config["demo"] == {"word": "last"}


def test_what_a_node_cannot_hold_is_counted_in_the_log(cluster, nats, probe, demo):
    body = """
    @timer_interval(id="flood", seconds=0.02)
    async def flood(self):
        if (signal := self.data_path("flood")).exists():
            for n in range(200):
                self.push_message(parts=[{"type": "text", "text": "x" * 400_000}])
            signal.unlink()
    """
    node = cluster.node("pi", probe(body))
    cluster.until("running", "pi")
    nats.stop()
    wait_for(lambda: "has lost the host" in node.output)
    (signal := node.data / "plugins/demo/data/flood").parent.mkdir(parents=True, exist_ok=True)
    signal.touch()
    wait_for(lambda: not signal.exists())
    nats.start()

    (report,) = wait_for(lambda: [line for line in demo.logs if "were dropped" in line])
    assert int(report.split()[0]) + len(demo.pushes) == 200


def test_a_stop_that_cannot_reach_the_node_says_so_and_holds(cluster, cable, neko, probe, demo):
    cluster.node("pi", probe(), url=cable.url)
    cluster.until("running", "pi")
    worker = demo.call("where")["pid"]

    cable.cut()
    with pytest.raises(HostError, match=r"'pi' is offline.*stops when the node returns"):
        demo.stop()
    assert is_alive(worker)

    cable.mend()
    cluster.until("stopped", "pi")
    assert not is_alive(worker)


def test_the_users_decisions_follow_a_rename_on_a_node(cluster, neko, probe):
    folder, host = probe("# latest_user_request"), neko.host
    manifest = (folder / "plugin.toml").read_text()

    def serve_as(id):
        (folder / "plugin.toml").write_text(manifest.replace('id = "demo"', f'id = "{id}"'))
        node = cluster.node("pi", folder)
        wait_for(lambda: host.plugins.get(id) and host.plugins[id].is_up)
        node.close()
        wait_for(lambda: host.plugins[id].status == "offline")
        return sorted(map(str, host.plugins[id].rights.granted))

    assert serve_as("demo") == ["conversation", "network", "programs"]
    neko.do(host.deny, "demo", "conversation")
    neko.do(lambda: host.set_preference("demo", approval="deny"))

    assert serve_as("fresh") == ["network", "programs"]
    assert host.plugins["fresh"].preference.approval == "deny"
    neko.do(host.lifecycle.stop, "fresh")
    neko.do(host.deny, "fresh", "network")
    assert serve_as("demo") == ["programs"]
