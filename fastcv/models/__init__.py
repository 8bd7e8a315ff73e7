"""The models. Each family has a file or a folder, with its description beside its kernels."""

from collections.abc import Sequence
from typing import TypeAlias

from fastcv.models.arima.model import ARIMA
from fastcv.models.base import Model
from fastcv.models.boxcox import BoxCox
from fastcv.models.combinations.average import Average
from fastcv.models.combinations.best import Best
from fastcv.models.combinations.members import THE_FOUR
from fastcv.models.ets.model import ETS
from fastcv.models.intermittent import TSB, Croston, Zero
from fastcv.models.random_walk import Drift, Naive
from fastcv.models.regression.model import Mean, Trend
from fastcv.models.seasonal.model import Adjusted, Naive2
from fastcv.models.ses import SES
from fastcv.models.theta.model import Theta

Models: TypeAlias = Sequence[Model | str] | Model | str | None

REGISTRY: dict[str, type[Model]] = {
    kind.__name__.lower(): kind
    for kind in (
        Mean, Naive, Drift, Trend, SES, Croston, TSB, Zero, Naive2, Theta, ETS, ARIMA,
        Adjusted, BoxCox, Average, Best,
    )
}  # fmt: skip
DEFAULT = THE_FOUR
