"""Exponential smoothing in state space form."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fastcv.errors import FastcvError, check_count
from fastcv.models.base import Estimated

if TYPE_CHECKING:
    from numpy import ndarray

    from fastcv.kernels.compiler import kernel

LONGEST_PERIOD = 168

# A component's code in the kernel is its place here: error, trend, season.
_COMPONENTS = (("N", "A", "M"), ("N", "A", "Ad"), ("N", "A", "M"))
_SPEC = re.compile(r"([AM])(N|Ad?)([NAM])")


@dataclass(frozen=True)
class ETS(Estimated):
    """Error, trend and season, fitted by maximum likelihood.

    `spec` names the three, as in `"ANN"` or `"MAdM"`; without it the lowest AICc chooses. In
    cross-validation the model is fitted again when its history has grown by half, or every `refit`
    origins, and its states are updated at every period in between.
    """

    spec: str | None = None
    period: int = 1
    refit: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        check_count("The period of ETS", self.period, most=LONGEST_PERIOD)
        if self.refit is not None:
            check_count("refit", self.refit)
        if self._form()[2] > 0 and self.period == 1:
            raise FastcvError(
                f"spec {self.spec!r} has a season, so it needs its length, such as period=12."
            )
        super().__post_init__()

    def _form(self) -> list[int]:
        if self.spec is None:
            return [-1, -1, -1]
        if not isinstance(self.spec, str) or not (match := _SPEC.fullmatch(self.spec)):
            raise FastcvError(
                "spec must be an error (A, M), a trend (N, A, Ad) and a season (N, A, M), "
                f"such as 'ANN' or 'MAdM', not {self.spec!r}."
            )
        return [names.index(name) for names, name in zip(_COMPONENTS, match.groups(), strict=True)]

    @property
    def fewest(self) -> int:
        _, trend, season = self._form()
        return 3 + (0, 2, 3)[max(trend, 0)] + (self.period if season > 0 else 0)

    @property
    def cost(self) -> float:
        return (300.0 if self.spec else 2000.0) * (1 + self.period / 3)

    @property
    def summary_size(self) -> int:
        from fastcv.kernels.models.ets.entry import STATES

        return STATES + 2 + self.period

    def kernel(self) -> kernel:
        from fastcv.kernels.models.ets.entry import ets

        return ets

    def settings(self) -> Sequence[float]:
        return self.refit or 0, *self._form()

    def specs(self, summary: ndarray) -> Sequence[str | None]:
        from fastcv.kernels.models.ets.entry import FORM, RATES

        def spell(form: list[float]) -> str:
            parts = (names[int(code)] for names, code in zip(_COMPONENTS, form, strict=True))
            return f"ETS({','.join(parts)})"

        forms = summary[:, FORM:RATES].tolist()
        return [None if math.isnan(form[0]) else spell(form) for form in forms]

    def terms(self, summary: ndarray) -> dict[str, tuple[ndarray, ndarray | None]]:
        from fastcv.kernels.models.ets.entry import RATES

        seasons = [f"s[{-lag}]" for lag in range(self.period)]
        names = ["alpha", "beta", "gamma", "phi", "l[0]", "b[0]", *seasons]
        return {name: (summary[:, RATES + i], None) for i, name in enumerate(names)}

    def fable_offsets(self, n: ndarray) -> tuple[ndarray | float, ndarray | float]:
        import numpy as np

        dropped = n * (1 + np.log(2 * np.pi / np.maximum(n, 1)))
        return dropped / 2, -dropped
