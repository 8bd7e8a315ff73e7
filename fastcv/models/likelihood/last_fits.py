"""Where each form's last fit to the series in hand ended, for the next fit to start from."""

import math

from fastcv.jit import Floats, Struct, helper, inline
from fastcv.jit.buffers import empty
from fastcv.models.likelihood.optimiser import Fitting, copy

RESUMED_TOLERANCE = 1e-2  # in deviance: the next fit goes on from this one anyway
# In AICc. Such a form sits out, and each search halves its gap until it is tried again.
_FAR_BEHIND = 10.0


class LastFits(Struct):
    """A family numbers its own forms."""

    forms: int
    points: Floats  # [form, parameter]
    behind: Floats  # its AICc less the chosen form's; NaN if it has not been fitted
    scores: Floats  # its AICc in the search in hand; NaN until it is tried


def new_last_fits(forms: int, parameters: int) -> LastFits:
    return LastFits(
        forms=forms, points=empty(forms * parameters), behind=empty(forms), scores=empty(forms)
    )


@helper
def forget(last: LastFits) -> None:
    for form in range(last.forms):
        last.behind[form] = last.scores[form] = math.nan


@inline
def is_worth_trying(last: LastFits, form: int) -> bool:
    """False if this search has tried the form, or it was far behind in a recent one."""
    return math.isnan(last.scores[form]) and not last.behind[form] > _FAR_BEHIND


@helper
def recall(last: LastFits, form: int, fit: Fitting) -> bool:
    """Move `fit.point` to where the form's last fit ended. False if there was none."""
    if math.isnan(last.behind[form]):
        return False
    copy(last.points + form * fit.parameters, fit.point, fit.parameters)
    return True


@helper
def remember(last: LastFits, form: int, fit: Fitting, score: float) -> None:
    copy(fit.point, last.points + form * fit.parameters, fit.parameters)
    last.scores[form] = score


@helper
def close_search(last: LastFits, best: float) -> None:
    """Note how far each form that was tried fell behind the `best` score."""
    for form in range(last.forms):
        if not math.isnan(last.scores[form]):
            last.behind[form], last.scores[form] = last.scores[form] - best, math.nan
        elif last.behind[form] > _FAR_BEHIND:
            last.behind[form] *= 0.5
