"""Each scheme's cutoffs and leads, against a listing made one by one."""

import numpy as np
import pytest
from support import many

import fastcv as fc
from fastcv.engine.cutoffs import most_targets, scheme_cutoffs


def listed(cv, y):
    """The pairs of cutoff and leads, straight from the manual's words."""
    leads = range(cv.gap + 1, cv.gap + cv.h + 1)
    allowed = [
        cutoff
        for cutoff in range(len(y))
        if sum(value is not None for value in y[: cutoff + 1]) >= cv.init
        and cutoff + 1 >= (cv.window or 0)
        and cutoff + (leads[-1] if cv.last or cv.total else leads[0]) < len(y)
    ]
    if cv.cutoffs:
        chosen = [cutoff for cutoff in allowed if cutoff + 1 in cv.cutoffs]  # times count from 1
    else:
        chosen = allowed[:: -cv.step][: cv.last][::-1] if cv.last else allowed[:: cv.step]
    return [(cutoff, [lead for lead in leads if cutoff + lead < len(y)]) for cutoff in chosen]


@pytest.mark.parametrize("seed", range(60))
def test_cross_validation(seed):
    rng = np.random.default_rng(seed)
    series = [
        [1.0, *(None if rng.random() < 0.3 else 1.0 for _ in range(length)), 1.0]
        for length in rng.integers(0, 25, 5)
    ]
    options = {name: int(rng.integers(1, 6)) for name in ("init", "gap", "window", "step", "last")}
    options = {name: value for name, value in options.items() if rng.random() < 0.4}
    if not {"step", "last"} & set(options) and seed % 2:
        options["cutoffs"] = rng.integers(-2, 30, 6).tolist()
    cv = fc.CV(int(rng.integers(1, 5)), total=bool(rng.random() < 0.2), **options)
    (block,) = fc.Panel(many(**dict(zip("abcde", series, strict=True))), freq=1).blocks()
    found = scheme_cutoffs(cv, block)
    for number, y in enumerate(series):
        expected, k = listed(cv, y), np.arange(found.count[number])
        assert found.at(0 * k + number, k).tolist() == [cutoff for cutoff, _ in expected]
        targets = sum(1 if cv.total else len(leads) for _, leads in expected)
        assert found.targets(block.length)[number] == targets <= most_targets(cv, block)[number]
        if expected:
            j = np.arange(found.lead_count[number])
            assert found.lead_at(0 * j + number, j).tolist() == expected[0][1]


@pytest.mark.parametrize(
    ("scheme", "first", "count", "targets"),
    [(fc.Holdout(2), 2, 1, 2), (fc.Future(3), 4, 1, 3), (fc.InSample(), -1, 5, 5)],
)
def test_the_other_schemes(scheme, first, count, targets):
    (block,) = fc.Panel([1, 2, 3, 4, 5]).blocks()
    found = scheme_cutoffs(scheme, block)
    assert (found.first[0], found.count[0], found.targets(block.length)[0]) == (
        first,
        count,
        targets,
    )
