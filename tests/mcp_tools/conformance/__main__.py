"""Runs the official MCP conformance suite against a host, as a server and as a client.

    cd tests && python -m mcp_tools.conformance [SCENARIO...]

Deno fetches the suite from npm. docs/mcp.md names the scenarios that do not apply.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

import httpx

from support import serve

HERE = Path(__file__).parent
SUITE = ["deno", "run", "--quiet", "--allow-all", "npm:@modelcontextprotocol/conformance@0.1.16"]
NOT_OFFERED = (
    "logging-*",
    "tools-call-with-logging",
    "completion-*",
    "resources-*",
    "prompts-*",
    "*sampling*",
    "*elicitation*",
    "server-sse-polling",
    "auth/basic-cimd",
    "auth/client-credentials-*",
    "auth/cross-app-access-*",
)


def scenarios(folder):
    listing = subprocess.check_output([*SUITE, "list"], cwd=folder, text=True)
    for side, part in zip(("server", "client"), listing.split("Client scenarios"), strict=True):
        yield from ((side, name) for name in re.findall(r"^ +- (\S+)", part, re.MULTILINE))


def targets(server):
    """The suite sends no token, so it is given the address that a signed-in browser could use."""
    signed_in = httpx.get(
        f"{server.url}/?token={server.token}", headers={"Accept": "text/html"}, trust_env=False
    )
    session = re.search(r'data-session="(.+?)"', signed_in.text)[1]
    client = shlex.join([sys.executable, str(HERE / "client.py"), str(server.data)])
    return {
        "server": ["--url", f"{server.url}/mcp?nekohost_key={session}"],
        "client": ["--command", client, "--timeout", "90000"],
    }


def run(arguments, folder):
    """How many checks have passed, or None if any has failed or warned."""
    with tempfile.TemporaryDirectory() as results:
        command = [*SUITE, *arguments, "--output-dir", results]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        files = Path(results).rglob("checks.json")
        found = Counter(check["status"] for it in files for check in json.loads(it.read_bytes()))
    if done.returncode or found["FAILURE"] or found["WARNING"] or not found["SUCCESS"]:
        print(done.stdout, done.stderr)
        return None
    return found["SUCCESS"]


def main(chosen):
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder, serve(Path(folder), HERE / "plugin") as server:
        target = targets(server)
        for side, name in scenarios(folder):
            if chosen and name not in chosen:
                continue
            if not chosen and any(fnmatch(name, pattern) for pattern in NOT_OFFERED):
                counts[side, "skipped"] += 1
                continue
            checks = run([side, *target[side], "--scenario", name], folder)
            counts[side, "passed" if checks else "failed"] += 1
            counts[side, "checks"] += checks or 0
            print(f"{side} {name}: {'passed' if checks else 'FAILED'}", flush=True)
    for side in target:
        outcomes = (f"{counts[side, it]} {it}" for it in ("passed", "failed", "skipped"))
        print(f"{side}: {', '.join(outcomes)} ({counts[side, 'checks']} checks passed)")
    return counts["server", "failed"] + counts["client", "failed"] > 0


sys.exit(main(sys.argv[1:]))
