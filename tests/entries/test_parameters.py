from typing import Any, Literal

import pytest
from pydantic import TypeAdapter

from nekohost import HostError
from nekohost.testing import Harness
from support import write_plugin


def test_an_entry_is_listed_with_its_options_and_returns_its_data(load):
    plugin = load("""
        @plugin_entry(id="hello", name="Say Hello", description="Say hello")
        async def hi(self):
            return Ok({"message": "Hello!"})

        @plugin_entry(timeout=60.0, kind="service")
        async def process(self, data: str): ...
    """)
    assert plugin.call("hello") == {"message": "Hello!"}
    hello, process = plugin.entries["hello"], plugin.entries["process"]
    assert (hello["name"], hello["description"], hello["kind"]) == (
        "Say Hello",
        "Say hello",
        "action",
    )
    assert hello["input_schema"] == {"type": "object", "properties": {}}
    assert (process["name"], process["timeout"], process["kind"]) == ("process", 60, "service")


def test_a_signature_gives_the_schema_and_its_values_pass_untouched(load):
    plugin = load("""
        @plugin_entry()
        async def greet(self, name: Annotated[str, "The person's name"], times: int = 1):
            return Ok([name, times])
    """)
    assert plugin.entries["greet"]["input_schema"] == {
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "The person's name"},
            "times": {"type": "integer", "default": 1},
        },
        "required": ["name"],
    }
    assert plugin.call("greet", name="Ada") == ["Ada", 1]
    assert plugin.call("greet", name=5, times="3", unknown=True) == [5, "3"]
    with pytest.raises(HostError, match="missing required argument: name"):
        plugin.call("greet", times=2)


def test_a_lone_model_gives_the_schema_validates_and_arrives_as_an_instance(load):
    plugin = load(
        """
        @plugin_entry()
        async def search(self, params: SearchParams):
            self.logger.info("Searching: {} (max {})", params.query, params.max_results)
            return Ok([type(params).__name__, params.max_results, params.language])
        """,
        module="""
        class SearchParams(BaseModel):
            query: str = Field(..., description="Search keywords")
            max_results: int = Field(default=10, ge=1, le=50, description="Max results")
            language: str = Field(default="zh-CN")
        """,
    )
    schema = plugin.entries["search"]["input_schema"]
    limits = {"default": 10, "minimum": 1, "maximum": 50, "description": "Max results"}
    assert schema["required"] == ["query"]
    assert limits.items() <= schema["properties"]["max_results"].items()
    assert plugin.call("search", query="cats", max_results="7") == ["SearchParams", 7, "zh-CN"]
    assert "Searching: cats (max 7)" in plugin.logs
    with pytest.raises(HostError, match="parameter validation failed: max_results") as refusal:
        plugin.call("search", query="cats", max_results=100)
    assert list(refusal.value.details["fields"]) == ["max_results"]


def test_a_declared_model_is_bound_spread_or_left_unchecked(load):
    plugin = load(
        """
        @plugin_entry(params=Point)
        async def spread(self, x, y):
            return [x, y]

        @plugin_entry(params=Point)
        async def unannotated(self, point):
            return point.y

        @plugin_entry(params=Point, model_validate=False)
        async def unchecked(self, x):
            return x

        @plugin_entry()
        async def optional(self, point: Optional["Demo.Nested"], **rest):
            return [point.z, sorted(rest)]

        class Nested(BaseModel):
            z: int
        """,
        module="""
        class Point(BaseModel):
            x: int
            y: int = 2
        """,
    )
    assert plugin.call("spread", x="1") == [1, 2]
    assert plugin.call("unannotated", x=1) == 2
    assert plugin.call("unchecked", x="text") == "text"
    assert plugin.call("optional", z="3") == [3, ["_ctx"]]


def test_choices_unions_and_nested_models_get_real_schemas_without_references(load):
    plugin = load(
        """
        @plugin_entry()
        async def rich(self, mode: Literal["a", "b"], color: Color, either: int | str,
                       ids: list[int], note: str | None = None, later: "NeverDefined" = object(),
                       size: Annotated[int, Field(ge=1), "How big"] = 1): ...

        @plugin_entry()
        async def tree(self, root: Node): ...
        """,
        module="""
        import enum
        class Color(enum.Enum):
            RED = "red"
        class Node(BaseModel):
            color: Color = Field(description="Its color")
            children: list["Node"] = []
        """,
    )
    fields = plugin.entries["rich"]["input_schema"]["properties"]
    assert fields["mode"]["enum"] == ["a", "b"]
    assert fields["color"]["enum"] == ["red"]
    assert fields["either"] == {"anyOf": [{"type": "integer"}, {"type": "string"}]}
    assert fields["ids"] == {"type": "array", "items": {"type": "integer"}}
    assert fields["note"] == {"type": ["string", "null"], "default": None}
    assert fields["later"] == {}
    assert fields["size"] == {
        "type": "integer",
        "minimum": 1,
        "description": "How big",
        "default": 1,
    }
    tree = plugin.entries["tree"]["input_schema"]
    assert "$ref" not in str(tree)
    assert tree["type"] == tree["properties"]["children"]["items"]["type"] == "object"
    assert tree["properties"]["color"]["description"] == "Its color"


def test_ctx_reaches_only_handlers_that_can_take_it(load):
    plugin = load("""
        @plugin_entry()
        async def takes_all(self, **kwargs):
            return kwargs

        @plugin_entry()
        def names_it(self, _ctx):
            return _ctx["lanlan_name"]

        @plugin_entry(input_schema={"type": "object", "required": ["never_enforced"]})
        async def takes_none(self):
            return "fine"
    """)
    run = plugin.run("takes_all", a=1, _ctx={"lanlan_name": "Mika"})
    assert run.data() == {"a": 1, "_ctx": {"lanlan_name": "Mika", "run_id": run.id}}
    assert plugin.call("names_it", _ctx={"lanlan_name": "Mika"}) == "Mika"
    assert plugin.call("takes_none", _ctx={"lanlan_name": "Mika"}) == "fine"


def test_a_field_as_a_default_and_types_with_no_json_form_still_work(load):
    plugin = load(
        """
        @plugin_entry()
        async def fields(self, text: str = Field(description="What"), n: int = Field(5, ge=1)):
            return [text, n]

        @plugin_entry()
        async def opaque(self, params: Opaque):
            return params.n
        """,
        module="""
        class Opaque(BaseModel):
            n: int
            hook: Callable = print
        """,
    )
    schema = plugin.entries["fields"]["input_schema"]
    assert schema["properties"]["n"] == {"type": "integer", "minimum": 1, "default": 5}
    assert (schema["required"], schema["properties"]["text"]["description"]) == (["text"], "What")
    assert plugin.call("fields", text="a") == ["a", 5]
    assert "missing required argument: text" in plugin.run("fields").error.message
    assert plugin.call("opaque", n=1) == 1


def test_common_hints_get_pydantics_schemas_without_its_import(tmp_path):
    hints = [dict[str, Any], dict[str, int], Literal["a", "b"], list[dict[str, str]]]
    parameters = ", ".join(f"p{n}: {hint}" for n, hint in enumerate(hints))
    source = f"""
        import sys, typing
        from plugin.sdk.plugin import NekoPluginBase, plugin_entry

        class Demo(NekoPluginBase):
            @plugin_entry()
            async def take(self, {parameters}): ...

            @plugin_entry()
            async def has_pydantic(self): return "pydantic" in sys.modules
    """
    with Harness(tmp_path / "data", spawn=True) as harness:
        plugin = harness.load(write_plugin(tmp_path, files={"__init__.py": source}))
        schemas = plugin.entries["take"]["input_schema"]["properties"]
        assert list(schemas.values()) == [TypeAdapter(hint).json_schema() for hint in hints]
        assert plugin.call("has_pydantic") is False


def test_a_default_that_is_made_anew_for_each_call_is_not_in_the_schema(load):
    plugin = load(
        """
        @plugin_entry()
        async def note(
            self,
            id: str = Field(default_factory=lambda: uuid.uuid4().hex),
            tags: list[str] = Field(default_factory=lambda: ["new"]),
        ):
            return id
        """,
        module="import uuid",
    )
    schema = plugin.entries["note"]["input_schema"]
    assert schema["properties"]["id"] == {"type": "string"}
    assert schema["properties"]["tags"]["default"] == ["new"]
    assert "required" not in schema
    assert plugin.call("note") != plugin.call("note")
