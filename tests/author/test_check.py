import pytest

from nekohost.cli.author.checks import check_plugin
from nekohost.cli.author.main import main
from packages.samples import write_release
from support import write_files

SUPPORT = {"README.md": "", ".gitignore": "", "tests/test_smoke.py": ""}


@pytest.fixture
def plugin(tmp_path):
    def write(files=None, **parts):
        return write_release(tmp_path / "demo", files=SUPPORT | (files or {}), **parts)

    return write


def only_finding(folder):
    """Its severity, the text of the line that it points at, and its message."""
    (finding,) = check_plugin(folder)
    lines = finding.file.read_text("utf-8-sig", "replace").splitlines()
    return finding.severity, lines[finding.line - 1].strip(), finding.message


def test_a_sound_plugin_passes_and_none_of_it_runs(plugin, tmp_path, capsys):
    folder = plugin(top=f"open({str(tmp_path / 'ran')!r}, 'w')")

    assert main(["check", "--strict", str(folder)]) == 0
    assert capsys.readouterr().out == "[OK] demo: check found 0 error(s), 0 warning(s)\n"
    assert not (tmp_path / "ran").exists()


def test_an_error_is_printed_with_its_file_and_line(plugin, capsys, monkeypatch):
    monkeypatch.chdir(plugin({"more.py": "x = 1\ndef f(:\n"}))

    assert main(["check"]) == 1
    printed = capsys.readouterr()
    assert printed.out.startswith("more.py:2: error: ")
    assert printed.err == "[FAIL] demo: check found 1 error(s), 0 warning(s)\n"


def test_support_files_are_required_only_when_strict(tmp_path):
    folder = str(write_release(tmp_path / "demo"))
    assert (main(["check", folder]), main(["check", "-s", folder])) == (0, 1)


@pytest.mark.parametrize(
    ("old", "new", "severity", "words"),
    [
        ('id = "demo"', 'id = "de mo"', "error", "plugin.id"),
        ('version = "1.0.0"', 'version = "1"', "error", "three numbers"),
        ('version = "1.0.0"', "version = 1.0.0", "error", "not valid TOML"),
        ("auto_start = true", "timeout = 301", "error", "at most 300"),
        ("auto_start = true", 'startup_failure = "stop"', "error", "fail, ignore, warn"),
        ("auto_start = true", 'auto_start = "yes"', "warning", "without quotes"),
        ("auto_start = true", "autostart = true", "warning", "Did you mean auto_start?"),
        ("enabled = true", "enabled = [1]", "error", "true or false"),
        ('.demo:Demo"', '.demo:Other"', "error", "the class Other"),
        ('.demo:Demo"', '.demo.gone:Demo"', "error", "the module"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_mistake_in_the_manifest_is_found_at_its_line(plugin, old, new, severity, words, newline):
    folder = plugin()
    text = (folder / "plugin.toml").read_text().replace(old, new).replace("\n", newline)
    write_files(folder, {"plugin.toml": "\ufeff" + text})

    found, line, message = only_finding(folder)

    assert (found, line.endswith(new), words in message) == (severity, True, True)


def test_the_second_of_two_panels_is_told_from_the_first(plugin):
    panels = '[[plugin.ui.panel]]\nentry = "README.md"\n[[plugin.ui.panel]]\nentry = "gone.tsx"\n'
    assert only_finding(plugin(manifest=panels))[:2] == ("warning", 'entry = "gone.tsx"')


@pytest.mark.parametrize(
    ("ui", "severity", "words"),
    [
        ('panel = [{title = "Lost"}]', "error", "needs an entry"),
        ('panel = [{mode = "static"}]', "error", "needs an entry"),
        ('enabled = false\npanel = [{entry = "README.md", mode = "vue"}]', "error", "hosted-tsx"),
        ('guide = [{entry = "README.md"}, {entry = "README.md"}]', "warning", "repeats"),
    ],
)
def test_a_mistake_in_a_surface_is_an_error_only_where_neko_refuses_it(plugin, ui, severity, words):
    (finding,) = check_plugin(plugin(manifest=f"[plugin.ui]\n{ui}"))
    assert (finding.severity, words in finding.message) == (severity, True)


def test_a_star_import_and_a_positional_constructor_are_sound(plugin):
    body = "def __init__(self, /, ctx): super().__init__(ctx)"
    assert not list(check_plugin(plugin(top="from plugin.sdk.plugin import *", body=body)))


@pytest.mark.parametrize(
    ("decorator", "words"),
    [
        ('@lifecycle(id="start")', "lifecycle id 'start'"),
        ("@timer_interval(seconds=5)", "needs id"),
        ('@plugin.timer(id="t", seconds=0)', "over 0"),
        ("@plugin_entry", "parentheses"),
        ('@plugin_entry("name")', "keyword arguments"),
        ("@plugin_entry(input_schema={}, params=Model)", "not both"),
        ("@plugin_entry(llm_result_fields=[], fields=Model)", "only one of"),
        ('@plugin_entry(input_schema={"properties": {"a": {"type": "str"}}})', "needs a type"),
    ],
)
def test_a_wrong_decorator_is_an_error(plugin, decorator, words):
    severity, line, message = only_finding(plugin(body=f"{decorator}\nasync def f(self, **_): ..."))
    assert (severity, line, words in message) == ("error", decorator, True)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("@before_entry()\ndef f(self): ...", "hooks"),
        ('@message(id="m")\nasync def f(self, text): ...', "chat messages"),
        ("@plugin_entry()\ndef f(self, **_): ...", "async def"),
        ("@plugin_entry()\nasync def f(self): ...", "_ctx"),
        ("@plugin_entry()\nasync def _f(self, **_): ...", "starting with _"),
        ("@plugin_entry(timeout=900)\nasync def f(self, **_): ...", "300 s"),
        ('@timer_interval(id="t", seconds=N)\ndef f(self): ...', "literal"),
        ('@lifecycle(id="startup")\nasync def f(self): asyncio.create_task(g())', "outlives"),
        ('@lifecycle(id="startup")\nasync def f(self): self.ctx.images.upload(b"")', "upload"),
        ('def f(self): self.push_message(parts=[{"type": "audio", "url": u}])', "audio"),
    ],
)
def test_what_only_nekohost_offers_is_named(plugin, body, words):
    severity, _, message = only_finding(plugin(body=body))
    assert (severity, message.startswith("nekohost only"), words in message) == (
        *("warning", True, True),
    )


@pytest.mark.parametrize(
    ("top", "words"),
    [
        ("import helper", "Import .helper"),
        ("from utils.llm_client import chat", "internal to N.E.K.O"),
        ("import no_such_library", "Add its library"),
        ("from plugin.sdk.plugin import Okay", "has no Okay"),
    ],
)
def test_an_import_that_would_fail_is_found(plugin, top, words):
    _, line, message = only_finding(plugin({"helper.py": ""}, top=top))
    assert (line, words in message) == (top, True)


def test_an_entry_class_is_followed_to_the_module_that_defines_it(plugin):
    files = {
        "__init__.py": "from .core.main import Real as Demo",
        "core/main.py": "\nclass Real(Base): ...",
    }
    assert only_finding(plugin(files)) == (
        *("error", "class Real(Base): ...", "Real needs the decorator @neko_plugin"),
    )


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("config.example.toml", "a = 1\n[plugin]", "[plugin]"),
        ("pyproject.toml", "[project]\ndependencies = ['a b']", "dependencies = ['a b']"),
        ("pyproject.toml", "[tool.neko.build]\nskip = []", "skip = []"),
        ("i18n/ja.json", '{\n"a" 1}', '"a" 1}'),
        ("gbk.py", "x = 1\ny = '插件'".encode("gbk"), "y = '"),
    ],
)
def test_a_mistake_in_another_file_is_found_at_its_line(plugin, name, content, line):
    severity, found, _ = only_finding(plugin({name: content}))
    assert (severity, found.startswith(line)) == ("error", True)


def test_a_secret_that_would_ship_is_pointed_out(plugin):
    assert "looks like a secret" in only_finding(plugin({".env": "KEY=1"}))[2]
