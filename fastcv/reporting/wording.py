"""The report's sentences, as plain text."""

from __future__ import annotations

import math

import polars as pl

from fastcv.engine.significance import FEWEST_CUTOFFS, FEWEST_HORIZONS
from fastcv.errors import counted
from fastcv.plot.labels import percent, shortened
from fastcv.reporting.findings import Contest, Findings
from fastcv.schemes import CV, Holdout, InSample, Scheme
from fastcv.verbs.selecting import TIE

_MEANINGS = {
    "mae": "the average size of a miss, in the data's own units, so large series count most",
    "mse": "the average squared miss, so large misses and large series count most",
    "rmse": "the root of the average squared miss, so large misses and large series count most",
    "mape": "the average miss as a percentage of the actual value, leaving out zeros",
    "smape": "the average miss as a percentage of the mean of forecast and actual",
    "wape": "the total of the misses as a percentage of the total of the actual values",
    "mase": "the average miss relative to the series' usual change, so all series count alike",
    "rmsse": "the typical miss relative to the series' usual change, so all series count alike",
}
_OF_INTERVALS = "a score of the forecast's range, which is lower when it is narrow yet right"


def short(name: str) -> str:
    return shortened(name, 80)


def quoted(name: str) -> str:
    return f"\N{LEFT DOUBLE QUOTATION MARK}{short(name)}\N{RIGHT DOUBLE QUOTATION MARK}"


def answer(findings: Findings) -> tuple[str, str]:
    """The headline, and what backs it."""
    if not findings.question.source:
        return _best_benchmark(findings)
    lead, models = findings.contests[0], len(findings.contests)
    if not lead.judged:
        return _nothing_scored(findings)
    name = quoted(lead.model)
    if models > 1:
        name += f", the best of your {models:,} models,"
    backing = [_overall(lead)]
    if lead.tested and (untested := lead.judged - lead.tested):
        backing.append(f"There are too few cutoffs to test {counted(untested, 'series')}.")
    if unscored := lead.rows.height - lead.judged:
        backing.append(f"Another {counted(unscored, 'series')} could not be scored.")
    return _verdict(lead, name), " ".join(backing)


def _verdict(contest: Contest, name: str) -> str:
    beats, loses, total = contest.count("beats"), contest.count("loses"), contest.judged
    if not contest.tested:
        return f"There are too few cutoffs to tell whether {name} beats the best benchmark."
    if not beats + loses:
        where = f": none of the {total:,} series shows a clear difference" if total > 1 else ""
        return f"It is unclear whether {name} beats the best benchmark{where}."
    if total in (beats, loses):
        where = f" in all {total:,} series" if total > 1 else ""
        return f"{name} {'beats' if beats else 'loses to'} the best benchmark{where}."
    won, lost = (f"{count:,}" if count else "none" for count in (beats, loses))
    if 2 * (beats + loses) < total:
        return (
            f"For most series it is unclear whether {name} beats the best benchmark: "
            f"it does in {won} of {total:,}, and loses in {lost}."
        )
    if loses > beats:
        return (
            f"{name} loses to the best benchmark in {lost} of {total:,} series, "
            f"and beats it in {won}."
        )
    return f"{name} beats the best benchmark in {won} of {total:,} series, and loses in {lost}."


def _overall(contest: Contest) -> str:
    rival = "each series' best benchmark" if contest.judged > 1 else "the best benchmark"
    if contest.skill is None or math.isinf(contest.skill):
        return f"It makes errors where {rival} makes none."
    chance = "" if contest.count("beats") + contest.count("loses") else ", which may be chance"
    difference = _difference(contest.skill)
    return (
        f"Overall, its error ({contest.metric.name.upper()}) is {difference} that of {rival}"
        f"{chance if abs(contest.skill) >= 0.0005 else ''}."
    )


def _difference(skill: float) -> str:
    if abs(skill) < 0.0005:
        return "the same as"
    return f"{percent(abs(skill))} {'lower' if skill > 0 else 'higher'} than"


def _nothing_scored(findings: Findings) -> tuple[str, str]:
    name = findings.question.metric.name.upper()
    reason = f"{name} is undefined for this data. Try another measure, such as MAE."
    if not findings.board["n"].sum():
        reason = "The series are too short, or no forecast has an actual value to be judged by."
    elif findings.board[name.lower()].count():
        reason = "No series has both a forecast and a benchmark that could be scored."
    return "No series could be scored, so there is no answer.", reason


def _best_benchmark(findings: Findings) -> tuple[str, str]:
    metric = findings.question.metric.name
    ranked = findings.board.drop_nulls(metric)
    if ranked.is_empty():
        return _nothing_scored(findings)
    first, *rest = ranked.iter_rows(named=True)
    name, series = quoted(first["model"]), first["n_series"]
    if not rest:
        return f"{name} is the only benchmark that could be scored.", ""
    tied = [quoted(row["model"]) for row in rest if row[metric] <= first[metric] * (1 + TIE)]
    if tied:
        names = ", ".join([name, *tied[:-1]])
        exact = "They make no errors." if not first[metric] else "Their errors are the same."
        return f"No one benchmark is best: {names} and {tied[-1]} tie.", exact
    lead = _difference(1 - first[metric] / rest[0][metric])
    backing = (
        f"Its error ({metric.upper()}) is {lead} that of {quoted(rest[0]['model'])}, the next."
    )
    if series == 1:
        return f"{name} is the best benchmark.", backing
    most = ranked.sort("won", descending=True, maintain_order=True).row(0, named=True)
    if most["won"] > first["won"]:
        backing += f" But {quoted(most['model'])} wins more series: {percent(most['won'])}."
    won = round(first["won"] * series)
    return f"{name} is the best benchmark overall, and wins {won:,} of {series:,} series.", backing


def scope(findings: Findings) -> str:
    board, steps = findings.board, findings.by_step["h"].drop_nulls()
    parts = [counted(len(findings.question.panel), "series")]
    parts.append(f"{counted(max(board['n']), 'forecast')} scored for each model")
    if len(steps):
        first, last = min(steps), max(steps)
        parts.append(f"{f'{first:,} to ' * (first < last)}{counted(last, 'period')} ahead")
    return " \N{MIDDLE DOT} ".join(parts)


def group_leaders(leaders: pl.Series) -> str:
    counts = leaders.drop_nulls().value_counts(name="count").sort("count", leaders.name)
    listed = [
        f"{quoted(name)} in {count:,}" for name, count in counts.reverse().head(6).iter_rows()
    ]
    return f"{counted(len(leaders), 'group')}. The best model is {', '.join(listed)}."


def method(findings: Findings) -> list[str]:
    question = findings.question
    metric = question.metric.name
    notes = [
        "A benchmark is a simple rule that needs no upkeep, such as repeating the last value "
        f"(naive). Here they are {', '.join(short(model.name) for model in question.models)}.",
        _trial(question.scheme),
        "A series is won by the model with the least error there, however narrowly.",
        f"Error is {metric.upper()}: {_MEANINGS.get(metric, _OF_INTERVALS)}. Skill is the share "
        "of another model's error that a model removes: +10% is a tenth less error, and a "
        "negative skill is more error.",
    ]
    if question.source:
        notes += [
            "Each series' best benchmark is picked with hindsight. That is a harder test than any "
            "one benchmark, so a model can top the leaderboard and still have a negative skill.",
            "A model beats or loses only where the difference holds steadily from cutoff to cutoff "
            f"(the Diebold-Mariano test). At most about {100 * question.alpha:g}% of those "
            "verdicts are expected to be chance (the Benjamini-Hochberg rule). Unclear does not "
            f"mean equally good. The test needs {FEWEST_CUTOFFS} cutoffs or more, spanning "
            f"{FEWEST_HORIZONS} horizons.",
        ]
    return notes


def _trial(scheme: Scheme | None) -> str:
    if isinstance(scheme, InSample):
        return "Each was judged on the data it was fitted to, which flatters it."
    if isinstance(scheme, Holdout):
        return f"Each forecast the last {counted(scheme.h, 'period')} of every series, unseen."
    trial = "A cutoff is the last period that a forecast could see. "
    if isinstance(scheme, CV):
        what = "the total of " * scheme.total + counted(scheme.h, "period")
        return f"{trial}From each cutoff, every benchmark forecast {what} that it had not seen."
    return f"{trial}The benchmarks forecast the same periods as your models, from the same cutoffs."
