import pytest

from nekohost.host import HostError, Run
from support import wait_for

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


def test_a_stop_names_a_lost_replica_and_not_one_that_has_left(cluster, neko, probe, demo):
    folder = probe()
    nodes = {name: cluster.node(name, folder, "--replica") for name in "ab"}
    cluster.until("running", "a, b")
    wait_for(lambda: answers(demo, "where", "node") == {"a", "b"})

    members = neko.host.plugins["demo"].link.members.values()
    [lost] = [member for member in members if member.node == "b"]
    neko.do(neko.host.plugins["demo"].link.remove, lost, "the test says so")
    with pytest.raises(HostError, match="'b' is offline"):
        demo.stop()

    neko.do(lost.channel.end, "it is to join again")
    cluster.until("stopped", "a, b")
    nodes["b"].close()
    cluster.until("stopped", "a")
    demo.stop()
