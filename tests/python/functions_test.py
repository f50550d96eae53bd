"""Python's functions over NumPy's columns."""

import itertools
from datetime import UTC, date, datetime, time

import numpy as np
import pandas
import polars
import pyarrow as pa
import pytest

import quern

ONE = "select 1 as one"


def test_a_map_gives_what_pandas_does(prices):
    def gains(rows):
        quern.count("calls")
        is_up = rows["close"] > rows["open"]
        return {"symbol": rows["symbol"][is_up], "gain": (rows["close"] - rows["open"])[is_up]}

    quern.configure(split_size="1M")
    mapped = quern.read(prices).map(gains, {"symbol": "text", "gain": "float64"})
    frame = pandas.read_csv(prices, float_precision="round_trip").query("close > open")
    assert mapped.to_arrow().to_pydict() == {
        "symbol": list(frame.symbol),
        "gain": list(frame.close - frame.open),
    }
    assert mapped.summary.counters == {"calls": 1}


def test_a_map_loses_no_row_after_any_step(prices):
    rows = quern.read(prices).select("symbol, date, volume")
    sectors = rows.group_by("symbol").aggregate("count(*) as n")
    reduced = rows.over("symbol").reduce(lambda own: {"volume": own["volume"]}, {"volume": "int64"})
    for before in (
        rows.order_by("volume"),
        rows.limit(5000),
        rows.union(rows),
        rows.keep(),
        rows.join(sectors, "symbol", "full"),
        rows.over("symbol", "date").select("*, lag(volume)"),
        rows.group_by("volume").aggregate("count(*)"),
        rows.asof_join(rows, "symbol", "date"),
        reduced,
        rows.materialize(),
    ):
        same = before.map(lambda own: {"volume": own["volume"]}, {"volume": "int64"})
        assert np.array_equal(same.to_numpy()["volume"], before.to_numpy()["volume"])


def test_a_reduce_gets_each_whole_series_in_order(prices):
    def fall(rows):
        return {
            "days": len(rows["close"]),
            "worst": np.diff(rows["close"]).min(),
            "first": rows["date"][0],
        }

    schema = {"days": "int64", "worst": "float64", "first": "date"}
    result = (
        quern.read(prices)
        .order_by("volume")
        .over("symbol", "date")
        .reduce(fall, schema)
        .to_pandas()
    )
    groups = pandas.read_csv(prices, float_precision="round_trip").groupby("symbol")
    assert list(result.symbol) == list(groups.groups)
    assert list(result.days) == list(groups.size())
    assert list(result.worst) == list(groups.close.agg(lambda own: own.diff().min()))
    assert set(result["first"]) == {pandas.Timestamp("2000-01-03")}


def test_every_type_and_its_null_passes_through():
    moment = datetime(2020, 1, 2, 3, 4, 5, 6)
    values = [
        True,
        2**62 + 1,
        0.1,
        "é",
        date(1, 1, 1),
        time(1, 2, 3),
        moment,
        moment.replace(tzinfo=UTC),
    ]
    table = pa.table({f"c{i}": [value, None] for i, value in enumerate(values)})
    rows = quern.read(table)
    for function in (lambda own: own, lambda _: table.to_pydict()):
        assert rows.map(function, rows.schema).to_arrow().to_pydict() == table.to_pydict()


@pytest.mark.parametrize(
    ("values", "kind", "wanted"),
    [
        (np.array([1.0, np.nan]), "int64", [1, None]),
        (np.arange(6)[::3], "float64", [0.0, 3.0]),
        (pandas.Series([2**60 + 1, None], dtype="Int64"), "int64", [2**60 + 1, None]),
        (pandas.Series(["a", None]), "text", ["a", None]),
        (np.array(["a", "bc"]), "text", ["a", "bc"]),
        (np.array(["2020-01-01T00"], "datetime64[h]"), "date", [date(2020, 1, 1)]),
        ([2**53 + 1, 1.0, pandas.NA], "int64", [2**53 + 1, 1, None]),
        (polars.Series([2**53 + 1, None]), "int64", [2**53 + 1, None]),
        (np.array(["a", np.nan], object), "text", ["a", None]),
        ([], "date", []),
        ([None], "bool", [None]),
    ],
)
def test_a_result_is_converted_where_nothing_is_lost(values, kind, wanted):
    result = quern.sql(ONE).map(lambda _: {"x": values}, {"x": kind})
    assert result.to_arrow()["x"].to_pylist() == wanted


@pytest.mark.parametrize(
    ("result", "kind", "message"),
    [
        ({"x": [1.5]}, "int64", "which int64 cannot hold"),
        ({"x": [2**63]}, "int64", "cannot hold"),
        ({"x": [2**40]}, "int32", "int32"),
        ({"x": [2]}, "bool", "cannot hold"),
        ({"x": ["1"]}, "float64", "cannot hold"),
        ({"x": [1]}, "date", "cannot hold"),
        ({"x": np.array(["2020-01-01T01"], "datetime64[h]")}, "date", "cannot hold"),
        ({"x": np.array(["3000-01-01"], "datetime64[D]")}, "timestamp", "cannot hold"),
        ({"x": [1]}, "text", "which is of text"),
        ({"x": np.ones((1, 2))}, "float64", "2 dimensions"),
        ({"x": 1}, "int64", "single values"),
        ({"y": [1]}, "int64", r"the columns \['y'\], not \['x'\]"),
        ([1], "int64", "must return a dict"),
        (None, "int64", "must return a dict"),
    ],
)
def test_a_result_that_does_not_fit_is_refused(result, kind, message):
    with pytest.raises(quern.Error, match=message):
        quern.sql(ONE).map(lambda _: result, {"x": kind}).to_arrow()


def test_an_exception_comes_to_every_rank_with_its_traceback():
    def deep_inside(rows):
        if 77_777 in rows["x"]:
            raise KeyError("no such thing")
        return rows

    rows = quern.read(pa.table({"x": np.arange(100_000)}))
    for failing in (
        rows.map(deep_inside, rows.schema),
        rows.over("x // 999 as k").reduce(deep_inside, rows.schema),
    ):
        with pytest.raises(
            KeyError, match=r'(?s)in deep_inside.*raise KeyError\("no such'
        ) as caught:
            failing.write("never.csv")
        assert isinstance(caught.value, quern.Error)
        assert quern.ranks() > 1 or type(caught.value.__cause__) is KeyError
    assert rows.to_arrow().num_rows == 100_000


@pytest.mark.parametrize("kind", [SystemExit, StopIteration, UnicodeEncodeError])
def test_any_exception_is_an_error(kind):
    def fail(_):
        raise kind("a", "b", 0, 1, "c")

    with pytest.raises(quern.Error, match=kind.__name__) as caught:
        quern.sql(ONE).map(fail, {"x": "int64"}).to_arrow()
    assert not isinstance(caught.value, SystemExit | StopIteration)


def test_a_job_within_a_job_is_refused():
    with pytest.raises(quern.Error, match="from within one of its jobs"):
        quern.sql(ONE).map(lambda _: quern.sql(ONE).to_numpy(), {"one": "int64"}).to_arrow()


def test_sql_calls_a_defined_function():
    quern.define_function("hypotenuse", np.hypot, ["float64", "float64"], "float64")
    sides = pa.table({"a": [3, None], "b": [4, 1]})
    assert quern.sql("select hypotenuse(a, b) as c from t", t=sides).to_arrow()[
        "c"
    ].to_pylist() == [5, None]


def test_a_job_resumes_and_skips_what_it_has_done(prices):
    quern.configure(split_size="1K", memory="8M")
    seen, is_fragile = itertools.count(), [True]
    last = pandas.read_csv(prices).symbol.max()

    def fragile(rows):
        if is_fragile and last in rows["symbol"]:
            raise OSError("the power has failed")
        for _ in rows["symbol"]:
            next(seen)
        return {"symbol": rows["symbol"]}

    job = quern.read(prices).map(fragile, {"symbol": "text"})
    with pytest.raises(OSError, match="power"):
        job.write("out.csv", checkpoint="saved", checkpoint_every=0)
    seen, is_fragile = itertools.count(), []
    job.write("out.csv", checkpoint="saved")
    assert next(seen) < 2000
    assert list(pandas.read_csv("out.csv").symbol) == list(pandas.read_csv(prices).symbol)
