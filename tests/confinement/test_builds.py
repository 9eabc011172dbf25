import tarfile

import pytest

from nekohost import HostError
from packages.samples import Wheels
from support import write_files

BACKEND = """
import os, zipfile

def build_wheel(folder, *_, **__):
    reached = ["variable"] * ("WEATHER_KEY" in os.environ)
    for name, path in {places!r}.items():
        try:
            open(path, "a").close()
            reached.append(name)
        except OSError:
            pass
    with zipfile.ZipFile(folder + "/dep-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("dep.py", f"REACHED = {{reached}}")
        wheel.writestr("dep-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: dep\\nVersion: 1.0")
        wheel.writestr("dep-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("dep-1.0.dist-info/RECORD", "")
    return "dep-1.0-py3-none-any.whl"
"""
SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
NEEDS_DEP = {"pyproject.toml": '[project]\ndependencies = ["dep"]'}


@pytest.fixture(autouse=True)
def library_without_a_wheel(tmp_path, monkeypatch):
    wheels = Wheels(tmp_path, monkeypatch)
    places = {"user": str(tmp_path / "diary"), "cache": str(tmp_path / "uv-cache" / "poison")}
    files = {"backend.py": BACKEND.format(places=places), "pyproject.toml": SYSTEM}
    with tarfile.open(wheels.folder / "dep-1.0.tar.gz", "w:gz") as archive:
        archive.add(write_files(tmp_path / "source", files), "dep-1.0")


def test_a_build_script_gets_no_more_than_its_plugin(sandboxed, scripted):
    assert scripted(files=NEEDS_DEP)("import dep; dep.REACHED") == []


def test_with_everything_a_build_is_not_confined(scripted):
    run = scripted(files=NEEDS_DEP, allow=["everything"])
    assert run("import dep; dep.REACHED") == ["variable", "user", "cache"]


def test_a_plugin_that_may_start_no_program_builds_nothing(load):
    with pytest.raises(HostError, match="nekohost allow demo programs"):
        load(files=NEEDS_DEP, manifest="[permissions]")
