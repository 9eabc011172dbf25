"""How a plugin's folder becomes a package, in each shape that published plugins have."""

import pytest

from nekohost import HostError
from support import write_plugin

CLASS = """
from plugin.sdk.plugin import NekoPluginBase, plugin_entry

class Demo(NekoPluginBase):
    @plugin_entry()
    def word(self):
        return WORD
"""
RELATIVE = "from .words import WORD\n" + CLASS
WORDS = {"words.py": "WORD = 'found'"}


def repository(tmp_path, entry, files):
    """A checkout, whose folder is not named after the id."""
    manifest = f'[plugin]\nid = "demo"\nentry = "{entry}:Demo"\n'
    folder = write_plugin(tmp_path, files={"plugin.toml": manifest, **files})
    if "__init__.py" not in files:
        (folder / "__init__.py").unlink()
    return folder.rename(tmp_path / "n.e.k.o_plugin_demo")


@pytest.mark.parametrize(
    ("entry", "source"),
    [
        ("plugin.plugins.demo", "__init__.py"),
        ("plugins.demo", "__init__.py"),
        ("plugin.plugins.former_name", "__init__.py"),
        ("plugin.plugins.demo.main", "main.py"),
        ("plugin.plugins.demo.plugin", "plugin.py"),
        ("demo.main", "main.py"),
        ("demo", "__init__.py"),
        ("main", "main.py"),
        ("plugin", "plugin.py"),
    ],
)
def test_each_form_of_entry_means_the_folder_of_the_manifest(neko, tmp_path, entry, source):
    folder = repository(tmp_path, entry, {source: RELATIVE, **WORDS})
    assert neko.load(folder).call("word") == "found"


def test_a_package_inside_the_folder_imports_itself_by_its_own_name(neko, tmp_path):
    files = {
        "demo/__init__.py": "",
        "demo/main.py": "from demo.words import WORD\n" + CLASS,
        "demo/words.py": WORDS["words.py"],
    }
    assert neko.load(repository(tmp_path, "demo.main", files)).call("word") == "found"


def test_a_data_folder_named_after_the_plugin_does_not_hide_its_code(neko, tmp_path):
    files = {"main.py": RELATIVE, "demo/notes.txt": "", **WORDS}
    assert neko.load(repository(tmp_path, "demo.main", files)).call("word") == "found"


def test_every_name_of_a_module_is_the_same_module(neko, tmp_path):
    source = (
        "import plugins.demo.words as short\n"
        "from plugin.plugins.demo import words as long\n"
        "from . import words\n"
        "WORD = short is long is words\n"
    )
    folder = repository(tmp_path, "plugins.demo", {"__init__.py": source + CLASS, **WORDS})
    assert neko.load(folder).call("word") is True


def test_own_modules_and_the_applications_of_the_same_name_both_work(load):
    plugin = load(
        """
        @plugin_entry()
        def words(self):
            return [own_config.WORD, own_utils.WORD, TOOL_SERVER_PORT, read_json.__name__]
        """,
        module="""
        sys.path.insert(0, os.path.dirname(__file__))
        from config import TOOL_SERVER_PORT
        from utils.file_utils import read_json
        from plugin.sdk.plugin.runtime import must
        from . import config as own_config, utils as own_utils
        """,
        files={
            "config.py": "WORD = 'config'",
            "utils/__init__.py": "WORD = 'utils'",
            "plugin.py": "raise RuntimeError('shadowed the SDK')",
        },
    )
    assert plugin.call("words") == ["config", "utils", 48915, "read_json"]


def test_a_missing_module_of_its_own_is_an_ordinary_import_error(load):
    with pytest.raises(HostError, match=r"No module named 'plugin\.plugins\.demo\.typo'"):
        load(module="from .typo import anything")
