import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>1</id><title>猫の日</title>
<link rel="self" href="/1.xml"/><link href="/1"/><summary>Cats</summary></entry></feed>"""


def rss(*titles):
    item = "<item><title>{0}</title><description>&lt;p&gt;On {0}&lt;/p&gt;</description></item>"
    return f"<rss><channel>{''.join(map(item.format, titles))}</channel></rss>"


@pytest.fixture
def publish(tmp_path):
    """Serve a document under a name, and give its address."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def publish(name, document):
            (tmp_path / name).write_text(document, "utf-8")
            return f"http://127.0.0.1:{server.server_port}/{name}"

        yield publish
        server.shutdown()


def test_only_new_items_are_summed_up_also_after_a_restart(neko, publish):
    neko.set_locale("ja")
    neko.model.say("It rains.")
    neko.model.say("Now it snows.")
    plugin = neko.load(config={"settings": {"feeds": [publish("feed", rss("Rain"))]}})
    plugin.call("check")
    plugin.restart()
    publish("feed", rss("Snow", "Rain"))
    plugin.call("check")

    told = [push["content"] for push in plugin.pushes]
    assert [text.split() for text in told] == [
        ["It", "rains.", "-", "Rain"],
        ["Now", "it", "snows.", "-", "Snow"],
    ]
    instruction, items = neko.model.requests[1]["messages"]
    assert "code ja" in instruction["content"]
    assert items["content"] == "Snow\nOn Snow"


def test_headlines_arrive_past_the_budget_and_beside_a_broken_feed(neko, publish):
    neko.set_budget("feed_watcher", 0)
    broken, atom = publish("page", "<html>"), publish("atom", ATOM)
    plugin = neko.load(config={"settings": {"feeds": [broken, "file:///feed.xml", atom]}})

    assert list(plugin.call("check")["failed"]) == [broken, "file:///feed.xml"]
    [push] = plugin.pushes
    assert push["content"].endswith(f"- 猫の日 {atom.removesuffix('atom')}1")
    assert not neko.model.requests
