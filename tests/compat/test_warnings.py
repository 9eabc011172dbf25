"""What is said, before a plugin runs, of the parts of N.E.K.O that it uses."""

from nekohost.cli.author.checks import check_plugin
from nekohost.wire.neko_internals import LACKING_ON_CTX, OFFERED
from support import write_plugin

FILES = {
    "voice.py": "def speak():\n    from main_logic.tts import say\n",
    "recall.py": "from config import MAIN_SERVER_PORT, MEMORY_SERVER_PORT\n",
    "fine.py": "import utils.config_manager\nfrom plugin.sdk import SDK_VERSION\n",
    "own.py": "def recall():\n    from memory import notes\n",
    "memory.py": "notes = []\n",
    "avatar.py": """
        '''It once used /api/live2d/models.'''
        URLS = [f"{base}/api/vmc/enable", f"{base}/api/tools?role={name}", "/api/own/config"]
        SPEAK = f"http://127.0.0.1:48911/api/game/{kind}/speak"
        OTHERS = ["https://example.com/api/config", "/api/models"]
    """,
    "tail.py": """
        def tail(self, ctx):
            if hasattr(self.ctx, "call_chain"):
                return self.ctx.call_chain, ctx.audit, self.ctx.logger
            return self.ctx.reply_tail, getattr(ctx, "_effective_config", None)
    """,
    "tests/test_it.py": "import brain\n",
}


def test_check_names_each_lacking_part_with_its_line(tmp_path):
    findings = check_plugin(write_plugin(tmp_path, files=FILES))
    assert [
        (each.file.name, each.line, each.message.split()[0])
        for each in findings
        if "N.E.K.O" in each.message
    ] == [
        ("avatar.py", 3, "/api/vmc/enable"),
        ("avatar.py", 4, "/api/game"),
        ("recall.py", 1, "config.MEMORY_SERVER_PORT"),
        ("tail.py", 5, "ctx.reply_tail"),
        ("voice.py", 2, "main_logic.tts.say"),
    ]


def test_routes_are_a_plugins_own_if_it_names_no_server_of_nekos(tmp_path):
    findings = check_plugin(write_plugin(tmp_path, module='ROUTES = ["/api/config"]'))
    assert not [each for each in findings if "N.E.K.O" in each.message]


def test_the_install_plan_names_them_in_one_warning(neko, tmp_path):
    (planned,) = neko.do(neko.host.installer.plan, write_plugin(tmp_path, files=FILES)).plugins
    (warning,) = planned.warnings
    assert warning.endswith(
        "lacks: /api/game, /api/vmc/enable, config.MEMORY_SERVER_PORT, ctx.reply_tail, "
        "main_logic.tts.say"
    )


def test_nothing_that_is_listed_as_lacking_is_on_ctx(scripted):
    assert scripted()(f"[name for name in {LACKING_ON_CTX} if hasattr(self.ctx, name)]") == []


def test_all_that_is_listed_as_offered_can_be_imported(load):
    plugin = load("""
        @plugin_entry()
        def absent(self, offered):
            from importlib import import_module
            found = {name: dir(import_module(name)) for name in offered}
            return [name for module in offered for name in {*offered[module]} - {*found[module]}]
    """)
    assert plugin.call("absent", offered=OFFERED) == []
