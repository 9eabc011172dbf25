"""The files that `neko-plugin init` writes."""

from string import Template

from nekohost.cli.author.workflow import WORKFLOW

_MANIFEST = """\
[plugin]
id = "$id"
name = $quoted_name
description = "Greets people by name."
version = "0.1.0"
type = "$type"
entry = "plugin.plugins.$id:$class"

[plugin.sdk]
recommended = ">=0.1.0,<0.2.0"
supported = ">=0.1.0,<0.3.0"

[plugin_runtime]
auto_start = true
"""

_CONFIG = """\
# The defaults of the settings. What a user changes is kept apart, and outlasts upgrades.
[settings]
greeting = "Hello"
"""

_CODE = """\
from typing import Annotated

from plugin.sdk.plugin import Err, NekoPluginBase, Ok, SdkError, neko_plugin, plugin_entry


@neko_plugin
class $class(NekoPluginBase):
    @plugin_entry(name="Greet", description="Greet someone by name.")
    async def greet(self, name: Annotated[str, "Whom to greet"] = "world", **_):
        if not name.strip():
            return Err(SdkError("The name is empty."))
        greeting = await self.config.get_str("settings.greeting")
        return Ok({"message": f"{greeting}, {name}!"})
"""

_TEST = '''\
"""The `neko` fixture comes with nekohost. It runs the plugin in a real host, on scratch data."""

import pytest
from nekohost import HostError


def test_it_greets_by_name(neko):
    plugin = neko.load()
    assert plugin.call("greet", name="Neko") == {"message": "Hello, Neko!"}


def test_the_greeting_is_a_setting(neko):
    plugin = neko.load(config={"settings": {"greeting": "Nya"}})
    assert plugin.call("greet") == {"message": "Nya, world!"}


def test_an_empty_name_is_refused(neko):
    with pytest.raises(HostError, match="empty"):
        neko.load().call("greet", name="")
'''

_PROJECT = """\
[project]
name = "$project"
version = "0.1.0"
requires-python = ">=3.11"
# The libraries that the plugin imports, such as "httpx>=0.28".
dependencies = []

[tool.neko.build]
exclude_files = [".env", ".coverage*", "plugin-ui.d.ts", "tsconfig.json"]
exclude_dirs = ["htmlcov"]

[tool.pytest.ini_options]
testpaths = ["tests"]

[tool.coverage.run]
source = ["."]
omit = ["tests/*", "vendor/*"]
"""

_README = """\
# $name

A plugin for N.E.K.O and nekohost.

| To | Run, in this folder |
|---|---|
| Call an entry | `nekohost call . greet name=Neko` |
| Work on it, restarting on each save | `nekohost serve . --reload` |
| Debug it | `nekohost serve . --reload --debug $id`, and then F5 in VS Code |
| Test it | `pytest`, or with pytest-cov installed `pytest --cov` |
| Find mistakes | `neko-plugin check` |
| Package it, into `dist/` | `neko-plugin build` |
| Release it on GitHub | Raise `version` in `plugin.toml`, commit, and push a tag such as `v0.1.0` |
"""

_IGNORED = """\
__pycache__/
.coverage*
.env
.pytest_cache/
.venv/
dist/
htmlcov/
vendor/
"""

_LAUNCH = """\
{
  "version": "0.2.0",
  "configurations": [
    {
      "name": "Attach to $id",
      "type": "debugpy",
      "request": "attach",
      "connect": { "host": "127.0.0.1", "port": $debug_port }
    }
  ]
}
"""

_TYPESCRIPT = """\
{
  "compilerOptions": {
    "strict": true,
    "noEmit": true,
    "jsx": "preserve",
    "module": "preserve",
    "target": "esnext",
    "paths": { "@neko/plugin-ui": ["./plugin-ui.d.ts"] }
  }
}
"""

FILES = {
    "plugin.toml": Template(_MANIFEST),
    "config.example.toml": Template(_CONFIG),
    "__init__.py": Template(_CODE),
    "tests/test_smoke.py": Template(_TEST),
    "pyproject.toml": Template(_PROJECT),
    "README.md": Template(_README),
    ".gitignore": Template(_IGNORED),
    "tsconfig.json": Template(_TYPESCRIPT),
    ".vscode/launch.json": Template(_LAUNCH),
    ".github/workflows/release.yml": WORKFLOW,
}
