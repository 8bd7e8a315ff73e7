"""What a metric is made of: a `Metric` divides two `Sum`s, which a `Loss` adds up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from numpy import ndarray

from fastcv.jit import Bound, Kernel, Struct


class Quantile(NamedTuple):
    """One that a loss reads from a forecast."""

    probability: float
    exact: bool  # null if a user's table lacks it, rather than worked out from its others


class Offered(NamedTuple):
    """The probabilities of the quantiles that the models of a user's table have."""

    shared: tuple[float, ...]  # by all that have any
    of_any: tuple[float, ...]


@dataclass(frozen=True)
class Loss:
    """A kernel that turns a run of forecasts into terms, and adds them to the sums of its state.

    A field of the state that no metric needs is left out, and the kernel skips it.
    """

    needs_spread: ClassVar[bool] = False  # a point forecast is not enough
    derived: ClassVar[bool] = False  # it only names sums, which are made from others afterwards

    @property
    def quantiles(self) -> tuple[Quantile, ...]:
        return ()

    def fitted_to(self, offered: Offered) -> "Loss":
        """Itself, unless it is taken over whatever quantiles a user's forecasts have."""
        return self

    def state(self, sums: Mapping[str, ndarray], quantiles: Sequence[Quantile]) -> Struct:
        """`quantiles` are those that a forecast will have if it has any, in order."""
        raise NotImplementedError

    def kernel(self, *, complete: bool) -> Kernel:
        """In a `complete` run no error is missing, and all go to one cell."""
        raise NotImplementedError

    def after_series(self, state: Struct) -> Bound | None:
        """A kernel of `Cells`, for what can only be worked out from a whole series."""
        return None


class Sum(NamedTuple):
    """A field of a loss's state."""

    loss: Loss
    field: str
    of_errors: bool = False  # it is 0 if all errors are
    # With one scale for a series, the sum is not added up but found as `unscaled / scale ** power`.
    unscaled: "Sum | None" = None
    power: int = 0

    def fitted_to(self, offered: Offered) -> "Sum":
        unscaled = self.unscaled and self.unscaled.fitted_to(offered)
        return self._replace(loss=self.loss.fitted_to(offered), unscaled=unscaled)


@dataclass(frozen=True)
class Metric:
    """`factor * total / (count - left_out)`, or its square root."""

    name: str
    total: Sum
    count: Sum
    left_out: Sum | None = None
    factor: float = 1.0
    rooted: bool = False
    ideal: float | None = None  # for a metric that is not a loss: the value to be nearest to
    of_one_series: bool = False  # null where several are pooled
    plus: "Metric | None" = None  # another quotient, which is added to this one

    @property
    def sums(self) -> tuple[Sum, ...]:
        own = (self.total, self.count, *([self.left_out] if self.left_out else []))
        return (*own, *(self.plus.sums if self.plus else ()))

    @property
    def is_loss(self) -> bool:
        """A mean or a share of one loss, on which lower is better."""
        return self.ideal is None and self.plus is None

    @property
    def power(self) -> float:
        return 0.5 if self.rooted else 1.0

    @property
    def needs_spread(self) -> bool:
        return self.total.loss.needs_spread

    def fitted_to(self, offered: Offered) -> "Metric":
        total, count = self.total.fitted_to(offered), self.count.fitted_to(offered)
        return replace(self, total=total, count=count)

    def divisor(self, sums: Mapping[Sum, ndarray]) -> ndarray:
        return sums[self.count] - sums[self.left_out] if self.left_out else sums[self.count]

    def badness(self, value: ndarray) -> ndarray:
        """What models are ranked by, lowest first."""
        return value if self.ideal is None else abs(value - self.ideal)
