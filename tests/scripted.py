"""A plugin that runs snippets, so that a test can show an SDK call beside its expected result."""

import textwrap

_ENTRY = """
@plugin_entry(timeout=120)
async def run_snippet(self, source):
    import ast
    from plugin.sdk.plugin import runtime

    tree = ast.parse(source)
    if isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = ast.Assign([ast.Name("_", ast.Store())], last.value)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code = compile(ast.fix_missing_locations(tree), "<snippet>", "exec", flags)
    names = vars(self).setdefault("snippet_names", {**globals(), **vars(runtime), "self": self})
    names["_"] = None
    if pending := eval(code, names):
        await pending
    return {"value": names["_"]}
"""


class Scripted:
    """Calling it runs a snippet inside an entry, and gives the value of its last line."""

    def __init__(self, load, body="", **options):
        # Its source does not show what its snippets will use.
        allow = ["conversation", *options.pop("allow", ())]
        self.plugin = load(_ENTRY + textwrap.dedent(body), allow=allow, **options)

    def __call__(self, source):
        return self.run(source).data()["value"]

    def run(self, source):
        return self.plugin.run("run_snippet", source=textwrap.dedent(source))

    def raises(self, source):
        """The class and message of what the snippet raises."""
        error = self.run(source).error
        assert error, "nothing was raised"
        return f"{error.cause}: {error.message.removeprefix('Unexpected error: ')}"
