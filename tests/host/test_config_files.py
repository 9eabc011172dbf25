import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nekohost import HostError
from nekohost.host.config.documents import Documents
from nekohost.host.config.merging import changes, merge, record

keys = st.sampled_from(["a", "b", "core.clear", "猫"])
scalars = st.one_of(
    st.integers(0, 2), st.booleans(), st.text(max_size=4), st.lists(st.integers(0, 2), max_size=2)
)


def tables(leaves, min_size=0):
    values = st.recursive(
        leaves, lambda inner: st.dictionaries(keys, inner, min_size=min_size), max_leaves=6
    )
    return st.dictionaries(keys, values)


@given(tables(scalars), st.lists(tables(scalars), max_size=4))
def test_saved_changes_over_the_defaults_equal_the_patches_applied_in_turn(defaults, patches):
    saved, expected = {}, defaults
    for patch in patches:
        saved, expected = record(saved, patch, defaults), merge(expected, patch)
        assert merge(defaults, saved) == expected


@given(tables(scalars), tables(scalars))
def test_saving_back_what_was_read_changes_nothing(defaults, patch):
    saved = record({}, patch, defaults)
    effective = merge(defaults, saved)
    assert merge(defaults, changes(effective, saved, defaults)) == effective
    assert changes(defaults, {}, defaults) == {}


@given(st.lists(tables(scalars | st.lists(st.dictionaries(keys, scalars), max_size=2)), max_size=3))
def test_any_series_of_saves_reads_back_equal_and_keeps_the_heading_comment(
    tmp_path_factory, versions
):
    path = tmp_path_factory.mktemp("toml") / "config.toml"
    path.write_text("# mine\nb.a = 1\n[a]\nb = {a = 1}\n")
    for version in versions:
        Documents().save(path, version)
        assert tomllib.loads(path.read_text("utf-8")) == version
    assert path.read_text("utf-8").startswith("# mine")


@pytest.fixture
async def host(plugins, open_host):
    plugins("demo", manifest="[search]\ntimeout = 30")
    return await open_host()


async def test_saving_keeps_the_users_comments_and_a_repeat_changes_nothing(host):
    path = host.plugins["demo"].config.path
    path.parent.mkdir(parents=True)
    path.write_bytes("# メモ\r\n[search]\r\ntimeout = 5  # slow line\r\n".encode("utf-8-sig"))
    patch = {"perm": {"core.clear": {"users": ["a"], "chats": []}}, "search": {"timeout": 6}}
    await host.update_config("demo", patch)
    first = path.read_text("utf-8")
    await host.update_config("demo", patch)
    assert path.read_text("utf-8") == first
    assert tomllib.loads(first) == patch
    assert "# メモ\n[search]\ntimeout = 6  # slow line" in first


async def test_a_broken_runtime_file_is_named_and_never_overwritten(host):
    path = host.plugins["demo"].config.path
    path.parent.mkdir(parents=True)
    path.write_text("timeout = ")
    for action in (host.update_config("demo", {"a": 1}), host.reload("demo")):
        with pytest.raises(HostError, match=r"plugin\.toml is not valid TOML"):
            await action
    assert path.read_text() == "timeout = "
    await host.configure("demo", lambda config: config.write_text("timeout = 1"))
    assert (await host.start("demo")).status == "running"


async def test_saving_config_does_not_start_a_stopped_plugin_nor_touch_its_code(host):
    await host.stop("demo")
    plugin = host.plugins["demo"]
    before = {path: path.stat().st_mtime_ns for path in plugin.folder.rglob("*")}
    await host.update_config("demo", {"a": 1})
    assert plugin.status == "stopped"
    assert {path: path.stat().st_mtime_ns for path in plugin.folder.rglob("*")} == before
