"""The manager in Chromium: large results, many plugins, and floods.

Each time is taken inside the page, from the user's act until its effect has been painted.
"""

import asyncio
import json
import shutil
import statistics
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from playwright.async_api import Browser, Page, async_playwright

from bench.measure import Row, side_by_side
from bench.processes import PLUGINS, Served, echo_plugins, scratch, served, write_plugin
from bench.scale import tenfold
from bench.sizes import KB, LINEAR, MB

USABLE = 2
"""A page stays usable if it never freezes for longer than this many whole runs of 1 KB take."""

SHAPES = """
import asyncio, functools
from plugin.sdk.plugin import NekoPluginBase, neko_plugin, plugin_entry

@neko_plugin
class Echo(NekoPluginBase):
    @plugin_entry()
    async def text(self, size: int):
        return "猫" * (size // 3)

    @plugin_entry()
    async def nested(self, size: int):
        return [functools.reduce(lambda inner, _: [inner], range(99), [])] * (size // 200)

    @plugin_entry()
    async def fail(self, size: int):
        raise ValueError("word " * (size // 5))

    @plugin_entry(timeout=0)
    async def flood(self, length: int):
        parts = [{"type": "text", "text": "word " * (length // 5)}]
        for _ in range(20):
            for _ in range(200):
                self.logger.info(parts[0]["text"])
                self.push_message(parts=parts, ai_behavior="blind")
            await asyncio.sleep(0.05)
"""

STOPWATCH = """
window.$ = (selector) => document.querySelector(selector);
window.count = (selector) => document.querySelectorAll(selector).length;
window.type = (input, value) => {
  input.value = value;
  input.dispatchEvent(new Event("input"));
};

/** The seconds until `isDone`, and the longest of them in which the page painted nothing. */
window.time = async (act, isDone) => {
  const began = performance.now();
  let [last, freeze] = [began, 0];
  act();
  for (let done = false; !done; last = performance.now()) {
    await new Promise(requestAnimationFrame);
    done = isDone();
    await new Promise((resume) => setTimeout(resume));
    freeze = Math.max(freeze, performance.now() - last);
    if (last - began > 60_000) throw new Error(`Never happened: ${isDone}`);
  }
  return [(last - began) / 1000, freeze / 1000];
};
"""


async def rows() -> AsyncIterator[Row]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with scratch() as folder:
            shapes = write_plugin(folder, "echo", SHAPES)
            async with _manager(browser, PLUGINS / "probe", shapes) as (page, server):
                async for row in _large_things(page, server):
                    yield row
            async for row in _many_plugins(browser, folder):
                yield row


@asynccontextmanager
async def _manager(browser: Browser, *plugins: Path) -> AsyncIterator[tuple[Page, Served]]:
    async with served(*plugins) as server, await browser.new_page(base_url=server.url) as page:
        address = json.loads((server.data / "nekohost" / "address.json").read_bytes())
        await page.add_init_script(STOPWATCH)
        await page.goto(f"/?token={address['token']}")
        yield page, server


async def _time(page: Page, act: str, is_done: str, freezes: list[float] | None = None) -> float:
    """The seconds from `act` until `is_done` is painted. The longest freeze is added to `freezes`."""
    seconds, freeze = await page.evaluate(f"time(() => {{ {act} }}, () => {is_done})")
    if freezes is not None:
        freezes.append(freeze)
    return seconds


async def _large_things(page: Page, server: Served) -> AsyncIterator[Row]:
    async def run(size: int, freezes: list[float] | None = None) -> float:
        await page.get_by_label("size").fill(str(size))
        act = "$('.outcome')?.classList.add('earlier'); $('.entry [type=submit]').click()"
        return await _time(page, act, "$('.outcome:not(.earlier) pre')", freezes)

    async def flood(length: int, freezes: list[float]) -> None:
        await page.evaluate("window.isOver = false")
        watching = asyncio.create_task(_time(page, "", "isOver", freezes))
        await server.json("POST", "/api/call/echo/flood", {"length": length})
        await page.evaluate("setTimeout(() => isOver = true, 600)")
        await watching

    await page.goto("/plugins/probe/entries/rows")
    (small,) = await side_by_side(partial(run, KB))

    def frozen(work: str, freezes: list[float]) -> Row:
        seconds = statistics.median(freezes)
        return Row(f"Manager, longest freeze: {work}", seconds, "a run of 1 KB", small, USABLE)

    for shape, entry in (
        ("rows", "probe/entries/rows"),
        ("one string", "echo/entries/text"),
        ("error message", "echo/entries/fail"),
        ("lists 100 deep", "echo/entries/nested"),
    ):
        await page.goto(f"/plugins/{entry}")
        medium, large = await side_by_side(partial(run, MB), partial(run, 20 * MB, freezes := []))
        work = "Manager, from Run until shown"
        yield Row(f"{work}: 1 MB of {shape}", medium, "1 KB of rows", small)
        yield Row(f"{work}: 20 MB of {shape}", large, "20 times 1 MB", 20 * medium, LINEAR)
        yield frozen(f"20 MB of {shape}", freezes)

    # Small enough to be indented, which makes it a hundred times as long.
    await side_by_side(partial(run, 190 * KB, freezes := []))
    yield frozen("190 KB of lists 100 deep", freezes)

    for view, items in (("logs", "log lines"), ("bus", "bus records")):
        await page.goto(f"/{view}")
        for label, length in (("50 B", 50), ("8 KB", 8 * KB)):
            freezes = []
            for _ in range(3):
                await flood(length, freezes)
            yield frozen(f"4,000 {items} of {label}", freezes)


async def _many_plugins(browser: Browser, folder: Path) -> AsyncIterator[Row]:
    async def show_list(page: Page) -> float:
        await page.goto("/history")
        await page.get_by_text("No runs").wait_for()
        total = await page.locator("option").count() - 1
        return await _time(page, "$('.brand').click()", f"count('article') === {total}")

    async def search_list(page: Page) -> float:
        act = "type($('[type=search]'), 'nothing')"
        hidden = await _time(page, act, "$('.neko-empty')")
        return hidden + await _time(page, "type($('[type=search]'), '')", "!$('.neko-empty')")

    async def open_palette(page: Page) -> float:
        act = "$('.palette-button').click(); setTimeout(() => type($('[role=combobox]'), 'back'))"
        return await _time(page, act, "$('[role=option] [data-name=play]')")

    async def search_palette(page: Page) -> float:
        act = "type($('[role=combobox]'), 'echo7.echo9')"
        seconds = await _time(page, act, "count('[role=option]') === 1")
        await page.keyboard.press("Escape")
        return seconds

    steps = {
        "showing the whole list": show_list,
        "searching it": search_list,
        "opening the palette": open_palette,
        "searching that": search_palette,
    }
    times = {}
    for count in (50, 500):
        plugins = echo_plugins(folder / str(count), count, entries=10)
        async with _manager(browser, plugins) as (page, _):
            times[count] = await side_by_side(*(partial(step, page) for step in steps.values()))
    for work, many, few in zip(steps, times[500], times[50], strict=True):
        yield tenfold(f"Manager, 500 plugins and 5,000 entries: {work}", many, "50 plugins", few)
