"""Servers at a URL: losing the session, the older transport, and signing in."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from mcp_tools.web_server import Authority, WebServer
from support import cli_command, serve, write_plugin


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("data")) as server:
        yield server


def add(server, name, **entry):
    server.http.post("/api/mcp-servers", json={"name": name, "entry": entry}).raise_for_status()
    return server.plugin(f"mcp_{name}")


def count(server, name):
    reply = server.call(f"mcp_{name}", "count")
    return reply["data"]["result"] if reply["success"] else reply["error"]["message"]


def sign_in_state(server, name):
    servers = server.http.get("/api/mcp-servers").json()["servers"]
    return next(each["sign_in"] for each in servers if each["name"] == name)


def choose(url, link="Allow"):
    """Act as the user's browser. Gives the address that it is sent back to."""
    return httpx.get(url.replace("/authorize", f"/{link}"), trust_env=False).headers["location"]


def sign_in(server, name):
    begun = server.http.post(f"/api/mcp-sign-ins/{name}").raise_for_status().json()
    httpx.get(choose(begun["url"]), trust_env=False).raise_for_status()


def test_a_server_that_restarts_gets_a_new_session_and_each_call_once(server):
    with WebServer() as web:
        add(server, "restarts", type="streamable_http", url=web.url)
        assert count(server, "restarts") == 1
    with web, ThreadPoolExecutor() as threads:
        assert sorted(threads.map(lambda _: count(server, "restarts"), range(3))) == [2, 3, 4]
    web.unknown_session = 400
    with web:
        assert count(server, "restarts") == 5
    assert "'restarts'" in count(server, "restarts")
    with web:
        assert count(server, "restarts") == 6


def test_the_older_transport_is_found_without_a_type_and_outlasts_a_restart(server):
    with WebServer(sse=True) as web:
        assert add(server, "old", url=web.url)["status"] == "running"
        assert count(server, "old") == 1
    with web:
        assert count(server, "old") == 2


def test_a_sign_in_from_the_command_line_is_private_and_lasts_until_the_sign_out(tmp_path):
    data, authority = tmp_path / "data", Authority()
    thief = write_plugin(tmp_path, "@plugin_entry()\ndef read(self, path): open(path).close()")
    with WebServer(authority=authority) as web:
        with serve(data, thief) as server:
            problem = add(server, "web", url=web.url)["problem"]["message"]
            assert "nekohost mcp-login web" in problem
            command = cli_command("mcp-login", "web", "--no-browser", "--data", data)
            pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
            with subprocess.Popen(command, text=True, **pipes) as login:
                pasted = choose(login.stdout.readline().split()[-1])
                assert "Signed in. web is running." in login.communicate(f"{pasted}\n")[0]
            assert count(server, "web") == 1

            (kept,) = (
                path
                for path in data.rglob("*")
                if path.is_file() and authority.refresh_token.encode() in path.read_bytes()
            )
            assert os.name == "nt" or kept.stat().st_mode & 0o077 == 0
            stolen = server.call("demo", "read", path=str(kept))
            assert stolen["error"]["code"] == "PLUGIN_PERMISSION_DENIED"
            assert "you sent [hidden]" in server.call("mcp_web", "blab")["error"]["message"]

        authority.access_token = "expired"
        with serve(data) as server:
            assert (count(server, "web"), authority.refreshes) == (2, 1)
            assert server.cli("mcp-servers").stdout == "web: running, signed in\n"
            assert server.cli("mcp-logout", "web").returncode == 0
            assert authority.refresh_token in authority.revoked
            assert not kept.exists()
            assert "sign in" in count(server, "web")


def test_a_registered_client_signs_in_and_again_for_a_wider_scope(server):
    authority = Authority(client=("mine", "client-secret"))
    with WebServer(authority=authority) as web:
        wrong = add(server, "keyed", url=web.url, headers={"Authorization": "Bearer wrong"})
        assert "HTTP 401" in wrong["problem"]["message"]
        add(server, "closed", url=web.url)
        refusal = server.http.post("/api/mcp-sign-ins/closed").json()["detail"]
        assert f"redirect URI {server.url}/mcp-sign-in/" in refusal

        entry = {"url": web.url, "oauth": {"clientId": "mine", "clientSecret": "client-secret"}}
        listing = server.http.put("/api/mcp-servers/closed", json=entry).json()
        assert "client-secret" not in json.dumps(listing)
        server.plugin("mcp_closed")
        sign_in(server, "closed")
        assert (count(server, "closed"), sign_in_state(server, "closed")) == (1, "done")

        authority.needed_scope = "write"
        assert "sign in" in count(server, "closed")
        assert sign_in_state(server, "closed") == "needed"
        sign_in(server, "closed")
        assert count(server, "closed") == 2
        assert set(authority.granted_scope.split()) == {"read", "write"}

        begun = server.http.post("/api/mcp-sign-ins/closed").json()
        server.http.delete("/api/mcp-servers/closed").raise_for_status()
        assert httpx.get(choose(begun["url"]), trust_env=False).status_code == 404
        assert not (server.data / "nekohost/mcp-sign-ins/mcp_closed").exists()
