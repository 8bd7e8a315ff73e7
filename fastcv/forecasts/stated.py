"""What a user may say about a table of forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from fastcv.errors import FastcvError, check_choice, check_count
from fastcv.forecasts.patterns import Role

# The ways to say when forecasts were made. Of columns that are not named, the first here is used.
TIMINGS = {
    "cutoff": Role.CUTOFF,
    "h": Role.LEAD,
    "first": Role.FIRST,
    "made_at": Role.MADE_AT,
    "fold": Role.FOLD,
}


@dataclass(frozen=True)
class Stated:
    """The arguments of `Forecasts`."""

    id: tuple[str, ...] | None = None
    time: str | None = None
    cutoff: Any = None
    h: int | str | None = None
    first: str | None = None
    fold: str | None = None
    made_at: str | None = None
    columns: tuple[str, ...] | None = None
    model: str | None = None
    value: str | None = None
    name: str | None = None
    level: float | None = None
    quantiles: tuple[float, ...] | None = None
    duplicates: str = "error"
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        check_choice("duplicates", self.duplicates, ("error", "sum", "mean", "last"))
        for name in ("time", "first", "fold", "made_at", "model", "value", "name"):
            if not isinstance(given := getattr(self, name), str | None):
                raise FastcvError(f"{name} must be a name, not {given!r}.")
        if not isinstance(self.h, str | None):
            check_count("h", self.h)
        if len(self.timings) > 1:
            raise FastcvError(
                "Say once when the forecasts were made, not with both "
                f"{self.timings[0]}= and {self.timings[1]}=.",
                options=self.timings,
            )
        if self.columns is not None and (self.model or self.value or not self.columns):
            raise FastcvError(
                "Give columns= the forecast columns of a wide table, or else model= and value= "
                "the two columns of a long one.",
                options=("columns", "forecast_model", "forecast_value"),
            )
        if self.level is not None and not _all_between([self.level], 1, 100):
            raise FastcvError(f"level is a width in percent, such as 80, not {self.level!r}.")
        if self.quantiles is not None and not _all_between(self.quantiles, 0, 1):
            raise FastcvError(
                f"quantiles must be different probabilities, such as 0.1, not {self.quantiles}."
            )

    @property
    def file_options(self) -> dict[str, Any]:
        """Those that are given, and so replace the panel's."""
        options = {"sheet": self.sheet, "encoding": self.encoding, "decimal": self.decimal}
        return {name: value for name, value in options.items() if value is not None}

    @property
    def timings(self) -> tuple[str, ...]:
        return tuple(name for name in TIMINGS if getattr(self, name) is not None)

    @property
    def chosen(self) -> tuple[str, ...]:
        """The columns, or the models whose names they bear, that are said to be forecasts."""
        return self.columns or (() if self.value is None else (self.value,))


def _all_between(numbers: Sequence[Any], low: float, high: float) -> bool:
    inside = {one for one in numbers if isinstance(one, Real) and low < float(one) < high}
    return 0 < len(inside) == len(numbers)


def option(argument: str) -> str:
    """An argument's name among the `options` of an error, where the data's has the plain one."""
    return f"forecast_{argument}" if argument in ("id", "time", "model", "value") else argument
