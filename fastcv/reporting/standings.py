"""The sections that rank models: verdicts, the leaderboard, and the leaderboard by group."""

from __future__ import annotations

import polars as pl

from fastcv.forecasts import MODEL
from fastcv.plot.inputs import key_names, measures_in
from fastcv.plot.labels import MISSING, number, numbers, percent, series_name
from fastcv.reporting import markup, wording
from fastcv.reporting.findings import Contest, Findings
from fastcv.reporting.markup import Column, Html, joined, note, section, tag
from fastcv.reporting.wording import short

MOST_MODELS = 40
MOST_GROUPS = 30
MOST_SIDE_BY_SIDE = 6


def verdicts(findings: Findings) -> Html:
    if not findings.question.source or not findings.contests[0].judged:
        return Html()
    cards = map(_card, findings.contests[:MOST_SIDE_BY_SIDE])
    rest = _cut(len(findings.contests), MOST_SIDE_BY_SIDE, "best", "models")
    return joined([tag("div", *cards, css="cards"), rest])


def _card(contest: Contest) -> Html:
    counts = [(name, f"{name} in", contest.count(name)) for name in ("beats", "unclear", "loses")]
    others = {
        "too few cutoffs in": contest.judged - contest.tested,
        "not scored in": contest.rows.height - contest.judged,
    }
    counts += [("untested", label, count) for label, count in others.items() if count]
    skill = tag("b", percent(contest.skill, signed=True))
    return tag(
        "div",
        tag("h3", short(contest.model)),
        tag("p", skill, " skill against the best benchmark", css="skill"),
        markup.bar((css, count / contest.rows.height) for css, _, count in counts),
        tag(
            "p",
            *(tag("span", tag("i", css=css), f"{label} {n:,}") for css, label, n in counts),
            css="key",
        ),
        css="card",
    )


def leaderboard(findings: Findings) -> Html:
    board, metric = findings.board.head(MOST_MODELS), findings.question.metric.name
    if not board["n"].sum():
        return Html()
    theirs = {contest.model for contest in findings.contests if findings.question.source}
    names = [
        joined([tag("b", short(name)), " ", tag("small", "yours", css="badge")])
        if name in theirs
        else short(name)
        for name in board[MODEL]
    ]
    others = [measure.name for measure in measures_in(board) if measure.name != metric]
    won = [joined([markup.bar([("won", s or 0)]), tag("span", percent(s))]) for s in board["won"]]
    skills = board.select("skill", "skill_lo", "skill_hi").iter_rows()
    columns = [
        Column("Model", names, "text"),
        Column(metric.upper(), numbers(board[metric])),
        Column("Skill against naive", [_skill(*row) for row in skills]),
        Column("Series won", won, "share"),
        *(Column(name.upper(), numbers(board[name]), "extra") for name in others),
    ]
    about = f"Lowest {metric.upper()} first, over the {max(board['n_series']):,} series scored."
    if (board["skill_lo"] < board["skill_hi"]).any():
        about += " Beside each skill is its 95% interval."
    rest = _cut(findings.board.height, MOST_MODELS, "best", "models")
    return section("Leaderboard", note(about), markup.table(columns), rest)


def _skill(skill: float | None, low: float | None, high: float | None) -> Html:
    interval = f"{percent(low, signed=True)} to {percent(high, signed=True)}"
    return joined([percent(skill, signed=True), tag("small", "" if low == high else interval)])


def groups(findings: Findings) -> Html:
    """One row a group, with the leading models side by side."""
    table, metric = findings.groups, findings.question.metric.name
    if table is None or not table[metric].count() or not (ids := key_names(table)):
        return Html()
    leaders = table.unique(ids, keep="first", maintain_order=True)
    leaders = leaders.with_columns(pl.when(pl.col(metric).is_not_null()).then(MODEL))
    shown = leaders.sort(
        "n_series", metric, descending=True, nulls_last=True, maintain_order=True
    ).head(MOST_GROUPS)
    keys = shown.select(ids)
    columns = [
        Column(series_name(ids), [short(series_name(key)) for key in keys.iter_rows()], "text"),
        Column("Series", [f"{count:,}" for count in shown["n_series"]]),
        Column("Best", [short(name or MISSING) for name in shown[MODEL]], "text"),
    ]
    about = f"{wording.group_leaders(leaders[MODEL])} Errors are {metric.upper()}."
    if findings.question.source:
        lead = findings.contests[0]
        columns += [Column(v.title(), _tally(lead, v, keys)) for v in ("beats", "loses")]
        about += f" Beats and Loses count the verdicts on {wording.quoted(lead.model)}."
    for place, model in enumerate(findings.leading(MOST_SIDE_BY_SIDE)):
        errors = keys.join(table.filter(model=model), ids, "left", maintain_order="left")[metric]
        cells = [
            tag("b", number(error)) if name == model else number(error)
            for error, name in zip(errors, shown[MODEL], strict=True)
        ]
        columns.append(
            Column(short(model), cells, "extra" if place or findings.question.source else "")
        )
    rest = _cut(leaders.height, MOST_GROUPS, "largest", "groups")
    return section(f"By {' and '.join(ids)}", note(about), markup.table(columns), rest)


def _tally(contest: Contest, verdict: str, keys: pl.DataFrame) -> list[str]:
    found = contest.keys.filter(contest.rows["verdict"] == verdict)
    counts = {row[:-1]: row[-1] for row in found.group_by(keys.columns).len(MODEL).iter_rows()}
    return [f"{counts.get(key, 0):,}" for key in keys.iter_rows()]


def _cut(total: int, shown: int, which: str, what: str) -> Html:
    return note(f"The {shown} {which} of {total:,} {what} are shown.") if total > shown else Html()
