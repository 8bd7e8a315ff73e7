"""Frequencies, anchors, stray stamps, daylight saving, and the dates that come next."""

import warnings
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from support import one

import fastcv as fc


def series(stamps, name=None):
    frame = one(*range(len(stamps)), ds=stamps)
    return frame if name is None else frame.with_columns(unique_id=pl.lit(name))


def dates(*texts):
    return [date.fromisoformat(text) for text in texts]


def every(interval, count=30, start=datetime(2023, 1, 1), zone=None):
    first = pl.Series([start]).dt.replace_time_zone(zone)[0]
    end = pl.Series([first]).dt.offset_by(
        f"{count * int(interval.rstrip('smhdwoqy'))}{interval.lstrip('0123456789')}"
    )[0]
    return pl.datetime_range(first, end, interval, closed="left", eager=True)


def weekdays(stamps):
    return stamps.filter(stamps.dt.weekday() < 6)


MONTHS = every("1mo").dt.date()
BERLIN = {"start": datetime(2024, 3, 29), "zone": "Europe/Berlin"}
REGULAR = [
    *(
        (freq, every(freq))
        for freq in (
            "1s",
            "15m",
            "1h",
            "6h",
            "90m",
            "1d",
            "3d",
            "1w",
            "2w",
            "4w",
            "1mo",
            "1q",
            "1y",
            "5y",
        )
    ),
    *((freq, every(freq).dt.date()) for freq in ("1d", "1w", "1mo", "2mo", "1q", "2q", "1y")),
    ("1i", pl.Series(range(-5, 9), dtype=pl.Int16)),
    ("10i", pl.Series(range(1900, 2000, 10))),
    ("1h", every("1h") - datetime(2023, 1, 1)),
    ("1h", every("1h").dt.cast_time_unit("ns")),
    ("1d", every("1d", start=datetime(1969, 12, 20, 17, 30)).dt.cast_time_unit("ms")),
    ("1bd", weekdays(every("1d", 33).dt.date())),
    ("1bd", weekdays(every("1d", 33, datetime(2024, 3, 18, 16), "Europe/Berlin"))),
    ("1mo", MONTHS.dt.month_end()),
    ("1mo", MONTHS.dt.offset_by("14d")),
    (
        "1mo",
        pl.select(
            pl.lit(date(2023, 1, 30)).dt.offset_by(pl.format("{}mo", pl.int_range(17)))
        ).to_series(),
    ),
    ("1mo", MONTHS.dt.month_end().dt.add_business_days(0, roll="backward")),
    ("1mo", MONTHS.dt.add_business_days(0, roll="forward")),
    ("1q", every("1q").dt.date().dt.offset_by("-1d")),
    ("1y", every("1y").dt.date().dt.offset_by("-1d").dt.add_business_days(0, roll="backward")),
    ("1d", every("1d", 7, **BERLIN)),
    ("1d", every("1d", 9, **BERLIN).dt.convert_time_zone("UTC")),
    ("1h", every("1h", 5200, **BERLIN)),
    ("1h", every("1h", 5200, **BERLIN).dt.convert_time_zone("UTC")),
    ("6h", every("6h", 20, datetime(2024, 3, 29)).dt.replace_time_zone("Europe/Berlin")),
    ("1w", every("1w", 40, **BERLIN)),
    ("1mo", every("1mo", zone="America/New_York")),
    ("1mo", every("1mo", 20, zone="Europe/London").dt.convert_time_zone("UTC")),
    ("1mo", every("1mo", 20, zone="Europe/Berlin").dt.convert_time_zone("UTC")),
]


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(("freq", "stamps"), REGULAR, ids=[f"{f} {s[0]}" for f, s in REGULAR])
def test_a_regular_calendar_is_found_and_continued(freq, stamps, given):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        panel = fc.Panel(series(stamps[:-2]).reverse(), freq=freq if given else None)
    assert panel.freq == freq
    assert panel.to_frame()["ds"].equals(stamps[:-2], check_dtypes=True)
    assert fc.predict(panel, fc.Future(2))["ds"].to_list() == stamps[-2:].to_list()
    assert fc.score(panel, fc.predict(panel, fc.CV(2)))["n"].to_list() == [2 * len(stamps) - 11] * 4


def test_short_months():
    ends = series(dates("2024-01-31", "2024-02-29", "2024-03-31", "2024-04-30"))
    assert fc.predict(ends, fc.Future(1))["ds"][0] == date(2024, 5, 31)
    business = dates(
        "2024-01-31", "2024-02-29", "2024-03-29", "2024-04-30", "2024-05-31", "2024-06-28"
    )
    assert fc.Panel(series(business)).freq == "1mo"


def test_zoned_future_dates_stay_at_local_midnight():
    future = fc.predict(series(every("1d", 2, **BERLIN)), fc.Future(4))["ds"]
    assert future.dt.hour().to_list() == [0] * 4
    skipped = every("1d", 3, datetime(2018, 11, 1), "America/Sao_Paulo")
    assert fc.predict(series(skipped), fc.Future(2))["ds"].dt.hour().to_list() == [1, 0]


def test_each_series_keeps_its_own_anchor():
    weeks = every("1w", 8).dt.date()
    for stamps in (
        [weeks, weeks.dt.offset_by("3d")],
        [MONTHS, MONTHS.dt.month_end(), MONTHS.dt.offset_by("19d")],
    ):
        data = pl.concat(series(own[:-1], str(k)) for k, own in enumerate(stamps))
        panel = fc.Panel(data)
        assert panel.notices == []
        assert fc.predict(panel, fc.Future(1))["ds"].to_list() == [own[-1] for own in stamps]


@pytest.mark.parametrize("place", [0, 4, 11])
def test_a_rare_stray_moves_to_the_grid(place):
    for stamps in (every("1w", 12).dt.date(), MONTHS[:12], MONTHS[:12].dt.month_end()):
        strayed = stamps.clone().scatter(place, stamps[place] + timedelta(1))
        with pytest.warns(fc.FastcvWarning, match="1 stamp moved"):
            assert fc.Panel(series(strayed)).to_frame()["ds"].equals(stamps)


def test_a_stamp_far_from_the_grid_is_named():
    stamps = every("1w").dt.date()
    with pytest.raises(fc.FastcvError, match=r'first ds 2023-01-25.*freq=.*gaps="ignore"'):
        fc.Panel(series(stamps.scatter(3, date(2023, 1, 25))))


def test_random_instants_fit_no_grid():
    seconds = np.random.default_rng(0).integers(1, 9000, 200).cumsum()
    data = series(pl.from_epoch(pl.Series(seconds)))
    with pytest.raises(fc.FastcvError, match=r'no regular grid.*freq=.*gaps="ignore"'):
        fc.Panel(data)
    future = fc.predict(fc.Panel(data, gaps="ignore"), fc.Future(1))
    assert future["ds", "h", "naive"].rows() == [(None, 1, 199)]


def test_market_holidays():
    data = series(
        dates("2024-01-11", "2024-01-12", "2024-01-16", "2024-01-17", "2024-01-18", "2024-01-19")
    )
    panel = fc.Panel(data)
    assert (panel.freq, panel.notices) == ("1bd", ["1 missing period inside series"])
    consecutive = fc.predict(fc.Panel(data, gaps="ignore"), fc.Future(1))
    assert consecutive["ds", "drift"].rows() == [(date(2024, 1, 22), 6)]


def test_sparse_daily_sales_stay_daily():
    rng = np.random.default_rng(0)
    days = every("1d", 1500).dt.date()
    data = pl.concat(
        series(days.filter(pl.Series(rng.random(1500) < 0.003)), str(k)) for k in range(300)
    )
    assert fc.Panel(data).freq == fc.Panel(data, gaps="zero").freq == "1d"


def test_every_row_is_held_to_the_calendar_that_a_sample_gave():
    days = every("1d", 70).dt.date()
    data = pl.concat(series(days if k == 1 else weekdays(days), f"{k:03}") for k in range(400))
    assert fc.Panel(data).freq == "1d"


def test_a_wrong_frequency_names_the_likely_one():
    with pytest.warns(fc.FastcvWarning, match='look like "1mo"'):
        fc.Panel(series(MONTHS), freq="1d")
    with pytest.raises(fc.FastcvError, match='look like "1d"'):
        fc.Panel(series(every("1d")), freq="1w")
    for freq in ("weekly", "0d", "1h", "1mo2d", 7):
        with pytest.raises(fc.FastcvError, match='Give "1d"'):
            fc.Panel(series(MONTHS), freq=freq)


@pytest.mark.parametrize("gaps", ["missing", "zero"])
@pytest.mark.parametrize(("freq", "year"), [("1m", 2204), ("1m", 1923), ("1d", 2204), ("1d", 9999)])
def test_a_mistyped_year_is_named(freq, year, gaps):
    stamps = every(freq, 100)
    data = pl.concat(
        [
            series(stamps, "a"),
            series(stamps.clone().scatter(50, stamps[50].replace(year=year)), "b"),
        ]
    )
    with pytest.raises(fc.FastcvError, match=f"ds {year}-.* would stretch"):
        fc.Panel(data, gaps=gaps)


def test_cutoffs_fall_back_to_the_period_before():
    scheme = fc.CV(cutoffs=["2023-02-08", date(2023, 2, 5), "2023-03-05", "2031-01-01"])
    found = fc.predict(series(every("1w").dt.date()), scheme)
    assert found["cutoff"].to_list() == dates("2023-02-05", "2023-03-05")


def test_gaps_are_counted_once_when_series_differ_in_their_day():
    ends = MONTHS[:5].dt.month_end()
    data = pl.concat([series(MONTHS[:6], "a"), series(pl.concat([ends[:2], ends[3:]]), "b")])
    assert fc.Panel(data, gaps="zero").notices == ["1 absent period taken as 0"]
