"""Where a series' sums go, and how a run of forecasts gets there.

A series has one cell, or one for each step, each origin, or both (step by step).
"""

from fastcv.kernels.compiler import inline
from fastcv.kernels.finishing import Columns, Span
from fastcv.kernels.memory import Floats, Ints, Struct, call
from fastcv.kernels.scales import WindowScales
from fastcv.kernels.terms import SEQUENCE, Run, Term
from fastcv.kernels.tiling import Block


class Scores(Struct):
    sums: Floats  # zero at first; a row for each term, of a value for each cell and model
    rows: int
    cell_stride: int  # 1 when cells are by origin
    model_stride: int
    first_cell: Ints  # of each series, and one past the last
    by_step: int
    by_origin: int
    status: Ints  # [series, model]
    lag: int  # of the scale of a series
    scalings: Ints  # triples: the row to scale, the row to fill, the power of its unit
    scaling_count: int
    window_kernel: int  # fills `window_scales`; 0 for none
    window_scales: list[WindowScales]
    masked_kernel: int  # scores a tile that is not plain; 0 if the block can have none
    finish_kernel: int  # if not 0, `sums` holds one series, which is finished into `columns`
    columns: list[Columns]
    span: list[Span]
    wants_acf: int
    sequences: Floats  # [cell of one series, model, SEQUENCE]
    terms: list[Term]
    term_count: int
    run: list[Run]
    lines: Floats  # six rows of `line_pitch`
    line_pitch: int
    # Of the series in hand:
    cells: Floats  # its first
    along_steps: int  # runs follow the steps of one origin, and not the origins of one step
    sequential: int  # each cell's errors are one sequence in time
    last_scored: int  # origin


@inline
def feed(block: Block, scores: Scores, model: int, cell: int) -> None:
    """Hand the run, which holds this model's forecasts, to the terms."""
    run = scores.run[0]
    run.sums = scores.cells + (model * scores.model_stride + cell * scores.cell_stride)
    run.sequence = scores.sequences + SEQUENCE * (model + block.models * cell * scores.sequential)
    for number in range(1 if run.recentring else scores.term_count):
        term = scores.terms[number]
        call(term.plain_kernel if run.plain else term.kernel, run, term)


@inline
def step_cell(block: Block, scores: Scores, j: int) -> int:
    """The cell of the tile's first origin at its `j`-th step."""
    cell = j * scores.by_step
    return cell * block.count[block.tile[0].series] + block.taken if scores.by_origin else cell
