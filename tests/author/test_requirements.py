import pytest

from nekohost import HostError
from nekohost.cli.author.main import main
from nekohost.host.libraries.declared import declared_requirements
from packages.samples import write_release
from support import write_files

LISTED = """\
# 依赖
-i https://mirror.example/simple
--trusted-host mirror.example
httpx>=0.28  # 网络

pywin32; sys_platform == "win32"
dep==1.0 \\
    --hash=sha256:00 \\
    --hash=sha256:11
-r more/base.txt
-e .
asyncio
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_requirements_file_is_read_however_it_was_saved(tmp_path, encoding):
    files = {
        "requirements.txt": LISTED.replace("\n", "\r\n").encode(encoding),
        "more/base.txt": "yaml[fast]\n-r ../requirements.txt",
        "pyproject.toml": "[project]\ndependencies = []",
    }
    assert declared_requirements(write_files(tmp_path / "插件", files)) == [
        *("httpx>=0.28", 'pywin32; sys_platform == "win32"', "dep==1.0", "yaml[fast]")
    ]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("git+https://git.example/a.git", r"requirements\.txt, line 2: 'git\+https"),
        ("-e ./lib", "line 2: './lib' is not a requirement"),
        ("-r missing.txt", r"missing\.txt cannot be read"),
        ("-r ../secret", "leads out of"),
    ],
)
def test_a_line_that_cannot_be_used_is_named(tmp_path, line, error):
    write_files(tmp_path, {"secret": "a password", "demo/requirements.txt": f"dep\n{line}"})
    with pytest.raises(HostError, match=error):
        declared_requirements(tmp_path / "demo")


def test_its_libraries_are_installed(scripted, wheels):
    wheels.add("dep", "1.0")
    assert scripted(files={"requirements.txt": "dep\n"})("import dep; dep.VERSION") == "1.0"


def test_it_can_be_built_unless_pyproject_has_a_list_that_hides_it(tmp_path, capsys):
    files = {"requirements.txt": "dep"}
    assert main(["build", str(write_release(tmp_path / "a", files=files))]) == 0
    assert "requirements.txt:1: warning: nekohost only" in capsys.readouterr().out

    both = write_release(tmp_path / "b", files=files, requires=["other"])
    assert declared_requirements(both) == ["other"]
    assert main(["build", str(both)]) == 1
    assert "requirements.txt:1: error: is not read" in capsys.readouterr().out
