import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from nekohost.cli.author.init import git
from nekohost.cli.author.main import main
from nekohost.host.packages.selection import select_files
from support import program, write_files


def test_a_new_plugin_passes_its_release_check_and_its_own_tests(tmp_path, capfd):
    program("git")
    folder = tmp_path / "插件" / "n.e.k.o_plugin_my_cat"
    assert main(["init", "my_cat", "--output", str(folder)]) == 0
    code = (folder / "__init__.py").read_text()
    write_files(folder, {"__init__.py": f"from . import helper\n{code}", "helper.py": ""})
    assert main(["check", "--release", str(folder)]) == 1
    assert "commit these changes" in capfd.readouterr().err
    git(folder, "add", ".")
    git(folder, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Add")

    assert main(["check", "--release", str(folder)]) == 0

    printed = capfd.readouterr().out
    assert "0 error(s), 0 warning(s)" in printed
    assert "3 passed" in printed
    assert main(["verify", str(folder / "dist" / "my_cat.neko-plugin")]) == 0


def test_any_name_is_written_as_it_is(tmp_path):
    name = '猫 "$id" \\ {x}'
    main(["init", "cat", "--name", name, "--output", str(tmp_path / "cat")])
    manifest = tomllib.loads((tmp_path / "cat" / "plugin.toml").read_text("utf-8"))
    assert manifest["plugin"]["name"] == name


@pytest.mark.parametrize("plugin_id", ["Cat", "1cat", "my-cat", "../cat", "taken"])
def test_a_bad_id_or_a_folder_in_use_is_refused(tmp_path, monkeypatch, plugin_id):
    monkeypatch.chdir(write_files(tmp_path / "here", {"taken/plugin.toml": "mine"}))

    assert main(["init", plugin_id]) == 1

    assert [path.read_text() for path in tmp_path.rglob("plugin.toml")] == ["mine"]


def test_asking_for_help_imports_nothing_heavy():
    code = "import sys, nekohost.cli.author.main; print({'pydantic', 'asyncio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "file:///home/ada/nekohost", "dir_info": {}}, ""),
        ({"url": "https://a.example/n.whl?token=1", "archive_info": {}}, ""),
        (
            {"url": "https://ada:pw@a.example/n", "vcs_info": {"vcs": "git", "commit_id": "c0"}},
            "git+https://a.example/n@c0",
        ),
    ],
)
def test_the_workflow_installs_nekohost_from_where_the_author_did(
    tmp_path, monkeypatch, capsys, origin, source
):
    record = {
        "nekohost-1.dist-info/direct_url.json": json.dumps(origin),
        "nekohost-1.dist-info/METADATA": "Name: nekohost",
    }
    monkeypatch.syspath_prepend(write_files(tmp_path / "site", record))

    main(["init", "cat", "--output", str(tmp_path / "cat")])

    workflow = (tmp_path / "cat/.github/workflows/release.yml").read_text()
    assert f"vars.NEKOHOST_SOURCE || '{source}' " in workflow
    assert ("NEKOHOST_SOURCE" in capsys.readouterr().out) == (not source)


def test_what_is_for_the_editor_is_written_and_does_not_ship(tmp_path):
    main(["init", "cat", "--output", str(folder := tmp_path / "cat")])
    write_files(folder, {".coverage": "", "htmlcov/index.html": ""})

    (attach,) = json.loads((folder / ".vscode/launch.json").read_bytes())["configurations"]
    assert attach["connect"] == {"host": "127.0.0.1", "port": 5678}
    paths = json.loads((folder / "tsconfig.json").read_bytes())["compilerOptions"]["paths"]
    assert "ActionButton" in (folder / paths["@neko/plugin-ui"][0]).read_text("utf-8")
    assert {Path(name).suffix for name in select_files(folder)} == {"", ".md", ".py", ".toml"}
    assert ".coverage" not in select_files(folder)
