"""What a column's name says that it is. A tool's layout is taught here, and nowhere else."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from fastcv.io.headers import UNNAMED


class Role(StrEnum):
    """Each value is how the role is shown."""

    ID = "id"
    TIME = "time of the target"
    CUTOFF = "cutoff"
    LEAD = "lead"
    FIRST = "first period not seen"
    MADE_AT = "time of making"
    FOLD = "fold"
    MODEL = "name of the model"
    ROW_KIND = "kind of the row's value"
    ROW_LABEL = "quantile or sample of the row"
    ROW_QUANTILE = "quantile of the row"
    ROW_SAMPLE = "sample of the row"
    ROW_NUMBER = "row number"
    COUNTER = "counter"
    NOTE = "note"
    ACTUAL = "actual"
    COMPONENT = "component"
    FORECAST = "forecast"  # a name that tools give their one model
    MEAN = "mean"
    MEDIAN = "median"
    BOUND = "bound"
    QUANTILE = "quantile"
    SAMPLE = "sample"
    OTHER = "other"


class Pattern(NamedTuple):
    role: Role
    text: str  # matched with the whole name, in any case
    scale: float = 1  # makes the number a bound's width in percent, or a quantile's probability
    doubtful: bool = False  # models have such names too, so the other columns must bear it out


_OWNER = r"(?:(?P<owner>.+?)[-_ ])??"  # the model that the column is a part of
_SIDE = r"(?:lo|low|lower|(?P<upper>hi|high|upper))"
_PERCENT = r"(?P<number>\d\d?(?:\.\d+)?)"
_FRACTION = r"(?P<number>0\.\d+)"

# The first that matches holds. Where two columns can have one role, the earlier pattern's does.
PATTERNS = (
    Pattern(Role.ID, r"unique_id"),  # statsforecast and its kin
    Pattern(Role.ID, r"item_id|series_id"),  # AutoGluon, Chronos, GluonTS
    Pattern(Role.ID, r"location|level|series|id"),  # hubverse, skforecast
    Pattern(Role.TIME, r"ds|target_end_date|target_date"),
    Pattern(Role.TIME, r"timestamp"),
    Pattern(Role.TIME, r"date|time"),
    Pattern(Role.CUTOFF, r"cutoff"),
    Pattern(Role.LEAD, r"h"),
    Pattern(Role.FIRST, r"start_date|reference_date"),  # GluonTS, hubverse
    Pattern(Role.MADE_AT, r"made_at"),
    Pattern(Role.FOLD, r"fold|\.id"),  # skforecast, fable
    Pattern(Role.MODEL, r"\.?model"),
    Pattern(Role.MODEL, r"model_id|model_name"),
    Pattern(Role.ROW_KIND, r"output_type"),
    Pattern(Role.ROW_LABEL, r"output_type_id"),
    Pattern(Role.ROW_QUANTILE, r"quantile(_level)?"),
    Pattern(Role.ROW_SAMPLE, r"sample(_id)?|\.?draw|\.rep"),
    Pattern(Role.ROW_NUMBER, rf"|{UNNAMED}\d+|unnamed: \d+|__index_level_\d+__|\.\.\.\d+|index"),
    Pattern(Role.COUNTER, r"level_\d|row(_nr|_number)?|(.+[_ ])?id|version|run|seed|window|split"),
    Pattern(Role.COUNTER, r"horizon|lead|lag|step|year|quarter|month|week|day"),
    Pattern(Role.NOTE, r"target|(comment|note|remark|reason)s?"),  # empty, they pass for numbers
    Pattern(Role.ACTUAL, r"y|actuals?|y_true|observed|truth"),
    Pattern(Role.COMPONENT, r"(additive|multiplicative)_terms"),  # Prophet
    Pattern(Role.FORECAST, r"(point )?forecast|y_?hat|(y_)?pred|predict(ions?|ed)|\.?mean|value"),
    Pattern(Role.BOUND, rf"{_OWNER}{_SIDE}[-_ ]?{_PERCENT}%?"),  # m-lo-80, Lo 80
    Pattern(Role.BOUND, rf"{_OWNER}{_PERCENT}%[-_ ]?{_SIDE}"),  # fable: 80%_lower
    Pattern(Role.BOUND, rf"{_OWNER}{_FRACTION}_{_SIDE}", scale=100),  # sktime: y_0.8_lower
    Pattern(Role.BOUND, rf"{_OWNER}{_SIDE}(?:[-_ ]bound)?"),  # yhat_lower, lower_bound
    Pattern(Role.MEDIAN, r"(?P<owner>.+)-median"),  # neuralforecast
    Pattern(Role.MEDIAN, rf"{_OWNER}median", doubtful=True),
    Pattern(Role.MEAN, r"(?P<owner>.+)[-_ ]mean", doubtful=True),
    Pattern(Role.QUANTILE, _FRACTION),  # AutoGluon, Chronos
    Pattern(Role.QUANTILE, rf"{_OWNER}(?:ql?|quantiles?)[-_ ]?{_FRACTION}"),  # darts: y_q0.100
    Pattern(Role.QUANTILE, rf"{_OWNER}{_PERCENT}%", scale=0.01),
    Pattern(Role.QUANTILE, rf"{_OWNER}[pq][-_]?{_PERCENT}", scale=0.01, doubtful=True),  # p90
    Pattern(Role.QUANTILE, rf"(?!ses_)(?P<owner>.+)_{_FRACTION}", doubtful=True),  # sktime: y_0.05
    Pattern(Role.QUANTILE, rf"{_OWNER}quantiles"),  # a list in each row
    Pattern(Role.SAMPLE, rf"{_OWNER}(?:sample|draw)[-_ ]?(?P<number>\d+)"),
    Pattern(Role.SAMPLE, rf"{_OWNER}s(?P<number>\d+)", doubtful=True),  # darts: y_s0
    Pattern(Role.SAMPLE, rf"{_OWNER}(?:samples|draws)"),  # a list in each row
    Pattern(Role.OTHER, r".*"),
)


@dataclass(frozen=True)
class Meaning:
    pattern: Pattern
    owner: str = ""
    number: float | None = None
    upper: bool = False

    @property
    def role(self) -> Role:
        return self.pattern.role


def meaning_of(name: str) -> Meaning:
    matches = (re.fullmatch(one.text, name.strip(), re.IGNORECASE | re.DOTALL) for one in PATTERNS)
    pattern, match = next((p, m) for p, m in zip(PATTERNS, matches, strict=True) if m)
    found = match.groupdict()
    number = round(float(found["number"]) * pattern.scale, 10) if found.get("number") else None
    return Meaning(pattern, found.get("owner") or "", number, bool(found.get("upper")))


def bound_probability(level: float, *, upper: bool) -> float:
    """Which quantile one end of a central interval is. `level` is its width, in percent."""
    return round(0.5 + (level if upper else -level) / 200, 10)
