import asyncio
import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from nekohost.companion import Companion
from nekohost.host import Host
from nekohost.models import Models
from nekohost.server.manager.events import MAX_LOG_LINES, MAX_RUNS, Subscription, Topics
from nekohost.server.manager.journal import Journal
from support import serve, write_plugin

CHATTY = """
@plugin_entry()
async def shout(self, times: int = 0, width: int = 0):
    for number in range(times):
        self.logger.info(f"line {number}".ljust(width, "."))
"""


@contextmanager
def listening(server, **topics):
    with server.http.stream("GET", "/api/events", params=topics) as reply:
        yield (json.loads(line[6:]) for line in reply.iter_lines() if line)


def test_the_page_may_load_scripts_and_images_only_from_the_host(served):
    reply = served.http.get("/plugins/lab/entries/echo")
    assert "default-src 'self'" in reply.headers["content-security-policy"]
    assert "unsafe" not in reply.headers["content-security-policy"]
    assert "img-src 'self' data: blob:;" in reply.headers["content-security-policy"]


def test_a_notice_is_sent_once_on_a_connection(served):
    def rings(event):
        return {item["id"] for item in event.get("inbox", ()) if "Ding" in item["text"]}

    served.call("lab", "ring")
    with listening(served) as events:
        news = filter(None, map(rings, events))
        earlier = next(news)
        served.call("lab", "ring")
        assert next(news).isdisjoint(earlier)


async def test_news_for_a_page_that_stops_reading_is_bounded_and_counted(tmp_path):
    async with Host(write_plugin(tmp_path, CHATTY), data=tmp_path / "data") as host:
        feed = aiter(
            Subscription(
                host,
                Journal(),
                Topics(runs=True, logs="demo"),
                Companion(host, Models(host.layout)),
            )
        )
        await anext(feed)
        await host.call("demo", "shout", {"times": MAX_LOG_LINES + 500})
        for _ in range(MAX_RUNS + 50):
            await host.call("demo", "shout")
            host.plugins["demo"].changed()
        news = await anext(feed)
        await feed.aclose()
    assert (len(news.logs), news.logs_skipped) == (MAX_LOG_LINES, 500)
    assert news.logs[-1].message == f"line {MAX_LOG_LINES + 499}"
    assert len(news.runs) == MAX_RUNS and news.runs_skipped
    assert len(news.plugins) == 1


async def test_a_burst_of_long_log_lines_is_cut_to_the_latest_and_counted(tmp_path):
    async with Host(write_plugin(tmp_path, CHATTY), data=tmp_path / "data") as host:
        feed = aiter(
            Subscription(host, Journal(), Topics(logs="demo"), Companion(host, Models(host.layout)))
        )
        await anext(feed)
        await host.call("demo", "shout", {"times": 300, "width": 5000})
        news = await anext(feed)
        await feed.aclose()
    assert (len(news.logs), news.logs_skipped) == (200, 100)
    assert news.logs[-1].message.startswith("line 299.")


async def test_nothing_is_measured_once_the_page_has_gone(tmp_path):
    async with Host(data=tmp_path) as host:
        before = asyncio.all_tasks()
        feed = aiter(
            Subscription(
                host,
                Journal(),
                Topics(metrics=True, bus="events"),
                Companion(host, Models(host.layout)),
            )
        )
        while (await anext(feed)).metrics is None:
            pass
        watchers = asyncio.all_tasks() - before
        await feed.aclose()
        _, still_running = await asyncio.wait(watchers, timeout=30)
    assert len(watchers) == 2 and not still_running


def test_an_open_stream_does_not_spoil_the_shutdown(tmp_path, capfd):
    with serve(tmp_path) as server, listening(server) as events:
        next(events)
        server.process.terminate()
        server.process.wait(60)
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize(
    "changes", [{"enabld": True}, {"memory_limit_mb": 1}, {"denied_stores": ["events"]}]
)
def test_a_wrong_preference_is_refused_by_name(served, changes):
    reply = served.http.patch("/api/plugins/lab/preferences", json=changes)
    assert reply.status_code == 400
    assert next(iter(changes)) in reply.json()["detail"]


def test_a_large_result_is_previewed_and_can_be_downloaded_whole(served):
    word = "猫" * 500_000
    served.call("lab", "echo", word=word)
    run_id = served.http.get("/api/runs?limit=1").json()["runs"][0]["run_id"]
    shown = served.http.get(f"/api/runs/{run_id}").json()
    assert shown["result"].endswith("猫…") and len(shown["result"]) < 100_000
    assert served.http.get(f"/api/runs/{run_id}/result").json()["said"] == word


def test_toml_that_changed_meanwhile_is_not_overwritten(served):
    url = "/api/plugins/notes/config"
    opened = served.http.get(url).json()["text"]
    served.http.patch(url, json={"values": {"meanwhile": 1}})
    reply = served.http.put(f"{url}/toml", json={"text": "mine = 1", "previous": opened})
    assert reply.status_code == 409
    assert "meanwhile = 1" in served.http.get(url).json()["text"]


def test_a_config_file_with_a_mistake_can_be_repaired(served):
    url = "/api/plugins/units/config"
    path = Path(served.http.get(url).json()["path"])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("oops = ")
    layer = served.http.get(url).json()
    assert layer["text"] == "oops = " and "not valid TOML" in layer["warnings"][0]
    served.http.put(f"{url}/toml", json={"text": "", "previous": layer["text"]})
    assert served.http.get(url).json()["warnings"] == []


def test_a_whole_number_in_a_config_does_not_rule_out_fractions(served):
    schema = served.http.get("/api/plugins/spare/config").json()["form"]["schema"]
    assert schema["properties"]["mail"]["properties"]["port"] == {"type": ["integer", "number"]}
