"""Chromium for tests. A conftest.py gets the fixtures with `from browser import chromium, page`.

Playwright's sync API keeps an event loop running while the browser is open, so a module that uses
these fixtures cannot also hold async tests.
"""

from pathlib import Path

import pytest

from support import program

AXE = Path(__file__).parents[1] / "web/node_modules/axe-core/axe.min.js"
TIMEOUT_MS = 20_000


@pytest.fixture(scope="module")
def chromium():
    path = program("chromium")
    # Imported here, so that the tests beside these run where Playwright cannot be loaded.
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(chromium):
    """A tab in a fresh profile. The test fails if it leaves anything in `page.errors`.

    That list gathers console errors and uncaught exceptions from every frame. A test that causes
    one on purpose checks the list and clears it.
    """
    context = chromium.new_context(locale="en-US", reduced_motion="reduce")
    context.set_default_timeout(TIMEOUT_MS)
    page = context.new_page()
    page.errors = []

    def note_error(message):
        if message.type == "error":
            page.errors.append(f"{message.text} ({message.location['url']})")

    page.on("console", note_error)
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    yield page
    errors = list(page.errors)
    context.close()
    assert errors == []


def sign_in(page, server):
    """Open the manager of a `Server` or an `Address` by its token."""
    page.goto(f"{server.url}/?token={server.token}")


def assert_accessible(frame):
    """Fail on any serious or critical axe-core finding in this page or frame alone."""
    if not frame.evaluate("'axe' in window"):
        frame.evaluate(f"() => {{ {AXE.read_text('utf-8')} }}")
    violations = frame.evaluate(
        "axe.run({iframes: false, preload: false, resultTypes: ['violations']})"
        ".then((results) => results.violations)"
    )
    findings = [
        f"{violation['id']}: {node['html'][:200]}\n{node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not findings, "\n\n".join(findings)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()
