import subprocess
import sys
import time

import psutil
import pytest

from support import wait_for

KEEPS_LAUNCHING = """
import asyncio, os
from nekohost.host.running.processes import Launcher

async def main():
    print(os.getpid(), flush=True)
    await asyncio.gather(*(Launcher().launch(None, None, None) for _ in range(20)))
    await asyncio.Future()

asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform != "win32", reason="Elsewhere a fork server makes the process.")
def test_a_host_that_is_killed_as_it_makes_a_workers_process_leaves_none():
    hosts = []

    def left():
        return [each for each in psutil.process_iter(["ppid"]) if each.info["ppid"] in hosts]

    for delay in (0.01, 0.03, 0.06, 0.1, 0.2):
        command = [sys.executable, "-c", KEEPS_LAUNCHING]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as host:
            hosts.append(int(host.stdout.readline()))
            time.sleep(delay)
            psutil.Process(hosts[-1]).kill()
    try:
        wait_for(lambda: not left(), 10)
    finally:
        for process in left():
            process.kill()
