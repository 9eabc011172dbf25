import asyncio
import dataclasses
import enum
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from datetime import date
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import msgspec
import psutil
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugin.sdk.plugin import unwrap
from plugin.sdk.plugin.state import PluginState
from support import wait_for

AUTO = '[plugin_state]\nbackend = "file"\npersist_mode = "auto"'
OFF = '[plugin_state]\nbackend = "file"'


class Mood(enum.StrEnum):
    CALM = "calm"


class Corner(enum.Enum):
    TOP = (0, 1)


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Pair(NamedTuple):
    left: Any
    right: Any = None


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: Any


@dataclasses.dataclass
class Note:
    body: Any
    tags: list = dataclasses.field(default_factory=list)


class Order(pydantic.BaseModel):
    item: Any = pydantic.Field(alias="Item")
    count: int = 1


def same(a, b):
    """Equal, and of the same type at every level."""
    if type(a) is not type(b):
        return False
    if isinstance(a, set | frozenset):
        return a == b and all(any(same(x, y) for y in b) for x in a)
    if isinstance(a, dict):
        factories = [getattr(each, "default_factory", None) for each in (a, b)]
        return factories[0] is factories[1] and same(list(a.items()), list(b.items()))
    if isinstance(a, list | tuple | deque):
        limits = [getattr(each, "maxlen", None) for each in (a, b)]
        return limits[0] == limits[1] and len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, Note | Order | SimpleNamespace):
        return a == b and same(vars(a), vars(b))
    return same(a.x, b.x) if isinstance(a, Point) else a == b and repr(a) == repr(b)


ZONES = st.none() | st.timezone_keys().map(ZoneInfo)
KEYS = st.recursive(
    st.one_of(
        st.sampled_from([None, True, "__neko_type__", "set", Mood.CALM, Corner.TOP, ~Access(0)]),
        st.sampled_from([Path("a/b"), PurePosixPath("a/b"), PureWindowsPath("C:/a"), 2**64, 1j]),
        st.integers(),
        st.floats(allow_nan=False),
        st.decimals(allow_nan=False),
        st.fractions(),
        st.text(max_size=5),
        st.binary(max_size=5),
        st.uuids(),
        st.dates(),
        st.times(),
        st.datetimes(timezones=ZONES),
        st.timedeltas(),
    ),
    lambda keys: st.one_of(
        st.tuples(keys, keys),
        st.frozensets(keys, max_size=3),
        st.builds(Point, keys),
        st.builds(Pair, keys, keys),
    ),
    max_leaves=3,
)


def containers(values):
    lists, dicts = st.lists(values, max_size=3), st.dictionaries(KEYS, values, max_size=3)
    return st.one_of(
        lists,
        lists.map(tuple),
        st.builds(deque, lists, st.sampled_from([None, 5])),
        dicts,
        dicts.map(OrderedDict),
        st.builds(defaultdict, st.sampled_from([None, list, int, Counter]), dicts),
        st.builds(Note, values),
        st.builds(Order, Item=values),
        st.builds(SimpleNamespace, field=values),
    )


VALUES = st.recursive(
    KEYS | st.sets(KEYS, max_size=3) | st.lists(KEYS, max_size=3).map(Counter),
    containers,
    max_leaves=6,
)


def holder(**members):
    return SimpleNamespace(__freezable__=["kept"], **members)


def state_at(path):
    return PluginState(plugin_id="demo", path=path, backend="file")


@settings(max_examples=200)
@given(VALUES)
def test_whatever_is_saved_comes_back_equal_and_of_the_same_type(value):
    state, restored = PluginState(plugin_id="demo", path=Path(), backend="memory"), holder()

    async def save_and_load():
        unwrap(await state.save(holder(kept=value)))
        unwrap(await state.load(restored))

    asyncio.run(save_and_load())
    assert same(restored.kept, value)


def unsavable():
    @dataclasses.dataclass
    class Local:
        x: int

    loop = []
    loop.append(loop)
    text = type("Text", (str,), {})
    return [object(), Local(1), defaultdict(lambda: 0), {text("a"): 1}, loop, ["\udcff"], range(3)]


@pytest.mark.parametrize("value", unsavable(), ids=lambda value: type(value).__name__)
async def test_what_would_not_come_back_is_refused_by_name_and_the_old_state_stays(tmp_path, value):
    state = state_at(tmp_path / "state")
    unwrap(await state.save(holder(kept="old")))
    assert "self.kept" in str((await state.save(holder(kept=value))).error)
    assert unwrap(await state.snapshot()) == {"kept": "old"}


def saved_as(tmp_path, tag, name, value):
    kept = {"__neko_type__": tag, f"{tag}_class": name, "__neko_value__": value}
    (tmp_path / "state").write_bytes(msgspec.msgpack.encode({"data": {"kept": kept}}))
    return state_at(tmp_path / "state")


@pytest.mark.parametrize(
    ("tag", "name", "value", "expected"),
    [
        ("enum", f"{__name__}.Corner", [0, 1], Corner.TOP),
        ("enum", "moved.away.Mood", "calm", "calm"),
        ("set", None, [[1, 2]], {(1, 2)}),
        ("dataclass", f"{__name__}.Note", {"body": "old"}, Note("old", [])),
    ],
)
async def test_state_of_neko_or_of_an_earlier_version_loads(tmp_path, tag, name, value, expected):
    assert same(unwrap(await saved_as(tmp_path, tag, name, value).snapshot())["kept"], expected)


@pytest.mark.parametrize("name", ["unloaded.Thing", "lazy.Thing", "subprocess.Popen"])
async def test_a_file_chooses_neither_what_is_imported_nor_what_runs(tmp_path, monkeypatch, name):
    (tmp_path / "unloaded.py").write_text("")
    (tmp_path / "lazy.py").write_text("def __getattr__(name):\n    import unloaded")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "lazy", __import__("lazy"))
    failure = await saved_as(tmp_path, "dataclass", name, {}).load(holder())
    assert "self.kept" in str(failure.error) and name in str(failure.error)
    assert "unloaded" not in sys.modules


@pytest.mark.parametrize(
    ("serialize", "deserialize"),
    [
        (lambda _, value: value, lambda _, value: value),
        (lambda _, value: None, lambda _, value: dict(value)),
        (lambda _, value: [*value], lambda _, days: {date.fromisoformat(days[0]): (1, 2)}),
    ],
)
async def test_converters_may_pass_a_value_on_or_make_it_plain(tmp_path, serialize, deserialize):
    value, state = {date(2027, 1, 4): (1, 2)}, state_at(tmp_path / "state")
    converters = {"__freeze_serialize__": serialize, "__freeze_deserialize__": deserialize}
    unwrap(await state.save(holder(kept=value, **converters)))
    unwrap(await state.load(restored := holder(**converters)))
    assert same(restored.kept, value)


def test_a_plugins_own_classes_outlast_a_restart_unless_they_are_imported_late(scripted):
    shapes = "import dataclasses\n@dataclasses.dataclass\nclass Shape:\n    sides: int"
    sdk = scripted(
        '__freezable__ = ["kept"]',
        module="import datetime, decimal\nfrom .early import Shape",
        files={"early.py": shapes, "late.py": shapes},
        manifest=AUTO,
    )
    value = "{datetime.date(2027, 1, 4): (Shape(3), decimal.Decimal('1.5'))}"
    sdk(f"self.kept = {value}")
    refusal = sdk.raises("from plugin.plugins.demo import late; self.kept = late.Shape(4)")
    assert "self.kept" in refusal and "late.Shape must be imported with the plugin" in refusal
    sdk.plugin.restart()
    assert sdk(f"self.kept == {value}")


COUNTER = """
__freezable__ = ["count"]
count = 0

@lifecycle(id="unfreeze")
def unfreeze(self):
    self.was_restored = True
"""
FREEZE = '@lifecycle(id="freeze")\ndef freeze(self): ...'


def test_restored_state_outlasts_a_kill_and_a_save_that_fails(scripted):
    sdk = scripted(COUNTER + FREEZE, manifest=OFF)
    sdk("self.count = 5")
    sdk.plugin.restart()
    assert sdk("self.count, unwrap(await self.state.has_saved_state())") == [5, False]
    psutil.Process(pid := sdk("os.getpid()")).kill()
    wait_for(lambda: not (run := sdk.run("os.getpid()")).error and run.data()["value"] != pid)
    assert sdk("self.count, self.was_restored") == [5, True]
    sdk("self.count = object()")
    sdk.plugin.restart()
    assert sdk("self.count") == 5


def test_state_that_is_not_saved_again_is_restored_once(scripted):
    sdk = scripted(COUNTER, manifest=OFF)
    for count in (5, 6):
        sdk(f"self.count = {count}; unwrap(await self.state.save(self))")
        sdk.plugin.restart()
        assert sdk("self.count") == count
    sdk.plugin.restart()
    assert sdk("self.count, hasattr(self, 'was_restored')") == [0, False]
