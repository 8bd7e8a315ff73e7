"""A slow twin that refits at every origin in exact fractions. It imports nothing from fastcv.

A series is a list with None where not observed. A model is a (family, arguments) pair.
"""

import functools
import math
from fractions import Fraction
from itertools import pairwise
from statistics import NormalDist

NORMAL = NormalDist()


def _inverse(matrix):
    size = len(matrix)
    rows = [
        [*map(Fraction, row), *(Fraction(i == j) for j in range(size))]
        for i, row in enumerate(matrix)
    ]
    for column in range(size):
        pivot = next((r for r in range(column, size) if rows[r][column]), None)
        if pivot is None:
            return None
        rows[column], rows[pivot] = rows[pivot], rows[column]
        rows[column] = [v / rows[column][column] for v in rows[column]]
        for r in range(size):
            if r != column:
                rows[r] = [
                    a - rows[r][column] * b for a, b in zip(rows[r], rows[column], strict=True)
                ]
    return [row[size:] for row in rows]


def _dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def _nothing(target):
    return None, None


def _regression(seen, period=1, sloped=False):
    seasons = sorted({t % period for t, _ in seen})

    def design(t):
        return [int(t % period == s) for s in seasons] + [t] * sloped

    columns = list(zip(*(design(t) for t, _ in seen), strict=True))
    inverse = _inverse([[_dot(a, b) for b in columns] for a in columns])
    if inverse is None:
        return _nothing
    moments = [_dot(column, [v for _, v in seen]) for column in columns]
    beta = [_dot(row, moments) for row in inverse]
    squares, freedom = sum((v - _dot(design(t), beta)) ** 2 for t, v in seen), len(seen) - len(beta)

    def forecast(target):
        if target % period not in seasons:
            return None, None
        x = design(target)
        leverage = _dot(x, [_dot(row, x) for row in inverse])
        return _dot(x, beta), squares / freedom * (1 + leverage) if freedom else None

    return forecast


def _same_season_before(seen, target, period):
    return [(t, v) for t, v in seen if t < target and (target - t) % period == 0]


def _walk(seen, period=1, drifts=False):
    changes = []
    for t, v in seen:
        if earlier := _same_season_before(seen, t, period):
            changes.append(((t - earlier[-1][0]) // period, v - earlier[-1][1]))
    cycles, freedom = sum(g for g, _ in changes), len(changes) - drifts
    if drifts and not cycles:
        return _nothing
    drift = sum(d for _, d in changes) / cycles if drifts else 0
    squares = sum((d - g * drift) ** 2 / g for g, d in changes)

    def forecast(target):
        if not (earlier := _same_season_before(seen, target, period)):
            return None, None
        k = (target - earlier[-1][0]) // period
        widening = k + Fraction(k * k, cycles) if drifts else k
        return earlier[-1][1] + k * drift, squares / freedom * widening if freedom > 0 else None

    return forecast


def _moving_average(seen, window, period=1):
    def mean(target):
        values = [v for _, v in _same_season_before(seen, target, period)][-window:]
        return sum(values) / len(values) if values else None

    errors = [v - mean(t) for t, v in seen if mean(t) is not None]
    n, variance = len(errors), None
    if n > 1:
        variance = sum((e - sum(errors) / n) ** 2 for e in errors) / (n - 1) * (n + 2) / (n + 1)
    return lambda target: (mean(target), variance)


@functools.cache
def _smoothed(values, alpha):
    level = values[0] if values else 0
    for value in values:
        level += alpha * (value - level)
    return level


@functools.cache
def _best_alpha(values):
    changes = [float(value - values[0]) for value in values]

    def squares(alpha):
        level, total = 0.0, 0.0
        for change in changes:
            total += (change - level) ** 2
            level += alpha * (change - level)
        return total

    return min((k / 100 for k in range(1, 101)), key=squares)


def _ses(seen, alpha=None, final=False):
    """Variances come from the errors that the model made, each with the alpha of its time."""
    values = tuple(v for _, v in seen)

    def after(count, target):
        weight = Fraction(
            _best_alpha(values if final else values[:count]) if alpha is None else alpha
        )
        return _smoothed(values[:count], weight), 1 + (target - seen[count - 1][0] - 1) * weight**2

    steps = [(v, *after(count, t)) for count, (t, v) in enumerate(seen) if count]
    sigma2 = sum((v - f) ** 2 / w for v, f, w in steps) / len(steps) if steps else None

    def forecast(target):
        if not (count := sum(t < target for t, _ in seen)):
            return None, None
        level, widening = after(count, target)
        return level, None if sigma2 is None else sigma2 * widening

    return forecast


def _croston(values, sba=False):
    events = [place + 1 for place, v in enumerate(values) if v]
    intervals = [b - a for a, b in zip([0, *events], events, strict=False)]
    alpha = Fraction(1, 10)
    size = _smoothed(tuple(v for v in values if v > 0), alpha)
    return (
        size / _smoothed(tuple(intervals), alpha) * (Fraction(19, 20) if sba else 1)
        if events
        else 0
    )


def _tsb(values, alpha_d, alpha_p):
    size = _smoothed(tuple(v for v in values if v > 0), Fraction(alpha_d))
    return size * _smoothed(tuple(int(v != 0) for v in values), Fraction(alpha_p))


def fit(model, y, first, last, in_sample=False):
    """A function from a target to (forecast, variance), from y[first..last]."""
    family, arguments = model
    seen = [(t, Fraction(y[t])) for t in range(max(first, 0), last + 1) if y[t] is not None]
    if family == "zero":
        return lambda target: (0, None) if seen else (None, None)
    if not seen:
        return _nothing
    if family in ("croston", "tsb"):
        level = _croston if family == "croston" else _tsb

        def forecast(target):
            values = [v for t, v in seen if t < target]
            return (level(values, **arguments) if values else None), None

        return forecast
    if family == "ses":
        return _ses(seen, **arguments, final=in_sample)
    if family == "mean" and "window" in arguments:
        return _moving_average(seen, **arguments)
    if family in ("mean", "trend"):
        return _regression(seen, **arguments, sloped=family == "trend")
    return _walk(seen, **arguments, drifts=family == "drift")


def origins(y, h=1, init=3, step=1, last=None, cutoffs=None, window=None, gap=0, total=False):
    observed = [t for t, v in enumerate(y) if v is not None]
    if len(observed) < init:
        return []
    first = max(observed[init - 1], (window or 1) - 1)
    final = len(y) - 1 - gap - (h if last or total else 1)
    if cutoffs is not None:
        return [t for t in cutoffs if first <= t <= final]
    if last:
        return sorted(range(final, first - 1, -step)[:last])
    return list(range(first, final + 1, step))


def forecasts(y, models, scheme):
    """Rows of (origin, step, actual, each model's (forecast, variance)). No scheme: in sample."""
    if scheme is None:
        fits = [fit(model, y, 0, len(y) - 1, in_sample=True) for model in models]
        return [(t - 1, 1, y[t], [f(t) for f in fits]) for t in range(len(y))]
    rows, gap = [], scheme.get("gap", 0)
    for origin in origins(y, **scheme):
        first = origin + 1 - scheme.get("window", origin + 1)
        fits = [fit(model, y, first, origin) for model in models]
        steps = [s for s in range(gap + 1, gap + scheme.get("h", 1) + 1) if origin + s < len(y)]
        own = [(origin, s, y[origin + s], [f(origin + s) for f in fits]) for s in steps]
        if scheme.get("total"):
            totals = [(_total([row[3][m][0] for row in own]), None) for m in range(len(models))]
            own = [(origin, steps[-1], _total([row[2] for row in own]), totals)]
        rows += own
    return rows


def _total(values):
    return None if None in values else sum(map(Fraction, values))


def _mean(values):
    values = list(values)
    return float(sum(values) / len(values)) if values else None


def _scales(y, first, last, lag):
    pairs = [(y[t], y[t - lag]) for t in range(max(first, 0) + lag, last + 1)]
    changes = [Fraction(a) - Fraction(b) for a, b in pairs if a is not None and b is not None]
    return _mean(map(abs, changes)), _mean(d * d for d in changes)


def errors(y, rows, count, in_sample=False, lag=1, per="series", window=None):
    """For each model, a dict for each row: `e` is None where the target is not scored."""
    reach = [
        sum(a is not None and f[m][0] is not None for _, _, a, f in rows) for m in range(count)
    ]
    running = [m for m in range(count) if reach[m] and (in_sample or 4 * reach[m] >= max(reach))]

    def counts(row, m):
        rivals = [m] if in_sample else running
        return m in running and row[2] is not None and all(row[3][r][0] is not None for r in rivals)

    found = []
    for m in range(count):
        last = len(y) - 1 if in_sample else max((r[0] for r in rows if counts(r, m)), default=-1)
        whole, own = _scales(y, 0, last, lag), []
        for row in rows:
            origin, step, actual, made = row
            scales = whole
            if per == "window" and not in_sample:
                scales = _scales(y, origin + 1 - (window or origin + 1), origin, lag)
            e = Fraction(actual) - made[m][0] if counts(row, m) else None
            own.append(
                {
                    "origin": origin,
                    "h": step,
                    "y": actual,
                    "e": e,
                    "v": made[m][1],
                    "scales": scales,
                }
            )
        found.append(own)
    return found


def acf1(sequence):
    values = [e for e in sequence if e is not None]
    if not values:
        return None
    centred = [None if e is None else e - sum(values) / len(values) for e in sequence]
    products = [a * b for a, b in pairwise(centred) if None not in (a, b)]
    spread = sum(c * c for c in centred if c is not None) / len(values)
    if not products or not spread:
        return None
    return max(-1.0, min(1.0, float(sum(products) / (len(products) + 1) / spread)))


def _winkler(row, level):
    reach = NORMAL.inv_cdf(0.5 + level / 2) * math.sqrt(row["v"])
    return 2 * reach + 2 / (1 - level) * max(abs(float(row["e"])) - reach, 0)


def _pinball(row, level):
    over = float(row["e"]) - NORMAL.inv_cdf(level) * math.sqrt(row["v"])
    return 2 * over * (level - (over < 0))


def _crps(row):
    deviation = math.sqrt(row["v"])
    if not deviation:
        return abs(float(row["e"]))
    z = float(row["e"]) / deviation
    return deviation * (z * (2 * NORMAL.cdf(z) - 1) + 2 * NORMAL.pdf(z) - 1 / math.sqrt(math.pi))


def measures(rows):
    """Every measure but acf1, pooled over the rows that `errors` gave."""
    rows = [r for r in rows if r["e"] is not None]
    shares = [100 * r["e"] / Fraction(r["y"]) for r in rows if r["y"]]
    scaled, spread = [r for r in rows if r["scales"][0]], [r for r in rows if r["v"] is not None]
    mse, msse = (
        _mean(r["e"] ** 2 for r in rows),
        _mean(r["e"] ** 2 / r["scales"][1] for r in scaled),
    )
    actuals = sum(abs(r["y"]) for r in rows)
    return {
        "n": len(rows),
        "n_zero": len(rows) - len(shares),
        "me": _mean(r["e"] for r in rows),
        "mse": mse,
        "rmse": mse and math.sqrt(mse),
        "mae": _mean(abs(r["e"]) for r in rows),
        "mpe": _mean(shares),
        "mape": _mean(map(abs, shares)),
        "mase": _mean(abs(r["e"]) / r["scales"][0] for r in scaled),
        "rmsse": msse and math.sqrt(msse),
        "smape": _mean(
            r["e"] and 200 * abs(r["e"]) / (abs(r["y"]) + abs(r["y"] - r["e"])) for r in rows
        ),
        "wape": float(100 * sum(abs(r["e"]) for r in rows) / actuals) if actuals else None,
        "coverage_80": _mean(r["e"] ** 2 <= NORMAL.inv_cdf(0.9) ** 2 * r["v"] for r in spread),
        "winkler_95": _mean(_winkler(r, 0.95) for r in spread),
        "msis_80": _mean(_winkler(r, 0.8) / r["scales"][0] for r in scaled if r["v"] is not None),
        "pinball_10": _mean(_pinball(r, 0.1) for r in spread),
        "pinball_90": _mean(_pinball(r, 0.9) for r in spread),
        "crps": _mean(map(_crps, spread)),
    }
