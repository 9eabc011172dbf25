"""Chat Completions gives the same results and errors directly and through a proxy."""

import json
import socket
import threading

import pytest

from companion.provider import Provider, says
from models.mock_openai import ChatCompletions
from models.mock_server import KEY, Refusal
from models.test_protocols import HELLO, ask
from nekohost.models import ModelError, Reply, Request, SavedModel


@pytest.fixture(params=["direct", "proxy"])
def url_of(request, monkeypatch):
    """A mock answers for any host, so it can be its own proxy."""

    def url_of(port):
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "")
        return "http://a.invalid/v1" if request.param == "proxy" else f"http://127.0.0.1:{port}/v1"

    return url_of


def answer_once(server, answer):
    def respond():
        with server.accept()[0] as connection:
            received = b""
            while not received.endswith(b"}"):
                received += connection.recv(65536)
            connection.sendall(answer)

    threading.Thread(target=respond, daemon=True).start()


async def test_a_large_request_arrives_whole_with_its_key_and_query(models, url_of):
    messages = [{"role": "user", "content": "猫" * 400_000}]
    with ChatCompletions() as mock:
        url = url_of(mock.server_port)
        for _ in range(2):
            reply = await ask(models, mock, messages, settings={"url": f"{url}?api-version=1"})
    assert (reply.text, mock.last["messages"], len(mock.connections)) == ("ok", messages, 1)
    assert mock.paths[-1].endswith("/v1/chat/completions?api-version=1")
    assert mock.paths[-1].startswith("http:") == ("invalid" in url)
    assert mock.headers[-1]["api-key"] == KEY


async def test_a_refusal_keeps_its_code_and_its_wait(models, url_of):
    quota = {"error": {"message": "No more", "code": "insufficient_quota"}}
    with ChatCompletions() as mock, pytest.raises(ModelError, match="429: No more") as caught:
        mock.script(Refusal(429, body=quota, headers={"Retry-After": 99}))
        await ask(models, mock, settings={"url": url_of(mock.server_port)})
    assert (caught.value.reason, caught.value.retry_after) == ("model_out_of_credit", 99)


async def test_a_reply_ends_at_its_marker_though_the_stream_stays_open(models, url_of):
    gate, reply = threading.Event(), Reply()
    with Provider() as provider:
        provider.script(says("Hi", b"data: [DONE]\r\n\r\n", gate, finish=None))
        model = SavedModel(url=url_of(provider.server_port), model="m", timeout_seconds=10)
        await models.ask(model, Request(HELLO), reply)
        gate.set()
    assert (reply.text, reply.finish_reason) == ("Hi", "stop")


@pytest.mark.parametrize("count", [1, 5000])
async def test_a_connection_that_breaks_after_the_marker_loses_nothing(models, url_of, count):
    chunk = {"choices": [{"index": 0, "delta": {"content": "Hi"}}]}
    events = [f"data: {json.dumps(chunk)}\n\n".encode()] * count + [b"data: [DONE]\n\n"]
    body = b"".join(b"%x\r\n%s\r\n" % (len(event), event) for event in events)
    head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        answer_once(server, head + body)
        model, reply = SavedModel(url=url_of(server.getsockname()[1]), model="m"), Reply()
        await models.ask(model, Request(HELLO), reply, retry=False)
    assert reply.text == "Hi" * count


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (None, "model_unreachable"),
        (b"", "model_broke_off"),
        (b"Not HTTP\r\n\r\n", "model_broke_off"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\ndata: {", "model_broke_off"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\ndata: []\n\n", "model_unreadable"),
    ],
)
async def test_a_failing_connection_is_explained(models, url_of, answer, reason):
    with socket.socket() as server, pytest.raises(ModelError) as caught:
        server.bind(("127.0.0.1", 0))
        model = SavedModel(url=f"{url_of(server.getsockname()[1])}?key=secret", model="m")
        if answer is None:
            server.close()
        else:
            server.listen()
            answer_once(server, answer)
        await models.ask(model, Request(HELLO), Reply(), retry=False)
    assert caught.value.reason == reason
    assert "secret" not in caught.value.message
