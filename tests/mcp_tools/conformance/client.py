"""`client.py DATA URL`: what a user does with a scenario's server, on the host that serves DATA."""

import json
import os
import sys
import urllib.request

from nekohost.cli.client import Client
from nekohost.support.layout import Layout

ARGUMENTS = {"add_numbers": {"a": 1, "b": 2}}
MAX_SIGN_INS = 3


def use(host, url):
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    oauth = {"clientId": given.get("client_id", ""), "clientSecret": given.get("client_secret", "")}
    host.request("POST", "/api/mcp-servers", {"name": "it", "entry": {"url": url, "oauth": oauth}})
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(MAX_SIGN_INS):
        failures = call_every_tool(host)
        if host.request("GET", "/api/mcp-servers")["servers"][0]["sign_in"] != "needed":
            return failures
        browser.open(host.request("POST", "/api/mcp-sign-ins/it")["url"]).close()
    return ["It still asks for a sign-in."]


def call_every_tool(host):
    plugin = host.request("GET", "/api/plugins/mcp_it?settled=true")
    if plugin["status"] != "running":
        return [plugin["problem"]["message"]]
    replies = [
        host.request("POST", f"/api/call/mcp_it/{entry['id']}", ARGUMENTS.get(entry["id"], {}))
        for entry in plugin["entries"]
        if not entry["id"].endswith(("_resources", "_resource"))
    ]
    return [reply["error"]["message"] for reply in replies if not reply["success"]]


if __name__ == "__main__":
    host = Client.require(Layout(sys.argv[1]))
    try:
        sys.exit("\n".join(use(host, sys.argv[2])) or None)
    finally:
        host.request("DELETE", "/api/mcp-servers/it")
