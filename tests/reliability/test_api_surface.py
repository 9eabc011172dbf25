"""Checks that cover every route, so that a new one cannot be forgotten."""

import re

import httpx
from fastapi.routing import APIRoute

from nekohost.server.app import ALL_ROUTERS, PAGE_ROUTERS

PUBLIC = {
    "/health",
    "/ready",
    "/assets/x",
    "/assets/frame/offline/hello",
    "/mcp-sign-in/x",
    "/plugin-ui-sdk/display.js",
    "/plugin/hello/ui",
    "/plugin/hello/ui/",
    "/plugin/hello/ui/x",
    "/plugin/hello/ui-api/locale",
    "/plugin/hello/ui-api/i18n/x.json",
}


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
    pages = server.http.post("/api/plugins/hello/page-access").json()["origin"]
    for method, path in set(requests_to(ALL_ROUTERS)) - set(requests_to(PAGE_ROUTERS)):
        assert server.http.request(method, path, headers={"Origin": pages}).status_code == 403, path
        if not path.startswith("/assets/"):
            assert server.http.request(method, pages + path).status_code in (404, 405), (
                method,
                path,
            )


def test_a_pages_key_opens_its_own_origin_and_plugin_alone(server):
    hello, notes = (
        server.http.post(f"/api/plugins/{it}/page-access").json() for it in ("hello", "notes")
    )
    with httpx.Client(trust_env=False) as client:

        def status(method, url, key):
            headers = {"X-Nekohost-Key": key, "Authorization": f"Bearer {key}"}
            return client.request(
                method, url, headers=headers, params={"nekohost_key": key}
            ).status_code

        assert status("GET", f"{hello['origin']}/plugin/hello/config", hello["key"]) == 200
        for method, path in requests_to(ALL_ROUTERS):
            if method == "GET" and path in PUBLIC:
                continue
            for origin in (server.url, hello["origin"]):
                assert status(method, origin + path, notes["key"]) == 401, (method, origin, path)
            if path.startswith("/plugin/hello/"):
                assert status(method, notes["origin"] + path, notes["key"]) == 403, (method, path)
