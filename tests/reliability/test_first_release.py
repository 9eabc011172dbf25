"""A data folder that the first release wrote opens whole.

first_release.zip was made by running commit 5be496a, and is never made again:

1. `nekohost install` added `diary` and `counter` 1.0.0. Their source is in the archive.
2. Under `nekohost serve` both were started, and `diary:write` and `counter:count` were called once.
   Over HTTP, `diary` got preferences, the companion got settings, and a scripted model was asked
   about a picture.
3. The host was stopped. That release leaves the plugins' last writes in the -wal files.
4. `nekohost install` upgraded `counter` to 2.0.0, which has never started.

The token, the pages' port and bytecode were left out. It is an archive so that no formatter or
change of line endings can touch it.
"""

import io
import shutil
from pathlib import Path

import pytest
from PIL import Image

from companion.provider import Provider
from support import serve


@pytest.fixture
def data(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("first_release.zip"), tmp_path / "data")
    return tmp_path / "data"


def test_plugins_keep_their_code_data_and_preferences(data):
    for start in (1, 2):
        with serve(data) as server:
            diary, counter = server.plugin("diary"), server.plugin("counter")
            assert (diary["status"], diary["version"]) == ("running", "1.0.0")
            assert (counter["status"], counter["version"]) == ("running", "2.0.0")
            assert server.call("counter", "count")["data"] == {
                "version": "2.0.0",
                "count": 1 + start,
            }
            assert server.call("diary", "read")["data"] == {
                "store": {"latest": {"title": "お茶", "count": 2}},
                "kv": 12,
                "notes": ["milk", "お茶"],
                "file": "kept",
                "config": {"owner": "Ada", "theme": "dark", "lines": 20},
                "profile": "night",
                "visits": 3,
                "keepsakes": {
                    "mood": "<Mood.CALM: 'calm'>",
                    "at": "datetime.datetime(2027, 1, 4, 9, 30)",
                    "day": "datetime.date(2027, 1, 4)",
                    "span": "datetime.timedelta(seconds=5400)",
                    "tags": "{'tea'}",
                    "pairs": "frozenset({(1, 2)})",
                    "file": "notes.txt",
                    "raw": r"b'\x00\xff'",
                    "by_number": "{7: 'seven'}",
                },
            }
            chosen = server.http.patch("/api/plugins/diary/preferences", json={}).json()
            assert (chosen["denied_stores"], chosen["memory_limit_mb"]) == (["frames"], 512)


def test_the_chat_keeps_its_history_pictures_and_settings(data):
    with Provider() as provider, serve(data) as server:
        settings = server.http.get("/api/chat/settings").json()
        assert [settings[name] for name in ("character", "user", "persona", "url", "model")] == [
            "Mika",
            "Ada",
            "You love tea.",
            "https://model.invalid/v1",
            "scripted",
        ]
        items = server.http.get("/api/chat/history").json()["items"]
        assert [(item["kind"], item["parts"][-1]["text"]) for item in items] == [
            ("push", "The diary is open."),
            ("user", "What is this?"),
            ("assistant", "A pink square."),
        ]
        picture = server.http.get(items[1]["parts"][0]["url"]).content
        assert Image.open(io.BytesIO(picture)).size == (64, 48)

        server.http.patch("/api/chat/settings", json={"url": provider.url})
        assert server.http.post("/api/chat", json={"text": "Sure?"}).json() == {"reply": "ok"}
        remembered = [message["content"] for message in provider.last["messages"][1:]]
        assert remembered == ["What is this?", "A pink square.", "Sure?"]


def test_an_upgrade_that_it_left_on_trial_can_be_rolled_back_with_the_data(data):
    with serve(data) as server:
        assert server.call("counter", "count")["data"] == {"version": "2.0.0", "count": 2}
        assert server.cli("rollback", "counter").returncode == 0
        assert server.call("counter", "count")["data"] == {"version": "1.0.0", "count": 2}
