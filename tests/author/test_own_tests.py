"""An author's own pytest run."""

import json
import os
import subprocess
import sys

import pytest

from support import write_files, write_plugin

BODY = """
@plugin_entry(timeout=0.5)
def sign(self, n: int):
    if n < 0:
        return "negative"
    return names.positive()

@plugin_entry(timeout=0.5)
async def pause(self, n: int):
    breakpoint()
    return n

@lifecycle(id="shutdown")
async def shutdown(self):
    self.has_ended = True
"""
NAMES = 'def positive():\n    return "positive"\n'


def run_pytest(folder, *arguments, typed=""):
    plugins = ["-pnekohost", "-ppytest_cov", "-pxdist", "-pno:cacheprovider"]
    command = [sys.executable, "-m", "pytest", *plugins, *arguments]
    env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # The others take seconds.
    done = subprocess.run(
        command, cwd=folder, env=env, input=typed, capture_output=True, text=True, timeout=90
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_demo(parent, tests):
    files = {"core/names.py": NAMES, "tests/test_demo.py": tests}
    return write_plugin(parent, BODY, module="from .core import names", files=files)


def test_tests_import_the_plugins_modules_with_its_libraries(tmp_path, wheels):
    wheels.add("dep", "1.0")
    tests = """
    from plugin.plugins.demo import Demo
    from plugin.plugins.demo.core.names import positive, dep, carried

    def test_it(neko):
        assert (positive(), dep.VERSION, carried.X, Demo.__name__) == ("positive", "1.0", 1, "Demo")
        assert neko.load().call("sign", n=1) == "positive"
    """
    folder = write_demo(tmp_path / "插件", tests).rename(tmp_path / "插件" / "n.e.k.o-demo")
    files = {
        "core/names.py": f"import dep, carried\n{NAMES}",
        "vendor/carried.py": "X = 1",
        "pyproject.toml": '[project]\ndependencies = ["dep"]',
        "tests/conftest.py": "import plugin.plugins.demo.core",
    }
    write_files(folder, files)

    assert "1 passed" in run_pytest(folder)
    assert "1 passed" in run_pytest(folder.parent)


@pytest.mark.parametrize(("spawn", "options"), [(False, []), (True, ["--cov-branch", "-n1"])])
def test_coverage_counts_the_lines_that_the_worker_runs(tmp_path, spawn, options):
    tests = f"""
    from nekohost.testing import Harness

    def test_it(tmp_path):
        with Harness(tmp_path, spawn={spawn}) as neko:
            plugin = neko.load()
            assert plugin.call("sign", n=1) == "positive"
            assert plugin.logs == [] and plugin.info["confinement"] != "none"
    """
    folder = write_demo(tmp_path, tests)

    write_files(folder, {".coveragerc": "[run]\nomit = tests/*"})

    assert "warning" not in run_pytest(
        folder, "--cov=." if spawn else "--cov", "--cov-report=json", *options
    )

    files = json.loads((folder / "coverage.json").read_bytes())["files"]
    source = (folder / "__init__.py").read_text().splitlines()
    missed = [source[line - 1].strip() for line in files["__init__.py"]["missing_lines"]]
    assert missed == ['return "negative"', "breakpoint()", "return n"]
    assert [it["missing_lines"] for name, it in files.items() if name.startswith("core")] == [[]]


def test_coverage_can_be_asked_for_by_the_plugins_module(tmp_path):
    tests = """
    import pytest
    from nekohost import HostError

    def test_it(neko):
        with pytest.raises(HostError):
            neko.load().call("missing")
    """
    assert "1 passed" in run_pytest(write_demo(tmp_path, tests), "--cov=plugin.plugins.demo")


def test_a_breakpoint_prompts_when_output_is_not_captured(tmp_path):
    tests = """
    def test_it(neko):
        assert neko.load().call("pause", n=1) == 7
    """
    typed = "p n + 100, time.sleep(0.8)\n!n = 7\nc\n"
    assert "(Pdb) (101, None)" in run_pytest(write_demo(tmp_path, tests), "-s", typed=typed)
