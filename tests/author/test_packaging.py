import pytest

from nekohost.cli.author.main import main
from packages.samples import read_files, read_zip, write_release, write_zip
from support import write_files


@pytest.fixture
def neko_plugin(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(arguments)
        return status, "".join(capsys.readouterr())

    return run


def test_a_built_package_can_be_inspected_and_verified(tmp_path, neko_plugin):
    write_release(tmp_path / "demo", version="1.2.3")

    assert neko_plugin("build", "demo")[0] == 0

    assert "version=1.2.3" in neko_plugin("inspect", "demo/dist/demo.neko-plugin")[1]
    status, printed = neko_plugin("verify", "demo/dist/demo.neko-plugin")
    assert (status, printed.startswith("[OK]")) == (0, True)


def test_verify_fails_on_a_changed_package_and_on_one_without_a_hash(tmp_path, neko_plugin):
    write_release(tmp_path / "demo")
    neko_plugin("build", "demo", "-o", "good")
    members = read_zip(tmp_path / "good")
    write_zip(tmp_path / "changed", members | {"payload/plugins/demo/more.py": ""})
    del members["metadata.toml"]
    write_zip(tmp_path / "bare", members)

    for name in ("changed", "bare"):
        status, printed = neko_plugin("verify", name)
        assert (status, printed.startswith("[FAIL]"), "hash" in printed) == (1, True, True)


def test_a_plugin_that_could_not_load_is_not_built(tmp_path, neko_plugin):
    write_release(tmp_path / "demo", top="def (")

    status, printed = neko_plugin("build", "demo")

    assert (status, "__init__.py:1: error" in printed) == (1, True)
    assert not (tmp_path / "demo" / "dist").exists()


def test_a_bundle_holds_two_or_more_plugins(tmp_path, neko_plugin):
    write_release(tmp_path / "b", "b")
    assert neko_plugin("build", "--all", "--bundle")[0] == 1
    write_release(tmp_path / "a", "a")

    assert neko_plugin("build", "--all", "--bundle")[0] == 0

    printed = neko_plugin("inspect", "dist/a__b.neko-bundle")[1].splitlines()
    assert {"type=bundle", "plugin=a", "plugin=b"} <= set(printed)


def test_sync_vendors_the_libraries_and_keeps_the_authors_files(tmp_path, neko_plugin, wheels):
    wheels.add("dep", "1.0")
    wheels.add("dep", "2.0")
    folder = write_release(tmp_path / "demo", requires=["dep==1.0"], files={"vendor/tool.exe": ""})
    assert "N.E.K.O needs it in vendor/" in neko_plugin("check", "demo")[1]
    neko_plugin("sync", "demo")
    write_release(folder, requires=["N.E.K.O", "dep==2.0"])
    assert "vendor/ holds 1.0" in neko_plugin("check", "demo")[1]

    assert neko_plugin("sync", "demo")[0] == 0

    vendored = sorted(path.name for path in (folder / "vendor").iterdir())
    assert vendored == ["dep", "dep-2.0.dist-info", "tool.exe"]
    assert "vendor" not in neko_plugin("check", "demo")[1]
    neko_plugin("sync", "demo", "--clean")
    assert not (folder / "vendor" / "tool.exe").exists()


def test_a_failed_sync_changes_nothing(tmp_path, neko_plugin):
    folder = write_files(write_release(tmp_path / "demo", requires=["absent"]), {"vendor/a.py": ""})
    before = read_files(folder)

    status, printed = neko_plugin("sync", "demo", "--clean")

    assert (status, "absent was not found" in printed) == (1, True)
    assert read_files(folder) == before
