"""Seeded property tests of the parts that have no I/O."""

import asyncio
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nekohost.host.bus.stores import Store
from nekohost.support.coercion import from_text
from nekohost.support.errors import EntryError, HostError
from nekohost.support.log_files import LogLine, format_line, read_tail
from nekohost.wire.framing import FrameReader, frame
from nekohost.wire.records import LifecycleRecord, Query, decode_record
from nekohost.wire.values import from_msgpack
from nekohost.worker.binding import Binding

frames = st.tuples(st.integers(0, 4), st.integers(0, 2**64 - 1), st.binary(max_size=40))


@given(st.lists(frames), st.lists(st.integers(0, 400)))
def test_frames_survive_being_cut_anywhere(sent, cuts):
    stream, reader = b"".join(frame(*each) for each in sent), FrameReader()
    edges = sorted({0, len(stream), *cuts})
    received = [f for a, b in pairwise(edges) for f in reader.feed(stream[a:b])]
    assert [(kind, id, from_msgpack(body)) for kind, id, body in received] == sent


def test_an_oversized_frame_is_refused_from_its_header_alone():
    with pytest.raises(HostError, match="the limit is"):
        list(FrameReader().feed(b"\xff" * 13))


names = st.sampled_from("abcde")


@given(st.dictionaries(names, st.booleans()), st.booleans(), st.dictionaries(names, st.integers()))
def test_binding_passes_what_is_named_and_names_what_is_missing(has_default, takes_any, args):
    parameters = [f"{name}=None" if default else name for name, default in has_default.items()]
    signature = ", ".join(["*", *parameters] if parameters else []) + ", **rest" * takes_any
    scope = {}
    exec(f"async def handler({signature.lstrip(', ')}): return locals()", scope)
    call = Binding(scope["handler"]).call(args, {"run_id": "r"})
    if missing := {name for name, default in has_default.items() if not default} - args.keys():
        with pytest.raises(EntryError) as refusal:
            asyncio.run(call)
        assert refusal.value.details["fields"].keys() == missing
        return
    expected = {name: args.get(name) for name in has_default}
    if takes_any:
        extra = {name: value for name, value in args.items() if name not in has_default}
        expected["rest"] = {**extra, "_ctx": {"run_id": "r"}}
    assert asyncio.run(call) == expected


small = st.integers(0, 3)


@given(
    st.lists(st.tuples(names, small, small), max_size=30),
    st.builds(
        Query,
        st.just("lifecycle"),
        max_count=st.integers(0, 12),
        plugin_id=st.none() | names,
        priority_min=st.none() | small,
        since_ts=st.none() | small,
        until_ts=st.none() | small,
    ),
)
def test_a_bus_read_gives_the_newest_matches_among_the_records_kept(added, query):
    store = Store(max_records=10)
    records = [
        LifecycleRecord(
            type="t", plugin_id=id, priority=priority, timestamp=at, lifecycle_id=str(n)
        )
        for n, (id, priority, at) in enumerate(added)
    ]
    for record in records:
        store.add(record)
    matching = [
        record
        for record in records[-10:]
        if query.plugin_id in (None, record.plugin_id)
        and record.priority >= (query.priority_min or 0)
        and (query.since_ts or 0) <= record.timestamp
        and (query.until_ts is None or record.timestamp <= query.until_ts)
    ]
    newest = matching[-query.max_count :] if query.max_count else []
    assert list(map(decode_record, store.read(query).records)) == newest


@given(st.lists(st.text(), max_size=8), st.integers(1, 10))
def test_no_log_message_can_pose_as_another_line(tmp_path_factory, messages, count):
    forged = "x\n2020-01-01 00:00:00.000 ERROR   a.py:1  forged"
    lines = [LogLine("2020-01-01 00:00:00.000", "INFO", "a.py", 1, m) for m in [*messages, forged]]
    path = tmp_path_factory.mktemp("log") / "demo.log"
    path.write_bytes("".join(map(format_line, lines)).encode())
    assert read_tail(path, count) == lines[-count:]


@given(st.text())
def test_text_is_decoded_only_where_the_schema_allows_no_string(text):
    for schema in ({"type": "string"}, {"type": ["string", "null"]}, {"enum": ["1", 2]}, {}):
        assert from_text("x", text, schema) == text
    assert from_text("x", "[1,2]", {"anyOf": [{"type": "array"}, {"type": "null"}]}) == [1, 2]
