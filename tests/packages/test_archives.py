import hashlib
import random
import stat
import sys
import tomllib
import unicodedata
import zipfile

import pytest

from nekohost.host.packages import archive
from nekohost.host.packages.selection import select_files
from nekohost.host.packages.source import unpack
from nekohost.support.errors import HostError
from packages.samples import build, plugin_files, read_files, read_zip, write_release, write_zip

INSIDE = "payload/plugins/demo/"


@pytest.fixture
def package(tmp_path):
    return build(write_release(tmp_path / "source", files={"static/頁.html": "<p>"}))


def repacked(package, changes):
    members = {
        name: data for name, data in (read_zip(package) | changes).items() if data is not None
    }
    return write_zip(package.with_name("changed.neko-plugin"), members)


def test_a_built_package_unpacks_to_the_same_files(tmp_path, package):
    unpacked = unpack(package, tmp_path / "scratch")

    assert (unpacked.kind, unpacked.id, unpacked.verified) == ("plugin", "demo", True)
    assert read_files(unpacked.plugins[0].folder) == read_files(tmp_path / "source")


def test_building_twice_gives_the_same_bytes(tmp_path, package):
    first = package.read_bytes()
    (tmp_path / "source" / "plugin.toml").touch()
    assert build(tmp_path / "source").read_bytes() == first


def test_the_payload_hash_orders_whole_names_and_composes_them(tmp_path):
    files = {"a/b": "1", "a-b": "2", "B": "3", unicodedata.normalize("NFD", "が"): "4"}
    members = read_zip(build(write_release(tmp_path / "source", files=files)))

    own = [f"{INSIDE}{n}" for n in ("B", "__init__.py", "a-b", "a/b", "plugin.toml", "が")]
    order = ["payload/dependencies.toml", *own, "payload/profiles/default.toml"]
    hashed = b"".join(name[8:].encode() + b"\0" + members[name] + b"\0" for name in order)
    stated = tomllib.loads(members["metadata.toml"].decode())["payload"]["hash"]
    assert stated == hashlib.sha256(hashed).hexdigest()


def test_a_package_without_metadata_is_unverified_but_readable(tmp_path, package):
    assert unpack(repacked(package, {"metadata.toml": None}), tmp_path / "s").verified is None


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({f"{INSIDE}__init__.py": "changed"}, "payload hash"),
        ({f"{INSIDE}__pycache__/x.pyc": "added"}, "payload hash"),
        ({"metadata.toml": "[payload]\nhash_algorithm = 'md5'\nhash = 'a'"}, "sha256"),
        ({"manifest.toml": "package_type = 'theme'\nid = 'a'"}, "package_type"),
        ({"manifest.toml": "package_type = 'plugin'\nid = '..'"}, "id in manifest.toml"),
        ({"metadata.toml": None, "payload/plugins/b/x": ""}, "cannot hold 2 plugins"),
        ({"metadata.toml": None, f"{INSIDE}plugin.toml": None}, "no plugin.toml"),
        ({"../escaped": ""}, "escape"),
        ({f"{INSIDE}../../../../escaped": ""}, "escape"),
        ({"/escaped": ""}, "escape"),
        ({"C:escaped": ""}, "escape"),
        ({f"{INSIDE}a\nb": ""}, "character"),
        ({f"{INSIDE}file:stream": ""}, "character"),
        ({f"{INSIDE}nul.txt": ""}, "Windows"),
        ({f"{INSIDE}name./x": ""}, "Windows"),
        ({INSIDE + "猫" * 86: ""}, "255 bytes"),
        ({INSIDE + "a/" * 50 + "b": ""}, "nested deeper"),
        ({f"{INSIDE}PLUGIN.toml": ""}, "same file"),
        ({f"{INSIDE}plugin.toml/x": ""}, "both a file and"),
    ],
)
def test_a_bad_package_is_refused_with_the_reason(tmp_path, package, changes, reason):
    with pytest.raises(HostError, match=reason) as refusal:
        unpack(repacked(package, changes), tmp_path / "scratch")

    assert "changed.neko-plugin" in refusal.value.message
    assert "scratch" not in refusal.value.message
    assert list(tmp_path.rglob("escaped")) == []


def test_a_link_in_an_archive_is_refused(tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(HostError, match="is a link"):
        unpack(write_zip(tmp_path / "a.zip", plugin_files() | {link: "../x"}), tmp_path / "s")


@pytest.mark.parametrize("limit", ["MAX_EXPANDED_BYTES", "MAX_FILES", "MAX_ARCHIVE_BYTES"])
def test_an_archive_past_a_limit_is_refused_before_extraction(
    tmp_path, package, monkeypatch, limit
):
    monkeypatch.setattr(archive, limit, 3)
    with pytest.raises(HostError, match="limit") as refusal:
        unpack(package, tmp_path / "scratch")

    assert refusal.value.code == "TOO_LARGE"
    assert not (tmp_path / "scratch").exists()


def test_damage_is_refused_or_leaves_the_plugin_intact(tmp_path, package):
    good, chance, refused = package.read_bytes(), random.Random(4), 0
    for attempt in range(300):
        at = chance.randrange(len(good))
        tail = bytes([chance.randrange(256)]) + good[at + 1 :] if attempt % 5 else b""
        package.write_bytes(good[:at] + tail)
        try:
            unpacked = unpack(package, tmp_path / str(attempt))
        except HostError:
            refused += 1
        else:
            assert read_files(unpacked.plugins[0].folder) == read_files(tmp_path / "source")
    assert refused > 150


@pytest.mark.parametrize("prefix", ["", "./", "demo-v2.6.4/", "repo-main/src/x/", "demo\\"])
def test_a_hand_made_zip_is_known_by_its_manifest(tmp_path, prefix):
    files = plugin_files() | {"tests/sample/plugin.toml": "", "__pycache__/a.pyc": ""}
    members = {prefix + name: text for name, text in files.items()} | {"__MACOSX/plugin.toml": ""}

    (manifest,) = unpack(write_zip(tmp_path / "a.zip", members), tmp_path / "s").plugins

    assert manifest.id == "demo"
    assert sorted(path.name for path in manifest.folder.rglob("*.*")) == [
        *("__init__.py", "plugin.toml", "plugin.toml")
    ]


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"main.py": ""}, "no plugin.toml"),
        ({"a/plugin.toml": "", "b/plugin.toml": ""}, "several plugins"),
        ({"a/plugin.toml": "# 插件".encode("gbk")}, "plugin.toml is not UTF-8"),
        ({"plugin.toml": "", "..\\escaped": ""}, "escape"),
    ],
)
def test_a_zip_that_is_not_one_plugin_is_refused(tmp_path, members, reason):
    with pytest.raises(HostError, match=reason):
        unpack(write_zip(tmp_path / "a.zip", members), tmp_path / "scratch")


def test_files_saved_on_windows_are_read(tmp_path):
    files = plugin_files(requires=[])
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    folder = write_release(tmp_path / "插件 (1)", files=saved)
    assert unpack(build(folder), tmp_path / "scratch").id == "demo"


def test_clutter_and_what_the_author_excludes_do_not_ship(tmp_path):
    rules = "[tool.neko.build]\nexclude_dirs = ['notes']\nexclude = ['*.log']"
    left_out = [
        *(".git/config", "a/__pycache__/x", "dist/x", "old.neko-plugin", "a/notes/x", "a/b.log"),
        *("env/pyvenv.cfg", "host-data/nekohost/lock", "host-data/nekohost/token"),
    ]
    files = dict.fromkeys([*left_out, "a/dist/x", "tests/x.py"], "") | {"pyproject.toml": rules}

    assert list(select_files(write_release(tmp_path / "p", files=files))) == [
        *("__init__.py", "a/dist/x", "plugin.toml", "pyproject.toml", "tests/x.py")
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="Making a link needs a privilege")
def test_a_link_in_a_folder_does_not_pull_in_an_outside_file(tmp_path):
    folder = write_release(tmp_path / "p")
    (tmp_path / "private").write_text("secret")
    (folder / "link").symlink_to(tmp_path / "private")
    with pytest.raises(HostError, match="link is a link"):
        select_files(folder)
