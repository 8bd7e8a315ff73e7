"""The set-up of the scoring driver for one block."""

from collections.abc import Sequence

import numpy as np

from fastcv.columns.stretches import bounds_of, owners, ranges
from fastcv.engine.coverage import coverage_of
from fastcv.engine.cutoffs import Cutoffs
from fastcv.engine.feeding import Feeder
from fastcv.engine.folding import Folding, fold_by_target, target_spans
from fastcv.engine.masking import masked_scoring
from fastcv.engine.score_driver import ScoreDriver, score
from fastcv.engine.scoring import Scoring
from fastcv.engine.traversal import enable, new_traversal, workspace_for
from fastcv.forecasts import BlockForecasts
from fastcv.jit import Bound
from fastcv.jit.buffers import empty, padded, rows
from fastcv.metrics import scale, ties
from fastcv.metrics.owa import reference_kernel
from fastcv.metrics.point import ABSOLUTE, N
from fastcv.metrics.runs import Cells, Run
from fastcv.models.base import Model
from fastcv.models.supplied import Supplied
from fastcv.panel.block import Block
from fastcv.runtime import check_fits


class BlockScorer:
    """The driver, ready for one block.

    `sums` are those of the series in hand, so they stay in cache. What is wanted of them is taken
    away after each series by the kernels given to `run`.
    """

    def __init__(
        self,
        scoring: Scoring,
        block: Block,
        cutoffs: Cutoffs,
        table: BlockForecasts | None = None,
        supplied: Sequence[Supplied] = (),
    ) -> None:
        self.scoring, self.block, self.cutoffs = scoring, block, cutoffs
        self.table, self.supplied = table, supplied
        self.models: list[Model] = [*supplied, *scoring.models]
        self.shown_models = len(self.models)
        self.models += [scoring.reference] if scoring.reference else []
        self.own_rows = scoring.own_rows or cutoffs.in_sample
        sizes = np.maximum(cutoffs.count, 1) if scoring.by_cutoff else np.ones(len(block), np.int64)
        if scoring.by_lead and not cutoffs.total:
            sizes = sizes * cutoffs.lead_count
        self.first_cell = unfolded = bounds_of(sizes)  # of each series, as takers see them
        if scoring.by_target:
            self.first_cell_target, spans = target_spans(cutoffs, block.length)
            self.first_cell, sizes = bounds_of(spans), np.maximum(sizes, spans)
        pitch = padded(int(sizes.max()) * len(self.models))
        fix = "Leave cutoff, time or h out of by=, or score fewer cutoffs."
        check_fits(8 * pitch * len(scoring.sums), "One series' scores", fix, options=("by",))
        sums = rows(len(scoring.sums), pitch, 0.0)
        self.sums = dict(zip(scoring.sums, sums, strict=True))
        self._workspace = workspace_for(
            block,
            cutoffs,
            self.models,
            intervals=scoring.needs_spread,
            quantiles=[wanted.probability for wanted in scoring.quantiles],
        )
        self._traversal = new_traversal(block, cutoffs, self.models, self._workspace)
        error_sums = [ties.ErrorSum(cells=row) for one, row in self.sums.items() if one.of_errors]
        self._driver = ScoreDriver(
            first_cell=unfolded,
            wants_sequences=any(one.of_one_series for one in (scoring.weighing or scoring).metrics),
            keeps_all=table is not None and not self.own_rows,
            gapless=all(model.gapless for model in self.models) and not cutoffs.total,
            sums=sums,
            sum_count=len(sums) - sum(map(scoring.is_rescaled, scoring.sums)),
            pitch=pitch,
            rounding=ties.Rounding(
                n=self.sums[N],
                absolute=self.sums[ABSOLUTE],
                error_sums=error_sums,
                count=len(error_sums),
            ),
        )
        if scoring.dates:
            self._driver.first_target, self._driver.stop_target = scoring.dates.positions(block)
        self._closing = self._set_up_losses(len(supplied))
        self._set_up_scale()
        self._set_up_derived_sums(sums)

    def _set_up_derived_sums(self, sums: np.ndarray) -> None:
        scoring, block, pitch = self.scoring, self.block, sums.shape[1]
        if scoring.reference:
            self._closing.append(reference_kernel(self.sums))
        if scoring.by_target:
            folding = Folding(
                first_cell=self.first_cell,
                first_target=self.first_cell_target,
                sums=sums,
                sum_count=len(sums),
                pitch=pitch,
                spare=empty(pitch),
            )
            self._closing.append(fold_by_target.bound(folding))
        if scoring.weighing:
            self._closing.append(scoring.weighing.kernel(block, self.sums))

    @property
    def out_of_range(self) -> np.ndarray:
        """Which series have no period among the dates that count."""
        if not self.scoring.dates:
            return np.zeros(len(self.block), bool)
        return self._driver.first_target >= self._driver.stop_target

    def _set_up_losses(self, user_models: int) -> list[Bound]:
        """Compile only what the block can need. Return the kernels for the end of a series."""
        scoring, cutoffs, driver = self.scoring, self.cutoffs, self._driver
        states = {
            loss: loss.state({one.field: self.sums[one] for one in own}, scoring.quantiles)
            for loss, own in scoring.added_up.items()
        }
        driver.feeder = feeder = Feeder(
            own_rows=self.own_rows,
            needs_spread=scoring.needs_spread,
            by_lead=scoring.by_lead,
            by_cutoff=scoring.by_cutoff,
            cells=Cells(series=self._traversal.tile.series, models=len(self.models)),
            run=Run(),
            loss_count=len(states),
        )

        def bound(*, complete: bool) -> list[Bound]:
            return [loss.kernel(complete=complete).bound(state) for loss, state in states.items()]

        regular = cutoffs.consecutive and self._workspace.leads == 1
        masked = not (driver.gapless and regular) or self.block.missing.any()
        if masked:
            driver.score_masked = masked_scoring(
                self._traversal, feeder, self._workspace, user_models
            )
            if coverage := coverage_of(self.table, cutoffs, self._workspace):
                driver.score_masked.state.coverage, driver.by_lead_only = coverage, True
        if masked or scoring.by_cutoff:
            feeder.losses = bound(complete=False)
        if driver.gapless and not scoring.by_cutoff:
            feeder.complete_losses = bound(complete=True)
        return list(filter(None, (loss.after_series(state) for loss, state in states.items())))

    def _set_up_scale(self) -> None:
        rule, sums = self.scoring.scale, self.sums
        scaled = [
            scale.ScaledSum(unscaled=sums.get(one.unscaled), scaled=row, power=one.power)
            for one, row in sums.items()
            if one.unscaled
        ]
        if scaled and self.scoring.per_window:
            self._driver.feeder.window_scales = state = scale.new_window_scales(
                self._workspace, rule
            )
            self._driver.find_window_scales = scale.window_scales.bound(state)
        elif scaled:
            in_sample = self.cutoffs.in_sample
            whole = scale.SeriesScale(
                lag=rule.lag,
                from_first_sale=rule.from_first_sale,
                in_sample=in_sample,
                sums=scaled,
                count=len(scaled),
            )
            self._closing.append(scale.scale_series.bound(whole))

    def run(self, *takers: Bound, enabled: np.ndarray | None = None) -> np.ndarray:
        """Score every series. Return the statuses, as [series, model]."""
        driver = self._driver
        driver.after_series = [*self._closing, *takers]
        driver.after_count = len(driver.after_series)
        driver.failed_series = 0
        driver.status = empty((len(self.block), len(self.models)), np.int64)
        if enabled is not None and self.scoring.reference:
            enabled = np.column_stack([enabled, enabled.any(axis=1)])
        enable(self._traversal, enabled)
        score(self._traversal, driver)
        return driver.status[:, : self.shown_models]

    @property
    def user_forecasts(self) -> tuple[int, int]:
        """Where a table's models must share rows: the forecasts scored, and those not."""
        masking = self._driver.score_masked.state
        return masking.shared_forecasts, masking.unshared_forecasts

    @property
    def failed_series(self) -> int:
        return self._driver.failed_series

    def cell_keys(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cell's series; and its cutoff and lead, if cells are by those.

        A cell that is by target has that in the place of its cutoff, and a lead of 0.
        """
        cutoffs, sizes = self.cutoffs, np.diff(self.first_cell)
        series, place = owners(sizes), ranges(0, sizes)
        if self.scoring.by_target:
            return series, self.first_cell_target[series] + place, 0 * place
        j = k = place
        if self.scoring.by_cutoff and self.scoring.by_lead:
            j, k = np.divmod(place, np.maximum(cutoffs.count, 1)[series])
        if cutoffs.total:
            j = cutoffs.lead_count[series] - 1
        cutoff = cutoffs.at(series, k) if self.scoring.by_cutoff else place
        return series, cutoff, cutoffs.lead_at(series, j) if self.scoring.by_lead else place

    def by_cell(self, values: np.ndarray) -> np.ndarray:
        """Values that were taken away series by series, as [cell, model]."""
        models = len(self.models)
        if not self.scoring.by_cutoff:
            return values.reshape(-1, models)[:, : self.shown_models]
        sizes = np.diff(self.first_cell)  # each series' values are [model, cell]
        of_first_model = ranges(self.first_cell[:-1] * models, sizes)
        return values[
            of_first_model[:, None]
            + np.repeat(sizes, sizes)[:, None] * np.arange(self.shown_models)
        ]
