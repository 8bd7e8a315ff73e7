"""What Spark and Dask must both do with calendars, order lines and other forms of a panel."""

from datetime import date, datetime

import polars as pl
import pytest
from calendars import AUTUMN_HOURS, CALENDARS, days, hours, months, panel_on

import fastcv as fc

DS = pl.col("ds").dt
DAILY = panel_on(days(date(2024, 1, 3), 45), "abcde")
WEEK_KEYS = panel_on(CALENDARS["weeks"][2], "abc").with_columns(DS.strftime("%G%V").cast(pl.Int64))
SIX_DAYS = [day for day in days(date(2024, 1, 1), 60) if day.weekday() < 6]
PANELS = {
    "fiscal months": (panel_on(CALENDARS["4-5-4"][2]), {}),
    "week keys": (WEEK_KEYS, {"gaps": "zero"}),
    "serial days": (
        DAILY.with_columns(pl.col("ds").cast(pl.Int64) + 25_569),
        {"date_format": "excel"},
    ),
    "calendar": (panel_on(SIX_DAYS[:-5]), {"calendar": SIX_DAYS}),
    "timezone": (panel_on(AUTUMN_HOURS.dt.replace_time_zone(None)), {"timezone": "Europe/Paris"}),
    "resample": (
        panel_on(hours(datetime(2024, 1, 3), 700), "abc")[:-300],
        {"freq": "W-SAT", "resample": "last", "gaps": "zero"},
    ),
    "parts and values": (
        panel_on(months(30)).select(
            "unique_id", year=DS.year(), month=DS.month(), p="y", q=-pl.col("y")
        ),
        {"time": ["year", "month"], "value": ["p", "q"], "gaps": "zero"},
    ),
}


class TimesOnCluster:
    @pytest.mark.parametrize("name", PANELS)
    def test_times(self, check, name):
        data, options = PANELS[name]
        check(lambda panel: fc.predict(panel, fc.Future(2)), data, **options)

    def test_forecasts_of_a_column_for_each_series(self, check):
        data, options = PANELS["parts and values"]
        check(
            fc.score,
            data,
            fc.predict(fc.Panel(data, **options), fc.CV(), models=fc.Naive()),
            **options,
        )

    def test_few_week_keys_are_read_as_the_data_is(self, check):
        log = WEEK_KEYS.filter(pl.col("ds").is_between(202101, 202112)).rename({"y": "m"})
        check(lambda panel, log: fc.score(panel, log, h=1), WEEK_KEYS, log)

    def test_a_mistyped_year(self, spread):
        data = spread(pl.concat([DAILY, DAILY.head(1).with_columns(ds=date(2102, 1, 1))]))
        with pytest.raises(fc.FastcvError, match="2102-01-01 would stretch"):
            fc.evaluate(fc.Panel(data, gaps="zero"))
