"""Each kind of source: what it installs, what is recorded, and what its update is."""

import pytest

from market.installs import install, installed, origins, plan, refusal, updates
from market.mock_market import Repository, package, sha256, source_zip
from nekohost.host.manifest import read_manifest
from nekohost.host.packages.build import Bundle, build_package
from packages.samples import write_release
from support import program

NO_RIGHTS = "[permissions.require]\n"
NETWORK = '[permissions.require]\n"system.network:connect" = {}\n'


def test_the_market_is_contacted_only_when_asked_and_an_update_can_be_rolled_back(server, market):
    market.list("my-demo", name="Sample")
    first = market.publish("my-demo", "1.0.0", package())
    market.publish("my-demo", "2.0.0b1", package(version="2.0.0b1"), channel="beta")
    assert installed(server, "market:my-demo")["version"] == "1.0.0"
    before = origins(server)["demo"]["origin"]
    assert (before["source"], before["sha256"]) == ("market:my-demo", first["package_sha256"])
    assert updates(server) == {"demo": None}

    second = market.publish("my-demo", "1.10.0", package(version="1.10.0"))
    market.list("my-demo")["slug"] = "renamed"
    market.requests.clear()
    server.http.post("/plugin/demo/start").raise_for_status()
    assert origins(server)["demo"]["update"] is None
    assert market.requests == []

    assert updates(server) == {"demo": "1.10.0"}
    assert origins(server)["demo"]["update"] == "1.10.0"
    assert installed(server, update="demo")["restarted"]
    assert server.call("demo", "version")["data"] == "1.10.0"
    after = origins(server)["demo"]
    assert (after["origin"]["sha256"], after["update"]) == (second["package_sha256"], None)

    server.http.post("/api/plugins/demo/rollback").raise_for_status()
    assert origins(server)["demo"]["origin"] == before


def test_an_update_that_does_not_start_leaves_the_old_origin(server, market):
    market.publish("demo", "1.0.0")
    installed(server, "market:demo")
    before = origins(server)
    server.http.post("/plugin/demo/start").raise_for_status()
    market.publish("demo", "2.0.0", package(version="2.0.0", top="1 / 0"))
    assert "PLUGIN_UPGRADE_ROLLED_BACK" in refusal(install(server, update="demo"))
    assert origins(server) == before


def test_a_download_gets_the_rights_that_the_same_file_would(server, market, tmp_path):
    content = package(manifest=NETWORK + '"system.fs:read" = {}\n')
    market.publish("demo", "1.0.0", content)
    as_a_file = server.http.post("/api/packages/plan", content=content).json()["plugins"]
    assert plan(server, "market:demo").json()["plugins"] == as_a_file
    assert [each["right"] for each in installed(server, "market:demo")["rights"]] == ["network"]
    assert market.requests.count("/storage/assets/demo-1.0.0.neko-plugin") == 1


def test_consent_to_new_rights_holds_only_for_the_package_that_was_shown(server, market):
    url = market.file("/demo.neko-plugin", package(manifest=NO_RIGHTS))
    installed(server, url)
    assert updates(server) == {"demo": None}
    shown = package(version="2.0.0", manifest=NETWORK)
    market.file("/demo.neko-plugin", shown)
    assert updates(server) == {"demo": "2.0.0"}
    assert "PLUGIN_UPGRADE_NEEDS_RIGHTS" in refusal(install(server, update="demo"))

    market.file("/demo.neko-plugin", package(version="2.0.1"))
    other = install(server, update="demo", accept_rights=True, sha256="1" * 64)
    assert "not the one that you accepted" in refusal(other)
    done = installed(server, update="demo", accept_rights=True, sha256=sha256(shown))
    assert (done["version"], [it["right"] for it in done["rights"]]) == ("2.0.0", ["network"])


def test_another_publishers_plugin_takes_an_installed_id_only_with_consent(server, market):
    market.publish("demo", "1.0.0")
    market.publish("demo-themes", "9.0.0", package(version="9.0.0"))
    installed(server, "market:demo")
    assert "get its settings, data and rights" in refusal(install(server, "market:demo-themes"))
    assert origins(server)["demo"]["version"] == "1.0.0"

    named = market.file("/mirror/demo-1.1.0.neko-plugin", package(version="1.1.0"))
    assert "came from market:demo" in installed(server, named)["notes"][0]
    assert installed(server, "market:demo-themes", accept_rights=True)["version"] == "9.0.0"


def test_a_plugin_cannot_change_its_origin_and_a_file_has_no_updates(server, market):
    market.publish("demo", "1.0.0")
    installed(server, "market:demo")
    own = [server.data / "plugins", server.data / ".neko-plugin-installations" / "plugins"]
    files = [path for folder in own for path in folder.rglob("*") if path.is_file()]
    assert files and not [path for path in files if b"market:demo" in path.read_bytes()]

    content = package(version="1.0.1")
    server.http.post("/api/packages/install?name=mine.zip", content=content).raise_for_status()
    origin = origins(server)["demo"]["origin"]
    assert (origin["kind"], origin["source"], origin["sha256"]) == (
        "file",
        "mine.zip",
        sha256(content),
    )
    assert "came from a file" in refusal(install(server, update="demo"))
    assert "PLUGIN_NOT_FOUND" in refusal(install(server, update="../demo"))


def test_github_gives_the_latest_releases_package_or_else_the_source(server, market):
    address = "https://github.com/ada/n.e.k.o_plugin_demo"
    repository = address.removeprefix("https://github.com/")
    assert f"{address} is not found" in refusal(install(server, address))
    commit = market.push(repository, source_zip(version="0.1.0"))
    assert installed(server, f"{address}.git")["version"] == "0.1.0"
    assert origins(server)["demo"]["origin"]["revision"] == commit
    assert updates(server) == {"demo": None}

    market.release(repository, "v0.2.0", {"notes.txt": b"!"}, source_zip(version="0.2.0"))
    assert updates(server) == {"demo": "v0.2.0"}
    assert installed(server, update="demo")["version"] == "0.2.0"

    both = {"other.neko-plugin": package("other"), "demo.neko-plugin": package(version="0.3.0")}
    market.release(repository, "v0.3.0", both)
    assert "several packages" in refusal(install(server, address))
    assert installed(server, update="demo")["version"] == "0.3.0"
    assert installed(server, f"{address}/releases/tag/v0.2.0")["version"] == "0.2.0"
    assert updates(server) == {"demo": None}

    market.push(repository, source_zip(version="0.4.0"), "work/new")
    assert installed(server, f"github.com/{repository}/tree/work/new")["version"] == "0.4.0"


def test_the_plugins_of_a_bundle_are_updated_one_by_one(server, market, tmp_path):
    for version in ("1.0.0", "2.0.0"):
        folders = [write_release(tmp_path / version / id, id, version) for id in ("one", "two")]
        file = tmp_path / "both.neko-bundle"
        build_package(list(map(read_manifest, folders)), file, Bundle("both", "Both", "", version))
        market.release("ada/both", version, {file.name: file.read_bytes()})
        if version == "1.0.0":
            installed(server, "github.com/ada/both")
    installed(server, update="two")
    assert updates(server) == {"one": "2.0.0", "two": None}


@pytest.fixture
def repository(tmp_path, market):
    program("git")
    return Repository(tmp_path / "demo", market)


def test_an_update_that_keeps_its_version_is_undone_by_itself(server, repository):
    repository.commit()
    installed(server, f"git+{repository.folder.as_uri()}")
    working = repository.commit(version="2.0.0")
    installed(server, update="demo")
    (repository.folder / "notes.md").touch()
    repository.commit(version="2.0.0")
    installed(server, update="demo")
    installed(server, update="demo")

    assert server.http.post("/api/plugins/demo/rollback").json()["version"] == "2.0.0"
    assert origins(server)["demo"]["origin"]["revision"] == working


def test_git_installs_a_branch_a_tag_or_a_commit_and_follows_only_a_branch(server, repository):
    first = repository.commit()
    repository.git("tag", "--annotate", "--message=first", "v1")
    source = f"git+{repository.folder.as_uri()}"
    installed(server, source)
    assert origins(server)["demo"]["origin"]["revision"] == first
    second = repository.commit(version="2.0.0")
    assert updates(server) == {"demo": second}
    assert installed(server, update="demo")["version"] == "2.0.0"

    for ref in ("v1", first, first[:8]):
        assert installed(server, f"{source}@{ref}")["version"] == "1.0.0"
        assert updates(server) == {"demo": None}
    assert installed(server, f"git+{repository.url}@main")["version"] == "2.0.0"
    assert plan(server, repository.url).json()["origin"]["source"] == f"git+{repository.url}"
    assert "no branch or tag 'missing'" in refusal(install(server, f"{source}@missing"))
    assert "cannot be fetched" in refusal(install(server, f"{source}-missing"))
