from nekohost.host import Run
from support import wait_for

BODY = """
gate = threading.Event()

@plugin_entry(timeout=0)
def hang(self):
    self.gate.wait()  # the hanging line

@plugin_entry(timeout=0.1)
def impatient(self):
    pass

@plugin_entry()
def plain(self):
    return "answered"

@plugin_entry()
async def release(self):
    self.gate.set()

@lifecycle(id="shutdown")
def shutdown(self):
    self.logger.info("shut down in order")
"""


def use_up_the_threads(neko, demo):
    for _ in range(512):
        neko.do(neko.host.calls.submit, Run("demo", "hang"))
    wait_for(lambda: demo.info["status"] == "unresponsive")


def test_a_plugin_with_no_thread_left_is_reported_until_one_returns(neko, load):
    demo = load(BODY)
    use_up_the_threads(neko, demo)
    assert "timed out" in demo.run("impatient").error.message
    demo.run("impatient")  # By now the ping that follows a timeout has been answered.
    assert demo.info["status"] == "unresponsive"
    (line,) = [line for line in demo.logs if "no thread left" in line]
    assert "512 of 512 threads" in line
    assert "the hanging line" in line

    demo.call("release")
    wait_for(lambda: demo.info["status"] == "running")
    assert demo.call("plain") == "answered"


def test_a_plugin_with_no_thread_left_shuts_down_in_order_and_restarts(neko, load):
    demo = load(BODY)
    use_up_the_threads(neko, demo)
    demo.restart()
    assert "shut down in order" in demo.logs
    assert (demo.info["status"], demo.call("plain")) == ("running", "answered")
