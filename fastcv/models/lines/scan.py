"""The lines that a scan leaves, and the one slope that all seasons share."""

from fastcv.jit import Bound, Floats, Struct, call, helper, inline, kernel
from fastcv.jit.buffers import padded, rounded_up
from fastcv.jit.vectors import LANES, Vec, fma, load, store
from fastcv.models.protocol import Workspace
from fastcv.models.tiles import Series, Tile, TileRows, follow

UNBOUNDED = 1 << 60


class Seasons(Struct):
    """How a window divides into seasons.

    It holds one value more of its `fuller` latest seasons than of the others. So each position has
    two lines: the second, for a cycle less, lies `apart` further on in the same rows.
    """

    period: int
    reach: int  # how far the window goes back from a fuller season's latest position
    fuller: int
    apart: int


class LineRows(TileRows):
    value: Floats
    when: Floats
    uncertainty: Floats  # the variance of `value`, over sigma2
    growth: Floats  # the variance gained each period, over sigma2
    rise: Floats  # a season's own slope is rise / information
    information: Floats
    pooled_rise: Floats
    precision: Floats  # 1 / the information of all seasons
    spare: Floats


class Lines(Struct):
    """`value` and `when` are read at the anchor, the latest position in the target's season. The
    slope, `rise * precision`, is read at the cutoff.
    """

    seasons: Seasons
    rows: LineRows
    value: Floats  # those of `rows`, unless the scan points them at values that it has already
    rise: Floats
    gain: float  # the variance of the slope, over sigma2 * precision
    shifted: bool  # `value` is less the series' first value
    # What depends on positions alone is the same for every complete series.
    positions_ready: bool
    ready_until: int


class Scan(Struct):
    """A family's kernel and the lines that it fills. Models with equal scans share one."""

    fill: Bound
    find_slope: Bound
    lines: Lines
    tile_serial: int


def new_lines(workspace: Workspace, period: int = 1, **fields: float) -> Lines:
    window = workspace.window
    seasons = Seasons(
        period=period,
        reach=(window - 1) // period * period if window else UNBOUNDED,
        fuller=(window - 1) % period + 1 if window else period,
        apart=padded(2 * _halo(period) + workspace.periods),
    )
    return Lines(seasons=seasons, rows=new_rows(LineRows, seasons), **{"gain": 1.0, **fields})


def new_rows(kind: type[TileRows], seasons: Seasons) -> TileRows:
    length = seasons.apart * (1 + (seasons.fuller < seasons.period))
    return kind.with_buffers(length, halo=_halo(seasons.period))


def _halo(period: int) -> int:
    return rounded_up(period) + LANES


def sloped_scan(fill: Bound, lines: Lines) -> Scan:
    """For a kernel that fills `rise` and `information`."""
    find_slope = _only_slope if lines.seasons.period == 1 else _pooled_slope
    return Scan(fill=fill, find_slope=find_slope.bound(lines), lines=lines)


@inline
def has_positions(lines: Lines, series: Series, end: int) -> bool:
    """Whether the rows that depend on positions alone will serve this series from 0 to `end`."""
    return series.complete and end <= lines.ready_until


@inline
def open_scan(scan: Scan, tile: Tile) -> Lines:
    """All that comes before it fills its lines."""
    lines, scan.tile_serial = scan.lines, tile.serial
    follow(lines.rows, tile)
    lines.value, lines.rise = lines.rows.value, lines.rows.rise
    lines.positions_ready = tile.begin == 0 and has_positions(lines, tile.series, tile.end)
    if not lines.positions_ready:
        lines.ready_until = tile.end if tile.series.complete and tile.begin == 0 else 0
    return lines


@inline
def run_scan(scan: Scan, tile: Tile) -> Lines:
    if scan.tile_serial != tile.serial:
        open_scan(scan, tile)
        call(scan.fill, tile)
        if scan.find_slope:
            call(scan.find_slope, tile)
    return scan.lines


@inline
def on_line(value: Vec, when: Vec, slope: Vec, target: Vec) -> Vec:
    """The forecast of every closed-form model."""
    return fma(slope, target - when, value)


@inline
def anchor(seasons: Seasons, lead: int) -> int:
    """Where to read `value` and `when` for this lead, counted from the cutoff."""
    if seasons.period == 1:
        return 0
    back = -lead % seasons.period
    return -back if back < seasons.fuller else seasons.apart - back


@inline
def window_lengths(seasons: Seasons) -> int:
    """How many lines each position has."""
    return 2 if seasons.fuller < seasons.period else 1


@helper
def add_band(source: Floats, target: Floats, spare: Floats, low: int, end: int, width: int) -> None:
    """target[t] += source[t] + ... + source[t - width + 1], for t from `low`.

    Sums of 1, 2, 4, ... values are built by doubling, so nothing is ever subtracted and an outlier
    leaves no trace outside the sums that hold it.
    """
    lowest, size, taken = low - width + 1, 1, 0
    while size <= width:
        if width & size:
            for t in range(low, end, LANES):
                store(target, t, load(target, t) + load(source, t - taken))
            taken += size
        if 2 * size <= width:
            lowest += size
            for t in range(end - LANES, lowest - LANES, -LANES):
                store(spare, t, load(source, t) + load(source, t - size))
            source = spare
        size *= 2


@helper
def _over_seasons(tile: Tile, lines: Lines, source: Floats, target: Floats) -> None:
    """At each cutoff, the sum of `source` over the anchors of all seasons."""
    seasons, low, spare = lines.seasons, tile.begin - 1, lines.rows.spare
    for t in range(low, tile.end, LANES):
        store(target, t, 0.0)
    add_band(source, target, spare, low, tile.end, seasons.fuller)
    others = source + (seasons.apart - seasons.fuller)
    add_band(others, target, spare, low, tile.end, seasons.period - seasons.fuller)


@inline
def _invert(tile: Tile, information: Floats, precision: Floats) -> None:
    for t in range(tile.begin - LANES, tile.end, LANES):
        store(precision, t, 1.0 / load(information, t))


@kernel
def _only_slope(tile: Tile, lines: Lines) -> None:
    if not lines.positions_ready:
        _invert(tile, lines.rows.information, lines.rows.precision)


@kernel
def _pooled_slope(tile: Tile, lines: Lines) -> None:
    """The seasons' total rise over their total information."""
    rows = lines.rows
    _over_seasons(tile, lines, rows.rise, rows.pooled_rise)
    lines.rise = rows.pooled_rise
    if not lines.positions_ready:
        _over_seasons(tile, lines, rows.information, rows.precision)
        _invert(tile, rows.precision, rows.precision)
