"""`python -m bench [NAME...]` prints each ratio beside its target, and exits 1 if one is missed."""

import argparse
import asyncio
import compileall
import importlib
import json
import logging
import os
import sys
from pathlib import Path

import nekohost
from bench.measure import Row
from nekohost.support.event_loop import new_event_loop

SUITES = (
    "calls",
    "sdk",
    "footprint",
    "libraries",
    "ai",
    "models",
    "cluster",
    "bridge",
    "sizes",
    "pauses",
    "scale",
    "upkeep",
    "outside",
    "manager",
    "faults",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(SUITES)}")
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(SUITES):
        parser.error(f"there is no benchmark named {', '.join(unknown)}")

    # An installed package has its bytecode; a checkout must not be timed without it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(Path(nekohost.__file__).parents[1], quiet=1)
    # The probe plugin imports this package, and a confined plugin may read what is on the path.
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    logging.basicConfig(level=logging.WARNING)
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        rows = runner.run(_run(arguments.names or SUITES))
    if arguments.json:
        dumped = [{**vars(row), "ratio": row.ratio, "met": row.met} for row in rows]
        arguments.json.write_text(json.dumps(dumped, indent=1))
    return 0 if all(row.met for row in rows) else 1


async def _run(names: list[str] | tuple[str, ...]) -> list[Row]:
    rows = []
    print("| Work | nekohost | Beside | Ratio | Target | |\n|---|---|---|---|---|---|")
    for name in names:
        async for row in importlib.import_module(f"bench.{name}").rows():
            print(_line(row), flush=True)
            rows.append(row)
    return rows


def _line(row: Row) -> str:
    ratio, target = f"{row.ratio:.2f}×", f"≤ {row.at_most:.3g}×" if row.at_most else ""
    if row.faster_by:
        ratio, target = f"{row.ratio:.1f}× faster", f"≥ {row.faster_by:.3g}×"
    peer = f"{row.peer_name}: {_amount(row.peer, row.unit)}"
    verdict = "" if not target else "met" if row.met else "MISSED"
    return (
        f"| {row.work} | {_amount(row.ours, row.unit)} | {peer} | {ratio} | {target} | {verdict} |"
    )


def _amount(value: float, unit: str) -> str:
    if unit == "/s":
        return f"{1 / value:,.0f}/s"
    if unit != "s":
        return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
    value = float(f"{value:.3g}")  # Or 999.7 µs would be shown as 1e+03 µs.
    scale, name = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {name}"


sys.exit(main())
