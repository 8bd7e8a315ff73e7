"""A slow twin that refits at every origin in exact fractions. It imports nothing from fastcv.

A series is a list with None where not observed. A model is a (family, arguments) pair.
"""

import functools
import math
import statistics
from fractions import Fraction
from itertools import accumulate, pairwise
from statistics import NormalDist, linear_regression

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


def season_indices(y, period):
    """Each season's (factor, offset) for a list that starts at season 0, by M4's rules."""
    values = [v for v in y if v is not None]
    n, mean, plain = len(values), sum(values) / len(values), [(1, 0)] * period
    centred = [None if v is None else v - mean for v in y]

    def covariance(lag):
        pairs = zip(centred, centred[lag:], strict=False)
        return sum(a * b for a, b in pairs if None not in (a, b))

    if period == 1 or n < 3 * period or not covariance(0):
        return plain
    *others, own = (covariance(lag) / covariance(0) for lag in range(1, period + 1))
    if abs(own) <= 1.645 * math.sqrt((1 + 2 * _dot(others, others)) / n):
        return plain
    half, positive, found = period // 2, min(values) > 0, [[] for _ in range(period)]
    for t in range(half, len(y) - half):
        if None not in (around := y[t - half : t + half + 1]):
            average = (sum(around) - (0 if period % 2 else (around[0] + around[-1]) / 2)) / period
            found[t % period].append(y[t] / average if positive else y[t] - average)
    if not all(found):
        return plain
    means = [sum(own) / len(own) for own in found]
    overall = sum(means) / period
    return [(m / overall, 0) if positive else (1, m - overall) for m in means]


def _changed(y, first, last, change):
    """The values of a fit, each changed, in their places."""
    return [None if t < first or y[t] is None else change(t, y[t]) for t in range(last + 1)]


def _adjusted(y, first, last, in_sample, model, period):
    indices = season_indices(_changed(y, first, last, lambda _, v: v), period)
    z = _changed(y, first, last, lambda t, v: (v - indices[t % period][1]) / indices[t % period][0])
    inner = fit(model, z, first, last, in_sample)

    def forecast(target):
        (mean, spread), (factor, offset) = inner(target), indices[target % period]
        if mean is None:
            return None, None
        if callable(spread):
            return mean * factor + offset, lambda p: _linear(spread(p), factor, offset)
        return mean * factor + offset, spread and spread * factor**2

    return forecast


def _linear(value, factor, offset):
    return None if value is None else value * factor + offset


def theta_line(values, alpha):
    """M4's SES on twice the values less their line: squared error, and every level."""
    n = len(values)
    slope = linear_regression(range(n), values).slope if n > 1 else 0.0
    doubled = [2 * (v - values[0]) - slope * t for t, v in enumerate(values)]

    def levels(start):
        return list(accumulate(doubled, lambda old, v: old + alpha * (v - old), initial=start))

    errors = [v - level for v, level in zip(doubled, levels(0.0), strict=False)]
    effect = [(1 - alpha) ** t for t in range(n)]
    best = levels(_dot(errors, effect) / _dot(effect, effect))
    squares = sum((v - level) ** 2 for v, level in zip(doubled, best, strict=False))
    return squares, best, slope


@functools.cache
def _theta_alpha(values):
    """Every fifth of 36 alphas, and then those between the best one's neighbours."""
    grid = [min(max(1 - math.cos(k * math.pi / 70), 1e-4), 0.9999) for k in range(36)]
    coarse = min(range(0, 36, 5), key=lambda k: theta_line(values, grid[k])[0])
    return min(grid[max(coarse - 4, 0) : coarse + 5], key=lambda a: theta_line(values, a)[0])


def _plain_theta(seen):
    values, n = tuple(float(v) for _, v in seen), len(seen)
    alpha = _theta_alpha(values)
    squares, levels, slope = theta_line(values, alpha)

    def forecast(target):
        count, ahead = sum(t < target for t, _ in seen), max(target - seen[-1][0], 0)
        place = n - 1 + ahead * (n - 1) / max(seen[-1][0] - seen[0][0], 1) if ahead else count
        variance = squares / 4 / (n - 2) * (1 + max(ahead - 1, 0) * alpha**2) if n > 2 else None
        return values[0] + (levels[count] + slope * place) / 2, variance

    return forecast


def _floor(y, first, last):
    return -math.inf if any(v is not None and v < 0 for v in y[first : last + 1]) else 0


def _theta(y, first, last, in_sample, period=1):
    inner = _adjusted(y, first, last, in_sample, ("plain_theta", {}), period)
    return lambda target: (max(inner(target)[0], _floor(y, first, last)), inner(target)[1])


def _naive2(y, first, last, in_sample, period=1):
    return _adjusted(y, first, last, in_sample, ("naive", {}), period)


def _boxcox(y, first, last, in_sample, model, lam=0, bias_adjust=False):
    if any(v is not None and (v < 0 or (v == 0 and lam <= 0)) for v in y[first : last + 1]):
        return _nothing
    w = _changed(y, first, last, lambda _, v: (v**lam - 1) / lam if lam else math.log(v))
    inner = fit(model, w, first, last, in_sample)

    def back(value):
        if value is None or (lam < 0 and lam * value <= -1):
            return None
        return max(lam * value + 1, 0) ** (1 / lam) if lam else math.exp(value)

    def forecast(target):
        mean, variance = made = inner(target)
        point = back(mean)
        if bias_adjust and point:
            point = _linear(variance, point * (1 - lam) / 2 / (lam * mean + 1) ** 2, point)
        return point, lambda p: back(quantile(made, p))

    return forecast


def _average(y, first, last, in_sample, models, median=False):
    fits = [fit(model, y, first, last, in_sample) for model in models]

    def forecast(target):
        made = [one(target) for one in fits]
        if None in (means := [mean for mean, _ in made]):
            return None, None
        centre = statistics.median(means) if median else sum(means) / len(means)

        def bound(p):
            bounds = [quantile(one, p) for one in made]
            return None if None in bounds else centre + (sum(bounds) - sum(means)) / len(means)

        if any(callable(spread) for _, spread in made):
            return centre, bound
        spreads = [spread for _, spread in made]
        return centre, None if None in spreads else _mean(map(math.sqrt, spreads)) ** 2

    return forecast


def past_errors(model, y, first, last, leads, window=None):
    """Of the sum over these leads, from every cutoff whose targets have been seen by `last`."""
    found = []
    for cutoff in range(first, last - leads[-1] + 1):
        own = fit(model, y, max(cutoff + 1 - window, first) if window else first, cutoff)
        actual = _total([y[cutoff + lead] for lead in leads])
        made = _total([own(cutoff + lead)[0] for lead in leads])
        found += [] if None in (actual, made) else [actual - made]
    return found


def _best(y, first, last, in_sample, models, metric="mae"):
    """In a window its models slide, but it remembers all of their errors."""
    window = last + 1 - first if first else None

    def forecast(target):
        winner, to_beat = (None, None), math.inf
        everyone = [fit(model, y, first, last, in_sample)(target) for model in models]
        for model, made in zip(models, everyone, strict=True):
            errors = past_errors(model, y, 0, last, [max(target - last, 1)], window)
            loss = _mean(abs(e) ** (2 if metric == "rmse" else 1) for e in errors)
            loss = 1e300 if loss is None else loss
            if made[0] is not None and loss < to_beat:
                winner, to_beat = made, loss * (1 - 1e-9)
        if any(family in ("croston", "tsb", "zero") for family, _ in models):
            return winner[0], None
        if any(family == "boxcox" for family, _ in models):
            return winner[0], lambda p: quantile(winner, p)
        return winner

    return forecast


_HOLDERS = {
    "adjusted": _adjusted,
    "naive2": _naive2,
    "theta": _theta,
    "boxcox": _boxcox,
    "average": _average,
    "best": _best,
}


def quantile(made, p):
    """Of a (forecast, spread), where the spread is a variance or the quantile function itself."""
    mean, spread = made
    if mean is None or spread is None:
        return None
    return spread(p) if callable(spread) else float(mean) + NORMAL.inv_cdf(p) * math.sqrt(spread)


def _empirical(mean, errors, seen):
    whole = all(v is None or v == round(v) for v in seen)

    def bound(p):
        tail = Fraction(min(p, 1 - p)).limit_denominator(1000)
        depth = math.floor(tail * (len(errors) + 1))
        ranked = sorted(errors, reverse=p >= 0.5)
        if not depth:
            return None
        value = max(mean + ranked[depth - 1], _floor(seen, 0, len(seen)))
        return float(round(value) if whole else value)

    return mean, bound


def with_empirical_intervals(y, models, scheme, rows):
    """The rows of `forecasts`, with quantiles from each model's earlier errors."""
    found, options = [], scheme or {}
    for origin, step, actual, made in rows:
        last = origin if scheme else len(y) - 1
        leads = range(options.get("gap", 0) + 1, step + 1) if options.get("total") else [step]
        errors = [past_errors(model, y, 0, last, leads, options.get("window")) for model in models]
        own = [_empirical(f, e, y[: last + 1]) for (f, _), e in zip(made, errors, strict=True)]
        found.append((origin, step, actual, own))
    return found


def fit(model, y, first, last, in_sample=False):
    """A function from a target to (forecast, spread), from y[first..last]."""
    return _fit(_Key(model), tuple(y[: last + 1]), max(first, 0), last, in_sample)


class _Key(tuple):
    """A model that can be hashed."""

    def __hash__(self):
        return hash(repr(self))


@functools.lru_cache(4096)
def _fit(model, y, first, last, in_sample):
    family, arguments = model
    seen = [(t, Fraction(y[t])) for t in range(first, last + 1) if y[t] is not None]
    if family == "zero":
        return lambda target: (0, None) if seen else (None, None)
    if not seen:
        return _nothing
    if family in _HOLDERS:
        return _HOLDERS[family](y, first, last, in_sample, **arguments)
    if family == "plain_theta":
        return _plain_theta(seen)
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
                    "made": made[m],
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


def _above(row, p):
    """How far the actual is above that quantile."""
    bound = quantile(row["made"], p)
    return None if bound is None else float(row["y"]) - bound


def _outside(row, level):
    low, high = _above(row, 0.5 - level / 2), _above(row, 0.5 + level / 2)
    return max(high, 0) - min(low, 0), low - high


def _winkler(row, level):
    outside, width = _outside(row, level)
    return width + 2 / (1 - level) * outside


def _pinball(row, level):
    over = _above(row, level)
    return 2 * over * (level - (over < 0))


def _having(rows, *probabilities):
    return [r for r in rows if all(_above(r, p) is not None for p in probabilities)]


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
    scaled = [r for r in rows if r["scales"][0]]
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
        "coverage_80": _mean(not _outside(r, 0.8)[0] for r in _having(rows, 0.1, 0.9)),
        "winkler_95": _mean(_winkler(r, 0.95) for r in _having(rows, 0.025, 0.975)),
        "msis_80": _mean(_winkler(r, 0.8) / r["scales"][0] for r in _having(scaled, 0.1, 0.9)),
        "pinball_10": _mean(_pinball(r, 0.1) for r in _having(rows, 0.1)),
        "pinball_90": _mean(_pinball(r, 0.9) for r in _having(rows, 0.9)),
        "crps": _mean(_crps(r) for r in rows if r["v"] is not None and not callable(r["v"])),
    }
