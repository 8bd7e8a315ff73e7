"""Time zones: wall-clock times as instants, and the zone that stamps in UTC were taken in."""

import zoneinfo
from collections.abc import Iterator
from typing import Literal

import numpy as np
import polars as pl

from fastcv.errors import FastcvError

# One for each usual offset and rule of daylight saving, the likeliest first.
_USUAL = (
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "America/New_York", "America/Chicago"),
    *("America/Denver", "America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland"),
    *("Asia/Shanghai", "Asia/Tokyo", "Asia/Kolkata", "Asia/Bangkok", "Asia/Dubai"),
    *("Europe/Moscow", "America/Sao_Paulo", "America/Santiago", "America/Mexico_City"),
    *("Asia/Jerusalem", "Africa/Cairo", "Australia/Adelaide", "America/Halifax"),
)


def check_zone(zone: object) -> None:
    try:
        pl.Series([0]).cast(pl.Datetime("us")).dt.replace_time_zone(zone or "?")  # type: ignore[arg-type]
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise FastcvError(
            f'timezone={zone!r} is not known. Give a name such as "Europe/Paris".',
            options=("timezone",),
        ) from error


def localized(
    wall: pl.Series, zone: str, repeated: Literal["earliest", "latest"] = "earliest"
) -> pl.Series:
    """Wall-clock times as instants. One that the clocks skipped is taken an hour later."""
    result = wall.dt.replace_time_zone(zone, ambiguous=repeated, non_existent="null")
    if result.null_count() == wall.null_count():
        return result
    later = wall.dt.offset_by("1h")
    return result.fill_null(
        later.dt.replace_time_zone(zone, ambiguous=repeated, non_existent="null")
    )


def on_wall(instants: pl.Series, zone: str) -> pl.Series:
    """The wall-clock times of instants, which are in UTC if they carry no zone."""
    return instants.dt.convert_time_zone(zone).dt.replace_time_zone(None)


def happened_twice(wall: pl.Series) -> bool:
    """Whether the clocks of some usual zone showed each of these times twice."""
    return any((localized(wall, z) != localized(wall, z, "latest")).all() for z in _USUAL)


def zone_of_days(instants: pl.Series) -> str | None:
    """A zone in which these distinct instants all have one time of day; midnight, if any has."""
    clocks = instants.dt.time().unique()
    if len(clocks) > 3:
        return None
    steady = None
    for zone in _candidates(swings=len(clocks) > 1):
        wall = on_wall(instants, zone)
        midnights = localized(wall.dt.truncate("1d"), zone)
        if np.array_equal(midnights.to_physical(), instants.to_physical()):
            return zone
        if steady is None and len(clocks) > 1 and wall.dt.time().n_unique() == 1:
            steady = zone
        if steady and zone == _USUAL[-1]:
            break
    return steady


def _candidates(*, swings: bool) -> Iterator[str]:
    yield from _USUAL
    if swings:
        for zone in sorted(zoneinfo.available_timezones()):
            try:
                check_zone(zone)
            except FastcvError:  # the system's list may be newer than Polars'
                continue
            yield zone
