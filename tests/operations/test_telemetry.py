"""Traces and metrics, as a real OTLP receiver gets them."""

import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from cluster.rig import Nats, Node
from companion.provider import Provider, calls
from nekohost import Host
from nekohost.telemetry import exporting
from support import serve, wait_for, write_plugin

FRONT = """
@plugin_entry()
async def ask(self, text): return await self.plugins.call_entry("back:think", {"text": text}, timeout=60)

@plugin_entry()
async def variables(self): return [name for name in os.environ if name.startswith("OTEL_")]

@plugin_entry()
async def crash(self): os._exit(1)
"""
BACK = """
@plugin_entry(timeout=60)
async def think(self, text):
    client = await self.ctx.models.get_client()
    await client.chat.completions.create(model="chat", messages=[{"role": "user", "content": text}])
"""


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.spans, self.metrics, self.keys, self.bodies = [], {}, set(), b""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys.add(self.headers["X-Key"])
        self.server.bodies += body
        if self.path == "/v1/traces":
            [resource] = ExportTraceServiceRequest.FromString(body).resource_spans
            self.server.spans += [span for scope in resource.scope_spans for span in scope.spans]
        else:
            [resource] = ExportMetricsServiceRequest.FromString(body).resource_metrics
            self.server.metrics |= {it.name: it for it in resource.scope_metrics[0].metrics}
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def tree(spans, parent):
    children = (
        it for it in spans if (it.trace_id, it.parent_span_id) == (parent.trace_id, parent.span_id)
    )
    in_order = sorted(children, key=lambda span: span.start_time_unix_nano)
    return [(span.name, tree(spans, span)) for span in in_order]


def test_a_turn_is_one_trace_through_tools_nodes_and_models(tmp_path):
    front = write_plugin(tmp_path / "code", FRONT, id="front")
    back = write_plugin(tmp_path / "code", BACK, id="back", manifest="[plugin.models.chat]")
    with Receiver() as receiver, Provider() as provider, Nats(tmp_path / "nats") as nats:
        provider.chunk_fields = {
            "usage": {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9}
        }
        provider.script(calls(("front__ask", {"text": "swordfish"})))
        env = {
            **provider.environ,
            "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
            "OTEL_EXPORTER_OTLP_HEADERS": "x-key=s3cret",
        }
        with (
            serve(tmp_path / "data", front, "--nats", nats.url, env=env) as server,
            closing(Node(tmp_path / "pi", back, "--name", "pi", "--nats", nats.url)),
        ):
            wait_for(lambda: server.plugin("back").get("status") == "running")
            server.http.post("/api/chat", json={"text": "swordfish"}).raise_for_status()
            server.http.patch("/api/plugins/front/rights", json={"allow": ["everything"]})
            assert server.call("front", "variables")["data"] == []
            server.call("front", "crash")
            server.call("swordfish", "swordfish")

    named = {span.name: span for span in receiver.spans}
    asks_model = ("chat scripted", [])
    assert tree(receiver.spans, named["turn"]) == [
        asks_model,
        ("call front:ask", [("call back:think", [asks_model])]),
        asks_model,
    ]
    attributes = {it.key: it.value.string_value for it in named["call back:think"].attributes}
    assert (attributes["nekohost.node"], attributes["nekohost.caller"]) == ("pi", "plugin:front")
    assert (named["call front:crash"].status.code, named["call front:crash"].parent_span_id) == (
        2,
        b"",
    )
    assert (receiver.keys, b"swordfish" in receiver.bodies) == ({"s3cret"}, False)

    def total(name):
        return sum(point.as_int for point in receiver.metrics[name].sum.data_points)

    assert (total("nekohost.calls"), total("nekohost.plugin.restarts")) == (5, 2)
    tokens = receiver.metrics["gen_ai.client.token.usage"].histogram.data_points
    assert (len(tokens), sum(point.sum for point in tokens)) == (4, 27)


@pytest.mark.parametrize(
    ("variables", "warning"),
    [
        ({"OTEL_TRACES_EXPORTER": "console", "OTEL_SDK_DISABLED": "true"}, ""),
        ({"OTEL_TRACES_EXPORTER": "pigeon"}, "'pigeon' is not installed"),
    ],
)
async def test_a_host_runs_on_with_telemetry_off(tmp_path, monkeypatch, caplog, variables, warning):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    async with exporting(host := Host(data=tmp_path)):
        assert (host.calls.observer, warning in caplog.text) == (None, True)


def test_nothing_of_it_is_imported_unless_it_is_asked_for():
    script = (
        "import asyncio, sys; from nekohost.telemetry import exporting\n"
        "asyncio.run(exporting(None).__aenter__()); print('opentelemetry' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
