"""The manual cannot drift: its examples run, its names are complete, and its links work."""

import doctest
import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pytest

import plugin.sdk as sdk_root
import plugin.sdk.plugin as sdk
from nekohost import Host
from nekohost.cli.main import main
from nekohost.host.manifest import PluginSection, RuntimeSection
from nekohost.host.services.conversation import Conversation
from nekohost.host.signals import Signals
from nekohost.testing import Harness, RunningPlugin
from plugin.sdk.plugin import bus, database, images, logger, push, runtime, settings, state
from support import EXAMPLES, ROOT, remove_plugins, write_files

DOCS = ROOT / "docs"
REFERENCE = [DOCS / "sdk.md", *sorted((DOCS / "sdk").glob("*.md"))]
WALKTHROUGHS = [DOCS / "tutorial.md", DOCS / "testing.md", DOCS / "embedding.md"]

FENCE = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
PROGRAMS = {
    "python": [],
    "pytest": ["-m", "pytest"],
    "nekohost": ["-m", "nekohost"],
    "neko-plugin": ["-c", "from nekohost.cli.author.main import main; raise SystemExit(main())"],
}


class Block(NamedTuple):
    language: str
    file: str
    text: str


def read(page):
    return page.read_text("utf-8")


def blocks(page):
    return [Block(*found) for found in FENCE.findall(read(page))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


# Examples


def reference_examples(page):
    """Each session, with the files of the plugin that the blocks before it make."""
    files, tables = {}, ""
    for block in blocks(page):
        if block.language == "toml":
            tables = block.text
        elif block.language != "pycon":
            files[block.file or "__init__.py"] = block.text
        else:
            manifest = f'[plugin]\nid = "demo"\nentry = "plugin.plugins.demo:Demo"\n{tables}'
            yield {**files, "plugin.toml": manifest}, block.text
            files, tables = {}, ""
    assert not files, "the last example has no session that shows it working"


@pytest.mark.parametrize("page", REFERENCE, ids=name_of)
def test_the_examples_of_the_reference_do_what_they_show(page, neko, tmp_path):
    examples = list(reference_examples(page))
    assert examples
    for number, (files, session) in enumerate(examples):
        plugin = neko.load(write_files(tmp_path / str(number), files))
        names = {"neko": neko, "plugin": plugin}
        test = doctest.DocTestParser().get_doctest(session, names, page.name, str(page), 0)
        assert doctest.DocTestRunner(verbose=False).run(test).failed == 0
        remove_plugins(neko)


@pytest.mark.parametrize("page", WALKTHROUGHS, ids=name_of)
def test_a_reader_who_saves_the_files_and_types_the_commands_sees_the_same(page, tmp_path):
    shutil.copytree(EXAMPLES / "hello", tmp_path / "examples" / "hello")
    folder, typed = tmp_path, 0
    for block in blocks(page):
        if block.file:
            write_files(folder, {block.file: block.text})
        for step in block.text.split("$ ")[1:] if block.language == "console" else ():
            line, _, shown = step.partition("\n")
            program, *arguments = shlex.split(line)
            if program == "cd":
                folder /= arguments[0]
                continue
            command = [sys.executable, *PROGRAMS[program], *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
            assert not shown or done.stdout == shown
            typed += 1
    assert typed


def test_the_examples_pass_strict_mypy(tmp_path, pytestconfig):
    for page in REFERENCE + WALKTHROUGHS:
        for number, block in enumerate(blocks(page)):
            if block.language == "python" and not block.file.startswith("tests/"):
                write_files(tmp_path, {f"{page.stem}_{number}.py": block.text})
    cache = ["--cache-dir", pytestconfig.cache.mkdir("mypy")]
    command = [sys.executable, "-m", "mypy", "--strict", *cache, "."]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout


# Names

PLUMBING = {"adopt_config", "attempt", "bind_to", "replayed_on"}
"""Public only because another module of the SDK or the worker calls them."""


def code_words(*pages):
    """The words that stand in backticks, outside the examples."""
    prose = FENCE.sub("", "".join(map(read, pages)))
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", prose))))


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return {each.name for each in listed if each.kind != each.VAR_KEYWORD} - {"self", "cls"}


def members(cls):
    """The public names that our code gives a class, with the parameters of its methods."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith(("plugin.", "nekohost."))]
    found = set()
    for name, member in (item for base in ours for item in vars(base).items()):
        if not name.startswith("_") and name not in PLUMBING:
            found |= {name, *(parameters(member) if inspect.isfunction(member) else ())}
    return found


def test_every_name_that_the_sdk_exports_is_in_the_reference():
    exported = {name for module in (sdk_root, sdk, runtime) for name in module.__all__}
    assert (exported | members(sdk.NekoPluginBase)) - code_words(*REFERENCE) == set()


ENTRY_DECORATORS = [sdk.plugin_entry, sdk.quick_action, sdk.llm_tool, sdk.hook]
EVENT_DECORATORS = [sdk.lifecycle, sdk.timer_interval, sdk.message, sdk.custom_event, sdk.on_event]
BUS_STORES = [bus.stores.FilteredStore, bus.stores.ConversationStore, bus.stores.MemoryStore]
SUBJECTS = {
    "sdk.md": [sdk.Ok, sdk.Err, sdk.PluginMeta],
    "sdk/entries.md": [*ENTRY_DECORATORS, sdk.PluginRouter, sdk.runs.RunReporting],
    "sdk/events.md": [*EVENT_DECORATORS, sdk.plugin],
    "sdk/config.md": [sdk.PluginConfig, sdk.PluginI18n, sdk.tr, settings.SettingsField],
    "sdk/storage.md": [
        sdk.PluginStore,
        runtime.PluginDatabase,
        database.Session,
        state.PluginState,
    ],
    "sdk/messages.md": [images.Images, sdk.ui.context, sdk.ui.action],
    "sdk/cards.md": [sdk.ChatCard, sdk.PluginView],
    "sdk/bus.md": [*BUS_STORES, bus.BusList, bus.Watcher, bus.Delta],
    "sdk/host.md": [sdk.Plugins, sdk.SystemInfo, sdk.OsActivitySnapshot, logger.PluginLogger],
    "embedding.md": [Host, Conversation],
    "testing.md": [Harness, RunningPlugin],
}


@pytest.mark.parametrize("page", SUBJECTS)
def test_every_method_and_option_is_on_its_page(page):
    names = [
        members(each) if inspect.isclass(each) else parameters(each) for each in SUBJECTS[page]
    ]
    assert set().union(*names) - {"args"} - code_words(DOCS / page) == set()


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("sdk/host.md", members(sdk.PluginContext) - members(sdk.runs.RunReporting)),
        ("sdk/messages.md", {*push.PushOptions.__annotations__}),
        ("embedding.md", {*Signals.__annotations__}),
        ("manifest.md", {*PluginSection.model_fields, *RuntimeSection.model_fields}),
    ],
    ids=["ctx", "push options", "signals", "manifest keys"],
)
def test_every_field_is_on_its_page(page, names):
    assert names - code_words(DOCS / page) == set()


def test_every_command_and_flag_is_on_the_page_of_the_command_line(capsys):
    def help_of(*command):
        with pytest.raises(SystemExit):
            main([*command, "--help"])
        return capsys.readouterr().out

    commands = re.findall(r"^    (\w+)\b", help_of(), re.MULTILINE)
    flags = {flag for name in commands for flag in re.findall(r"--[\w-]+", help_of(name))}
    assert "serve" in commands
    assert {*commands, *flags} - code_words(DOCS / "cli.md") == set()


# Links


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_relative_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in (ROOT / "README.md", *DOCS.rglob("*.md")):
        for link in re.findall(
            r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]+`", "", FENCE.sub("", read(page)))
        ):
            path, _, anchor = unquote(link).partition("#")
            target = Path(page.parent, path) if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{name_of(page)}: {link}")
    assert not broken, "\n".join(broken)
