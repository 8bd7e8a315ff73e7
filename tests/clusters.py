"""What Spark and Dask must both do. A subclass gives `spread` and `collect` as fixtures."""

import re
from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest
from cluster_times import TimesOnCluster
from forecast_tables import HISTORY, LAYOUTS
from grouped_calls import GROUPED, PRODUCTS
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.backends import open_backend
from fastcv.engine.plan import Plan

SALES = (
    fc.demo_panel(24, 40)
    .with_columns(pl.when(pl.int_range(pl.len()) % 53 > 0).then("y"))
    .sample(fraction=0.93, shuffle=True, seed=1)
)
FORECASTS = fc.predict(
    SALES.filter(pl.col("unique_id") > "sku_03"), fc.CV(), models=[fc.SES(), fc.Zero()]
)
CALLS = {
    "evaluate": fc.evaluate,
    "pooled": lambda data: fc.evaluate(data, fc.CV(h=3), by="h"),
    "select": fc.select,
    "predict": lambda data: fc.predict(data, fc.Future(2), levels=[97.5]),
    "fitted": lambda data: fc.predict(data, fc.InSample()),
}


def assert_same(ours, expected):
    keys = [name for name, dtype in expected.schema.items() if not dtype.is_float()]
    assert expected.height
    assert_frame_equal(ours.sort(keys), expected.sort(keys), rel_tol=1e-11, abs_tol=1e-11)


def documented(library):
    page = (Path(__file__).parents[1] / "docs" / "large-data.md").read_text()
    (block,) = (b for b in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if library in b)
    return block


class OnCluster(TimesOnCluster):
    @pytest.fixture
    def check(self, spread, collect):
        def check(call, data, *others, **options):
            ours = call(fc.Panel(spread(data), **options), *map(spread, others))
            assert_same(collect(ours), call(fc.Panel(data, **options), *others))

        return check

    @pytest.mark.parametrize("name", CALLS)
    def test_verbs(self, spread, collect, name):
        assert_same(collect(CALLS[name](spread(SALES))), CALLS[name](SALES))

    @pytest.mark.parametrize("verb", [fc.score, fc.compare, fc.leaderboard])
    def test_forecasts(self, check, verb):
        check(verb, SALES, FORECASTS)

    @pytest.mark.parametrize("layout", ["hubverse", "fable", "lists of samples", "planner"])
    def test_layouts_of_forecasts(self, check, layout):
        table, said = LAYOUTS[layout][:2]

        def call(data, forecasts):
            return fc.compare(data, fc.Forecasts(forecasts, **said), metric="wql", models="naive")

        check(call, HISTORY, table)

    def test_forecasts_that_are_restated(self, check):
        restated = pl.concat([FORECASTS, FORECASTS.with_columns(ses=1.0)[::3]])
        check(lambda d, f: fc.score(d, fc.Forecasts(f, duplicates="last")), SALES, restated)

    def test_a_long_local_table_of_few_series(self, check):
        few = FORECASTS.filter(unique_id="sku_07").drop("y")
        long = few.unpivot(
            ["ses", "zero"], index=["unique_id", "cutoff", "ds"], variable_name="model"
        )
        check(lambda data: fc.score(data, long), SALES)

    def test_forecasts_under_the_usual_names(self, check):
        data = SALES.rename({"unique_id": "sku", "ds": "week"})
        check(fc.score, data, FORECASTS, id="sku", time="week")

    def test_a_calendar_that_the_first_few_series_miss(self, check):
        days = pl.date_range(date(2022, 1, 2), date(2026, 1, 2), eager=True)
        daily = pl.DataFrame({"unique_id": "sku_04x", "ds": days, "y": 1.0})
        check(CALLS["predict"], pl.concat([fc.demo_panel(30, 400), daily]))

    @pytest.mark.parametrize("name", GROUPED)
    def test_groups_and_sums(self, check, name):
        shelved = SALES.with_columns(shelf=pl.col("unique_id").str.tail(1))
        check(GROUPED[name], shelved, FORECASTS, gaps="zero", attributes=["shelf", PRODUCTS])

    def test_winners(self, check):
        check(lambda data: fc.predict(data, fc.Future(1), winners=fc.select(data)), SALES)

    def test_names_rules_and_date_keys(self, check):
        rows = pl.concat([SALES, SALES.head(200).with_columns(y=1.0)]).select(
            store=pl.col("unique_id").str.tail(1).cast(pl.Int32),
            sku="unique_id",
            week=pl.col("ds").dt.strftime("%Y%m%d").cast(pl.Int64),
            units="y",
        )
        names = {"id": ["store", "sku"], "time": "week", "value": "units"}
        check(
            lambda data: fc.evaluate(data, by="store"),
            rows,
            gaps="zero",
            duplicates="last",
            **names,
        )

    def test_names_that_look_like_patterns(self, spread, collect):
        rows = SALES.rename({"unique_id": "*", "y": "^a$"})
        ours = collect(fc.evaluate(fc.Panel(spread(rows), id="*", value="^a$")))
        assert_same(ours.rename({"*": "unique_id"}), fc.evaluate(SALES))

    def test_one_calendar_and_one_end_for_all(self, check):
        lone = pl.DataFrame({"unique_id": list("abcdef"), "ds": SALES["ds"].min(), "y": 1.0})
        rows = pl.concat([SALES.filter(unique_id="sku_01"), lone])
        check(CALLS["predict"], rows, gaps="zero")

    def test_days_through_daylight_saving(self, check):
        days = pl.datetime_range(
            datetime(2024, 3, 20), datetime(2024, 4, 5), time_zone="Europe/Paris", eager=True
        )
        check(CALLS["predict"], pl.DataFrame({"ds": days, "y": range(len(days))}))

    def test_a_wide_table(self, check):
        check(fc.evaluate, SALES.sort("ds").pivot("ds", index="unique_id"), wide=True)

    def test_mistakes_are_refused_at_the_call(self, spread):
        frame = spread(SALES)
        for call, reason in [
            (lambda: fc.evaluate(spread(SALES.drop("y"))), "no column 'y'"),
            (lambda: fc.evaluate(frame, by="store"), "store"),
            (lambda: fc.evaluate(frame, output="scores.csv"), "its own writer"),
            (lambda: fc.score(SALES, frame), "Give the data as one too"),
            (lambda: fc.Panel(frame).keys, "on a cluster"),
        ]:
            with pytest.raises(fc.FastcvError, match=reason):
                call()

    def test_a_task_keeps_to_one_thread(self, spread, collect):
        class Threads(Plan):
            def run(self, block, matched, runtime):
                yield pl.DataFrame({"ours": runtime.threads, "polars": pl.thread_pool_size()})

        assert set(collect(open_backend(spread(SALES)).run(Threads())).rows()) == {(1, 1)}

    def test_the_result_is_lazy(self, spread, collect):
        result = fc.evaluate(
            spread(pl.concat([SALES, SALES.drop_nulls().tail(1).with_columns(y=-1.0)]))
        )
        with pytest.raises(Exception, match="Rows disagree in 1 period"):
            collect(result)
