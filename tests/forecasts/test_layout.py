"""What the columns of a table of forecasts are taken to mean."""

import polars as pl
import pytest
from support import many

import fastcv as fc
from fastcv.backends import open_backend
from fastcv.forecasts import UserModel

KEYS = {"unique_id": ["a", "a"], "ds": [3, 3]}
DATA = many(a=[1, 2, 3]).with_columns(Price=2.0)


def layout(columns, /, **said):
    columns = columns if isinstance(columns, dict) else dict.fromkeys(["cutoff", *columns], 1)
    table = fc.Forecasts(pl.DataFrame(KEYS | columns), **said)
    return open_backend(DATA, forecasts=table).outline.layout


def test_a_column_for_each_model_with_its_own_bounds():
    names = ["cutoff", "Y", "ets", "ets-lo-80", "ets-hi-80", "net", "net_hi_97.5", "net_lo_97.5"]
    found = layout(dict.fromkeys(names, 1) | {"note": "checked"})
    assert found.models == (
        UserModel("ets", "ets", {0.1: "ets-lo-80", 0.5: "ets", 0.9: "ets-hi-80"}),
        UserModel("net", "net", {0.0125: "net_lo_97.5", 0.5: "net", 0.9875: "net_hi_97.5"}),
    )
    assert [model.levels for model in found.models] == [[80], [97.5]]
    assert not found.long and not found.in_sample and found.set_aside == ("note",)
    assert dict(found.roles)["net_hi_97.5"] == "upper 97.5% bound of net"


@pytest.mark.parametrize("columns", [["y"], ["y", "value"], ["cost", "y", "yhat"]])
def test_a_long_table_has_one_column_of_forecasts(columns):
    found = layout({"model": ["z", "b"], **dict.fromkeys([*columns, "lo80", "hi80"], 1)}, h=1)
    quantiles = {0.1: "lo80", 0.5: columns[-1], 0.9: "hi80"}
    assert found.models == tuple(UserModel(name, columns[-1], quantiles) for name in "zb")
    assert found.long


@pytest.mark.parametrize("columns", [None, "plan"])
def test_a_part_may_spell_its_model_in_another_case(columns):
    (model,) = layout(["plan", "Plan P10", "Plan P90"], columns=columns).models
    assert (model.name, model.levels) == ("plan", [80])


def test_leads_that_are_all_null_mean_fitted_values():
    assert layout({"h": [None, None], "ets": 1}).in_sample
    assert not layout({"h": [None, 1], "ets": 1}).in_sample


@pytest.mark.parametrize(
    "names",
    [
        ["xgb_hi_2"],
        ["xgb", "xgb_hi_2"],
        ["xgb_lo_2", "xgb_hi_2"],
        ["ses_0.1", "ses_0.5", "ses_0.9", "tsb_0.2_0.1"],
        ["mean", "median", "trend", "naive_12"],
        ["rolling_mean", "rolling_median"],
        ["net_s1", "net_s2"],
        ["plan_q1", "plan_q2", "ar_p12", "high"],
    ],
)
def test_models_whose_names_look_like_parts(names):
    assert layout(names).models == tuple(UserModel(name, name) for name in names)


@pytest.mark.parametrize("from_file", [False, True])
def test_what_is_no_model_is_set_aside_and_named(from_file, tmp_path):
    DATA.write_csv(tmp_path / "data.csv")
    data = fc.Panel(tmp_path / "data.csv" if from_file else DATA)
    spare = ["price", "__index_level_0__", "fold", "horizon", "run_id", "old-lo-80", "old-hi-80"]
    table = pl.DataFrame(KEYS | dict.fromkeys(["cutoff", "m", *spare], 1))[:1]
    with pytest.warns(fc.FastcvWarning, match=f"set aside.*: {', '.join(spare)}"):
        assert fc.score(data, table)["model"].to_list() == ["m"]


def test_columns_settles_what_is_a_model():
    assert [m.name for m in layout(["price", "m", "y"], columns=["y", "price"]).models] == [
        "y",
        "price",
    ]
    levels = ["gbm_0.1", "gbm_0.5", "gbm_0.9"]
    assert [model.name for model in layout(levels, columns=levels).models] == levels
    assert layout(levels, columns="gbm").models[0].levels == [80]
    (model,) = layout(["a", "b", "lo-80", "hi-80"], columns="b").models
    assert (model.name, model.levels) == ("b", [80])


def test_a_column_that_is_not_chosen_is_not_read(tmp_path):
    (tmp_path / "f.csv").write_text("Unique ID,DS,plan,remark\na,2,4,12\na,3,5,see above\n")
    forecasts = fc.Forecasts(tmp_path / "f.csv", h=1, columns="PLAN")
    assert fc.score(DATA, forecasts)["model", "mae"].rows() == [("plan", 2)]
    forecasts = fc.Forecasts(tmp_path / "f.csv", h=1)
    assert "not numbers" in repr(forecasts)
    with pytest.raises(fc.FastcvError, match=r"'remark'.*columns="):
        fc.score(DATA, forecasts)


def test_ids_go_by_the_order_of_the_data_or_else_by_name():
    data = fc.Panel(DATA.with_columns(shop=pl.lit("x")), id=["shop", "unique_id"])
    table = pl.DataFrame({"site": "x", "unique_id": "other", "item": "a", "ds": [3], "m": 5})
    assert fc.score(data, fc.Forecasts(table, id=["site", "item"], h=1))["mae"].item() == 2
    table = table.select("ds", "m", shop="site", unique_id="item")
    assert fc.score(data, fc.Forecasts(table, id=["unique_id", "shop"], h=1))["mae"].item() == 2


@pytest.mark.parametrize(
    ("columns", "said", "message"),
    [
        (["y"], {}, r"Cannot tell which column.*columns=.*y \(actual"),
        (["price"], {}, r"price \(set aside: the data has it too\)"),
        ({"model": "m", "one": 1, "two": 1}, {"h": 1}, "Cannot tell which column.*value="),
        (["ets", "ets-lo-80"], {}, "'ets-lo-80' is one bound"),
        (["yhat", "yhat-lo-0.8", "yhat-hi-0.8"], {}, "fraction.*'yhat-lo-80'"),
        (["a", "b", "lo-80", "hi-80"], {}, "whose 'lo-80'"),
        (["gbm_0.1", "gbm_0.5", "gbm_0.9"], {}, "models or quantiles"),
        (["0.1", "0.9"], {}, "no point forecast"),
        ({"m": 2, "m-lo-80": 3, "m-hi-80": 1}, {"h": 1}, "'m-lo-80' is above"),
        ({"m_quantiles": [[1, 2], [1, 2]]}, {"h": 1}, "quantiles="),
        ({"m": [[1, 2], [1]]}, {"h": 1, "quantiles": [0.5]}, "has 2 quantiles"),
        ({"quantile": [0.0, 0.5], "m": 1}, {"h": 1}, "quantile 0,"),
        ({"ets": 1}, {}, r"Say once.*made_at=.*ets \(point forecast of ets\)"),
        (["ets"], {"h": 1}, "Say once"),
        (["ets"], {"h": 1, "fold": "f"}, "both h= and fold="),
        ({"ets": 1}, {"h": 0}, "h must be"),
        (["ets"], {"made_at": "when"}, "no column 'when'"),
        (["ets"], {"cutoff": "origin"}, "no column 'origin'"),
        (["ets"], {"columns": "arima"}, "no column or model 'arima'"),
        (["ets"], {"columns": "ets", "value": "ets"}, "wide table"),
        (["ets"], {"id": ["unique_id", "ets"]}, "each of the data's ids"),
        (["a", "b"], {"name": "c"}, "lone model"),
        (["ets"], {"level": 80}, "level= is for"),
        (["ets"], {"level": 0.8}, "in percent"),
        (["ets"], {"quantiles": [0.5]}, "quantiles= is for"),
        (["ets"], {"sheet": "Plan"}, "no workbook"),
    ],
)
def test_what_is_unclear_is_refused(columns, said, message):
    with pytest.raises(fc.FastcvError, match=message):
        layout(columns, **said)


def test_row_numbers_are_not_taken_for_times():
    with pytest.raises(fc.FastcvError, match="numbers the rows or the periods"):
        fc.score(DATA, pl.DataFrame({"index": [2, 3], "unique_id": "a", "m": 1}), h=1)


def test_a_verb_adds_to_what_is_said_but_does_not_overrule_it():
    table = pl.DataFrame(KEYS | {"m": 1})[:1]
    assert fc.score(DATA, fc.Forecasts(table, name="mine"), h=1)["model"].item() == "mine"
    with pytest.raises(fc.FastcvError, match="Forecasts has cutoff=, so leave out h="):
        fc.score(DATA, fc.Forecasts(table, cutoff=1), h=1)


def test_printing_shows_each_column_or_what_is_unclear():
    samples = {f"sample_{number}": 1.0 for number in range(9)}
    shown = repr(fc.Forecasts(pl.DataFrame(KEYS | {"fold": 0} | samples), name="net"))
    assert [line.split("  ")[-1].strip() for line in shown.splitlines()] == [
        "Forecasts(2 rows)", "id", "time of the target", "fold", "sample of net",
    ]  # fmt: skip
    assert "sample_0 to sample_8" in shown
    assert "one bound" in repr(fc.Forecasts(pl.DataFrame(KEYS | {"m": 1, "m-lo-80": 1})))
