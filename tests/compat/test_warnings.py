"""What is said, before a plugin runs, of the parts of N.E.K.O that it imports."""

from nekohost.cli.author.checks import check_plugin
from nekohost.wire.neko_internals import OFFERED
from support import write_plugin

FILES = {
    "voice.py": "def speak():\n    from main_logic.tts import say\n",
    "recall.py": "from config import MAIN_SERVER_PORT, MEMORY_SERVER_PORT\n",
    "fine.py": "import utils.config_manager\nfrom plugin.sdk import SDK_VERSION\n",
    "own.py": "def recall():\n    from memory import notes\n",
    "memory.py": "notes = []\n",
    "tests/test_it.py": "import brain\n",
}


def test_check_names_each_lacking_import_with_its_line(tmp_path):
    findings = check_plugin(write_plugin(tmp_path, files=FILES))
    assert [
        (each.file.name, each.line, each.message.split()[0])
        for each in findings
        if "N.E.K.O" in each.message
    ] == [("recall.py", 1, "config.MEMORY_SERVER_PORT"), ("voice.py", 2, "main_logic.tts.say")]


def test_the_install_plan_names_them_in_one_warning(neko, tmp_path):
    (planned,) = neko.do(neko.host.installer.plan, write_plugin(tmp_path, files=FILES)).plugins
    (warning,) = planned.warnings
    assert warning.endswith("lacks: config.MEMORY_SERVER_PORT, main_logic.tts.say")


def test_all_that_is_listed_as_offered_can_be_imported(load):
    plugin = load("""
        @plugin_entry()
        def absent(self, offered):
            from importlib import import_module
            found = {name: dir(import_module(name)) for name in offered}
            return [name for module in offered for name in {*offered[module]} - {*found[module]}]
    """)
    assert plugin.call("absent", offered=OFFERED) == []
