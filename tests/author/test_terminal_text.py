"""What the commands print, when a plugin's words or the user's are unusual."""

import json
import re
import subprocess

from nekohost.cli.author.main import main as neko_plugin
from nekohost.cli.main import main as nekohost
from nekohost.support.layout import Layout
from nekohost.support.log_files import LogLine, format_line, rotated, timestamp
from support import cli, cli_command, write_plugin

BODY = r"""
@plugin_entry(description="\x1b]52;c;eA==\x07")
async def go(self):
    self.logger.info("said\x1b[2J")
    breakpoint()
    return "\x9b2J"
"""


def test_a_plugins_words_cannot_drive_the_terminal(tmp_path, capsys):
    folder = write_plugin(tmp_path, BODY, manifest=r'version = "1.0.0\u001b[2J"')
    data = str(tmp_path / "data")
    called, listed = cli("call", folder, "go", "--data", data, input=""), cli("list", folder)
    nekohost(["logs", "demo", "--data", data])
    neko_plugin(["inspect", str(folder)])
    neko_plugin(["check", str(folder)])

    shown = called.stdout + listed.stdout + capsys.readouterr().out
    assert json.loads(called.stdout) == "\x9b2J"
    for part in ("]52;c", "said[2J", "version=1.0.0[2J", "breakpoint() is still here"):
        assert part in shown
    assert not re.search("[\x07\x1b\x9b]", shown)


def test_an_impossible_path_or_a_bare_slug_gets_a_plain_error(tmp_path, capsys):
    assert nekohost(["logs", "a" * 300, "--data", str(tmp_path)]) == 1
    assert capsys.readouterr().err.startswith("error: ")
    assert nekohost(["install", "weather", "--data", str(tmp_path)]) == 1
    assert "install market:weather" in capsys.readouterr().err
    assert "no package, zip or folder" in cli("install", "~no-one/a", "--data", tmp_path).stderr


def test_following_a_log_loses_no_line_when_it_is_rotated(tmp_path):
    def lines(*messages):
        return "".join(format_line(LogLine(timestamp(0), "INFO", "a", 1, it)) for it in messages)

    log = Layout(tmp_path).log_file("demo")
    log.parent.mkdir(parents=True)
    log.write_bytes(lines("the first one").encode())
    command = cli_command("logs", "demo", "--follow", "--data", tmp_path)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as following:
        try:
            following.stdout.readline()
            rotated(log, 1).write_bytes(lines("the first one", "second").encode())
            log.write_bytes(lines("third").encode())
            assert following.stdout.readline() == lines("second")
            assert following.stdout.readline() == lines("third")
        finally:
            following.kill()
