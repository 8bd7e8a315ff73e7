"""Adding a series' cells up by the period of their target, whatever their cutoff and lead."""

import numpy as np

from fastcv.engine.cutoffs import Cutoffs
from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.metrics.runs import Cells
from fastcv.models.tiles import series_cutoff


def target_spans(cutoffs: Cutoffs, length: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each series' first target, and how many periods there are from it to the last; 1 at least."""
    series, zeros, some = np.arange(len(length)), 0 * length, cutoffs.count > 0
    first = cutoffs.at(series, zeros) + cutoffs.lead_at(series, zeros)
    last = cutoffs.at(series, cutoffs.count - 1) + cutoffs.lead_at(series, cutoffs.lead_count - 1)
    return first * some, np.maximum((np.minimum(last, length - 1) - first + 1) * some, 1)


class Folding(Struct):
    first_cell: Ints  # of each series, once folded
    first_target: Ints
    sums: Floats  # all of them, as rows of `pitch`
    sum_count: int
    pitch: int
    spare: Floats


@kernel
def fold_by_target(cells: Cells, folding: Folding) -> None:
    """From [model, lead, cutoff] to [model, target], in place."""
    series, spare = cells.series, folding.spare
    earlier, first = folding.first_cell[series.number], folding.first_target[series.number]
    count = folding.first_cell[series.number + 1] - earlier
    already_so = series.lead_count == 1 and series.cutoff_count == count
    for number in range(0 if already_so else folding.sum_count):
        row = folding.sums + number * folding.pitch
        for cell in range(count * cells.models):
            spare[cell] = 0.0
        for model in range(cells.models if series.cutoff_count else 0):
            for j in range(series.lead_count):
                own, size = (
                    row + (model * cells.count + j * series.cutoff_count),
                    series.cutoff_count,
                )
                shift = series.leads[j] - first
                while size and series_cutoff(series, size - 1) + shift >= count:
                    size -= 1
                start = series_cutoff(series, 0)
                if size and series_cutoff(series, size - 1) - start == size - 1:
                    folded = spare + (model * count + start + shift)
                    for k in range(size):
                        folded[k] += own[k]
                else:
                    for k in range(size):
                        spare[model * count + series_cutoff(series, k) + shift] += own[k]
        for cell in range(count * cells.models):
            row[cell] = spare[cell]
    cells.earlier, cells.count, cells.model_stride = earlier, count, count
    cells.size = count * cells.models
