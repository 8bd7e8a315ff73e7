"""`Forecasts`: a user's table, and how to read it."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from fastcv.errors import FastcvError, Offence, counted
from fastcv.forecasts.contents import Contents
from fastcv.forecasts.layout import layout_of
from fastcv.forecasts.reading import OpenSource, Source
from fastcv.forecasts.stated import Stated
from fastcv.io.batches import Batches
from fastcv.io.frames import is_distributed
from fastcv.runtime import Runtime


class Forecasts:
    """A table of forecasts, with what its columns do not tell. Print it to see how they are read.

    Args:
        source: A frame, or the path of files or a folder.
        id, time: The table's own names for the data's ids and time. By default the data's names,
            or the usual ones.
        cutoff, h: The last period that a forecast saw, or how many periods ahead it was: a
            column, or one value for the table.
        first: A column of the first periods that were not seen.
        fold: A column of folds. The cutoff is the period before a series' first target in one.
        made_at: A column of times of making. The cutoff is the last period that had ended by then.
        columns: The models of a table with a column for each. Other columns are not read.
        model, value: The columns of names and of forecasts in a table with a row for each model.
        name: What to call a lone model.
        level: The width, in percent, of bounds whose names do not state it.
        quantiles: The probabilities of a column of lists, which otherwise holds samples.
        duplicates: What rows that disagree mean: "error", "sum", "mean" or "last".
        sheet, encoding, decimal: Settle what is ambiguous in a file. By default, the panel's.

    Example:
        >>> import polars as pl
        >>> import fastcv as fc
        >>> table = pl.DataFrame({"week": [4], "made": [3], "plan": [9], "plan_p90": [12]})
        >>> fc.Forecasts(table, time="week", made_at="made")
        Forecasts(1 row)
          week      time of the target
          made      time of making
          plan      point forecast of plan
          plan_p90  quantile 0.9 of plan
    """

    def __init__(
        self,
        source: Any,
        *,
        id: str | Sequence[str] | None = None,
        time: str | None = None,
        cutoff: Any = None,
        h: int | str | None = None,
        first: str | None = None,
        fold: str | None = None,
        made_at: str | None = None,
        columns: str | Sequence[str] | None = None,
        model: str | None = None,
        value: str | None = None,
        name: str | None = None,
        level: float | None = None,
        quantiles: Sequence[float] | None = None,
        duplicates: str = "error",
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> None:
        self.stated = Stated(
            id=_names(id),
            time=time,
            cutoff=cutoff,
            h=h,
            first=first,
            fold=fold,
            made_at=made_at,
            columns=_names(columns),
            model=model,
            value=value,
            name=name,
            level=level,
            quantiles=None if quantiles is None else _several(quantiles),
            duplicates=duplicates,
            sheet=sheet,
            encoding=encoding,
            decimal=decimal,
        )
        self.reader = Source(source)

    @property
    def source(self) -> Any:
        return self.reader.table

    @classmethod
    def of(cls, given: Any, cutoff: Any, h: int | str | None) -> "Forecasts":
        """For the verbs: what they were given as `forecasts`, with their own `cutoff` and `h`."""
        if not isinstance(given, Forecasts):
            return cls(given, cutoff=cutoff, h=h)
        both: dict[str, Any] = {"cutoff": cutoff, "h": h}
        said = {name: value for name, value in both.items() if value is not None}
        if said and given.stated.timings:
            raise FastcvError(
                f"Say once when the forecasts were made: Forecasts has {given.stated.timings[0]}=, "
                f"so leave out {min(said)}=.",
                options=tuple(said),
            )
        forecasts = copy.copy(given)
        forecasts.stated = replace(given.stated, **said)
        return forecasts

    def __repr__(self) -> str:
        if is_distributed(self.source):
            return "Forecasts(on a cluster)"
        try:
            return self._understood()
        except FastcvError as error:
            return f"Forecasts(not understood: {error})"

    def _understood(self) -> str:
        contents = _surveyed(self.reader.open(self.stated, None))
        layout = layout_of(contents, self.stated, None)
        lines = [f"Forecasts({counted(contents.rows, 'row')})"]
        width = max(len(column) for column, _ in layout.roles)
        lines += [f"  {column:{width}}  {role}" for column, role in layout.roles]
        if layout.long:
            lines.append(f"  Models: {', '.join(model.name for model in layout.models)}")
        return "\n".join(lines)


def _surveyed(source: OpenSource) -> Contents:
    """A column of both text and numbers is passed over: only the data can tell if it is an id."""
    keys, contents = source.keys, Contents(source.keys, source.format)
    try:
        found = source.read(Runtime())
        for batch in found.tables if isinstance(found, Batches) else [found]:
            contents.observe(batch)
    except Offence as fault:
        column = fault.words.get("column", "")
        if fault.kind != "bad_number" or column in {*keys.roles, *keys.chosen, *keys.skipped}:
            raise
        return _surveyed(replace(source, keys=replace(keys, skipped=keys.skipped | {column})))
    return contents


def _several(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _names(given: str | Sequence[str] | None) -> tuple[str, ...] | None:
    return None if given is None else tuple(dict.fromkeys(map(str, _several(given))))
