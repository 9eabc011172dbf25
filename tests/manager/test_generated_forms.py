"""Generated schemas and values, through the real form and into a real plugin."""

import ast
import random
import re
import tomllib
from dataclasses import dataclass, field
from datetime import date
from itertools import count

import pytest
from playwright.sync_api import expect

from browser import press
from nekohost.host.config.toml_writing import document_text
from support import serve, wait_for, write_plugin

SEEDS = range(5)
VALUES = {
    "int": [0, -7, 42, 2**53 + 1, -(2**62)],
    "float": [0.0, 2.0, -0.25, 1e-07, 1e16, 1234.5],
    "str": ["", "007", " a, b ", "null", '"猫" <b>', "1.0", "2027-01-04"],
    "bool": [True, False],
    "date": [date(2027, 1, 4), date(1999, 12, 31)],
    "Literal['a', 'b']": ["a", "b"],
}


@dataclass
class Node:
    """A field: a scalar, a list of one kind of item, or a model."""

    name: str
    kind: str
    parts: list["Node"] = field(default_factory=list)
    is_optional: bool = False

    @property
    def hint(self):
        if self.kind == "list":
            return f"list[{self.parts[0].hint}]"
        return (
            self.name.title() if self.kind == "model" else self.kind + " | None" * self.is_optional
        )

    def classes(self):
        fields = "".join(
            f"    {part.name}: {part.hint}" + " = None" * part.is_optional + "\n"
            for part in self.parts
        )
        own = f"class {self.hint}(BaseModel):\n{fields}" if self.kind == "model" else ""
        return "".join(part.classes() for part in self.parts) + own

    def value(self, rng):
        if self.kind == "list":
            return [self.parts[0].value(rng) for _ in range(rng.randint(1, 2))]
        if self.kind == "model":
            return {part.name: part.value(rng) for part in self.parts}
        return rng.choice(VALUES[self.kind])


def generate(rng, names, kinds, depth):
    name, kind = next(names), rng.choice(kinds)
    scalars = list(VALUES)
    if kind == "list":  # A list of choices is a row of checkboxes, which has no order.
        return Node(name, kind, [generate(rng, names, [*scalars[:5], "model", "model"], depth - 1)])
    if kind == "model":
        inner = scalars + ["list", "model"] * (depth > 0)
        parts = [generate(rng, names, inner, depth - 1) for _ in range(rng.randint(3, 4))]
        for part in parts:
            part.is_optional = part.kind in ("int", "float", "date") and rng.random() < 0.5
        return Node(name, kind, parts)
    return Node(name, kind)


def case(seed):
    """A model, and the values that its form starts with."""
    rng, names = random.Random(seed), (f"f{number}" for number in count())
    kinds = [["model"], ["list"], *[list(VALUES)] * 3]
    root = Node("root", "model", [generate(rng, names, each, 1) for each in kinds])
    return root, root.value(rng)


def edit(rng, scope, node, value, *, label=None, has_schema=True):
    """Change some fields as a user would, and return what the form then says."""
    label = label or f"^{node.name}$"
    if node.kind in ("model", "list"):
        group = scope if node.name == "root" else scope.get_by_role("group", name=named(label))
        if node.kind == "model":
            edited = {
                it.name: edit(rng, group, it, value[it.name], has_schema=has_schema)
                for it in node.parts
            }
            return {name: item for name, item in edited.items() if item is not None}
        items = [
            edit(
                rng, group, node.parts[0], item, label=f"^{node.name} {at}$", has_schema=has_schema
            )
            for at, item in enumerate(value, 1)
        ]
        if len(items) > 1 and rng.random() < 0.3:
            group.get_by_role("button", name=named(f"^Remove {node.name} 1$")).click()
            del items[0]
        return items
    if rng.random() < 0.5:
        return value
    control = scope.get_by_label(named(label))
    if node.is_optional and has_schema and rng.random() < 0.5:
        return control.fill("")
    new = rng.choice([each for each in VALUES[node.kind] if each not in ("", value)] or [True])
    if node.kind == "bool":
        control.set_checked(new)
    elif node.kind.startswith("Literal") and has_schema:
        control.select_option(new)
    else:
        control.fill(str(new))
    return new


def named(pattern):
    return re.compile(pattern, re.IGNORECASE)


def typed(value, *, dates_as_text=False):
    """The value in a form that compares types too."""
    if isinstance(value, dict):
        return {key: typed(item, dates_as_text=dates_as_text) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item, dates_as_text=dates_as_text) for item in value]
    return repr(str(value) if isinstance(value, date) and dates_as_text else value)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root = tmp_path_factory.mktemp("generated")
    for seed in SEEDS:
        model, values = case(seed)
        parameters = ", ".join(f"{it.name}: {it.hint} = {values[it.name]!r}" for it in model.parts)
        body = f"""
            Settings = Root

            @plugin_entry()
            async def take(self, {parameters}):
                return repr({{name: value for name, value in locals().items() if name != "self"}})
        """
        module = f"import datetime\nfrom datetime import date\n{model.classes()}"
        files = {"config.example.toml": document_text({"settings": values})}
        write_plugin(root / "plugins", body, id=f"typed{seed}", module=module, files=files)
        write_plugin(root / "plugins", id=f"loose{seed}", files=files)
    with serve(root / "data", *sorted((root / "plugins").iterdir())) as server:
        yield server


@pytest.mark.parametrize("seed", SEEDS)
def test_an_entry_gets_its_defaults_untouched_and_else_what_was_entered(visit, served, seed):
    def received():
        with page.expect_response(re.compile("/runs$")) as started:
            press(page, "Run")
        url = f"/api/runs/{started.value.json()['run_id']}"
        wait_for(lambda: served.http.get(url).json()["finished_at"])
        return typed(ast.literal_eval(served.http.get(f"{url}/result").json()))

    model, values = case(seed)
    served.plugin(f"typed{seed}")
    page = visit(f"/plugins/typed{seed}/entries/take")
    assert received() == typed(values, dates_as_text=True)
    entered = edit(random.Random(seed), page, model, values)
    assert received() == typed(entered, dates_as_text=True)


@pytest.mark.parametrize("kind", ["typed", "loose"])
@pytest.mark.parametrize("seed", SEEDS)
def test_config_holds_what_was_entered_and_keeps_the_rest_as_it_was(visit, served, seed, kind):
    model, values = case(seed)
    served.plugin(f"{kind}{seed}")
    page = visit(f"/plugins/{kind}{seed}/config")
    entered = edit(random.Random(seed), page, model, values, has_schema=kind == "typed")
    press(page, "Save")
    expect(page.get_by_text("Unsaved changes")).to_have_count(0)
    merged = served.http.get(f"/api/plugins/{kind}{seed}/config").json()["merged"]
    assert typed(tomllib.loads(merged)["settings"]) == typed(entered)
