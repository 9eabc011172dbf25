import sys

import pytest

from support import is_alive, wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")

MODULE = """
children = []

def fork():
    if pid := os.fork():
        children.append(pid)
    return pid
"""
REPORT = """
@plugin_entry()
async def children(self):
    return children

@plugin_entry()
async def pid(self):
    return os.getpid()

@plugin_entry()
def status(self):
    return os.waitstatus_to_exitcode(os.waitpid(children[0], 0)[1])
"""
GO = "@plugin_entry()\nasync def go(self): pass\n"
PLACES = {
    "async entry": ("@plugin_entry()\nasync def go(self): fork()", 0),
    "plain entry": ("@plugin_entry()\ndef go(self): fork()", 0),
    "exit": ("@plugin_entry()\nasync def go(self): fork() or sys.exit(4)", 4),
    "exception": ("@plugin_entry()\ndef go(self): fork() or 1 / 0", 1),
    "await": ("@plugin_entry()\nasync def go(self): fork(); await asyncio.sleep(0)", 0),
    "thread": ("@plugin_entry()\nasync def go(self): await asyncio.to_thread(fork)", 0),
    "callback": (
        "@plugin_entry()\nasync def go(self): asyncio.get_running_loop().call_soon(fork)",
        0,
    ),
    "timer": (GO + "@timer_interval(id='t', seconds=600)\nasync def tick(self): fork()", 0),
    "startup": (GO + "@lifecycle(id='startup')\ndef up(self): fork()", 0),
    "constructor": (GO + "def __init__(self, ctx): super().__init__(ctx); fork()", 0),
}


@pytest.fixture
def neko(reused_host):
    return reused_host


@pytest.mark.parametrize("place", PLACES)
def test_a_forked_child_that_returns_ends_and_takes_no_call(load, place):
    body, status = PLACES[place]
    demo = load(body + REPORT, module=MODULE)
    worker = demo.call("pid")
    demo.call("go")
    (child,) = wait_for(lambda: demo.call("children"))
    wait_for(lambda: not is_alive(child), 10)
    assert demo.call("status") == status
    assert {demo.call("pid") for _ in range(20)} == {worker}
