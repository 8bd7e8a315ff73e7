import os
import re
import subprocess
import sys
import threading
import warnings
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from reporting.pages import contest, headline, measured, rows, section, texts, top, words
from support import many, one

import fastcv as fc
from fastcv.cli import main
from fastcv.notices import Notice
from fastcv.plot.formatting import number, percent
from fastcv.plot.notices import gathered
from fastcv.reporting import report
from fastcv.reporting.rendering import TEMPLATES

pytest.importorskip("matplotlib")


def mean_model(data, scheme, **window):
    return fc.predict(data, scheme, models=fc.Mean(name="mine", **window))


@pytest.mark.parametrize(
    ("misses", "cutoffs", "expected", "skill"),
    [
        ((0,), 12, "mine beats every benchmark.", "+100%"),
        ((9, 9), 12, "mine loses to the best benchmark.", "−350%"),
        ((2,), 12, "It is unclear whether mine beats the best benchmark.", "0%"),
        ((1, 1), 4, "There is too little to test whether mine beats the best benchmark.", "+50%"),
        # Few cutoffs, but many series: a plain loss, which no series shows alone.
        ((12,) * 20, 4, "mine loses to the best benchmark.", "−500%"),
    ],
)
def test_the_page_leads_with_the_panels_verdict(misses, cutoffs, expected, skill):
    page = report(*contest(*misses, cutoffs=cutoffs), models="naive")
    assert headline(page) == expected
    assert f"Skill {skill}" in top(page) and "chance" not in top(page)


def test_there_is_one_skill_and_it_is_that_of_compare():
    data = fc.demo_panel(12, 130)
    mine = mean_model(data, fc.CV(last=20), window=2)
    (row,) = fc.compare(data, mine, by=[]).to_dicts()
    skill, low, high = (percent(row[n], signed=True) for n in ("skill", "skill_lo", "skill_hi"))
    page = report(data, mine)
    names = [model.name for model in fc.benchmarks(data)]
    assert f"Skill {skill} {low} to {high}, with 95% confidence" in top(page)
    assert f"that of {row['benchmark']}, the best of {len(names)} benchmarks." in top(page)
    assert any(r.startswith("mine yours") and f"|{skill}{low} to {high}|" in r for r in rows(page))
    bias = 100 * (mine["mine"].sum() / mine["y"].sum() - 1)
    assert f"Bias {bias:+.1f}%".replace("-", "−") in top(page)
    assert f"Here they are {', '.join(names)}. The season is 52 weeks long." in words(page)
    assert "240 forecasts of 12 series, for 11 Feb 2024 to 23 Jun 2024, 1 week ahead" in top(page)
    assert "single cutoff" not in page and "Demand is sparse" not in page


def test_an_interval_without_a_lower_end():
    macros = TEMPLATES.get_template("macros.html").module
    assert macros.interval({"skill_lo": None, "skill_hi": 0.4}) == "at most +40%"
    assert macros.interval({"skill_lo": None, "skill_hi": None}) == ""


def test_sparse_demand_is_judged_by_rmse_and_the_page_says_why():
    sales = np.random.default_rng(0).binomial(1, 0.2, (30, 60)) * 5
    data = many(**{f"s{number}": own for number, own in enumerate(sales)})
    zero = mean_model(data, fc.CV(last=30)).with_columns(mine=0.0)
    page = report(data, zero)
    assert headline(page) == "mine loses to the best benchmark."
    assert "Its error (RMSE)" in top(page) and "Demand is sparse, so error is RMSE" in top(page)
    assert "Demand is sparse" not in report(data, zero, metric="rmse")


def test_a_single_cutoff_speaks_for_its_dates_even_if_series_end_apart():
    data = many(**{f"s{length}": np.arange(length) ** 2 for length in range(10, 16)})
    page = report(data, mean_model(data, fc.Holdout(3)), models="naive")
    assert "a single cutoff, so the verdict speaks for these dates alone" in top(page)


def test_what_is_not_scored_is_a_share_of_series_and_of_volume():
    data, forecasts = contest(0, 0, 9)
    data = pl.concat([data, data.filter(unique_id="s0").with_columns(
        unique_id=pl.lit("s3"), y=pl.col("y") * 7
    )])  # fmt: skip
    few = forecasts.filter((pl.col("unique_id") != "s1") | (pl.col("ds") > 13))
    page = report(data, few, models="naive")
    assert "Not scored 25% of the series, with 70% of the volume" in top(page)
    assert "beats in 1 loses in 1 untested in 1 not scored in 1" in words(page)


def test_missing_forecasts_are_in_the_first_screen():
    data, forecasts = contest(1, 1)
    bad = pl.Series([np.nan, np.inf, None, 0.0] * 6)
    page = report(data, forecasts.with_columns(pl.col("mine") + bad), models="naive")
    assert "75% of its forecasts are missing: 18 of 24 are empty or infinite" in top(page)
    assert "18 forecasts of mine left out, being null or infinite" in texts(page, "li")


def test_and_they_fail_a_strict_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, forecasts = contest(1, 1)
    data.write_csv("data.csv")
    forecasts.with_columns(pl.when(pl.col("ds") > 12).then("mine")).write_csv("mine.csv")
    command = "report data.csv --forecasts mine.csv --model naive --strict -o r.html"
    assert main(command.split()) == 1 and not Path("r.html").exists()


def test_the_losses_are_ranked_and_drawn():
    page = report(*contest(4, 0, 8), models="naive")
    assert [row for row in rows(page) if row.startswith(("s0", "s2"))] == [
        "s2|8.00|naive|2.00|−300%|75%|loses",
        "s0|4.00|naive|2.00|−100%|25%|loses",
    ]
    assert texts(page, "h3")[-3:] == ["The spread of skill", "s2", "s0"]
    assert "is 100% higher than" in page


def test_the_best_of_several_models_leads_even_if_named_like_a_benchmark():
    data, forecasts = contest(9, 9)
    forecasts = forecasts.with_columns(naive=pl.col("mine") - 9.5)
    long = forecasts.unpivot(["mine", "naive"], index=["unique_id", "cutoff", "ds"])
    for table in (forecasts, long.rename({"variable": "model", "value": "forecast"})):
        page = report(data, table, models="naive")
        assert headline(page) == "naive beats every benchmark."
        assert "that of naive_benchmark. It ranks first of your 2 models." in top(page)
        assert [row.split("|")[:2] for row in rows(section(page, "Leaderboard"))[1:]] == [
            ["naive yours", "0.50"], ["naive_benchmark", "2.00"], ["mine yours", "9.00"],
        ]  # fmt: skip


def test_focus_and_baseline():
    data, forecasts = contest(8, 8)
    forecasts = forecasts.with_columns(new=pl.col("mine") - 7)
    page = report(data, forecasts, focus="mine", models="naive")
    assert headline(page) == "mine loses to the best benchmark." and "number 2 of" in top(page)
    page = report(data, forecasts, baseline="mine", models="naive")
    assert headline(page) == "new beats mine." and "Skill +88%" in top(page)
    page = report(data, forecasts, baseline="naive", focus="mine", models="mean")
    assert headline(page) == "mine loses to naive." and "Skill −300%" in top(page)
    page = report(data, models=["naive", "drift"], focus="naive")
    assert headline(page) == "naive is behind drift, the best benchmark."
    with pytest.raises(fc.FastcvError, match="focus cannot be 'mine'"):
        report(data, forecasts, baseline="mine", focus="mine")


def test_a_model_that_gives_way_to_another_is_judged_on_its_own_rows():
    data, forecasts = contest(*[4] * 6)
    later = pl.col("ds") > 10
    log = forecasts.select(
        "unique_id", "cutoff", "ds",
        model=pl.when(later).then(pl.lit("v2")).otherwise(pl.lit("v1")),
        forecast=pl.col("mine") - 3 * later,
    ).filter(pl.col("ds") > 6)  # fmt: skip
    page = report(data, log, models="naive")
    assert headline(page) == "v2 beats every benchmark."
    assert "Your models do not all forecast the same rows." in page
    board = {row.split("|")[0]: row.split("|") for row in rows(page)}
    assert (board["v1 yours"][1], board["v1 yours"][-1]) == ("4.00", "24")
    assert (board["v2 yours"][1], board["v2 yours"][-1]) == ("1.00", "36")


def test_a_sparse_column_neither_leads_nor_costs_the_others_rows():
    data, forecasts = contest(1, 1)
    rare = pl.when(pl.col("ds") == 9).then(pl.col("mine") - 1)
    page = report(data, forecasts.with_columns(override=rare), models="naive")
    assert headline(page).startswith("mine") and "24 forecasts of 2 series" in top(page)
    assert rows(section(page, "Leaderboard"))[1].startswith("override yours 92% missing|")


def test_value_added_follows_the_chain_at_each_lead():
    data = many(a=range(0, 400, 10), b=range(0, 400, 10))
    lead = pl.col("ds") - pl.col("cutoff")
    log = fc.predict(data, fc.CV(h=2, last=20), models="naive").select(
        "unique_id", "cutoff", "ds", stat=pl.col("y") + 4, final=pl.col("y") + 3 * lead
    )
    listed = rows(report(data, log, models="naive"))
    start = listed.index("Periods ahead|statagainst naive|finalagainst stat")
    assert listed[start + 1 : start + 3] == ["1|+60% beats|+25% beats", "2|+80% beats|−50% loses"]


def test_segments_have_their_own_verdicts():
    data, forecasts = (
        frame.with_columns(region=pl.col("unique_id").replace_strict({"s2": "B"}, default="A"))
        for frame in contest(0, 1, 9)
    )
    panel = fc.Panel(data, id=["region", "unique_id"])
    listed = rows(report(panel, forecasts, models="naive", by="region"))
    # The actuals that are scored average 20.5.
    assert [re.sub("%.*?[|]", "%|", row, count=1) for row in listed if row[:2] in ("A|", "B|")] == [
        "A|2|naive|+75%|beats|+2.4%|2.4%",
        "B|1|naive|−350%|loses|+44%|44%",
    ]


def test_without_forecasts_it_names_the_best_benchmark_and_where():
    data = many(a=range(0, 100, 10), b=range(0, 50, 5), c=[1, 2, 3] + [3] * 7)
    page = report(data, scheme=fc.CV(h=2), models=["naive", "drift"], by="unique_id")
    assert headline(page) == "drift is the best benchmark overall, and wins 2 of 3 series."
    assert {"a|1|drift", "c|1|naive"} <= {"|".join(row.split("|")[:3]) for row in rows(page)}
    assert {"Error by lead", "The spread of skill", "c"} <= set(texts(page, "h3"))


def test_readers_are_read_once():
    data, forecasts = contest(4, 0, 8)
    readers = (frame.to_arrow().to_reader() for frame in (data, forecasts))
    page = report(*readers)
    assert texts(page, "main") == texts(report(data, forecasts), "main")
    assert texts(page, "h3")[-2:] == ["s2", "s0"]


@pytest.mark.parametrize("piped", ["data", "forecasts"])
def test_either_input_may_be_a_pipe(piped, tmp_path):
    frames = dict(zip(("data", "forecasts"), contest(4, 0, 8), strict=True))
    for name, frame in frames.items():
        frame.write_csv(tmp_path / f"{name}.csv")
    data, forecasts = ("-" if name == piped else f"{name}.csv" for name in frames)
    command = f"-m fastcv report {data} --forecasts {forecasts} --focus mine -o r.html".split()
    text = frames[piped].write_csv()
    subprocess.run([sys.executable, *command], input=text, text=True, cwd=tmp_path, check=True)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert texts(page, "main") == texts(report(*frames.values()), "main")
    assert texts(page, "h3")[-2:] == ["s2", "s0"]


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (one(1, 2, 4, 8, 16), {"models": ["mean", "naive"]}, "naive is the best benchmark."),
        (one(1, 2, 4, 8), {"models": "naive"}, "naive is the only benchmark"),
        (one(1, 2, 4, 8), {"models": "mean"}, "mean is the only benchmark"),
        (many(a=[1, 2], b=[3]), {"by": "unique_id"}, "No series could be scored"),
        (many(a=[5] * 9, b=[0] * 9), {}, "No one benchmark is best: mean, naive, drift, trend"),
        (many(a=[5] * 9), {"metric": "mase"}, "No series could be scored"),
        (many(a=range(9), b=[1, np.inf, 2], c=[None]), {}, "No one benchmark is best: drift and"),
        (one(1, 2, 4, 8, 16), {"scheme": fc.InSample(), "models": "naive"}, "naive is the only"),
        (one(*np.arange(9) ** 2), {"scheme": fc.InSample()}, "drift is the best"),
        (one(*np.arange(9) ** 2), {"scheme": fc.CV(h=2, total=True)}, "drift is the best"),
        (one(*np.arange(9) ** 2), {"scheme": fc.Holdout(2), "metric": "crps"}, "drift is the best"),
    ],
)
def test_odd_panels_get_a_sensible_page(data, options, expected):
    page = report(data, **options)
    assert headline(page).startswith(expected)
    assert not re.search(r"\b(nan|inf|None)\b", " ".join(texts(page, "main")))


@pytest.mark.parametrize(
    ("miss", "start", "backing"),
    [
        (1, "mine loses to", "none are made by"),
        (0, "It is unclear", "is the same as"),
    ],
)
def test_an_exact_benchmark_leaves_no_skill(miss, start, backing):
    forecasts = pl.DataFrame({"ds": range(5, 21), "mine": 5.0 + miss})
    page = report(one(*[5] * 20), forecasts, h=1)
    assert headline(page).startswith(start)
    assert backing in page


def test_rounding_makes_no_benchmark_the_best():
    page = report(one(*(7.3 + 0.1 * np.arange(40))), models=["trend", "drift"])
    assert re.fullmatch(
        "No one benchmark is best: (trend and drift|drift and trend) tie.", headline(page)
    )
    assert "In no series does" in page


@pytest.mark.parametrize("metric", ["mae", "rmse", "wape"])
def test_the_best_benchmarks_losses_are_those_of_the_verbs(metric):
    data = fc.demo_panel(12, 40)
    models = ["mean", "naive", "drift", "trend"]
    first = fc.leaderboard(data, models=models, metric=metric)["model"][0]
    winners = fc.select(data, metric=metric)
    own = fc.evaluate(data, metrics=metric).filter(model=first)[metric]
    lost = winners.with_columns(own=own).filter(pl.col("model") != first)
    assert 0 < lost.height <= 10
    page = report(data, models=models, metric=metric)
    listed = [row.split("|") for row in rows(page) if "sku" in row]
    assert sorted(row[:5] for row in listed) == [
        [key, number(own), rival, number(error), percent(1 - own / error, signed=True)]
        for key, own, rival, error in lost.select("unique_id", "own", "model", "error").rows()
    ]


def test_the_templates_load_from_a_zip(tmp_path):
    package = Path(fc.__file__).parent
    with zipfile.ZipFile(tmp_path / "fastcv.zip", "w") as archive:
        for path in package.rglob("*"):
            if "__pycache__" not in path.parts:
                archive.write(path, path.relative_to(package.parent))
    script = """
from fastcv.reporting.rendering import TEMPLATES
for name in ("page.html", "sections/answer.html", "style.css"):
    assert "fastcv.zip" in TEMPLATES.get_template(name).filename
"""
    environment = {**os.environ, "PYTHONPATH": "fastcv.zip"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)


def test_forecasts_that_match_nothing_are_explained():
    data, forecasts = contest(1)
    page = report(data, forecasts.with_columns(unique_id=pl.lit("other")))
    assert headline(page) == "No series could be scored, so there is no answer."
    assert "12 forecast rows left out, of series that are not in the data" in texts(page, "li")


def test_adjustments_are_listed_and_warned_of_once(tmp_path):
    data, output = many(a=[1, 2, None, 4, 6, 5], b=[1]), tmp_path / "report.html"
    notices = ["1 missing period inside series", "1 series too short for one or more models"]
    with warnings.catch_warnings():
        warnings.simplefilter("error", fc.FastcvWarning)
        with pytest.raises(fc.FastcvWarning):
            report(data, output=output)
    assert not list(tmp_path.iterdir())
    # A ready panel has warned already, as for any verb. The page lists its notices all the same.
    for source, warned in ((data, notices), (fc.Panel(data), notices[1:])):
        with pytest.warns(fc.FastcvWarning) as caught:
            page = report(source, output=output)
        (warning,) = caught
        assert warning.filename == __file__
        assert [(str(n), n.count) for n in warning.message.notices] == [(n, 1) for n in warned]
        assert texts(page, "li")[:2] == notices
        assert output.read_text("utf-8") == page


def test_a_panel_kept_on_disk_gives_the_same_page(tmp_path):
    data, paths = fc.demo_panel(300, 30), [tmp_path / "data.parquet", tmp_path / "mine.csv"]
    forecasts = fc.predict(data, fc.CV(last=9), models=fc.Mean(window=2, name="mine"))
    forecasts = forecasts.filter(pl.col("unique_id") > "sku_150").select(
        "ds", "unique_id", "cutoff", "mine"
    )
    data.write_parquet(paths[0])
    forecasts.write_csv(paths[1])
    assert not fc.Panel(paths[0], memory="100KB").in_memory
    assert texts(report(*paths, memory="100KB"), "main") == texts(report(data, forecasts), "main")


def test_another_threads_warning_is_not_taken():
    warning = fc.FastcvWarning([Notice("remark", "theirs")])
    other = threading.Thread(target=warnings.warn, args=(warning,))
    with pytest.warns(fc.FastcvWarning, match="theirs"), gathered() as notices:
        other.start()
        other.join()
    assert list(notices) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"h": 2}, "describe forecasts"),
        ({"output": "report.pdf"}, "End it in .html"),
        ({"baseline": "mine"}, "baseline is no model"),
        ({"metric": "me"}, "not a loss"),
        ({"by": "region"}, "by cannot be 'region'"),
        ({"scheme": fc.Future(2)}, "no actuals"),
        ({"forecasts": "x.csv", "scheme": fc.CV()}, "Leave out scheme"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(fc.FastcvError, match=message):
        report(one(1, 2, 3, 4), **options)


def test_an_id_may_be_named_like_the_reports_own_values_but_not_like_a_verbs_column():
    data = many(a=[1, 2, 4, 8, 16], b=[5, 9, 4, 9, 5])

    def page(name):
        return report(fc.Panel(data.rename({"unique_id": name}), id=name), by=name)

    for name in ("series", "share", "place", "name", "weight"):
        assert texts(page(name), "td") == texts(page("sku"), "td")
    with pytest.raises(fc.FastcvError, match="two columns named 'skill'"):
        page("skill")


@pytest.mark.parametrize("name", ["*", "^a$", "time"])
def test_an_id_may_be_named_like_a_pattern(name):
    data, forecasts = contest(*range(10))
    page = report(
        fc.Panel(data.rename({"unique_id": name}), id=name),
        forecasts.rename({"unique_id": name}),
        models="naive",
    )
    assert texts(page, "h3") == texts(report(data, forecasts, models="naive"), "h3")


def test_the_page_stays_small_at_5_000_series():
    data = fc.demo_panel(5_000, 14)
    models = [fc.Mean(window=2, name="mine"), fc.Mean(window=3, name="old")]
    page = report(data, fc.predict(data, fc.CV(h=2, last=10), models=models), by="unique_id")
    assert "The 30 largest of 5,000 segments are shown." in page
    assert page.count("<img") <= 9
    assert len(page.encode()) < 2_000_000


@pytest.fixture(scope="module")
def awkward_page():
    names = {"s0": "<script>alert(1)</script>", "s1": "東京 $x^$ " + "W" * 300}
    data, forecasts = (f.with_columns(pl.col("unique_id").replace(names)) for f in contest(9, 8))
    forecasts = forecasts.rename({"mine": '_"><i>$^$ 東京' + "m" * 200})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return report(data, forecasts, by="unique_id", title="</title><b>")


def test_names_stay_text_and_nothing_is_fetched(awkward_page):
    assert {"<script>alert(1)</script>"} < set(texts(awkward_page, "h3"))
    assert texts(awkward_page, "title") == ["</title><b>"]
    assert not re.search(r'<script|<link|<i>|href=|url\(|@import|src="(?!data:)', awkward_page)


def test_chromium_shows_it_within_the_window(awkward_page, tmp_path):
    measure = """[page.documentElement.scrollWidth - page.documentElement.clientWidth,
        [...page.images].filter(image => image.naturalWidth && image.width > 300).length]"""
    assert measured(awkward_page, measure, tmp_path) == [[0, 5], [0, 5]]
