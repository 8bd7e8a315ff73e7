"""Each benchmark times a job beside its baseline, checks its answer, and records the ratio."""

import json
import os
import platform
from pathlib import Path

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

RESULTS = Path(__file__).parents[1] / ".benchmarks" / "ratios.json"
_rows = []
_matrix = {}


class Bench:
    def __init__(self, request):
        self._request = request

    def time(self, name, job, units=1, rounds=7, warm=True):
        """The job's answer, and its best time in nanoseconds a unit."""
        session = self._request.config._benchmarksession
        fixture = BenchmarkFixture(
            self._request.node, add_stats=session.benchmarks.append, logger=session.logger,
            warner=self._request.node.warn, disabled=False, **session.options,
        )  # fmt: skip
        fixture.name = fixture.fullname = f"{self._request.node.name}: {name}"
        answer = fixture.pedantic(job, rounds=rounds, warmup_rounds=int(warm))
        return answer, fixture.stats.stats.min * 1e9 / units

    def faster(self, job, against, ours, theirs, floor=None, aim=None):
        """Record how many times faster ours is."""
        self._record(job, against, ours, theirs, theirs / ours, "faster", floor, aim)

    def within(self, job, against, ours, theirs, limit=None, aim=None):
        """Record how many times as costly ours is."""
        self._record(job, against, ours, theirs, ours / theirs, "the cost", limit, aim)

    def column(self, shape, cells):
        """Record one shape's times, for each verb."""
        _matrix[shape] = cells

    def _record(self, job, against, ours, theirs, ratio, sense, target, aim):
        met = target is None or (ratio >= target if sense == "faster" else ratio <= target)
        _rows.append(
            {"group": self._request.module.__doc__.splitlines()[0].rstrip("."), "job": job,
             "against": against, "ours": ours, "theirs": theirs, "ratio": ratio, "sense": sense,
             "target": target, "aim": aim, "met": met}
        )  # fmt: skip


@pytest.fixture
def bench(request):
    return Bench(request)


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def pytest_terminal_summary(terminalreporter):
    write, group = terminalreporter.write_line, None
    for row in _rows:
        if row["group"] != group:
            write(f"\n### {(group := row['group'])}\n")
            write("| Job | Against | Ours | Theirs | Ratio | Target |\n|---|---|--:|--:|--:|---|")
        target = f"{row['target']:,}x" + " **missed**" * (not row["met"]) if row["target"] else ""
        target += f" (aim {row['aim']:,}x)" if row["aim"] else ""
        cells = [row["job"], row["against"], _figure(row["ours"]), _figure(row["theirs"])]
        write(f"| {' | '.join(cells)} | {_figure(row['ratio'])}x {row['sense']} | {target} |")
    if _matrix:
        write("\n### Function / file / command\n")
        write(f"| | {' | '.join(_matrix)} |\n|---|{'--:|' * len(_matrix)}")
        for verb in next(iter(_matrix.values())):
            cells = (" / ".join(map(_figure, column[verb])) for column in _matrix.values())
            write(f"| {verb} | {' | '.join(cells)} |")
    if _rows:
        write(f"\nNanoseconds a row unless stated; {os.cpu_count()} cores, {platform.machine()}.")
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(json.dumps(_rows, indent=1))
