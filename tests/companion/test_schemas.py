import copy
from enum import Enum

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from companion.provider import tool_names
from nekohost.tools.schemas import decode_arguments, strict_schema

BOUNDS = {"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}


def assert_strict(node):
    """The rules of the strictest providers, taken together."""
    if "anyOf" in node:
        assert node.keys() <= {"anyOf", "description"}
    else:
        own = {"array": {"items"}, "object": {"properties", "required"}, "string": {"enum"}}
        assert node["type"] in ("string", "integer", "number", "boolean", "array", "object")
        assert node.keys() <= {"type", "description"} | BOUNDS | own.get(node["type"], set())
        assert ("items" in node) == (node["type"] == "array")
        assert set(node.get("required", ())) <= node.get("properties", {}).keys()
    below = [*node.get("anyOf", ()), *node.get("properties", {}).values(), node.get("items")]
    for child in filter(None, below):
        assert_strict(child)


class Colour(Enum):
    RED = "red"


class Node(BaseModel):
    colour: Colour = Field(description="Its colour")
    level: int | None = Field(default=None, ge=1, examples=[2])
    children: list["Node"] = []


def test_references_are_inlined_with_their_descriptions_and_recursion_ends():
    schema = Node.model_json_schema()
    stored = copy.deepcopy(schema)
    assert strict_schema(schema) == {
        "type": "object",
        "properties": {
            "colour": {"type": "string", "enum": ["red"], "description": "Its colour"},
            "level": {"type": "integer", "minimum": 1, "description": "(examples: [2])"},
            "children": {
                "type": "array",
                "items": {"type": "object"},
                "description": "(default: [])",
            },
        },
        "required": ["colour"],
    }
    assert schema == stored


def test_references_that_double_at_each_level_stay_small():
    def pair(level):
        return {"properties": dict.fromkeys("abcdef", {"$ref": f"#/$defs/{level + 1}"})}  # noqa: RUF024

    exported = strict_schema({**pair(0), "$defs": {str(n): pair(n) for n in range(40)}})
    assert len(str(exported)) < 200_000


KEYWORDS = st.sampled_from(
    ["type", "items", "properties", "required", "anyOf", "allOf", "enum", "const", "$ref"]
)
LEAVES = st.sampled_from(["string", "array", "object", "null", "#", "#/items", 1, None, True])
JUNK = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYWORDS, inner), max_leaves=6
)


@given(st.dictionaries(KEYWORDS, JUNK, max_size=4))
def test_any_schema_however_wrong_is_exported_in_the_strict_form(schema):
    exported = strict_schema({"properties": {"x": schema}, **schema})
    assert exported["type"] == "object"
    assert_strict(exported)


@pytest.mark.parametrize(
    ("schema", "sent", "read"),
    [
        ({"type": "array", "items": {"type": "integer"}}, '["1", 2]', [1, 2]),
        (
            {"type": "object", "properties": {"on": {"type": "boolean"}}},
            {"on": "true"},
            {"on": True},
        ),
        ({"type": "string"}, "123", "123"),
        ({"type": ["string", "null"]}, '{"a":1}', '{"a":1}'),
        ({"type": ["integer", "null"]}, None, None),
        ({"default": 3}, "many", "many"),
        ({}, "007", "007"),
    ],
)
def test_text_is_decoded_only_where_the_schema_allows_no_text(schema, sent, read):
    exported = strict_schema({"properties": {"x": schema}})
    assert decode_arguments({"x": sent}, exported) == {"x": read}


def test_signatures_reach_the_provider_in_its_own_dialect(chat, provider, load):
    load("""
        @plugin_entry()
        async def loose(self, ids: list, size: Literal[1, 2], note: str | None = None): pass
        @plugin_entry()
        async def nothing(self): pass
    """)
    chat.say("hello")
    functions = {tool["function"]["name"]: tool["function"] for tool in provider.last["tools"]}
    assert_strict(functions["demo__loose"]["parameters"])
    assert functions["demo__nothing"]["parameters"] == {"type": "object", "properties": {}}

    chat.configure(model="gemini-flash")
    chat.say("hello")
    bare = [
        tool["function"] for tool in provider.last["tools"] if "parameters" not in tool["function"]
    ]
    assert [function["name"] for function in bare] == ["demo__nothing"]

    chat.configure(tools=False)
    chat.say("hello")
    assert tool_names(provider.last) == []
