"""What every model tells the engine. A model is a frozen value; its kernel does the work.

Kernels are imported inside the methods, so that naming a model does not load numba.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import Field, dataclass, field, fields
from typing import TYPE_CHECKING, ClassVar

from fastcv.errors import FastcvError

if TYPE_CHECKING:
    from numpy import ndarray

    from fastcv.kernels.compiler import kernel

LONGEST_PERIOD = 100_000


@dataclass(frozen=True)
class Model:
    """The base of all models. `summary` below is one row a series, as the kernel filled it."""

    name: str = field(default="", kw_only=True)

    has_intervals: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not isinstance(self.name or "", str):
            raise FastcvError(f"name must be text, not {self.name!r}.")
        object.__setattr__(self, "name", self.name or self._default_name())

    def _given_arguments(self) -> list[Field]:
        return [f for f in fields(self) if f.name != "name" and getattr(self, f.name) != f.default]

    def _default_name(self) -> str:
        parts = [type(self).__name__.lower()]
        for argument in self._given_arguments():
            value = getattr(self, argument.name)
            if isinstance(value, bool):
                parts.append(argument.name if value else f"no_{argument.name}")
            elif argument.name in ("window", "refit"):
                parts += [argument.name, str(value)]
            else:
                parts += map(str, value if isinstance(value, tuple) else [value])
        return "_".join(parts)

    @property
    def season(self) -> int:
        """Periods in a seasonal cycle; 1 for none."""
        return int(getattr(self, "period", 1))

    @property
    def fewest(self) -> int:
        """The shortest window, in periods, from which it forecasts every step."""
        return 1

    @property
    def cost(self) -> float:
        """Roughly its time per row over Naive's. It sizes blocks of work, nothing else."""
        return 1.0

    @property
    def summary_size(self) -> int:
        """The length of `Slot.summary`, its common head included."""
        raise NotImplementedError

    def settings(self) -> Sequence[float]:
        """What the kernel finds in `Slot.settings`."""
        return ()

    def specs(self, summary: ndarray) -> Sequence[str | None] | str:
        """The fitted form of each series as text, or one text for all."""
        raise NotImplementedError

    def terms(self, summary: ndarray) -> dict[str, tuple[ndarray, ndarray | None]]:
        """Each coefficient's estimates and standard errors. NaN: not a term of that series."""
        return {}

    def parameters(self, summary: ndarray) -> ndarray | float:
        """How many were estimated, the variance included."""
        from fastcv.kernels.models.protocol import PARAMETERS

        return summary[:, PARAMETERS]

    def sigma2_from(self) -> Model:
        """The model whose residual variance `describe` shows for this one."""
        return self

    def fable_offsets(self, n: ndarray) -> tuple[ndarray | float, ndarray | float]:
        """What fable adds to the Gaussian log-likelihood, and to AIC, AICc and BIC."""
        return 0.0, 0.0


@dataclass(frozen=True)
class Recipe:
    """How a closed-form model's line is found and read. Equal scans run once for all models."""

    scan: kernel
    rows: int  # of working space
    settings: tuple[float, ...] = (0.0,)
    shifted: bool = False  # the scan's values are less the series' first
    walks: bool = False  # variance grows by sigma2 each cycle
    sloped: bool = False
    factor: float = 1.0
    pooled: bool = False  # fitted values use the final means, not the cycle before
    centred: bool = False  # variance is that of the residuals about their mean
    slides: bool = False  # the scan honours a sliding window
    memory: int = 0  # how many periods the scan looks back by itself


@dataclass(frozen=True)
class ClosedForm(Model):
    """A model whose forecast from any origin is a line that one scan finds."""

    def recipe(self, sliding: bool) -> Recipe:
        raise NotImplementedError

    @property
    def summary_size(self) -> int:
        from fastcv.kernels.models.lines import SEASONS
        from fastcv.kernels.simd import LANES

        return SEASONS + 3 * (self.season + LANES)

    def specs(self, summary: ndarray) -> Sequence[str | None] | str:
        shown = [f"{f.name}={getattr(self, f.name)}" for f in self._given_arguments()]
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True)
class Estimated(Model):
    """A model found by numerical search. Its kernel gets all of a series' origins at once."""

    def kernel(self) -> kernel:
        """The entry point, `kernel(tile, slot)`."""
        raise NotImplementedError
