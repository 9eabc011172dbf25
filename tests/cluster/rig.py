"""A real nats-server, real nodes, and a cable between them that can be cut."""

import json
import os
import select
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress

from nekohost.cluster import join
from support import cli_command, entered, program, wait_for

SECRET = "s3cret"


class Nats:
    """On a free port of loopback, which it keeps when it is started again."""

    def __init__(self, folder, *options):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._options = folder, options or ("--auth", SECRET)
        self.port = -1

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"nats://{SECRET}@127.0.0.1:{self.port}"

    def start(self):
        files = ["--ports_file_dir", self._folder, "-l", self._folder / "log"]
        command = [
            program("nats-server"),
            "-a",
            "127.0.0.1",
            "-p",
            self.port,
            *files,
            *self._options,
        ]
        self._process = subprocess.Popen(list(map(str, command)))
        ports = self._folder / f"nats-server_{self._process.pid}.ports"
        wait_for(lambda: ports.exists() and ports.read_text())
        self.port = int(json.loads(ports.read_text())["nats"][0].rpartition(":")[2])

    def stop(self):
        self._process.kill()
        self._process.wait()


class Cable:
    """Relays to NATS. While it is cut, nothing passes and neither end is told."""

    def __init__(self, nats):
        self.rate = None
        """Bytes a second, if it is to be slow."""
        self._port = nats.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"nats://{SECRET}@127.0.0.1:{self._listener.getsockname()[1]}"
        self._whole, self._closed = threading.Event(), False
        self.cut, self.mend = self._whole.clear, self._whole.set
        self._thread = threading.Thread(target=self._relay, daemon=True)

    def __enter__(self):
        self.mend()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed = True
        self.mend()
        self._thread.join()

    def _relay(self):
        ends = {}
        while not self._closed:
            readable = select.select([self._listener, *ends], [], [], 0.05)[0]
            self._whole.wait()
            for source in readable:
                if source is self._listener:
                    near, far = (
                        source.accept()[0],
                        socket.create_connection(("127.0.0.1", self._port)),
                    )
                    ends |= {near: far, far: near}
                elif source in ends and not _pass_on(source, ends[source], self.rate):
                    for end in (ends.pop(other := ends.pop(source)), other):
                        end.close()
        for end in (self._listener, *ends):
            end.close()


def _pass_on(source, target, rate):
    with suppress(OSError):
        data = source.recv(rate // 50 if rate else 65536)
        time.sleep(len(data) / rate if rate else 0)
        target.sendall(data)
        return bool(data)
    return False


class Node:
    """A running `nekohost node`."""

    def __init__(self, data, *arguments, env=None):
        data.mkdir(parents=True, exist_ok=True)
        self.data, self._output = data, data / "output.txt"
        with self._output.open("wb") as output:
            self.process = subprocess.Popen(
                cli_command("node", "--data", data, *arguments),
                stdout=output,
                stderr=output,
                env={**os.environ, **(env or {})},
            )

    @property
    def output(self):
        return self._output.read_text("utf-8")

    def close(self):
        self.process.terminate()
        self.process.wait(30)
        print(self.output)  # pytest shows it on failure.
        assert "Traceback" not in self.output


class Cluster(ExitStack):
    """Joins a harness's host to NATS, and starts nodes. All of them end with the block."""

    def __init__(self, neko, url, folder):
        super().__init__()
        self.neko, self._url, self._folder = neko, url, folder

    def __enter__(self):
        self.enter_context(entered(self.neko, join(self.neko.host, self._url)))
        return self

    def node(self, name, *arguments, url=None, env=None):
        env = {"NEKOHOST_NATS_URL": url or self._url, **(env or {})}
        node = Node(self._folder / name, "--name", name, *arguments, env=env)
        self.callback(node.close)
        return node

    def state(self, plugin_id="demo"):
        """Its status, and its nodes."""
        plugin = self.neko.host.plugins.get(plugin_id)
        return plugin and (plugin.status, plugin.node)

    def until(self, status, nodes, plugin_id="demo"):
        wait_for(lambda: self.state(plugin_id) == (status, nodes))
