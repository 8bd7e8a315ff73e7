"""The command says of a table of forecasts all that `Forecasts` can."""

import inspect

import polars as pl
import pytest
from forecast_tables import HISTORY, LAYOUTS, METRICS, expected

import fastcv as fc
from fastcv.cli import main
from fastcv.cli.parser import make_parser


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    HISTORY.write_csv("sales.csv")
    planner = LAYOUTS["planner"][0].with_columns(
        pl.col("period").dt.strftime("%b %Y"), Comment=None
    )
    planner.write_csv("plan.csv")


def test_every_argument_has_an_option():
    known = vars(make_parser().parse_args(["score", "sales.csv"]))
    arguments = list(inspect.signature(fc.Forecasts).parameters)[1:]
    assert [name for name in arguments if not {name, f"forecast_{name}"} & known.keys()] == []


def test_a_planners_export_by_following_the_errors(capsys):
    command = ["score", "sales.csv", "plan.csv", "--by", "panel", "-o", "scores.csv"]
    command += ["--metrics", ",".join(METRICS)]
    for flag, column in (
        ("--forecast-id", "sku"),
        ("--forecast-time", "period"),
        ("--made-at", "created"),
    ):
        assert main(command) == 2 and flag in capsys.readouterr().err
        command += [flag, column]
    assert main(command) == 0 and "note, version, Comment" in capsys.readouterr().err
    scores = pl.read_csv("scores.csv").select("model", *METRICS)
    assert scores.row(0) == pytest.approx(expected("planner"))


def test_the_gate_takes_quantiles():
    LAYOUTS["chronos"][0].write_csv("chronos.csv")
    command = ["compare", "sales.csv", "chronos.csv", "--metric", "wql", "-o", "verdicts.csv"]
    assert [main([*command, "--fail-under", skill]) for skill in ("-9", "0.99")] == [0, 1]


def test_an_option_for_forecasts_needs_forecasts(capsys):
    assert main(["leaderboard", "sales.csv", "--made-at", "created"]) == 2
    assert "--made-at describes your forecasts" in capsys.readouterr().err
