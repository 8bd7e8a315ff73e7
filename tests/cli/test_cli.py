"""The command: the same results as Python, clean logs, and its exit codes."""

import io
import os
import signal
import subprocess
import sys
import time
import warnings

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.cli import main
from fastcv.cli.terminal import as_table
from fastcv.notices import Notice

DEMO = fc.demo_panel(4, 60)
COMMAND = [sys.executable, "-m", "fastcv"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DEMO.write_csv("sales.csv")
    DEMO.filter(pl.int_range(pl.len()) != 9).write_csv("gappy.csv")
    fc.predict(DEMO, fc.CV(), models="trend:name=mine").write_parquet("mine.parquet")


@pytest.fixture
def run(capfd):
    def run(line):
        try:
            code = main(line.split())
        except SystemExit as stop:
            code = stop.code
        return code, *capfd.readouterr()

    return run


CALLS = {
    "demo": lambda: fc.evaluate(fc.demo_panel()),
    "evaluate sales.csv": lambda: fc.evaluate(DEMO),
    "evaluate sales.csv --h 4 --last 6 --step 2 --window 20 --gap 1 "
    "--model naive --model naive:period=4 --by series --by h": lambda: fc.evaluate(
        DEMO,
        fc.CV(4, last=6, step=2, window=20, gap=1),
        models=[fc.Naive(), fc.Naive(4)],
        by=["series", "h"],
    ),
    "evaluate sales.csv --holdout 5 --by panel --metric mase,crps --scale-lag 4": lambda: (
        fc.evaluate(DEMO, fc.Holdout(5), by=[], metrics=["mase", "crps"], scale=fc.Scale(4))
    ),
    "predict sales.csv --future 3 --level 80,95": lambda: fc.predict(
        DEMO, fc.Future(3), levels=[80, 95]
    ),
    "predict sales.csv --in-sample": lambda: fc.predict(DEMO, fc.InSample()),
    "predict sales.csv --cutoffs 2022-06-05 --h 2 --total": lambda: fc.predict(
        DEMO, fc.CV(2, cutoffs=["2022-06-05"], total=True)
    ),
    "coefficients sales.csv": lambda: fc.coefficients(DEMO),
    "describe sales.csv --criteria fable": lambda: fc.describe(DEMO, criteria="fable"),
    "select sales.csv --metric bic": lambda: fc.select(DEMO, metric="bic"),
    "score sales.csv mine.parquet": lambda: fc.score(DEMO, "mine.parquet"),
    "compare sales.csv --forecasts mine.parquet --alpha 0.2": lambda: fc.compare(
        DEMO, "mine.parquet", alpha=0.2
    ),
    "leaderboard sales.csv --forecasts mine.parquet": lambda: fc.leaderboard(DEMO, "mine.parquet"),
}


@pytest.mark.parametrize("line", CALLS)
def test_a_pipe_gets_the_python_result_as_csv(run, line):
    assert run(line) == (0, CALLS[line]().write_csv(), "")


def test_other_columns_and_wide_tables(run):
    DEMO.rename({"unique_id": "SKU", "ds": "Week", "y": "Units"}).write_csv("own.csv")
    DEMO.pivot("ds", index="unique_id", values="y").write_csv("wide.csv")
    assert run("evaluate own.csv --id sku --time week --value units -o a.parquet") == (0, "", "")
    assert run("evaluate wide.csv --wide -o b.parquet") == (0, "", "")
    assert_frame_equal(pl.read_parquet("a.parquet"), fc.evaluate(DEMO).rename({"unique_id": "sku"}))
    assert_frame_equal(pl.read_parquet("b.parquet"), fc.evaluate(DEMO))


def test_winners_go_from_select_to_predict(run):
    pl.concat([DEMO, DEMO[:1].with_columns(unique_id=pl.lit("new"))]).write_csv("more.csv")
    assert run("select more.csv -o winners.csv")[0] == 0
    code, out, _ = run("predict more.csv --future 1 --winners winners.csv")
    assert code == 0 and pl.read_csv(io.StringIO(out))["model"].to_list() == [
        None,
        *fc.select(DEMO)["model"],
    ]


def test_notices_are_one_line_and_strict_keeps_the_old_file(run):
    code, _, err = run("evaluate gappy.csv --model croston --metric crps -o out.csv")
    assert code == 0 and err.count("\n") == 1 and "1 missing period" in err and "croston" in err
    before = pl.read_csv("out.csv")
    for line in ("gappy.csv", "sales.csv --init 100"):
        code, _, err = run(f"evaluate {line} --strict -o out.csv")
        assert code == 1 and "--strict" in err and pl.read_csv("out.csv").equals(before)
    assert run("evaluate sales.csv --strict")[0] == 0


def test_a_hint_gives_the_commands_flags_for_the_options_of_an_error_or_notice(run, monkeypatch):
    def refuse(*_, **__):
        raise fc.FastcvError("Not id= at all.", options=("freq", "date_format", "name"))

    def warn(*_, **__):
        notice = Notice("odd", "odd; very odd", 2, "row", options=("gaps",))
        for _ in range(2):
            warnings.warn(fc.FastcvWarning([notice]), stacklevel=1)

    monkeypatch.setattr(fc, "evaluate", refuse)
    assert run("evaluate sales.csv")[2] == (
        "fastcv: error: Not id= at all. (Here: --freq, --date-format.)\n"
    )
    monkeypatch.setattr(fc, "evaluate", warn)
    assert run("evaluate sales.csv")[2] == "fastcv: note: 2 rows odd; very odd. (Here: --gaps.)\n"
    assert run("evaluate sales.csv --strict")[2].endswith("very odd. (Here: --gaps.)\n")


def test_a_commands_help_lists_the_models_and_metrics(run):
    code, out, _ = run("evaluate --help")
    assert code == 0 and "croston" in out and "rmsse" in out


def test_fail_under(run):
    verdicts = fc.compare(DEMO, "mine.parquet")
    skill = fc.compare(DEMO, "mine.parquet", by=[])["skill"].item()
    assert run(f"compare sales.csv mine.parquet --fail-under={skill - 0.001}")[0] == 0
    code, _, err = run(
        f"compare sales.csv mine.parquet --fail-under={skill + 0.001} -o verdicts.parquet"
    )
    assert code == 1 and f"mine has skill {skill:.4f}" in err
    assert_frame_equal(pl.read_parquet("verdicts.parquet"), verdicts)
    fc.predict(DEMO, fc.Future(1)).write_csv("later.csv")
    assert run("compare sales.csv later.csv --fail-under -9")[0] == 1


def test_the_gate_fails_a_model_that_lacks_forecasts(run):
    log = pl.read_parquet("mine.parquet")
    place = pl.int_range(pl.len())
    patchy = pl.when(place % 3 == 0).then("mine").when(place % 3 == 1).then(float("inf"))
    log.with_columns(mine=patchy).write_parquet("patchy.parquet")
    gate = "compare sales.csv patchy.parquet --fail-under -9"
    code, _, err = run(gate)
    lacking = log.height - len(log[::3])
    assert code == 1 and f"mine has no forecast in {lacking:,} of its {log.height:,} rows" in err
    assert run(f"{gate} --allow-missing")[0] == 0
    assert run(f"{gate} --allow-missing --strict")[0] == 1


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("--sum-by panel", {"sum_by": []}),
        ("--sum-by kind --by kind,time", {"sum_by": "kind", "by": ["kind", "time"]}),
        ("--by panel --weigh-by price", {"by": [], "weigh_by": "price"}),
        ("--since 2022-04-01 --until 2022-05-01", {"since": "2022-04-01", "until": "2022-05-01"}),
        ("--metric mase --scale-start first_sale", {"scale": fc.Scale(start="first_sale")}),
    ],
)
def test_the_options_of_groups_reach_the_verb(run, line, arguments):
    products = DEMO.select(pl.col("unique_id").unique().sort())
    products = products.with_columns(kind=pl.row_index() % 2 == 0, price=pl.row_index() + 1)
    products.write_parquet("products.parquet")
    command = f"evaluate sales.csv --attributes products.parquet {line} -o out.parquet"
    assert run(command)[0] == 0
    found, panel = pl.read_parquet("out.parquet"), fc.Panel(DEMO, attributes=products)
    assert_frame_equal(found, fc.evaluate(panel, **arguments)[found.columns])


def test_profile(run):
    assert run("profile sales.csv --sum-by panel -o out.parquet")[0] == 0
    assert_frame_equal(pl.read_parquet("out.parquet"), fc.profile(DEMO, sum_by=[]))


def test_compare_by_panel_against_a_baseline(run):
    assert run("compare sales.csv mine.parquet --by panel --baseline drift -o all.parquet")[0] == 0
    expected = fc.compare(DEMO, "mine.parquet", by=[], baseline="drift")
    assert_frame_equal(pl.read_parquet("all.parquet"), expected)


def test_report(run, tmp_path):
    assert run("report sales.csv --forecasts mine.parquet -o report.html")[:2] == (0, "")
    assert "mine" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "COMMAND"),
        ("evaluate nowhere.csv", "nowhere.csv"),
        ("evaluate sales.csv --value units", "units"),
        ("evaluate sales.csv --h 0", "h must be"),
        ("evaluate sales.csv --h x", "h must be"),
        ("evaluate sales.csv --model prophet", "Choose from mean"),
        ("evaluate sales.csv --holdout 3 --last 2", "--last is for cross-validation"),
        ("evaluate sales.csv -o out.xyz", "parquet"),
        ("evaluate sales.csv -o sales.csv", "sales.csv"),
        ("compare sales.csv mine.parquet --fail-under 0 -o mine.parquet", "mine.parquet"),
        ("report sales.csv -o sales.csv", "sales.csv"),
        ("predict sales.csv", "--future"),
        ("compare sales.csv", "--forecasts"),
        ("report sales.csv", "-o report.html"),
    ],
)
def test_bad_usage_exits_2_with_one_line(run, line, message):
    code, out, err = run(line)
    assert (code, out, err.count("\n")) == (2, "", 1) and message in err


def test_a_terminal_gets_a_table_that_fits_and_cannot_be_driven(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = as_table(fc.evaluate(fc.demo_panel(20).with_columns(pl.col("unique_id") + "\x1b[2J")))
    assert max(map(len, text.splitlines())) <= 80 and "\x1b" not in text
    assert "acf1" in text and text.endswith("20 more rows. Save them all with -o FILE.")


def test_help_and_version_load_nothing_heavy():
    for option, expected in (("--help", "exit codes"), ("--version", f"fastcv {fc.__version__}")):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "fastcv", option],
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0 and expected in done.stdout
        assert not any(name in done.stderr for name in ("polars", "numba", "numpy"))


def test_standard_input_and_a_closed_pipe():
    fc.demo_panel(200).write_csv("large.csv")
    with open("large.csv") as source:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([*COMMAND, "predict", "-", "--h", "4"], stdin=source, **pipes)
    assert process.stdout.readline().startswith(b"unique_id,cutoff,ds,h,y")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_quietly_and_keeps_the_old_file(stop, tmp_path):
    fc.demo_panel(400, 4000).write_parquet("long.parquet")
    (tmp_path / "out.csv").write_text("old")
    before = set(os.listdir())
    line = [
        "evaluate",
        "long.parquet",
        "--model",
        "ses",
        "--window",
        "2000",
        "--progress",
        "-o",
        "out.csv",
    ]
    process = subprocess.Popen([*COMMAND, *line], stderr=subprocess.PIPE)
    assert process.stderr.read(1)  # the bar shows once it is at work
    time.sleep(0.2)
    process.send_signal(stop)
    assert (
        b"Traceback" not in process.communicate(timeout=30)[1] and process.returncode == 128 + stop
    )
    assert (tmp_path / "out.csv").read_text() == "old" and set(os.listdir()) == before
