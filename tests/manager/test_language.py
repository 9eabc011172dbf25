import ast
import io
import json
import re
import zipfile
from typing import get_args

import pytest
from playwright.sync_api import expect
from pydantic_core._pydantic_core import list_all_errors

from browser import assert_accessible, press
from nekohost.support.phrases import PhraseKey
from support import EXAMPLES, ROOT, serve, wait_for, write_files, write_plugin

MESSAGES = ROOT / "web/manager/messages"
TROUBLED = """
    class Order(BaseModel):
        site: AnyUrl

    @plugin_entry()
    async def bake(self, order: Order): ...

    @plugin_entry(timeout=0.05)
    async def slow(self):
        await asyncio.sleep(60)

    @plugin_entry()
    async def refuse(self):
        return Err(SdkError("The oven is cold", code="NOT_FOUND"))

    @plugin_entry()
    async def explode(self):
        raise KeyError("fuse")
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("language") / ("a-long-folder-name-" * 5)
    page = '[[plugin.ui.panel]]\nentry = "gone.tsx"'
    plugins = [
        write_plugin(root, id="raises", module="raise RuntimeError('no kettle')"),
        write_plugin(root, id="imports", module="import kettle_driver"),
        write_plugin(root, id="quits", module="os._exit(3)"),
        write_plugin(root, id="misspelt", manifest="name = Unquoted"),
        write_plugin(root, id="stateful", manifest='[plugin_state]\nbackend = "tape"'),
        write_plugin(
            root,
            TROUBLED,
            id="troubled",
            module="from pydantic import AnyUrl",
            manifest=f"passive = [1]\n{page}",
        ),
    ]
    with serve(root / "data", *plugins, "--examples") as server:
        yield server


@pytest.fixture
def read_in(visit, page, server):
    def read_in(locale, path, server=server):
        page.add_init_script(f"if (top === self) localStorage['nekohost.locale'] = '{locale}'")
        return visit(path, server)

    return read_in


@pytest.mark.parametrize(
    ("locale", "causes"),
    [
        ("en", ["RuntimeError: no kettle (__init__.py, line 5)", "No module named 'kettle_driver'",
                "Plugin 'quits' exited with status 3", "plugin.toml is not valid TOML"]),
        ("ja", ["RuntimeError: no kettle（__init__.py の 5 行目）", "モジュール kettle_driver が",
                "起動中にプロセスが終了コード 3 で", "plugin.toml の 4 行目で"]),
        ("zh-CN", ["RuntimeError: no kettle（__init__.py 第 5 行）", "找不到模块 kettle_driver",
                   "启动过程中，进程已退出，退出码为 3", "plugin.toml 第 4 行"]),
    ],
)  # fmt: skip
def test_the_list_begins_with_why_each_plugin_failed(read_in, locale, causes):
    page = read_in(locale, "/")
    for id, cause in zip(["raises", "imports", "quits", "misspelt"], causes, strict=True):
        summary = page.get_by_role("article", name=id).locator("p")
        expect(summary).to_have_text(re.compile(f"^{re.escape(cause)}"))


def test_a_rare_problem_is_named_by_its_code_above_the_hosts_english(read_in):
    alert = read_in("ja", "/plugins/stateful").get_by_role("alert").first
    expect(alert).to_contain_text("ファイルの内容に問題があります。")
    expect(alert.get_by_text("plugin_state.backend must be")).to_be_visible()


def test_a_failed_start_is_told_in_the_viewers_language_and_keeps_the_english(read_in):
    page = read_in("ja", "/plugins/imports")
    page.get_by_text("詳細（英語）").click()
    expect(page.get_by_text("add it to [project] dependencies")).to_be_visible()
    assert_accessible(page)
    press(page, "起動")
    expect(page.locator(".neko-toast")).to_contain_text("モジュール kettle_driver がありません")
    assert "500" in page.errors.pop()


def test_warnings_are_in_the_viewers_language(read_in):
    main = read_in("zh-CN", "/plugins/troubled/details").get_by_role("main")
    expect(main).to_contain_text("plugin.passive 的值无效")
    expect(main).to_contain_text("指定的页面文件不存在")
    expect(main.get_by_text("gone.tsx")).to_be_visible()


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("slow", "0.05 秒以内に完了しませんでした。"),
        ("refuse", "The oven is cold"),
        ("explode", "プラグインで予期しないエラーが発生しました: 'fuse'"),
    ],
)
def test_a_runs_error_is_translated_but_for_the_plugins_own_words(read_in, entry, text):
    page = read_in("ja", f"/plugins/troubled/entries/{entry}")
    press(page, "実行")
    expect(page.locator(".problem-message").first).to_have_text(text)


def test_a_refused_field_and_a_broken_config_file_are_in_the_viewers_language(read_in, server):
    page = read_in("ja", "/plugins/troubled/entries/bake")
    page.get_by_label("site").fill("not an address")
    press(page, "実行")
    expect(page.get_by_text("正しい URL を入力してください")).to_be_visible()
    write_files(server.data, {"plugins/troubled/config/plugin.toml": "a = 1\nb ="})
    read_in("ja", "/plugins/troubled/config")
    expect(page.get_by_text("plugin.toml の 2 行目で")).to_be_visible()
    (server.data / "plugins/troubled/config/plugin.toml").unlink()


def test_installing_and_uninstalling_speak_the_viewers_language(read_in, tmp_path):
    archive = io.BytesIO()
    files = {"requirements.txt": "", "pyproject.toml": 'project.dependencies = ["pydantic"]'}
    with zipfile.ZipFile(archive, "w") as zipped:
        for file in write_plugin(tmp_path, id="new", files=files).iterdir():
            zipped.write(file, f"new/{file.name}")
    page = read_in("ja", "/")
    dialog = page.get_by_role("dialog")

    def choose(content):
        with page.expect_file_chooser() as chooser:
            press(page, "インストール")
        chooser.value.set_files({"name": "new.zip", "mimeType": "", "buffer": content})

    choose(b"no archive")
    expect(dialog).to_contain_text("new.zip は ZIP ファイルではないか、壊れています。")
    page.keyboard.press("Escape")
    choose(archive.getvalue())
    dialog.get_by_role("button", name="インストール", exact=True).dblclick()
    expect(dialog).to_contain_text("をインストールしました")
    expect(dialog).to_contain_text("requirements.txt は読み込まれません。")
    press(dialog, "起動")
    press(page, "new のその他の操作")
    page.get_by_role("menuitem", name="アンインストール").click()
    press(dialog, "アンインストール")
    expect(page.locator(".neko-toast")).to_contain_text("new をアンインストールしました。")


@pytest.mark.parametrize(
    ("locale", "name", "heading", "field"),
    [("ja", "集中タイマー", "セッションを始める", "時間（分）"), ("zh-CN", "专注计时器", "开始专注", "时长（分钟）")],
)  # fmt: skip
def test_focus_timer_speaks_the_viewers_language(read_in, locale, name, heading, field):
    page = read_in(locale, "/plugins/focus_timer/guide")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.frame_locator("iframe").get_by_role("heading", name=heading)).to_be_visible()
    read_in(locale, "/plugins/focus_timer/entries/start")
    expect(page.get_by_label(field).first).to_be_visible()


def test_a_chosen_language_reaches_other_tabs_and_pushes_and_outlasts_a_restart(visit, tmp_path):
    def refusal(server):
        return server.call("notes", "delete", id="x")["error"]["message"]

    with serve(tmp_path, EXAMPLES / "notes") as server:
        page = visit("/settings", server)
        other = page.context.new_page()
        other.goto(server.url)
        page.get_by_role("radio", name="日本語").click()
        expect(other.get_by_role("heading", level=1)).to_have_text("プラグイン")
        other.close()
        wait_for(lambda: page.title() and "メモ「x」はありません" in refusal(server))
        server.call("notes", "add", text="tea")
        expect(page.locator(".neko-toast")).to_contain_text("メモしました: tea")
        page.goto("about:blank")
    with serve(tmp_path, EXAMPLES / "notes") as server:
        assert "メモ「x」はありません" in refusal(server)


def test_a_view_that_was_opened_during_an_outage_recovers_and_keeps_its_draft(visit, tmp_path):
    folder = write_plugin(tmp_path)
    with serve(tmp_path / "data", folder) as server:
        page = visit("/plugins/demo/details", server)
        page.get_by_label("Memory limit").fill("512")
    page.get_by_role("link", name="Bus").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    with serve(tmp_path / "data", folder, "--port", server.port):
        expect(page.get_by_text("No records")).to_be_visible()
        page.go_back()
        expect(page.get_by_label("Memory limit")).to_have_value("512")
        page.goto("about:blank")
    assert all("Failed to load resource" in error for error in page.errors)
    page.errors.clear()


def test_each_sentence_uses_only_values_that_the_host_gives():
    """The compiler sees to it that every key has its sentences."""
    tables = "".join(file.read_text("utf-8") for file in MESSAGES.parent.rglob("*phrases.ts"))
    parts = re.split(r"^  (\w+): \[", tables, flags=re.M)
    used = {
        key: set(re.findall(r"\{(\w+)\}", text))
        for key, text in zip(parts[1::2], parts[2::2], strict=True)
    }
    assert used.keys() == set(get_args(PhraseKey))
    checked = 0
    for file in (ROOT / "src").rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_bytes())):
            match call:
                case ast.Call(ast.Name("phrase" | "phrased"), [*_, ast.Constant(str(key))]):
                    assert used[key] <= {each.arg for each in call.keywords}, (file, key)
                    checked += 1
    assert checked > 25


def test_the_translated_field_messages_are_those_of_pydantic():
    known = [error["message_template_python"] for error in list_all_errors()]
    translated = re.findall(r'\[\s*"([ -~]+?)",', (MESSAGES / "fields.ts").read_text("utf-8"))
    assert len(translated) > 20
    assert [text for text in translated if not any(it.startswith(text) for it in known)] == []


@pytest.mark.parametrize(
    "example", sorted(EXAMPLES.glob("*/plugin.toml")), ids=lambda it: it.parent.name
)
def test_an_example_has_each_text_in_three_languages(example, server):
    english, japanese, chinese = (
        json.loads((example.parent / f"i18n/{locale}.json").read_bytes())
        for locale in ("en", "ja", "zh-CN")
    )
    assert japanese.keys() == chinese.keys() > english.keys()
    server.plugin(example.parent.name)
    described = server.http.get(f"/api/plugins/{example.parent.name}?locale=ja").json()
    for entry in described["entries"]:
        assert entry["name"] in japanese.values()
        for field in entry["input_schema"]["properties"].values():
            assert {field["title"], field["description"]} <= set(japanese.values())
