"""Numbers and ids as a reader sees them."""

import math
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"


def number(value: float | None, like: float | None = None) -> str:
    """Three or more significant digits; or as many decimals as `like` needs, to line up."""
    if value is None or not math.isfinite(value):
        return MISSING
    size = abs(like or value)
    if abs(value) >= 1e15 or 0 < size < 1e-5:
        return f"{value:.3g}".replace("-", MINUS)
    decimals = max(0, 2 - math.floor(math.log10(size))) if size else 0
    return f"{value:z,.{decimals}f}".replace("-", MINUS)


def numbers(values: Iterable[float | None]) -> list[str]:
    """A column, with the decimals that its typical value needs."""
    listed = list(values)
    sizes = sorted(abs(value) for value in listed if value and math.isfinite(value))
    return [number(value, sizes[(len(sizes) - 1) // 2] if sizes else None) for value in listed]


def percent(share: float | None, *, signed: bool = False) -> str:
    if share is None or not math.isfinite(share):
        return MISSING
    sign = "+" if signed and abs(share) >= 0.0005 else ""
    decimals = int(0 < abs(share) < 0.0995 or 0.995 <= abs(share) < 1)
    return f"{share:{sign}z,.{decimals}%}".replace("-", MINUS)


def shortened(text: str, most: int) -> str:
    """Cut from the middle, since ids tend to differ at their ends."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\N{HORIZONTAL ELLIPSIS}{text[-((most - 1) // 2) :]}"


def series_name(key: Iterable[Any]) -> str:
    return " / ".join("(none)" if part is None else str(part) for part in key)


def stamp(time: Any) -> str:
    """A day as 5 Jan 2025, with the time of day if it has one; or the number of a period."""
    if not isinstance(time, date):
        return f"period {time}"
    clock = f" {time:%X}".removesuffix(":00") if isinstance(time, datetime) else ""
    return f"{time.day} {time:%b %Y}{clock.removesuffix(' 00:00')}"
