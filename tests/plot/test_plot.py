import io
import subprocess
import sys
import warnings
from datetime import UTC, date, datetime, timedelta
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from support import many, one

import fastcv as fc
from fastcv import plot
from fastcv.plot import formatting

matplotlib = pytest.importorskip("matplotlib")

PANEL = many(a=[1, 2, 4, 3, 5, 7, 6, 8], b=[9, 7, 8, 6, 7, 5, 6, 4])
AWKWARD = ["$x^$ and $y$", "_hidden", "<b>&*a*</b>", "東京🙂", "two\nlines", "W" * 400]


def drawn(line):
    return [(x, y) for x, y in line.get_xydata().tolist() if y == y]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_fitted_gives_each_model_a_panel():
    figure = plot.fitted(PANEL, series="b", models=["naive", "mean"])
    naive, mean = figure.axes
    assert drawn(naive.lines[0]) == list(enumerate([9, 7, 8, 6, 7, 5, 6, 4], 1))
    assert drawn(naive.lines[1]) == list(enumerate([9, 7, 8, 6, 7, 5, 6], 2))
    assert set(mean.lines[1].get_ydata()) == {6.5}
    assert [panel.get_title("left") for panel in figure.axes] == ["naive", "mean"]
    assert figure.get_suptitle() == "b"


@pytest.mark.parametrize(
    ("scheme", "expected"), [(fc.Holdout(2), [(7, 7), (8, 7)]), (fc.Future(2), [(9, 8), (10, 8)])]
)
def test_forecast_draws_the_bands_of_predict_from_a_scheme_or_its_table(scheme, expected):
    table = fc.predict(PANEL, scheme, models="naive", levels=[80, 95])
    own = table.filter(unique_id="a")
    for forecasts, models in [(scheme, "naive"), (table, None)]:
        figure = plot.forecast(PANEL, forecasts, series="a", models=models)
        (panel,) = figure.axes
        assert drawn(panel.lines[1]) == expected
        assert legend(figure) == ["actual", "naive", "80%", "95%"]
        for band, level in zip(panel.collections, (80, 95), strict=True):
            bounds = {*own[f"naive-lo-{level}"], *own[f"naive-hi-{level}"]}
            assert set(band.get_paths()[0].vertices[:, 1]) == bounds


def test_overlapping_cutoffs_are_thinned_and_benchmarks_share_the_rest():
    table = fc.predict(PANEL, fc.CV(h=2, last=3), models=fc.Mean(window=2, name="mine"))
    figure = plot.forecast(PANEL, table, series="a", models="naive", history=1)
    actual, mine, naive = figure.axes[0].lines
    assert drawn(actual)[0] == (4, 3)
    assert drawn(mine) == [(5, 3.5), (6, 3.5), (7, 6), (8, 6)]
    assert drawn(naive) == [(5, 3), (6, 3), (7, 7), (8, 7)]
    assert np.isnan(mine.get_ydata()[2])


def test_a_long_table_shows_only_the_series_own_winner():
    winners = pl.DataFrame({"unique_id": ["a", "b"], "model": ["drift", "naive"]})
    table = fc.predict(PANEL, fc.Future(1), winners=winners, levels=80)
    figure = plot.forecast(PANEL, table, series="b")
    assert legend(figure) == ["actual", "naive", "80%"]
    assert drawn(figure.axes[0].lines[1]) == [(9, 4)]


@pytest.mark.parametrize("series", [(7, "b"), ["7", "b"], {"unique_id": "b"}])
def test_a_series_is_named_by_tuple_or_dict(series):
    panel = fc.Panel(PANEL.with_columns(store=7), id=["store", "unique_id"])
    assert plot.fitted(panel, series=series, models="mean").get_suptitle() == "7 / b"


def test_the_panels_calendar_holds_for_the_one_series():
    hours = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=n) for n in (0, 2, 4, 6)]
    panel = fc.Panel(one(1, 2, 3, 4, ds=hours), freq="1h")
    line = plot.forecast(panel, fc.Future(1), models="drift").axes[0].lines[1]
    assert (line.get_xdata()[0], line.get_ydata()[0]) == (np.datetime64("2024-01-01T07"), 4.5)


def test_so_does_a_list_of_periods():
    days = [date(2024, 1, day) for day in (1, 2, 5, 9, 10, 17, 19)]
    panel = fc.Panel(one(1, 2, 3, 4, 5, ds=days[:5]), calendar=days)
    line = plot.forecast(panel, fc.Future(2), models="drift").axes[0].lines[1]
    assert (line.get_xdata().tolist(), line.get_ydata().tolist()) == (days[5:], [6, 7])


def test_a_picture_warns_once():
    with pytest.warns(fc.FastcvWarning, match="1 missing period.*too short") as caught:
        plot.fitted(one(1, None, 3, 4), models=["naive", fc.Naive(period=9)])
    (warning,) = caught
    assert [notice.count for notice in warning.message.notices] == [1, 1]


def test_horizon_draws_the_table():
    scores = fc.evaluate(one(*range(10)), fc.CV(h=3), models=["naive", "drift"], by="h")
    naive, drift = plot.horizon(scores).axes[0].lines
    assert (drawn(naive), drawn(drift)) == ([(1, 1), (2, 2), (3, 3)], [(1, 0), (2, 0), (3, 0)])
    assert drawn(plot.horizon(scores, "MSE").axes[0].lines[0]) == [(1, 1), (2, 4), (3, 9)]


def test_horizon_draws_compare_with_its_benchmark():
    data = one(*range(20))
    table = fc.predict(data, fc.CV(h=2), models=fc.Mean(window=2, name="mine"))
    figure = plot.horizon(fc.compare(data, table, models="naive", by="h"))
    assert legend(figure) == ["mine", "naive"] and figure.axes[0].get_ylabel() == "MAE"
    assert list(map(drawn, figure.axes[0].lines)) == [[(1, 1.5), (2, 2.5)], [(1, 1), (2, 2)]]
    sparse = fc.leaderboard(one(*[0, 0, 3] * 5), scheme=fc.CV(h=2), by="h")
    assert plot.horizon(sparse).axes[0].get_ylabel() == "RMSE"


def test_the_benchmarks_can_be_drawn():
    names = [model.name for model in fc.benchmarks(PANEL)]
    table = fc.predict(PANEL, fc.Holdout(2), models=fc.Mean(name="mine"))
    figure = plot.forecast(PANEL, table, series="a", models="benchmarks")
    assert legend(figure) == ["actual", "mine", *names]
    figure = plot.forecast(PANEL, fc.Holdout(2), series="a", models="benchmarks", levels=())
    assert legend(figure) == ["actual", *names]


def test_horizon_picks_one_series():
    scores = fc.evaluate(PANEL, fc.Holdout(2), models="naive", by=["series", "h"])
    assert drawn(plot.horizon(scores, series="b").axes[0].lines[0]) == [(1, 1), (2, 1)]
    with pytest.raises(fc.FastcvError, match="Choose one of 2 series, like series='a'"):
        plot.horizon(scores)


def test_skill_counts_every_series_under_its_verdict():
    verdicts = pl.DataFrame(
        {
            "model": "mine",
            "skill": [-50.0, 0.0, 0.0, 0.5, None, -0.5],
            "verdict": ["loses", "unclear", "unclear", "beats", "unclear", "untested"],
        }
    )
    (panel,) = plot.skill(verdicts).axes
    bars = [
        [(round(bar.get_center()[0], 6), bar.get_height()) for bar in bars if bar.get_height()]
        for bars in panel.containers
    ]
    assert bars == [[(-1, 1)], [(0.5, 1)], [(0, 2)], [(-0.5, 1)]]
    assert panel.get_title("left") == "mine (undefined in 1 series)"


@pytest.mark.parametrize("name", AWKWARD, ids=range(len(AWKWARD)))
def test_names_stay_text_and_keep_the_layout(name):
    data, model = many(**{name: [1, 3, 2, 5, 4]}), fc.Naive(name=name)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        figure = plot.forecast(data, fc.Holdout(2), models=model)
        figure.savefig(io.BytesIO())
    assert len(legend(figure)) == 4
    if name in AWKWARD[:3]:
        assert legend(figure)[1] == figure.get_suptitle() == name
    box = figure.get_tightbbox()
    assert 0 <= box.x0 < box.x1 <= figure.get_figwidth()


def test_saving_needs_no_pyplot_and_changes_no_setting(tmp_path):
    script = """
import sys, matplotlib, fastcv as fc
from fastcv import plot
before = dict(dict.items(matplotlib.rcParams))
for path in ("a.png", "a.SVG"):
    plot.fitted(fc.demo_panel(1), models="naive", path=path)
assert dict(dict.items(matplotlib.rcParams)) == before and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in (tmp_path / "a.SVG").read_text()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.fitted(PANEL), "Choose one of 2 series"),
        (lambda: plot.fitted(PANEL, series="z"), "no series 'z'"),
        (lambda: plot.fitted(PANEL, series=("a", "b")), "series has 2 ids"),
        (lambda: plot.fitted(PANEL, series={"sku": "a"}), "cannot name 'sku'"),
        (lambda: plot.fitted(one(1, 2, 3), series="a"), "no id column"),
        (lambda: plot.fitted(one(1, 2, 3), path="a.jpg"), "must end in .png or .svg"),
        (lambda: plot.forecast(one(1, 2), fc.Holdout(5)), "no forecast of the series"),
        (lambda: plot.forecast(PANEL, fc.CV(h=2, total=True), series="a"), "Totals"),
        (lambda: plot.horizon(fc.evaluate(PANEL)), "no column 'h'"),
        (lambda: plot.horizon(fc.evaluate(PANEL, by="h"), "wape"), "no column of wape"),
        (lambda: plot.skill(fc.evaluate(PANEL)), "Pass that of compare"),
        (lambda: plot.skill("verdicts.csv"), "not a str"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(fc.FastcvError, match=message):
        call()


class Cells(HTMLParser):
    """The text of a styled table's rows: all of them, and those that are marked."""

    def __init__(self, styled):
        super().__init__()
        self.rows, self.marked, self.inside = [], [], False
        html = styled.as_raw_html()
        self.feed(html[html.index("<tbody") : html.index("</tbody>")])

    def handle_starttag(self, tag, attributes):
        self.inside = tag == "td"
        if tag == "tr":
            self.rows.append([])
        elif self.inside and not self.rows[-1] and "bold" in dict(attributes).get("style", ""):
            self.marked.append(self.rows[-1])

    def handle_data(self, data):
        if self.inside:
            self.rows[-1].append(data)
        self.inside = False


@pytest.mark.parametrize(
    ("metric", "best"),
    [(None, ["ax", "by", "bz"]), ("me", ["ay", "bz"]), ("coverage_80", ["az", "by"])],
)
def test_the_table_marks_each_groups_best(metric, best):
    pytest.importorskip("great_tables")
    scores = pl.DataFrame(
        {
            "unique_id": list("aaabbb"),
            "model": list("xyzxyz"),
            "me": [-5.0, 1.0, 2.0, None, 3.0, -2.0],
            "mae": [5.0, 6.0, 7.0, None, 3.0, 3.0],
            "coverage_80": [1.0, 0.2, 0.75, None, 0.8, 0.9],
        }
    )
    assert ["".join(row[:2]) for row in Cells(plot.table(scores, metric)).marked] == best


def test_the_table_keeps_ids_as_text_and_saves(tmp_path):
    pytest.importorskip("great_tables")
    scores = fc.evaluate(
        many(**dict.fromkeys(AWKWARD, (1, 2, 3, 5))), models="naive", metrics="mae"
    )
    rows = Cells(plot.table(scores, path=tmp_path / "t.html")).rows
    assert rows == [[name, "naive", "1", "2.00", "0", "ok"] for name in sorted(AWKWARD)]
    assert "&lt;b&gt;&amp;*a*" in (tmp_path / "t.html").read_text("utf-8")
    assert [row[0] for row in Cells(plot.table(fc.leaderboard(one(*range(9))))).marked] == [
        "drift",
        "trend",
    ]


def test_the_table_marks_what_the_verb_ranked_by():
    pytest.importorskip("great_tables")
    data = one(*[0, 0, 0, 8] * 6)  # forecasting nothing has the least MAE, but not the least RMSE
    table = pl.DataFrame({"ds": range(5, 25), "nothing": 0.0, "rate": 2.0})
    for verb in (fc.compare, fc.leaderboard):
        result = verb(data, table, h=1, by=[], models="naive")
        assert [row[0] for row in Cells(plot.table(result)).marked] == ["rate"]
    assert [row[2] for row in Cells(plot.table(fc.select(PANEL))).rows] == ["mae", "mae"]


def test_numbers_are_readable():
    assert [formatting.number(v) for v in (1234567.8, -0.012345, 0.0, None, 1e300)] == [
        "1,234,568", "−0.0123", "0", "–", "1e+300",
    ]  # fmt: skip
    assert [formatting.percent(v, signed=True) for v in (0.256, -0.0312, 0.0, 0.999)] == [
        "+26%", "−3.1%", "0%", "+99.9%",
    ]  # fmt: skip
