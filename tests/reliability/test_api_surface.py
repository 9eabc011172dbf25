"""Checks that cover every route, so that a new one cannot be forgotten."""

import re
import shutil
import subprocess
import sys

import httpx
import pytest
from fastapi.routing import APIRoute

from nekohost.server.app import ALL_ROUTERS, PAGE_ROUTERS
from support import EXAMPLES, serve

PUBLIC = {
    "/health",
    "/assets/x",
    "/plugin/hello/ui",
    "/plugin/hello/ui/",
    "/plugin/hello/ui/x",
    "/plugin/hello/ui-api/locale",
    "/plugin/hello/ui-api/i18n/x.json",
}
# Streams never end. The model's routes connect to, and the installer reads, whatever they are given.
NOT_FUZZED = r"/events$|/stream$|^/mcp|^/api/(chat|model|companion|mcp|packages)"


def requests_to(routers):
    def walk(routes):
        for route in routes:
            if hasattr(route, "path"):
                yield route
            else:
                yield from walk(route.original_router.routes)

    for route in walk([route for router in routers for route in router.routes]):
        path = re.sub(r"\{[^}]+\}", "x", route.path.replace("{plugin_id}", "hello"))
        methods = route.methods if isinstance(route, APIRoute) else ("GET", "POST")
        yield from ((method, path) for method in methods if method != "HEAD")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    plugins = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("code") / "examples")
    with serve(tmp_path_factory.mktemp("data"), plugins) as server:
        yield server


def test_every_route_refuses_a_missing_token_and_a_foreign_origin_or_host(server):
    every = [*requests_to(ALL_ROUTERS), ("GET", "/openapi.json")]
    assert len(every) > 40
    with httpx.Client(base_url=server.url, trust_env=False) as stranger:
        for method, path in every:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                refused = stranger.request(method, path, headers=headers).status_code == 401
                assert refused != (method == "GET" and path in PUBLIC), (method, path)
            for foreign in (
                {"Origin": "http://example.test"},
                {"Host": f"example.test:{server.port}"},
            ):
                assert server.http.request(method, path, headers=foreign).status_code == 403, (
                    method,
                    path,
                )


def test_the_origin_of_plugins_pages_reaches_no_management_route(server):
    pages = f"http://127.0.0.1:{(server.data / 'nekohost' / 'pages-port').read_text().strip()}"
    for method, path in set(requests_to(ALL_ROUTERS)) - set(requests_to(PAGE_ROUTERS)):
        assert server.http.request(method, path, headers={"Origin": pages}).status_code == 403, path
        if not path.startswith("/assets/"):
            assert server.http.request(method, pages + path).status_code in (404, 405), (
                method,
                path,
            )


def test_schemathesis_finds_no_server_error(server, tmp_path, long_run):
    (tmp_path / "schemathesis.toml").write_text(
        '[dictionaries.plugins]\nvalues = ["hello", "notes"]\n'
        '[parameters]\nplugin_id = { dictionary = "plugins", probability = 0.8 }\n'
    )
    command = [
        *(sys.executable, "-Xutf8", "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {server.token}", "--checks", "not_a_server_error"),
        *("--exclude-path-regex", NOT_FUZZED, "--phases", "fuzzing", "--seed", "1"),
        *("--max-examples", "200" if long_run else "10", "--generation-database", "none"),
    ]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, encoding="utf-8", errors="replace"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"\d+ generated", done.stdout)
