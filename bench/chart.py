"""Draws the README's chart from the last `bench/run`."""

import json
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).parents[1]

rows = json.loads((ROOT / ".benchmarks/ratios.json").read_text())
peers = sorted((r for r in rows if r["job"] == "Frame to result"), key=lambda r: -r["theirs"])
ours = peers[0]["ours"]
times = [*(row["theirs"] for row in peers), ours]
labels = [
    *(f"{r['theirs']:,.0f} ns, {r['ratio']:,.0f} times as long" for r in peers),
    f"{ours:.1f} ns",
]

figure = Figure(figsize=(7.5, 2.6), layout="constrained")
axes = figure.subplots()
colours = ["#aab2bd"] * len(peers) + ["#1f6fb2"]
bars = axes.barh([*(row["against"] for row in peers), "fastcv"], times, color=colours, log=True)
axes.bar_label(bars, labels, padding=4)
axes.set(xlim=(1, max(times) * 1500), xlabel="Nanoseconds a row (log scale; shorter is better)")
axes.set_title("Cross-validating the benchmarks on 50,000 series of 200", loc="left")
axes.spines[["top", "right"]].set_visible(False)
figure.savefig(ROOT / "docs/images/speed.png", dpi=130)
