"""The models. Each family has a file or a folder, with its description beside its kernels."""

from collections.abc import Sequence
from typing import TypeAlias

from fastcv.models.arima.model import ARIMA
from fastcv.models.base import Model
from fastcv.models.ets.model import ETS
from fastcv.models.intermittent import TSB, Croston, Zero
from fastcv.models.random_walk import Drift, Naive
from fastcv.models.regression.model import Mean, Trend
from fastcv.models.ses import SES

Models: TypeAlias = Sequence[Model | str] | Model | str | None

REGISTRY: dict[str, type[Model]] = {
    kind.__name__.lower(): kind
    for kind in (Mean, Naive, Drift, Trend, SES, Croston, TSB, Zero, ETS, ARIMA)
}
DEFAULT = (Mean(), Naive(), Drift(), Trend())
