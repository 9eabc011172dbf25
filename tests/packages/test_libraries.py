import ast
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from nekohost.host.libraries import Libraries, discard_environments, installer, prepare_libraries
from nekohost.host.libraries.imports import shipped_imports
from nekohost.host.libraries.shipped import SHIPPED
from nekohost.support.errors import HostError
from packages.samples import write_release
from support import write_files


@pytest.fixture
def environments(tmp_path):
    return tmp_path / "データ" / "environments"


@pytest.fixture
def reported():
    return []


@pytest.fixture
def prepare(environments, reported):
    async def prepare(folder, **options):
        reported.clear()
        return await prepare_libraries(
            folder.name, folder, environments, reported.append, **options
        )

    return prepare


def evaluate(libraries, modules, expression):
    command = [libraries.python, "-I", "-c", f"import {modules}; print({expression})"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


async def test_a_plugin_that_lacks_nothing_gets_the_hosts_python(tmp_path, prepare, reported):
    requires = ["N.E.K.O", "pydantic>=2", "absent; python_version < '3'"]
    folder = write_release(tmp_path / "a", top="import json, no_such_library", requires=requires)

    assert await prepare(folder) == Libraries(Path(sys.executable), ())
    assert reported == []


async def test_two_plugins_pin_different_versions_of_one_library(tmp_path, wheels, prepare):
    wheels.add("dep", "1.0")
    wheels.add("dep", "2.0")

    a = await prepare(write_release(tmp_path / "a", requires=["dep==1.0"]))
    b = await prepare(write_release(tmp_path / "b", requires=["dep==2.0"]))

    assert [evaluate(each, "dep", "dep.VERSION") for each in (a, b)] == ["1.0", "2.0"]
    assert importlib.util.find_spec("dep") is None


async def test_an_environment_shares_the_hosts_libraries(tmp_path, wheels, prepare):
    wheels.add("dep", "1.0", requires=["msgspec"])

    libraries = await prepare(write_release(tmp_path / "a", requires=["dep"]))

    assert not (libraries.paths[0] / "msgspec").exists()
    assert evaluate(libraries, "dep, msgspec, nekohost", "nekohost.__name__") == "nekohost"


async def test_a_plugins_own_version_comes_before_the_hosts(tmp_path, wheels, prepare):
    wheels.add("pydantic", "1.99")

    libraries = await prepare(write_release(tmp_path / "a", requires=["pydantic<2"]))

    assert evaluate(libraries, "pydantic", "pydantic.VERSION") == "1.99"


async def test_a_failed_install_leaves_nothing_and_a_retry_works(
    tmp_path, wheels, prepare, environments
):
    folder = write_release(tmp_path / "a", requires=["absent==3.1"])

    with pytest.raises(HostError, match="absent was not found") as failure:
        await prepare(folder)

    assert failure.value.code == "PLUGIN_PYTHON_DEPENDENCIES_MISSING"
    assert list(environments.iterdir()) == []
    wheels.add("absent", "3.1")
    assert evaluate(await prepare(folder), "absent", "absent.VERSION") == "3.1"


async def test_uv_is_found_without_a_path_and_named_when_it_is_gone(
    tmp_path, wheels, prepare, monkeypatch
):
    wheels.add("dep", "1.0")
    monkeypatch.setenv("PATH", "")
    assert (await prepare(write_release(tmp_path / "a", requires=["dep"]))).paths

    monkeypatch.setattr(installer, "find_uv_bin", lambda: str(tmp_path / "uv"))
    with pytest.raises(HostError, match="uv could not be run"):
        await prepare(write_release(tmp_path / "b", requires=["dep"]))


async def test_each_version_finds_its_environment_again_without_uv(
    tmp_path, wheels, prepare, reported, monkeypatch, environments
):
    wheels.add("dep", "1.0")
    wheels.add("dep", "2.0")
    old = await prepare(write_release(tmp_path / "a", requires=["dep==1.0"]))
    assert "+ dep==1.0" in reported
    new = await prepare(write_release(tmp_path / "a", requires=["dep==2.0"]))
    monkeypatch.delattr(installer, "find_uv_bin")

    assert await prepare(write_release(tmp_path / "a", requires=["dep==1.0"])) == old
    assert reported == []
    discard_environments("a", environments, keep=1)
    assert (old.python.exists(), new.python.exists()) == (True, False)


async def test_vendor_goes_first_and_is_not_installed_again(tmp_path, wheels, prepare):
    wheels.add("other", "1.0")
    vendored = {"vendor/My_Dep-1.0.dist-info/METADATA": "", "vendor/soxr.py": ""}
    folder = write_release(
        tmp_path / "a", top="import soxr", requires=["my-dep>=1", "other"], files=vendored
    )

    vendor, site_packages = (await prepare(folder)).paths

    assert vendor == folder / "vendor"
    assert [each.name for each in site_packages.glob("*.dist-info")] == ["other-1.0.dist-info"]


@pytest.mark.parametrize(
    ("requirement", "reason"),
    [
        ("old>=2", "vendor folder holds version 1.0"),
        ("own @ file:///somewhere/own", "not a wheel"),
        ("--index-url=x", "not a requirement"),
    ],
)
async def test_a_requirement_that_cannot_work_is_explained(tmp_path, prepare, requirement, reason):
    files = {"vendor/old-1.0.dist-info/METADATA": ""}
    with pytest.raises(HostError, match=reason):
        await prepare(write_release(tmp_path / "a", requires=[requirement], files=files))


async def test_a_link_to_a_wheel_is_installed(tmp_path, wheels, prepare):
    wheel = wheels.add("dep", "1.0").rename(tmp_path / "dep-1.0-py3-none-any.whl")

    libraries = await prepare(write_release(tmp_path / "a", requires=[f"dep @ {wheel.as_uri()}"]))

    assert evaluate(libraries, "dep", "dep.VERSION") == "1.0"


async def test_an_undeclared_import_that_loading_needs_must_be_installed(tmp_path, wheels, prepare):
    files = {"core/__init__.py": "from ..audio import x", "audio.py": "import soxr"}
    folder = write_release(tmp_path / "a", top="from . import core", files=files)

    with pytest.raises(HostError, match="soxr"):
        await prepare(folder)
    wheels.add("soxr", "0.5")

    assert evaluate(await prepare(folder), "soxr", "soxr.VERSION") == "0.5"


async def test_a_library_that_the_plugin_loads_without_does_not_block_it(
    tmp_path, wheels, prepare, reported
):
    wheels.add("backoff", "2.0")
    top = "try:\n    import soxr\nexcept ImportError:\n    pass\ndef later():\n    import backoff"
    folder = write_release(tmp_path / "a", top=top, files={"tools/script.py": "import mss"})

    first = await prepare(folder)
    assert evaluate(first, "backoff", "backoff.VERSION") == "2.0"
    assert any(line.startswith("Going without soxr") for line in reported)

    wheels.add("soxr", "0.5")
    assert (await prepare(folder), reported) == (first, [])
    os.utime(first.python.parents[1] / "last-tried", (0, 0))
    assert evaluate(await prepare(folder), "soxr", "soxr.VERSION") == "0.5"


async def test_a_library_for_another_system_is_left_out(tmp_path, prepare):
    foreign = "AppKit" if sys.platform == "win32" else "win32gui"
    assert (await prepare(write_release(tmp_path / "a", top=f"import {foreign}"))).paths == ()


def test_only_the_plugins_own_running_code_is_searched_for_imports(tmp_path):
    files = {
        "a.py": "\ufeffimport os, yaml\r\nfrom google import genai\r\nfrom .numpy import x\r\n",
        "b.py": "def f():\n    return importlib.import_module('bs4.element')",
        "c.py": '"""import lxml"""\nif TYPE_CHECKING:\n    import lxml',
        "broken.py": "import regex; def",
        "tests/helper.py": "import requests",
        "test_b.py": "import requests",
        "vendor/x.py": "import requests",
        "lib/x.py": "import requests",
        "lib/x-1.dist-info/METADATA": "",
    }
    assert shipped_imports(write_files(tmp_path / "a", files)) == {"yaml", "google.genai", "bs4"}


def test_only_a_changed_file_is_parsed_again(tmp_path, monkeypatch):
    folder = write_files(tmp_path / "a", {"a.py": "import yaml", "b.py": "import bs4"})
    shipped_imports(folder)
    parsed, parse = [], ast.parse
    monkeypatch.setattr(ast, "parse", lambda source: parsed.append(source) or parse(source))

    write_files(folder, {"b.py": "import numpy"})

    assert shipped_imports(folder) == {"yaml", "numpy"}
    assert parsed == [b"import numpy"]


def test_every_shipped_library_is_a_requirement_by_name():
    assert [text for text in SHIPPED.values() if Requirement(text).url] == []
