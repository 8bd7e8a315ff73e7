"""`timezone=`: wall-clock times as instants, through the hours that are skipped and repeated."""

from dataclasses import replace

import numpy as np
import polars as pl

from fastcv.calendar import grid, parse_frequency
from fastcv.calendar.zones import localized
from fastcv.columns.distinct import distinct_values, replaced
from fastcv.errors import FastcvError, Offence
from fastcv.panel.options import Policy
from fastcv.panel.rows import Rows
from fastcv.runtime import Runtime


def stamps_in_zone(stamps: pl.Series, zone: str | None) -> pl.Series:
    """Stamps with a zone keep their instant, and those with none their time of day."""
    if zone is None:
        return stamps
    if not isinstance(stamps.dtype, pl.Datetime):
        raise FastcvError(
            f"timezone= is for times of day, but {stamps.name!r} is {stamps.dtype}. Leave it out.",
            options=("timezone",),
        )
    return stamps.dt.convert_time_zone(zone) if stamps.dtype.time_zone else localized(stamps, zone)


def in_stated_zone(rows: Rows, policy: Policy) -> Rows:
    """`rows` must be whole series, in the order of the input."""
    times, zone = rows.times, policy.timezone
    if zone is None:
        return rows
    if not isinstance(times.dtype, pl.Datetime) or times.dtype.time_zone:
        return replace(rows, times=stamps_in_zone(times, zone))
    runtime, wall = Runtime(), grid.integers(times)
    distinct = distinct_values(wall, runtime)
    stamps = pl.Series(distinct).cast(times.dtype)
    earlier = localized(stamps, zone)
    instants = replaced(wall, distinct, grid.integers(earlier), runtime)
    if not _gathers_days(policy, earlier.dtype):
        skipped = (earlier.dt.replace_time_zone(None) != stamps) & (stamps.dt.hour() > 0)
        _refuse_skipped(rows, distinct[skipped.to_numpy()], zone)
        lag = grid.integers(localized(stamps, zone, "latest")) - grid.integers(earlier)
        if lag.any():
            again = _second_time_round(rows, distinct, lag > 0)
            instants[again] += lag[distinct.searchsorted(wall[again])]
    return replace(rows, times=pl.Series(times.name, instants).cast(earlier.dtype))


def _gathers_days(policy: Policy, dtype: pl.DataType) -> bool:
    """Then it does not matter which hour of the night a row belongs to."""
    if policy.resample is None or policy.freq is None:
        return policy.resample is not None
    calendar = parse_frequency(policy.freq, dtype).calendar
    return calendar.step >= calendar.day or calendar.listing is not None


def _refuse_skipped(rows: Rows, skipped: np.ndarray, zone: str) -> None:
    """Meters often write the hour that never was with no value, which does no harm."""
    if not len(skipped):
        return
    wrong = np.flatnonzero(np.isin(grid.integers(rows.times), skipped) & ~np.isnan(rows.values))
    if len(wrong):
        raise Offence(
            "The clocks of {zone} skipped the time of {count}, first {first}. If the times are "
            "in UTC or ignore daylight saving, leave out timezone=.",
            kind="skipped_time",
            count=len(wrong),
            unit="row",
            first=rows.describe(wrong[0]),
            options=("timezone",),
            zone=zone,
        )


def _second_time_round(rows: Rows, distinct: np.ndarray, repeated: np.ndarray) -> np.ndarray:
    """The rows from after the clocks went back, which only the order of the rows can tell."""
    wall, day = grid.integers(rows.times), grid.ticks_a_day(rows.times.dtype)
    twice = distinct[repeated]
    night = np.minimum(twice.searchsorted(distinct - day // 2), len(twice) - 1)
    night = np.where(np.abs(twice[night] - distinct) <= day // 2, twice[night] // day, -(2**31))
    nights = replaced(wall, distinct, night.astype(np.int32), Runtime())
    near = np.flatnonzero(nights > -(2**31))
    frame = pl.DataFrame(
        {
            "row": near,
            "night": rows.grouping.of_rows()[near].astype(np.int64) << 32 | nights[near] + 2**30,
            "wall": wall[near],
            "twice": np.isin(wall[near], twice),
        }
    )
    steps = pl.col("wall").filter(~pl.col("twice")).diff()
    frame = frame.with_columns(
        rises=(steps > 0).any().over("night"), falls=(steps < 0).any().over("night")
    ).filter("twice")
    if len(mixed := frame.filter("rises", "falls")["row"]):
        raise Offence(
            "Daylight saving repeats the time of {count}, first {first}, and the rows are not in "
            "order of time, which alone could tell the two apart. Give the times in UTC.",
            kind="repeated_time",
            count=len(mixed),
            unit="row",
            first=rows.describe(mixed[0]),
        )
    onward = pl.when("falls").then(-pl.col("wall")).otherwise("wall")
    went_back = (onward <= onward.cum_max().shift()).fill_null(False).cum_sum().over("night") > 0
    return frame.filter(went_back != pl.col("falls"))["row"].to_numpy()
