"""Finishing measures: series by series inside the driver, or afterwards for any sums."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastcv.engine.workspace import floats, padded
from fastcv.kernels import finishing
from fastcv.metrics import Measure

COUNTS = ("n", "zeros")
LOSSES = "losses"


def _column(measure: Measure, rows: Mapping[str, np.ndarray], out: np.ndarray) -> finishing.Column:
    return finishing.Column(
        loss=rows[measure.loss],
        count=rows[measure.count],
        left_out=rows[measure.left_out or "none"],
        factor=measure.factor,
        rooted=measure.power == 0.5,
        out=out,
    )


def finish(measure: Measure, sums: Mapping[str, Any]) -> np.ndarray:
    """The measure, in the shape of its sums."""
    shape, size = sums["n"].shape, sums["n"].size
    names = (measure.loss, measure.count, measure.left_out or "none", "out")
    rows = dict(zip(names, np.zeros((4, padded(size))), strict=True))
    for name in rows.keys() & sums.keys():
        rows[name][:size].reshape(shape)[...] = sums[name]
    columns = finishing.Columns(columns=_column(measure, rows, rows["out"]), count=1)
    finishing.finish(columns, finishing.Span(size=size))
    return rows["out"][:size].reshape(shape)


def finished_columns(
    measures: Sequence[Measure], rows: Mapping[str, np.ndarray], cells: int, models: int
) -> tuple[finishing.Columns, dict[str, np.ndarray]]:
    """What the driver needs to turn one series' `rows` into results, and those results by name."""
    size = cells * models
    outs = floats((len(measures) + len(COUNTS)) * padded(size), np.empty).reshape(-1, padded(size))
    rows = {**rows, "none": np.zeros(len(rows["n"])), "alone": np.ones(len(rows["n"]))}
    columns, results = [], {}
    for name, out in zip(COUNTS, outs, strict=False):
        columns.append(finishing.Column(loss=rows[name], whole=True, out=out))
        results[name] = out[:size].view(np.int64).reshape(cells, models)
    for measure, out in zip(measures, outs[len(COUNTS) :], strict=True):
        columns.append(_column(measure, rows, out))
        results[finished_name(measure)] = out[:size].reshape(cells, models)
    return finishing.Columns(columns=columns, count=len(columns)), results


def finished_name(measure: Measure) -> str:
    return f"finished {measure.name}"


def loss_columns(
    measure: Measure, rows: Mapping[str, np.ndarray], series: int, cells: int, models: int
) -> tuple[finishing.Columns, dict[str, np.ndarray]]:
    """From rows by model and origin: each series' sums, and LOSSES, each origin's mean loss."""
    planes = {name: row.reshape(models, -1) for name, row in rows.items()}
    planes["none"] = np.zeros_like(planes["n"])
    mean = replace(measure, power=1.0, count="n" if measure.count == "actual" else measure.count)
    losses = floats(models * padded(cells), np.empty).reshape(models, -1)
    sums = {
        name: np.empty((models, series)) for name in (*COUNTS, "size", measure.loss, measure.count)
    }
    columns = []
    for model in range(models):
        own = {name: plane[model] for name, plane in planes.items()}
        columns.append(_column(mean, own, losses[model]))
        columns += [
            finishing.Column(loss=own[n], summed=True, out=s[model]) for n, s in sums.items()
        ]
    results = {LOSSES: losses, **{name: values.T for name, values in sums.items()}}
    return finishing.Columns(columns=columns, count=len(columns)), results
