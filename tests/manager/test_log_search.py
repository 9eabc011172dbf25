import re
import subprocess
from datetime import datetime

import pytest
from playwright.sync_api import expect

from browser import press
from support import cli, cli_command, serve, wait_for, write_files, write_plugin

CHATTY = """
    @plugin_entry()
    async def log(self, message: str, level: str = "info", times: int = 1):
        for _ in range(times):
            getattr(self.logger, level)(message)
"""


def hay(day, count=3000):
    return "".join(f"2024-03-{day} 12:00:00.000 INFO    a.py:1  hay {n}\n" for n in range(count))


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    """A host whose plugins have older log files, with no time zone in them. It is in UTC."""
    root = tmp_path_factory.mktemp("logs")
    oldest = "2024-03-01 20:30:00.250 ERROR   a.py:7  Disk (C:) is full\n    ＴＥＡ spilt\n"
    damaged = "2024-13-45 99:00:00.000 ERROR   a.py:7  Disk\n"
    files = {
        "demo.log.2": oldest + hay("02"),
        "demo.log.1": hay("03") + damaged,
        "demo.log": hay("05"),
        "other.log": "2024-03-04 08:00:00.000+0900 WARNING b.py:2  The disk is slow\n" + hay("06"),
    }
    write_files(root / "data/logs/plugin", files)
    plugins = [write_plugin(root, CHATTY, id=id) for id in ("demo", "other")]
    with serve(root / "data", *plugins, env={"TZ": "UTC"}) as server:
        yield server


def search(server, **params):
    return server.http.get("/api/logs", params=params).json()


def test_a_filter_finds_a_line_in_the_oldest_file_and_dates_it_in_the_viewers_zone(
    visit, page, logged
):
    page.context.new_cdp_session(page).send(
        "Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"}
    )
    visit("/plugins/demo/logs", logged).get_by_label("Level").select_option("ERROR")
    lines = page.locator(".log-line")
    expect(lines).to_have_text([re.compile("2024-03-02 05:30:00.250ERRORDisk")])
    logged.call("demo", "log", message="Another", level="error")
    expect(lines).to_contain_text(["Disk", "Another"])
    press(page, "Clear")
    expect(lines).to_have_count(0)

    visit("/logs", logged).get_by_label("Filter lines").fill("disk")
    expect(lines).to_contain_text(["demoDisk (C:) is full", "otherThe disk is slow"])
    expect(lines.last).to_contain_text("2024-03-04 08:00:00.000")


@pytest.mark.parametrize(
    ("q", "count"),
    [("(c:)", 1), ("full tea", 1), ('"is full"', 1), ('"full is"', 0), ("D.sk", 0), ("(*", 0)],
)
def test_the_text_is_plain_text_in_any_case_or_width(logged, q, count):
    assert len(search(logged, q=q)["lines"]) == count


def test_too_many_matches_give_the_latest_of_all_plugins(logged):
    found = search(logged, q="hay")
    assert found["has_earlier"]
    assert [(line["plugin_id"], line["message"]) for line in found["lines"]] == [
        ("other", f"hay {n}") for n in range(2000, 3000)
    ]


def test_the_command_line_searches_every_file_with_no_host(tmp_path):
    files = {"demo.log.2": hay("01"), "demo.log.1": hay("02"), "demo.log": hay("03")}
    write_files(tmp_path / "logs/plugin", files)

    def logs(*options):
        return cli("logs", "demo", "--data", tmp_path, *options).stdout

    assert logs("--grep", "HAY") == "".join(files.values())
    assert [line[8:10] for line in logs("--grep", "hay 2999").splitlines()] == ["01", "02", "03"]
    assert logs("--grep", "hay 2999", "-n", "1") == logs("-n", "1") != ""
    assert logs("--grep", "h.y") == logs("--level", "warning") == ""


def test_following_prints_only_new_lines_that_match(logged):
    logged.call("other", "log", message="needle before")
    wait_for(lambda: search(logged, q="needle")["lines"])
    command = cli_command("logs", "other", "-f", "--grep", "needle", "--data", logged.data)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as following:
        try:
            first = following.stdout.readline()
            assert datetime.fromisoformat(first.split(" INFO")[0]).tzinfo
            logged.call("other", "log", message="straw")
            logged.call("other", "log", message="needle after")
            assert following.stdout.readline().endswith("needle after\n")
        finally:
            following.terminate()


def test_the_bus_finds_quoted_text_and_records_that_are_not_the_latest(visit, logged):
    logged.call("demo", "log", message='She said "tea" in C:\\cups', level="debug")
    for _ in range(510):
        logged.call("demo", "log", message="coffee", level="debug")
    page = visit("/bus?store=events", logged)
    for query in ('"tea"', "C:\\cups"):
        page.get_by_label("Filter records").fill("cocoa")
        expect(page.get_by_text("Nothing matches")).to_be_visible()
        page.get_by_label("Filter records").fill(query)
        expect(page.locator(".rows summary")).to_have_count(1)
