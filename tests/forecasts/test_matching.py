"""Rows of forecasts find their series and periods, whatever their order."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import fastcv as fc
from fastcv.forecasts import Forecasts, MatchedForecasts
from fastcv.forecasts.holding import hold
from fastcv.panel.block import NO_MATCH
from fastcv.runtime import Runtime

STEP = 10
SPANS = {"a": (100, 300), "b": (150, 200), "c": (100, 120), "d": (200, 400)}
DATA = pl.DataFrame(
    [(id, ds, 1.0) for id, (first, last) in SPANS.items() for ds in range(first, last + 1, STEP)],
    ["unique_id", "ds", "y"],
    orient="row",
)


def each_series(table, runtime, **said):
    """Each series' id and its matched forecasts."""
    held = hold(Forecasts(table, **said), fc.Panel(DATA), runtime)
    for block, rows in held.with_blocks(runtime):
        matched = MatchedForecasts(rows, held.layout, block, runtime)
        for number, id in enumerate(block.keys["unique_id"]):
            series = slice(number, number + 1)
            yield id, matched.of(series, block[series], runtime.notices)


def placed(id, target, cutoff):
    """A row's cutoff and lead, or why it has none."""
    if id not in SPANS:
        return "unknown_series"
    first, last = SPANS[id]
    if target not in range(first, last + 1, STEP):
        return "target_absent"
    if cutoff < first:
        return "before_first_value"
    position = (cutoff - first) // STEP
    return position, (target - first) // STEP - position


@pytest.mark.parametrize("memory", [None, "50kB"])
@pytest.mark.parametrize("timing", ["cutoff", "h", "one h"])
def test_random_rows(timing, memory):
    rng, size = np.random.default_rng(1), 600
    ids, targets = rng.choice(list("abdx"), size), rng.integers(15, 90, size) * 5
    leads = np.full(size, 2) if timing == "one h" else rng.integers(1, 5, size)
    cutoffs = targets - STEP * leads + (timing == "cutoff") * rng.integers(0, STEP, size)
    told = {"cutoff": {"cutoff": cutoffs}, "h": {"h": leads}, "one h": {}}[timing]
    table = pl.DataFrame({"unique_id": ids, "ds": targets, "m": range(size), **told})
    once = table.select(pl.struct("unique_id", "ds", pl.Series(leads)).is_first_distinct())
    table, ids, targets, cutoffs = (
        table.filter(once.to_series()),
        *(column[once.to_series().to_numpy()] for column in (ids, targets, cutoffs)),
    )
    expected = list(map(placed, ids, targets, cutoffs))
    runtime, seen = Runtime(memory=memory), []
    for id, found in each_series(table, runtime, h=None if told else 2):
        rows = np.flatnonzero(ids == id)
        assert found.column("m").tolist() == table["m"][rows].to_list() and found.owner is None
        assert found.bounds.tolist() == [0, len(rows)]
        assert list(zip(found.cutoff, found.lead, strict=True)) == [
            (NO_MATCH, NO_MATCH) if isinstance(expected[row], str) else expected[row]
            for row in rows
        ]
        seen.append(id)
    assert seen == list(SPANS)
    left_out = Counter(reason for reason in expected if isinstance(reason, str))
    assert {notice.kind: notice.count for notice in runtime.notices} == left_out
    assert len(left_out) == 3


def test_a_long_table_numbers_its_models_as_they_appear():
    table = pl.DataFrame(
        {"unique_id": list("baba"), "ds": 160, "model": list("zymz"), "forecast": range(4)}
    )
    found = dict(each_series(table, Runtime(), cutoff=150))
    assert (found["a"].owner.tolist(), found["b"].owner.tolist()) == ([1, 0], [0, 2])
    assert found["b"].describe(1) == "ds 160 of series unique_id='b'"


def test_targets_must_follow_their_cutoffs():
    table = pl.DataFrame({"unique_id": list("abb"), "ds": 160, "cutoff": [150, 160, 170], "m": 1})
    with pytest.raises(fc.FastcvError, match="cutoff 160, for series unique_id='b'") as caught:
        list(each_series(table, Runtime()))
    assert (caught.value.kind, caught.value.count) == ("target_not_after_cutoff", 2)


@pytest.mark.parametrize("memory", [None, "20kB"])
@pytest.mark.parametrize("form", ["frame", "csv"])
def test_targets_may_be_in_the_datas_several_columns_of_time(form, memory, tmp_path):
    place = pl.int_range(24 * 20, eager=True)
    sales = pl.select(
        unique_id=(place // 24).cast(str),
        year=2022 + place % 24 // 12,
        month=place % 12 + 1,
        y=place,
    )
    log = sales.filter(year=2023).select("unique_id", "year", "month", plan=pl.col("y") + 2)
    if form == "csv":
        log.write_csv(log := tmp_path / "log.csv")
    found = fc.score(fc.Panel(sales, time=["year", "month"]), log, h=1, by=[], memory=memory)
    assert found["model", "n", "mae"].rows() == [("plan", 240, 2)]
