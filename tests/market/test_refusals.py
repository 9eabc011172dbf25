"""Bad sources and bad downloads are refused with the reason, and what was installed stays."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from market.installs import install, installed, leftovers, origins, refusal, updates
from market.mock_market import Reply, Repository, as_json, package, redirect
from nekohost.host.install.downloads import downloaded
from nekohost.host.install.sources import parse_source
from nekohost.host.install.sources.web import check_address
from nekohost.host.packages import archive
from nekohost.support.errors import HostError
from nekohost.support.layout import Layout
from packages.samples import read_zip
from support import program, wait_for

STORED = "/storage/assets/demo-2.0.0.neko-plugin"


def test_a_bad_update_is_refused_and_the_old_version_keeps_running(server, market):
    market.publish("demo", "1.0.0")
    installed(server, "market:demo")
    server.http.post("/plugin/demo/start").raise_for_status()
    before, pid, good = origins(server), server.plugin("demo")["pid"], package(version="2.0.0")
    foreign = f"{market.foreign_url}/elsewhere"
    for reason, fields, stored in [
        ("its SHA-256 hash is", {}, Reply(package(version="2.0.1"))),
        ("its payload hash is", {"payload_hash": "1" * 64}, None),
        ("cannot be checked", {"package_sha256": "0" * 64}, None),
        ("cannot be checked", {"package_sha256": None}, None),
        ("was cut short", {}, Reply(good, cut=True)),
        ("its SHA-256 hash is", {}, Reply(good, cut=True, headers={"Content-Length": None})),
        ("larger than the limit", {}, Reply(good, headers={"Content-Length": 2**40})),
        ("yanked it", {"yanked_at": "2026-01-01", "is_latest": True}, None),
        ("alter plain http", {"package_url": foreign}, None),
        ("alter plain http", {}, redirect(foreign)),
        ("must begin with https", {}, redirect("file:///package.neko-plugin")),
        ("must begin with https", {"package_url": "git+file:///repository"}, None),
        ("redirects more than", {}, redirect(market.url + STORED)),
        ("status 500", {}, Reply(status=500)),
        ("too many requests", {}, Reply(status=403, headers={"X-RateLimit-Remaining": 0})),
        ("has another id, other", {"content": package("other", "2.0.0")}, None),
        ("older than the installed", {"content": package(version="0.9.0")}, None),
        ("not a ZIP archive", {"content": b"<html>Sign in</html>"}, None),
    ]:
        market.publish("demo", "2.0.0", **{"content": good, **fields})
        market.replies[STORED] = stored or market.replies[STORED]
        assert reason in refusal(install(server, update="demo"))
        del market.list("demo")["versions"][0]
    assert "/elsewhere" not in market.requests
    assert (origins(server), server.plugin("demo")["pid"]) == (before, pid)
    assert leftovers(server.data) == []


def test_a_yanked_version_is_passed_over_and_refused_by_name(server, market):
    first = market.publish("demo", "1.0.0")
    market.publish("demo", "2.0.0", yanked_at="2026-01-01", yanked_reason="It loses notes.")
    assert "It loses notes." in refusal(install(server, "market:demo@2.0.0"))
    assert installed(server, "market:demo")["version"] == "1.0.0"
    assert updates(server) == {"demo": None}
    first["yanked_at"] = "2026-01-02"
    assert "yanked it" in updates(server)["demo"]
    market.list("demo")["versions"].append(first | {"version": "0.9.0", "yanked_at": None})
    assert "goes back to 0.9.0" in updates(server)["demo"]
    assert "no version 3.0" in refusal(install(server, "market:demo@3.0"))
    assert "no plugin 'nothing'" in refusal(install(server, "market:nothing"))


def test_a_market_that_talks_nonsense_is_reported(server, market):
    for reply in (Reply(b"<html>"), as_json({"items": [1]}), Reply(b" " * 5_000_000)):
        market.replies["/api/v1/plugins"] = reply
        assert "cannot be used" in refusal(server.http.get("/api/market"))


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("git+ext::sh -c true", "must begin with"),
        ("git+--upload-pack=true", "must begin with"),
        ("git+ssh://-oProxyCommand=true/x", "not a valid address"),
        ("git+ssh://%2doProxyCommand=true/x", "not a valid address"),
        ("git+file:///x@--upload-pack=true", "not the name of a branch"),
        ("git+file:///x@main:refs/heads/other", "not the name of a branch"),
        ("git+file:///x@$(true)", "not the name of a branch"),
        ("git+http://example.test/x", "alter plain http"),
        ("git+git://example.test/x", "alter plain git"),
        ("http://127.0.0.1.example.test/x", "alter plain http"),
        ("https://ada:secret@example.test/x", "a password"),
        ("https://example.test/x\nHost: y", "control character"),
        ("https://[/x", "not a valid address"),
        ("https://example.test/x#sha256=abc", "64 hex digits"),
        ("ftp://example.test/x", "market:SLUG"),
        ("market:", "a slug must follow"),
    ],
)
def test_a_bad_source_is_refused_as_it_is_read(source, reason):
    with pytest.raises(HostError, match=reason) as raised:
        parse_source(source)
    assert "secret" not in raised.value.message


def test_another_machine_cannot_lead_to_this_one():
    with pytest.raises(HostError, match="may not lead to an address on this machine"):
        check_address("http://localhost/x", named_by="https://example.test/x")


def test_git_follows_no_redirect_of_plain_http(server, market):
    program("git")
    market.replies["/moved/info/refs"] = redirect(f"{market.foreign_url}/elsewhere/info/refs")
    assert "cannot be fetched" in refusal(install(server, f"git+{market.url}/moved"))
    assert market.requests == ["/moved/info/refs"]


def test_a_cancelled_download_ends_and_two_at_once_both_finish(server, market):
    gate = threading.Event()
    url = market.file("/demo.neko-plugin", package(), gate=gate)
    options = {"source": url, "progress": True}
    with server.http.stream("POST", "/api/packages/install", params=options) as reply:
        assert any("Downloading" in line for line in reply.iter_lines())
    wait_for(lambda: not leftovers(server.data), 20)
    assert origins(server) == {}

    with ThreadPoolExecutor() as threads:
        both = [threads.submit(installed, server, url) for _ in range(2)]
        wait_for(lambda: len(market.requests) == 3)
        gate.set()
    assert {each.result()["action"] for each in both} == {"install", "reinstall"}


async def fetch(tmp_path, source):
    async with downloaded(Layout(tmp_path / "data"), source, print) as download:
        return read_zip(download.file)


async def test_a_download_of_unstated_size_ends_at_the_limit(market, tmp_path, monkeypatch):
    program("git")
    monkeypatch.setattr(archive, "MAX_ARCHIVE_BYTES", 1000)
    repository = Repository(tmp_path / "demo")
    repository.commit()
    url = market.file("/endless", bytes(2000), headers={"Content-Length": None})
    for source in (url, f"git+{repository.folder.as_uri()}"):
        with pytest.raises(HostError, match="larger than the limit"):
            await fetch(tmp_path, source)
    assert leftovers(tmp_path / "data") == []


async def test_a_repository_cannot_have_git_run_a_filter(tmp_path, monkeypatch):
    program("git")
    repository, settings, mark = (
        Repository(tmp_path / "demo"),
        tmp_path / "gitconfig",
        tmp_path / "ran",
    )
    repository.commit(files={".gitattributes": "* filter=mine\n"})
    settings.write_text(f'[filter "mine"]\nsmudge = touch {mark.as_posix()}\n', encoding="utf-8")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    files = await fetch(tmp_path, f"git+{repository.folder.as_uri()}")
    assert files["plugin.toml"] == (repository.folder / "plugin.toml").read_bytes()
    assert not mark.exists()
