"""What a report was asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fastcv.backends import Options
from fastcv.forecasts import Forecasts
from fastcv.metrics.scale import Scale
from fastcv.models import Model
from fastcv.panel.panel import Panel
from fastcv.schemes import Scheme


@dataclass(frozen=True)
class Question:
    """It has the user's forecasts, or else a scheme."""

    panel: Panel
    forecasts: Forecasts | None
    scheme: Scheme | None
    models: tuple[Model, ...]
    metric: str
    alpha: float
    scale: Scale
    by: str | Sequence[str] | None
    options: Options

    @property
    def arguments(self) -> dict[str, Any]:
        """What every verb behind the report is given."""
        shared = {"models": self.models, "metric": self.metric, "scale": self.scale, **self.options}
        if (forecasts := self.forecasts) is None:
            return {**shared, "scheme": self.scheme}
        return {**shared, "forecasts": forecasts}
