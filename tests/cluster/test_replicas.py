from contextlib import closing

from cluster.rig import Node
from nekohost.host import Run
from support import is_alive, serve, wait_for

OWN_CALL = """
@plugin_entry()
async def ask_itself(self):
    inner = unwrap(await self.plugins.call_entry("demo:where"))
    return {"same": inner["pid"] == os.getpid()}
"""


def answers(demo, entry, key):
    return {demo.call(entry)[key] for _ in range(40)}


def test_replicas_share_calls_and_config_and_outlive_each_other(cluster, cable, neko, probe, demo):
    folder = probe(OWN_CALL)
    nodes = [cluster.node("a", folder, "--replica")]
    nodes.append(cluster.node("b", folder, "--replica", url=cable.url))
    cluster.until("running", "a, b")
    wait_for(lambda: answers(demo, "where", "node") == {"a", "b"})

    assert answers(demo, "ask_itself", "same") == {True}
    demo.set_config({"demo": {"word": "from the host"}})
    assert answers(demo, "setting", "value") == {"from the host"}
    demo.call("choose", word="from one replica")
    wait_for(lambda: answers(demo, "setting", "value") == {"from one replica"})

    def begun():
        return [len((node.data / "plugins/demo/data/runs").read_text()) for node in nodes]

    runs = [neko.do(neko.host.calls.submit, Run("demo", "hang")) for _ in range(40)]
    wait_for(lambda: len(demo.pushes) == 40)
    on_a, on_b = begun()
    cable.cut()
    # None fails, even before b is missed.
    later = [neko.do(neko.host.calls.submit, Run("demo", "where")) for _ in range(20)]
    assert {neko.do(neko.host.calls.finished, run).data()["node"] for run in later} == {"a"}
    cluster.until("running", "a")
    wait_for(lambda: sum(run.error is not None for run in runs) == on_b)

    cable.mend()
    wait_for(lambda: answers(demo, "where", "node") == {"a", "b"})
    assert begun() == [on_a, on_b]
    assert sum(run.status == "running" for run in runs) == on_a
    for run in runs:
        if run.status == "running":
            neko.do(run.cancel)


def lose(neko, node):
    """As if its channel had gone silent. Gives the function that lets it join again."""
    runner = neko.host.plugins["demo"].link
    [lost] = [member for member in runner.members.values() if member.node == node]
    neko.do(runner.remove, lost, "the test says so")
    return lambda: neko.do(lost.channel.end, "it is to join again")


def test_a_lost_replica_hinders_no_reload_or_stop_and_catches_up(cluster, neko, probe, demo):
    folder = probe()
    nodes = {name: cluster.node(name, folder, "--replica") for name in "ab"}
    cluster.until("running", "a, b")
    wait_for(lambda: answers(demo, "where", "node") == {"a", "b"})
    workers = answers(demo, "where", "pid")

    rejoin = lose(neko, "b")
    demo.restart()
    rejoin()
    wait_for(lambda: not any(map(is_alive, workers)))
    wait_for(lambda: answers(demo, "where", "node") == {"a", "b"})

    rejoin = lose(neko, "b")
    assert "'b' is offline" in neko.do(neko.host.stop, "demo").message
    rejoin()
    cluster.until("stopped", "a, b")
    nodes["b"].close()
    cluster.until("stopped", "a")
    assert neko.do(neko.host.stop, "demo") is None


def test_a_node_that_returns_after_a_stop_a_removal_and_a_new_host_runs_nothing(
    nats, cable, probe, tmp_path
):
    def until(status, nodes):
        wanted = {"status": status, "node": nodes}
        wait_for(lambda: wanted.items() <= host.http.get("/api/plugins/demo").json().items())

    folder = probe()
    near = Node(tmp_path / "a", folder, "--name", "a", "--replica", "--nats", nats.url)
    far = Node(tmp_path / "b", folder, "--name", "b", "--replica", "--nats", cable.url)
    with closing(near), closing(far):
        with serve(tmp_path / "host", "--nats", nats.url) as host:
            workers = set()
            until("running", "a, b")
            wait_for(
                lambda: workers.add(host.call("demo", "where")["data"]["pid"]) or len(workers) == 2
            )
            cable.cut()
            stopped = host.cli("stop", "demo")
            assert (stopped.returncode, "'b' is offline" in stopped.stdout) == (0, True)
            assert "from the node a" in host.cli("uninstall", "demo").stderr
            near.close()
            until("offline", "a")
            assert "off the list" in host.cli("uninstall", "demo").stdout
            assert host.http.get("/plugins").json()["plugins"] == []
        assert sum(map(is_alive, workers)) == 1
        with serve(tmp_path / "host", "--nats", nats.url) as host:
            cable.mend()
            until("stopped", "b")
            assert not any(map(is_alive, workers))
