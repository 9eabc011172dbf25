"""Small plugins, wheels and archives for the tests of packages and of the author's tools."""

import textwrap
import zipfile

import pytest

from nekohost.host.manifest import read_manifest
from nekohost.host.packages.build import build_package
from support import write_files

MANIFEST = """\
[plugin]
id = "{id}"
name = "Demo"
version = "{version}"
entry = "plugin.plugins.{id}:Demo"

[plugin.sdk]
supported = ">=0.1.0,<0.3.0"

[plugin.store]
enabled = true

[plugin_runtime]
auto_start = true
"""

CODE = """\
{top}
from plugin.sdk.plugin import NekoPluginBase, Ok, lifecycle, neko_plugin, plugin_entry


@neko_plugin
class Demo(NekoPluginBase):
    @plugin_entry()
    async def version(self, **_):
        return Ok("{version}")
{body}
"""


def read_files(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def plugin_files(id="demo", version="1.0.0", *, top="", body="", manifest="", requires=None):
    body = textwrap.indent(textwrap.dedent(body), "    ")
    files = {
        "plugin.toml": MANIFEST.format(id=id, version=version) + manifest,
        "__init__.py": CODE.format(top=textwrap.dedent(top), version=version, body=body),
    }
    if requires is not None:
        files["pyproject.toml"] = f'[project]\nname = "{id}"\ndependencies = {requires!r}\n'
    return files


def write_release(folder, id="demo", version="1.0.0", *, files=None, **parts):
    return write_files(folder, plugin_files(id, version, **parts) | (files or {}))


def build(folder):
    output = folder.with_name(f"{folder.name}.neko-plugin")
    build_package([read_manifest(folder)], output)
    return output


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return path


def read_zip(path):
    with zipfile.ZipFile(path) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


class Wheels:
    """A folder of wheels that is, while the test runs, all that uv can install from."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder / "wheels"
        self.folder.mkdir()
        settings = folder / "uv.toml"
        settings.write_text(f"no-index = true\nfind-links = ['{self.folder}']\n", encoding="utf-8")
        monkeypatch.setenv("UV_CONFIG_FILE", str(settings))
        monkeypatch.setenv("UV_CACHE_DIR", str(folder / "uv-cache"))

    def add(self, name, version, *, module=None, requires=()):
        info = f"{name}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        members = {
            f"{module or name}/__init__.py": f"VERSION = {version!r}\n",
            f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {r}\n" for r in requires),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        members[f"{info}/RECORD"] = "".join(f"{n},,\n" for n in [*members, f"{info}/RECORD"])
        return write_zip(self.folder / f"{name}-{version}-py3-none-any.whl", members)


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    return Wheels(tmp_path, monkeypatch)
