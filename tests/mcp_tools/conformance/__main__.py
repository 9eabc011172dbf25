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
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from mcp_tools.conformance.relay import adding_token
from support import serve

HERE = Path(__file__).parent
VERSION = "0.1.16"
MENDED_IN = {"auth/2025-03-26-oauth-metadata-backcompat": "0.2.0-alpha.12"}
"""In `VERSION` its server names the wrong issuer, which RFC 8414 has a client refuse."""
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
    listing = subprocess.check_output([*suite(VERSION), "list"], cwd=folder, text=True)
    for side, part in zip(("server", "client"), listing.split("Client scenarios"), strict=True):
        yield from ((side, name) for name in re.findall(r"^ +- (\S+)", part, re.MULTILINE))


@contextmanager
def targets(folder):
    """The suite's options for each side."""
    with serve(folder, HERE / "plugin") as server:
        token = server.cli("token", "create", "suite", "--plugins", "conformance").stdout.strip()
        client = shlex.join([sys.executable, str(HERE / "client.py"), str(folder)])
        with adding_token(server.port, token) as port:
            yield {
                "server": ["--url", f"http://127.0.0.1:{port}/mcp"],
                "client": ["--command", client, "--timeout", "90000"],
            }


def suite(version):
    return ["deno", "run", "-q", "--allow-all", f"npm:@modelcontextprotocol/conformance@{version}"]


def run(name, arguments, folder):
    """How many checks have passed, or None if any has failed or warned."""
    with tempfile.TemporaryDirectory() as results:
        command = suite(MENDED_IN.get(name, VERSION))
        command += [*arguments, "--scenario", name, "--output-dir", results]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=180)
        files = Path(results).rglob("checks.json")
        found = Counter(check["status"] for it in files for check in json.loads(it.read_bytes()))
    if done.returncode or found["FAILURE"] or found["WARNING"] or not found["SUCCESS"]:
        print(done.stdout, done.stderr)
        return None
    return found["SUCCESS"]


def main(chosen):
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder, targets(Path(folder)) as target:
        for side, name in scenarios(folder):
            if chosen and name not in chosen:
                continue
            if not chosen and any(fnmatch(name, pattern) for pattern in NOT_OFFERED):
                counts[side, "skipped"] += 1
                continue
            checks = run(name, [side, *target[side]], folder)
            counts[side, "passed" if checks else "failed"] += 1
            counts[side, "checks"] += checks or 0
            print(f"{side} {name}: {'passed' if checks else 'FAILED'}", flush=True)
    for side in target:
        outcomes = (f"{counts[side, it]} {it}" for it in ("passed", "failed", "skipped"))
        print(f"{side}: {', '.join(outcomes)} ({counts[side, 'checks']} checks passed)")
    return counts["server", "failed"] + counts["client", "failed"] > 0


sys.exit(main(sys.argv[1:]))
