"""Whether the models of a user's table have what the metrics need, and what is made up for."""

from collections.abc import Sequence

from fastcv.errors import FastcvError
from fastcv.forecasts import UserModel
from fastcv.metrics.base import Metric, Offered, Quantile
from fastcv.metrics.crps import ENOUGH_QUANTILES
from fastcv.notices import Notices


def fitted_metrics(
    metrics: Sequence[Metric], models: Sequence[UserModel], notices: Notices
) -> tuple[Metric, ...]:
    """The metrics on these models' quantiles. Refuse any that none of them can give."""
    sets = [set(model.quantiles) for model in models if len(model.quantiles) > 1]
    shared = set.intersection(*sets) if sets else set()
    offered = Offered(tuple(sorted(shared)), tuple(sorted(set().union(*sets))))
    fitted = tuple(metric.fitted_to(offered) for metric in metrics)
    for plain, metric in zip(metrics, fitted, strict=True):
        wanted = metric.total.loss.quantiles
        if any(one.probability != 0.5 for one in wanted):
            _check(metric.name, wanted, models, notices)
        if metric != plain and wanted[0].exact and len(wanted) < len(offered.of_any):
            listed = ", ".join(f"{one.probability:g}" for one in wanted)
            notices.remark("shared_quantiles", f"{metric.name} is of the quantiles {listed} only")
    return fitted


def can_give(model: UserModel, wanted: Quantile) -> bool:
    """Any model has a median: its point forecast, if no other."""
    if wanted.probability == 0.5 or wanted.probability in model.quantiles or model.samples:
        return True
    return not wanted.exact and (len(model.quantiles) >= ENOUGH_QUANTILES or is_one_interval(model))


def is_one_interval(model: UserModel) -> bool:
    """Then its distribution is taken as normal, if the rows bear that out."""
    return len(model.quantiles) == 3 and len(model.levels) == 1


def _check(
    metric: str, wanted: Sequence[Quantile], models: Sequence[UserModel], notices: Notices
) -> None:
    able = [model for model in models if all(can_give(model, one) for one in wanted)]
    if not able:
        raise _lack(metric, wanted, models[0])
    for model in models:
        if model not in able:
            text = f"{model.name} has no interval for some metrics, which are null"
            notices.remark("no_interval", text)
        elif len(wanted) == 1 and not (model.samples or wanted[0].probability in model.quantiles):
            how = "taken from a normal distribution" if is_one_interval(model) else "interpolated"
            notices.remark("assumed_normal", f"the quantiles that {model.name} lacks are {how}")


def _lack(metric: str, wanted: Sequence[Quantile], model: UserModel) -> FastcvError:
    if model.lacks_level:
        fix = "Give the width of the table's bounds with level= of Forecasts, such as level=80."
    elif not wanted[0].exact:
        fix = f"Add samples, {ENOUGH_QUANTILES} quantiles or more, or {_bounds(model, 95)}."
    elif len(wanted) == 2:
        fix = f"Add the columns {_bounds(model, 100 - 200 * wanted[0].probability)}."
    else:
        fix = f"Add samples, quantiles such as '{model.name}_q0.1', or {_bounds(model, 80)}."
    return FastcvError(
        f"The metrics need intervals that the forecasts lack, for {metric}. {fix}",
        kind="no_interval",
        options=("level",) if model.lacks_level else (),
    )


def _bounds(model: UserModel, level: float) -> str:
    return f"'{model.name}-lo-{level:g}' and '{model.name}-hi-{level:g}'"
