"""Stamps on the calendars that firms use, made without fastcv."""

from datetime import date, datetime, timedelta

import polars as pl


def days(first, count, step=1):
    return [first + timedelta(step * k) for k in range(count)]


def months(count, day=1, year=2021):
    return [date(year + k // 12, k % 12 + 1, day) for k in range(count)]


def month_ends(count):
    return [first - timedelta(1) for first in months(count + 1)[1:]]


def fiscal_months(weeks, year_starts):
    """A 53rd week joins the last period."""
    offsets = [sum((weeks * 4)[:period]) for period in range(12)]
    return [start + timedelta(weeks=offset) for start in year_starts for offset in offsets]


def hours(first, count, zone=None):
    start = pl.Series([first]).dt.replace_time_zone(zone)[0]
    return pl.Series([start] * count) + pl.Series([timedelta(hours=k) for k in range(count)])


def midnights_in_utc(dates, zone):
    return (
        pl.Series(dates)
        .cast(pl.Datetime("us"))
        .dt.replace_time_zone(zone)
        .dt.convert_time_zone("UTC")
    )


def panel_on(stamps, names="ab"):
    """Each series counts 0, 1, 2, ..., from its own hundred thousand."""
    return pl.concat(
        pl.DataFrame({"unique_id": name, "ds": stamps, "y": range(len(stamps))}).with_columns(
            pl.col("y") + 1e5 * k
        )
        for k, name in enumerate(names)
    )


# The years of the US National Retail Federation's calendar; 2023 has 53 weeks.
NRF_YEARS = [
    date(2021, 1, 31),
    date(2022, 1, 30),
    date(2023, 1, 29),
    date(2024, 2, 4),
    date(2025, 2, 2),
]
ISO_YEARS = [date.fromisocalendar(year, 1, 1) for year in range(2018, 2023)]
WEEKDAYS = [day for day in days(date(2024, 1, 1), 150) if day.weekday() < 5]
AUTUMN_HOURS = hours(datetime(2024, 10, 25), 100, "Europe/Paris")

# A name; the frequency and season that must be found; and the stamps.
CALENDARS = {
    "days": ("1d", 7, days(date(2023, 12, 1), 90)),
    "weeks": ("1w", 52, days(date(2019, 12, 30), 110, 7)),
    "months": ("1mo", 12, months(40)),
    "month ends": ("1mo", 12, month_ends(40)),
    "quarters": ("1q", 4, months(60)[::3]),
    "business days": ("1bd", 5, WEEKDAYS),
    "1st and 15th": ("half-month", 24, sorted(months(24) + months(24, 15))),
    "1st and 16th": ("half-month", 24, sorted(months(24) + months(24, 16))),
    "15th and last": ("half-month", 24, sorted(months(24, 15) + month_ends(24))),
    "5th and 20th": ("half-month", 24, sorted(months(24, 5) + months(24, 20))),
    "paydays": (
        "half-month",
        24,
        [d - timedelta(max(d.weekday() - 4, 0)) for d in sorted(months(24, 15) + month_ends(24))],
    ),
    "4-5-4": ("4-5-4", 12, fiscal_months((4, 5, 4), NRF_YEARS)),
    "4-4-5": ("4-4-5", 12, fiscal_months((4, 4, 5), ISO_YEARS)),
    "5-4-4": ("5-4-4", 12, fiscal_months((5, 4, 4), ISO_YEARS)),
    "4-4-5 by its ends": (
        "4-4-5",
        12,
        [start - timedelta(1) for start in fiscal_months((4, 4, 5), ISO_YEARS)[1:]],
    ),
    "4-4-5 with no 53rd week": (
        "4-4-5",
        12,
        fiscal_months((4, 4, 5), days(date(2010, 1, 4), 9, 364)),
    ),
    "first Fridays": (
        "weekday-of-month",
        12,
        [first + timedelta((4 - first.weekday()) % 7) for first in months(60)],
    ),
    "zoned hours": ("1h", 24, AUTUMN_HOURS),
    "midnights in UTC": ("1d", 7, midnights_in_utc(days(date(2024, 3, 1), 60), "Europe/Berlin")),
    "weekdays in UTC": ("1bd", 5, midnights_in_utc(WEEKDAYS, "Europe/Berlin")),
    "weekdays of Tokyo in UTC": ("1bd", 5, midnights_in_utc(WEEKDAYS, "Asia/Tokyo")),
    "months in UTC": ("1mo", 12, midnights_in_utc(months(28), "America/New_York")),
}
