"""`python -m bench.chart ROWS.json OUT.svg` draws the calls beside the official MCP SDK."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

OURS, PEER, INK = "#6d5ae0", "#b8bcc8", "#30323d"


def main(source: Path, target: Path) -> None:
    rows = [
        row
        for row in json.loads(source.read_text())
        if row["peer_name"] in ("mcp stdio", "mcp HTTP") and row["work"].endswith("p50")
    ]
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 10, "text.color": INK})
    figure, axes = plt.subplots(figsize=(7.5, 0.55 * len(rows) + 1), layout="constrained")
    for key, label, color, shift in [
        ("ours", "nekohost", OURS, -0.2),
        ("peer", "MCP SDK", PEER, 0.2),
    ]:
        places = [place + shift for place in range(len(rows))]
        bars = axes.barh(places, [row[key] * 1e3 for row in rows], 0.38, color=color, label=label)
        axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.set_yticks(
        range(len(rows)), [row["work"].removesuffix(", p50").replace("`", "") for row in rows]
    )
    axes.set_xlabel("Median milliseconds for one call (less is better)")
    axes.invert_yaxis()
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(
        target, metadata={"Date": None, "Creator": None} if target.suffix == ".svg" else None
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
