import pytest

from nekohost import HostError
from support import wait_for, write_files

DENIED = "PLUGIN_PERMISSION_DENIED"


@pytest.fixture
def music(tmp_path):
    return write_files(tmp_path / "music", {"a.txt": "la", "b.txt": "li", ".netrc": ""})


def asked(neko):
    return list(map(str, neko.host.plugins["demo"].refusals))


def test_a_refusal_names_the_attempt_and_the_command_everywhere(level, neko, scripted, music):
    run = scripted(manifest="[permissions]")
    for source, right in {
        f"open({str(music / 'a.txt')!r})": f"read={music}",
        f"import sqlite3; sqlite3.connect({str(music / 'a.db')!r})": f"write={music}",
        "await asyncio.open_connection('127.0.0.1', 0)": "network",
        "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:0')": "network",
        "await asyncio.create_subprocess_exec(sys.executable, '-V')": "programs",
        "os.environ['WEATHER_KEY']": "env=WEATHER_KEY",
    }.items():
        error = run.run(source).error
        assert (error.code, error.details) == (DENIED, {"right": right})
        assert "nekohost allow demo" in error.message
        assert right in asked(neko)
        wait_for(lambda right=right: any(f"the right {right}." in line for line in run.plugin.logs))


def test_a_call_that_fails_for_a_withheld_variable_says_so(level, scripted):
    run = scripted()
    assert run("os.getenv('WEATHER_KEY', 'none')") == "none"
    error = run.run("assert os.getenv('WEATHER_KEY'), 'No key'").error
    assert error.message.startswith("No key. Plugin 'demo' tried to read the environment variable")


def test_a_refusal_fails_the_start_with_its_own_code(level, load, music):
    with pytest.raises(HostError, match="nekohost allow demo") as failure:
        load(module=f"open({str(music / 'a.txt')!r})")
    assert failure.value.code == DENIED


def test_harmless_probes_ask_the_user_nothing(level, neko, scripted, music):
    run = scripted()
    assert run.raises(f"open({str(music / 'missing')!r})").startswith("FileNotFoundError")
    run(f"try: open({str(music / '.netrc')!r})\nexcept PermissionError: pass")
    run(f"os.makedirs({str(music)!r}, exist_ok=True)")
    run("import mimetypes, ssl, zoneinfo; mimetypes.init(); ssl.create_default_context(); 0")
    run("zoneinfo.ZoneInfo('Asia/Tokyo'); import socket; socket.getaddrinfo('localhost', 0); 0")
    assert asked(neko) == []
