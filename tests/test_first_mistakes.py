"""What a newcomer gets wrong is answered with what to do about it."""

import signal
import sys

import pytest

from nekohost import Host, HostError
from nekohost.cli.author.checks import check_plugin
from support import EXAMPLES, cli, is_alive, serve, wait_for, write_plugin

BARE = "@{}\nasync def f(self): ..."


@pytest.mark.parametrize(
    ("parts", "remedy", "finding"),
    [
        ({"body": BARE.format("plugin_entry")}, "needs parentheses", "needs parentheses"),
        ({"body": BARE.format("llm_tool")}, "needs parentheses", "needs parentheses"),
        ({"body": BARE.format("before_entry")}, "needs parentheses", "needs parentheses"),
        ({"body": "def __init__(self): ..."}, "takes ctx", "must take ctx"),
        ({"module": "@neko_plugin()"}, "without parentheses", "takes no parentheses"),
        ({"module": "import absent_library"}, "pyproject.toml", "pyproject.toml"),
        ({"module": "from plugin.sdk.plugin import Error"}, "Did you mean", "has no Error"),
    ],
)
def test_both_the_load_and_the_check_name_the_remedy(reused_host, tmp_path, parts, remedy, finding):
    folder = write_plugin(tmp_path, **parts)
    with pytest.raises(HostError, match=remedy):
        reused_host.load(folder)
    assert any(finding in each.message for each in check_plugin(folder))


@pytest.mark.parametrize("result", ['{"a": self.config.get("a")}', 'self.config.dump()["a"]'])
def test_a_forgotten_await_is_suggested(reused_host, tmp_path, result):
    body = f"@plugin_entry()\nasync def f(self): return {result}"
    with pytest.raises(HostError, match="`await` missing"):
        reused_host.load(write_plugin(tmp_path, body)).call("f")


async def test_a_host_that_was_never_opened_says_so(tmp_path):
    with pytest.raises(HostError, match="async with Host"):
        await Host(EXAMPLES / "hello", data=tmp_path).call("hello", "roll")


@pytest.mark.parametrize("path", [EXAMPLES / "hello", EXAMPLES / "hello" / "plugin.toml"])
def test_list_describes_the_entries_of_a_folder(tmp_path, path):
    assert "name (string, required)" in cli("list", path, "--data", tmp_path).stdout
    assert not list(tmp_path.rglob("hello*"))


def test_a_second_host_on_one_folder_is_led_to_the_first(tmp_path):
    with serve(tmp_path) as server:
        refusal = server.cli("serve", "--port", server.port).stderr
    assert refusal.startswith("error: Another host is using")
    assert server.url in refusal


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C cannot be sent to one process")
@pytest.mark.parametrize("seconds", [0.2, 60])
def test_ctrl_c_pressed_again_and_again_ends_the_host_quietly(tmp_path, capfd, seconds):
    body = f"""
    @lifecycle(id="shutdown")
    async def stop(self):
        await asyncio.sleep({seconds})
    """
    with serve(tmp_path / "data", write_plugin(tmp_path, body)) as server:
        worker = server.plugin("demo")["pid"]
        wait_for(
            lambda: (
                server.process.send_signal(signal.SIGINT) or server.process.returncode is not None
            )
        )
    wait_for(lambda: not is_alive(worker))
    assert "Traceback" not in capfd.readouterr().err
