import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from nekohost.host.config.toml_editing import edited, identical
from nekohost.host.config.toml_writing import document_text

HANDWRITTEN = '''\
# heading

a.b = 1  # dotted
a.c.a = """
[b]
# no comment ""x"""""
"b.c" = [  # open
  [1],
  {a = ']'},
]

# above the first item
[[b]]
a = 1
[b.c]
a = {b = 1}
  [[b.b]]
  a = 'x#'

[ c . 'a' . b ]  # implicit parents
c = 1979-05-27 07:32:00

# above the second item
[[b]]
a = 2
[a.a]
# the end'''

keys = st.sampled_from(["a", "b", "c", "b.c", ""])
scalars = st.one_of(st.integers(0, 2), st.booleans(), st.floats(), st.text(max_size=3), st.dates())
values = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.dictionaries(keys, inner),
        st.lists(inner, max_size=2),
        st.lists(st.dictionaries(keys, inner), max_size=3),
    ),
    max_leaves=5,
)


def changed(data, value):
    """A copy with some parts kept, some dropped, some replaced and some added."""
    choice = data.draw(st.integers(0, 5))
    if choice == 0:
        return value
    if choice == 1 or not isinstance(value, dict | list):
        return data.draw(values)
    if isinstance(value, list):
        items = [changed(data, item) for item in value if data.draw(st.integers(0, 4))]
        for item in data.draw(st.lists(st.dictionaries(keys, values, max_size=2), max_size=1)):
            items.insert(data.draw(st.integers(0, len(items))), item)
        return items
    return changed_table(data, value)


def changed_table(data, table):
    kept = {key: changed(data, it) for key, it in table.items() if data.draw(st.integers(0, 4))}
    return data.draw(st.dictionaries(keys, values, max_size=2)) | kept


@settings(max_examples=150)
@given(st.data())
def test_edited_text_holds_what_was_wanted_and_every_comment_line(data):
    text = HANDWRITTEN
    for _ in range(2):
        old = tomllib.loads(text)
        wanted = changed_table(data, old)
        text = edited(text, old, wanted)
        assert identical(tomllib.loads(text), wanted)
    for comment in ("heading", "above the first item", "above the second item", "the end"):
        assert f"# {comment}\n" in text


@given(st.dictionaries(keys, values))
def test_a_written_document_reads_back_the_same(table):
    assert identical(tomllib.loads(document_text(table)), table)


def test_only_the_lines_that_change_are_touched():
    old, wanted = tomllib.loads(HANDWRITTEN), tomllib.loads(HANDWRITTEN)
    wanted["a"] |= {"b": 2.0, "new": "猫"}
    wanted["b"][1]["a"] = 3
    assert edited(HANDWRITTEN, old, wanted) == (
        HANDWRITTEN.replace("a.b = 1  #", "a.b = 2.0  #")
        .replace('x"""""\n', 'x"""""\na.new = "猫"\n')
        .replace("a = 2\n", "a = 3\n")
        + "\n"
    )


def test_a_write_that_outlasts_its_timeout_is_reported_as_it_ended(load):
    plugin = load("""
        @plugin_entry()
        async def save(self):
            items = {f"t{n}": {"count": n} for n in range(5000)}
            await self.config.set("items", items, timeout=0.001)
            return await self.config.get("items.t4999.count")

        @plugin_entry()
        async def abandon(self):
            saving = asyncio.create_task(self.config.set("items.t0.count", 7))
            await asyncio.sleep(0.001)
            saving.cancel()
            await asyncio.wait([saving])
            return await self.config.get("items.t0.count")
    """)
    assert plugin.call("save") == 4999
    assert plugin.call("abandon") == plugin.config["items"]["t0"]["count"] == 7
