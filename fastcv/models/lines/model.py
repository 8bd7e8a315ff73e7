"""The base of the closed-form models: from a scan, and how to read it, to a forecaster."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from fastcv.errors import check_count
from fastcv.jit import Bound, Kernel
from fastcv.jit.buffers import padded
from fastcv.jit.vectors import LANES
from fastcv.models.base import Coefficient, Model
from fastcv.models.lines import fitted, forecasts, variances
from fastcv.models.lines.fitted import LineEstimates
from fastcv.models.lines.forecasts import LineUse
from fastcv.models.lines.scan import Scan
from fastcv.models.lines.variances import Sigma2
from fastcv.models.protocol import Forecast, Forecaster, Workspace
from fastcv.models.restarting import restarting

LONGEST_PERIOD = 100_000


def shared_scan(build: Callable[..., Scan], workspace: Workspace, *arguments: Any) -> Scan:
    """`build(workspace, *arguments)`, made once for all the models that ask for it."""
    key = (build, workspace.in_sample, workspace.intervals, *arguments)
    if key not in workspace.shared:
        workspace.shared[key] = build(workspace, *arguments)
    return workspace.shared[key]


@dataclass(frozen=True)
class ClosedForm(Model):
    """A model whose forecast from any cutoff is a line. A subclass need give only its `scan`."""

    gapless = True
    leads_may_vary = True
    sloped: ClassVar[bool] = False

    def scan(self, workspace: Workspace) -> Scan:
        raise NotImplementedError

    def slides(self, workspace: Workspace) -> bool:
        """Whether the scan honours the workspace's window. If not, it restarts in each."""
        return False

    @property
    def factor(self) -> float:
        return 1.0

    @property
    def widens(self) -> bool:
        """Whether a forecast's variance is more than sigma2."""
        return True

    @property
    def fitted_values(self) -> Kernel:
        return fitted.from_cycle_before

    def find_sigma2(self, workspace: Workspace, use: LineUse, sigma2: Sigma2) -> Bound:
        state = variances.ErrorVariance(use=use, sigma2=sigma2)
        if workspace.in_sample:
            return variances.at_end_from_one_step_errors.bound(state)
        return variances.from_one_step_errors.bound(state)

    def forecaster(self, workspace: Workspace) -> Forecaster:
        if workspace.window and not self.slides(workspace):
            return restarting(self, workspace)
        scan = self.scan(workspace)
        # In a window the series' first value may be an outlier long gone, which would cost digits.
        rebased = self.sloped and not scan.lines.shifted and not workspace.window
        use = LineUse(scan=scan, sloped=self.sloped, factor=self.factor, rebased=rebased)
        # The sweep writes forecasts from every position, whichever are cutoffs.
        room = workspace.periods + 1 if workspace.leads == 1 else workspace.tile_cutoffs
        forecast = workspace.forecast(room, shifted=scan.lines.shifted or rebased)
        variance = {}
        if workspace.intervals and self.has_intervals:
            sigma2 = Sigma2.with_buffers(padded(LANES + workspace.periods), halo=LANES)
            variance = {"sigma2": sigma2, "find_sigma2": self.find_sigma2(workspace, use, sigma2)}
        build = self._in_sample if workspace.in_sample else self._out_of_sample
        return build(workspace, use, forecast, variance)

    def _out_of_sample(
        self, workspace: Workspace, use: LineUse, forecast: Forecast, variance: dict[str, Any]
    ) -> Forecaster:
        state = forecasts.LineForecasts(use=use, forecast=forecast, room=forecast.mean)
        if variance:
            settings = variances.Deviations(
                use=use, widens=self.widens, forecast=forecast, **variance
            )
            state.deviations = variances.deviations.bound(settings)
        if self.sloped:
            predict = forecasts.sloped_forecasts
        elif self.season > 1 or self.factor != 1 or workspace.intervals:
            predict = forecasts.level_forecasts
        else:
            predict = forecasts.flat_forecasts
        return Forecaster(predict=predict.bound(state), forecast=forecast)

    def _in_sample(
        self, workspace: Workspace, use: LineUse, forecast: Forecast, variance: dict[str, Any]
    ) -> Forecaster:
        final = fitted.FinalFit.with_buffers(self.season + LANES)
        estimates = workspace.estimates(
            LineEstimates, value=self.season, when=self.season, uncertainty=self.season
        )
        state = fitted.FittedLines(
            use=use, final=final, estimates=estimates, forecast=forecast, **variance
        )
        return Forecaster(
            predict=self.fitted_values.bound(state),
            rehearse=fitted.rehearse.bound(state),
            forecast=forecast,
        )


@dataclass(frozen=True)
class SeasonalForm(ClosedForm):
    """One of the four benchmarks, with a line for each of `period` seasons."""

    period: int = 1

    def __post_init__(self) -> None:
        check_count("period", self.period, most=LONGEST_PERIOD)
        super().__post_init__()

    def slides(self, workspace: Workspace) -> bool:
        return True

    @property
    def shortest_window(self) -> int:
        return self.period + self.sloped


def slope_of(estimates: LineEstimates, periods: int = 1) -> Coefficient:
    """The change over so many periods."""
    error = (estimates.sigma2 * estimates.slope_variance) ** 0.5
    return Coefficient(estimates.slope * periods, error * periods)
