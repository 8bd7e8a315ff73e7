"""Prints how often verdicts are right, in the seeded contests of tests/verdict_cases.py."""

import sys
import warnings
from pathlib import Path

import numpy as np

import fastcv as fc

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from verdict_cases import panels, two_models

ERRORS = {"Independent": {}, "Lasting (AR 0.8)": {"lasting": 0.8}, "Heavy tails": {"tails": 2.5}}
SERIES, PANELS = 2000, 400


def decided(*shape, **truth):
    verdicts = fc.compare(**two_models(*shape, **truth))["verdict"]
    return verdicts.is_in(["beats", "loses"]).to_numpy()


def print_row(*cells):
    print("|", " | ".join(f"{c:.1%}" if isinstance(c, float) else str(c) for c in cells), "|")


def by_series():
    for name, errors in ERRORS.items():
        for cutoffs in (24, 48, 200):
            mixed = decided(SERIES, cutoffs, ratio=np.repeat([1, 0.2], SERIES // 2), **errors)
            false_share = mixed[: SERIES // 2].sum() / max(mixed.sum(), 1)
            power = [decided(SERIES, cutoffs, ratio=r, **errors).mean() for r in (0.85, 0.5, 0.2)]
            print_row(name, cutoffs, decided(SERIES, cutoffs, **errors).mean(), false_share, *power)


def by_panel():
    for shared in (0.0, 0.3):
        for cutoffs, h in ((1, 12), (3, 1), (12, 3), (52, 1)):

            def found(ratio, shape=(cutoffs, h), shared=shared):
                def case(seed):
                    return two_models(300, *shape, ratio=ratio, shared=shared, seed=seed)

                return panels(case, PANELS, 1 - ratio)

            equal = found(1.0)
            wrong = equal["beats"] + equal["loses"]
            print_row(f"{shared:g}", cutoffs, h, wrong, equal["covered"], found(0.85)["beats"])


if __name__ == "__main__":
    warnings.simplefilter("ignore", fc.FastcvWarning)
    by_series()
    print()
    by_panel()
