import html
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import warnings
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import many, one

import fastcv as fc
from fastcv.notices import Notice
from fastcv.plot.formatting import number, percent
from fastcv.plot.notices import gathered
from fastcv.reporting import report

pytest.importorskip("matplotlib")


def texts(page, tag):
    found = re.findall(rf"<{tag}(?: [^>]*)?>(.*?)</{tag}>", page, re.DOTALL)
    plain = (re.sub("<[^>]*>", "", piece.replace("</t", "|</t")) for piece in found)
    return [re.sub("[“”]", "", html.unescape(piece)).rstrip("|") for piece in plain]


def headline(page):
    return texts(page, "h1")[0]


def contest(*misses, cutoffs=12):
    """Series that Naive misses by 1 and 3 in turn, and "mine" by each of `misses`."""
    values = np.cumsum([1, 3] * 8).tolist()
    data = many(**{f"s{number}": values for number in range(len(misses))})
    rows = fc.predict(data, fc.CV(last=cutoffs), models="naive")
    mine = pl.col("y") + pl.Series(np.repeat(misses, cutoffs))
    return data, rows.select("unique_id", "cutoff", "ds", mine=mine)


@pytest.mark.parametrize(
    ("misses", "expected"),
    [
        ((0,), "mine beats the best benchmark."),
        ((9, 9), "mine loses to the best benchmark in all 2 series."),
        ((0, 0, 9), "mine beats the best benchmark in 2 of 3 series, and loses in 1."),
        ((2, 9, 9), "mine loses to the best benchmark in 2 of 3 series, and beats it in none."),
        ((2,), "It is unclear whether mine beats the best benchmark."),
        (
            (0, 2, 2),
            "For most series it is unclear whether mine beats the best benchmark: "
            "it does in 1 of 3, and loses in none.",
        ),
    ],
)
def test_the_headline_follows_the_verdicts(misses, expected):
    assert headline(report(*contest(*misses), models="naive")) == expected


def test_too_few_cutoffs_claim_nothing():
    page = report(*contest(1, 1, cutoffs=4), models="naive")
    assert (
        headline(page) == "There are too few cutoffs to tell whether mine beats the best benchmark."
    )
    assert "is 50% lower than that of each series' best benchmark, which may be chance" in (
        html.unescape(page)
    )


def test_the_losses_are_ranked_and_drawn():
    page = report(*contest(4, 0, 8), models="naive")
    assert texts(page, "tr")[-2:] == [
        "s2|8.00|naive|2.00|−300%|75%|loses",
        "s0|4.00|naive|2.00|−100%|25%|loses",
    ]
    assert texts(page, "h3") == ["mine", "The spread of skill", "s2", "s0"]
    assert "is 100% higher than" in page


def test_the_best_of_several_models_leads_even_if_named_like_a_benchmark():
    data, forecasts = contest(9, 9)
    forecasts = forecasts.with_columns(naive=pl.col("mine") - 9.5)
    long = forecasts.unpivot(["mine", "naive"], index=["unique_id", "cutoff", "ds"])
    for table in (forecasts, long.rename({"variable": "model", "value": "forecast"})):
        page = report(data, table, models="naive")
        assert headline(page).startswith("naive, the best of your 2 models, beats")
        assert [row.split("|")[:2] for row in texts(page, "tr")[1:]] == [
            ["naive yours", "0.50"], ["naive_benchmark", "2.00"], ["mine yours", "9.00"],
        ]  # fmt: skip


def test_groups_count_their_verdicts():
    data, forecasts = (
        frame.with_columns(region=pl.col("unique_id").replace_strict({"s2": "B"}, default="A"))
        for frame in contest(0, 1, 9)
    )
    page = report(
        fc.Panel(data, id=["region", "unique_id"]), forecasts, models="naive", by="region"
    )
    assert {"A|2|mine|2|0|0.500|2.00", "B|1|naive|0|1|9.00|2.00"} <= set(texts(page, "tr"))


def test_without_forecasts_it_names_the_best_benchmark_and_where():
    data = many(a=range(0, 100, 10), b=range(0, 50, 5), c=[1, 2, 3] + [3] * 7)
    page = report(data, scheme=fc.CV(h=2), models=["naive", "drift"], by="unique_id")
    assert headline(page) == "drift is the best benchmark overall, and wins 2 of 3 series."
    assert "The best model is drift in 2, naive in 1." in texts(page, "section")[2]
    assert texts(page, "h3") == ["The spread of skill", "Error by lead", "c"]


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (one(1, 2, 4, 8, 16), {"models": ["mean", "naive"]}, "naive is the best benchmark."),
        (one(1, 2, 4, 8), {"models": "naive"}, "naive is the only benchmark"),
        (one(1, 2, 4, 8), {"models": "mean"}, "naive is the best benchmark."),
        (many(a=[1, 2], b=[3]), {"by": "unique_id"}, "No series could be scored"),
        (many(a=[5] * 9, b=[0] * 9), {}, "No one benchmark is best: mean, naive, drift and trend"),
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
    [(1, "mine loses to", "It makes errors where"), (0, "It is unclear", "is the same as")],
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
    first = fc.leaderboard(data, metric=metric)["model"][0]
    winners = fc.select(data, metric=metric)
    own = fc.evaluate(data, metrics=metric).filter(model=first)[metric]
    lost = winners.with_columns(own=own).filter(pl.col("model") != first)
    assert 0 < lost.height <= 10
    listed = [row.split("|") for row in texts(report(data, metric=metric), "tr") if "sku" in row]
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
    forecasts = forecasts.filter(pl.col("unique_id") > "sku_150")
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
        ({"forecasts": "-"}, "not a pipe"),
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

    for name in ("series", "share", "count", "items"):
        assert texts(page(name), "td") == texts(page("sku"), "td")
    with pytest.raises(fc.FastcvError, match="two columns named 'weight'"):
        page("weight")


def test_the_page_stays_small_at_100_000_series():
    data = fc.demo_panel(100_000, 14)
    models = [fc.Mean(window=2, name="mine"), fc.Mean(window=3, name="old")]
    page = report(data, fc.predict(data, fc.CV(h=2, last=10), models=models), by="unique_id")
    assert "The 30 largest of 100,000 groups are shown." in page
    assert page.count("<img") == 6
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
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    frames = "".join(
        f'<iframe width="{width}" srcdoc="{html.escape(awkward_page)}"></iframe>'
        for width in (1280, 390)
    )
    measure = """onload = () => document.body.textContent = JSON.stringify(
        [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => [
            page.documentElement.scrollWidth - page.documentElement.clientWidth,
            [...page.images].filter(image => image.naturalWidth && image.width > 300).length]))"""
    (tmp_path / "frames.html").write_text(f"{frames}<script>{measure}</script>", "utf-8-sig")
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update", "--dump-dom",
    ]  # fmt: skip
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    profile, address = (
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "frames.html").as_uri(),
    )
    shown = subprocess.run(
        [chromium, *flags, profile, address], capture_output=True, text=True, timeout=120
    )
    if "sandbox" in shown.stderr and not shown.stdout:
        pytest.skip("Chromium's sandbox cannot start here")
    assert json.loads(texts(shown.stdout, "body")[0]) == [[0, 3], [0, 3]]
