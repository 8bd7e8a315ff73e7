"""Each benchmark times a job beside its baseline, checks its answer, and records the ratio."""

import compileall
import json
import os
import platform
import statistics
from pathlib import Path

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

RESULTS = Path(__file__).parents[1] / ".benchmarks" / "ratios.json"
_rows = []
_matrices = {}


class Timing(float):
    """The best of several times, which also knows them all."""

    def __new__(cls, times):
        timing = super().__new__(cls, min(times))
        timing.times, timing.median = times, statistics.median(times)
        return timing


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
        return answer, Timing([seconds * 1e9 / units for seconds in fixture.stats.stats.data])

    def in_turn(self, ours, theirs, units, turns=7, rounds=3, their_units=None):
        """Our answer and time, and their time. By turns, both meet the same noise."""
        own, other = [], []
        for turn in range(turns):
            answer, timing = self.time(f"ours {turn}", ours, units, rounds, warm=not turn)
            own += timing.times
            other += self.time(f"theirs {turn}", theirs, their_units or units, rounds, not turn)[
                1
            ].times
        return answer, Timing(own), Timing(other)

    def faster(self, job, against, ours, theirs, floor=None, aim=None):
        """Record how many times faster ours is."""
        self._record(job, against, ours, theirs, theirs / ours, "faster", floor, aim)

    def within(self, job, against, ours, theirs, limit=None, aim=None):
        """Record how many times as costly ours is."""
        self._record(job, against, ours, theirs, ours / theirs, "the cost", limit, aim)

    def column(self, shape, cells):
        """Record one shape's times, for each verb."""
        _matrices.setdefault(self._title, {})[shape] = cells

    @property
    def _title(self):
        return self._request.module.__doc__.splitlines()[0].rstrip(".")

    def _record(self, job, against, ours, theirs, ratio, sense, target, aim):
        met = target is None or (ratio >= target if sense == "faster" else ratio <= target)
        medians = [getattr(time, "median", time) for time in (ours, theirs)]
        at_median = medians[1] / medians[0] if sense == "faster" else medians[0] / medians[1]
        _rows.append(
            {"group": self._title, "job": job, "against": against, "ours": ours, "theirs": theirs,
             "ratio": ratio, "at_median": at_median, "sense": sense, "target": target, "aim": aim,
             "met": met}
        )  # fmt: skip


def pytest_sessionstart():
    """As pip would, or each command might compile its own source first."""
    compileall.compile_dir(RESULTS.parents[1] / "fastcv", quiet=1)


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
            write("| Job | Against | Ours | Theirs | Ratio | Of medians | Target |")
            write("|---|---|--:|--:|--:|--:|---|")
        target = f"{row['target']:,}x" + " **missed**" * (not row["met"]) if row["target"] else ""
        target += f" (aim {row['aim']:,}x)" if row["aim"] else ""
        cells = [row["job"], row["against"], _figure(row["ours"]), _figure(row["theirs"])]
        cells += [f"{_figure(row['ratio'])}x {row['sense']}", f"{_figure(row['at_median'])}x"]
        write(f"| {' | '.join(cells)} | {target} |")
    for title, matrix in _matrices.items():
        write(f"\n### {title}\n")
        write(f"| Function / file / command | {' | '.join(matrix)} |\n|---|{'--:|' * len(matrix)}")
        for job in next(iter(matrix.values())):
            cells = (" / ".join(map(_figure, column[job])) for column in matrix.values())
            write(f"| {job} | {' | '.join(cells)} |")
    if _rows:
        write(f"\nNanoseconds a row unless stated; {os.cpu_count()} cores, {platform.machine()}.")
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(json.dumps(_rows, indent=1))
