import pytest

from nekohost.host.calls.runs import Run
from support import wait_for

BODY = """
    began, may_end = threading.Event(), threading.Event()

    @plugin_entry()
    def grind(self):
        self.began.set()
        self.may_end.wait()

    @plugin_entry()
    def has_begun(self):
        return self.began.is_set()

    @plugin_entry()
    def release(self):
        self.may_end.set()
"""


@pytest.mark.parametrize("ending", [lambda it: it.call("release"), lambda it: it.stop()])
def test_a_canceled_plain_function_is_finishing_until_it_or_its_worker_ends(neko, scripted, ending):
    plugin = scripted(BODY).plugin
    run = neko.do(neko.host.calls.submit, Run("demo", "grind"))
    wait_for(lambda: plugin.call("has_begun"))
    neko.do(run.cancel)
    wait_for(lambda: run.still_finishing)
    assert run.status == "canceled"
    ending(plugin)
    wait_for(lambda: not run.still_finishing)
