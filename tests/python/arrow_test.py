"""Rows come in and go out as the other libraries themselves have them."""

import random
from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import numpy as np
import pandas
import polars
import pyarrow as pa
import pytest

import quern

TEXTS = ["", "a", "twelve bytes", "thirteen byte", "é" * 40, "\0x"]
MOMENTS = [datetime(1969, 12, 31, 23, 59, 59), datetime(2024, 3, 10, 7)]
CASES = [
    (pa.bool_(), [True, False]),
    *((kind, [-128, 0, 127]) for kind in (pa.int8(), pa.int16(), pa.int32())),
    *((kind, [0, 255]) for kind in (pa.uint8(), pa.uint16(), pa.uint32())),
    (pa.uint32(), [2**32 - 1]),
    (pa.uint64(), [2**63 - 1]),
    (pa.int64(), [-(2**63), 2**63 - 1]),
    *((kind, [-0.5, 1024.0, float("inf")]) for kind in (pa.float16(), pa.float32(), pa.float64())),
    *((kind, TEXTS) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    (pa.dictionary(pa.int8(), pa.string()), TEXTS),
    *(
        (kind, [date(1, 1, 1), date(1969, 12, 31), date(9999, 12, 31)])
        for kind in (pa.date32(), pa.date64())
    ),
    *(
        (kind, [time(0), time(23, 59, 59)])
        for kind in (pa.time32("s"), pa.time32("ms"), pa.time64("us"))
    ),
    *((pa.timestamp(unit), MOMENTS) for unit in ("s", "ms", "us", "ns")),
    (pa.timestamp("us", "Asia/Tokyo"), [each.replace(tzinfo=UTC) for each in MOMENTS]),
    (pa.null(), [None]),
]


def reader(table, rows=1000):
    return pa.RecordBatchReader.from_batches(table.schema, iter(table.to_batches(rows)))


@pytest.mark.parametrize(("kind", "values"), CASES, ids=str)
def test_values_survive_slices_chunks_and_filters(kind, values):
    chosen = random.Random(1).choices([*values, None], k=9000)
    whole = pa.table({"x": pa.array(chosen, kind), "i": range(9000)})
    table = pa.concat_tables([whole.slice(3, 5000), whole.slice(0, 0), whole.slice(5003)])
    assert quern.read(table).to_arrow()["x"].to_pylist() == chosen[3:]
    result = quern.read(table).where("i % 3 = 0").to_arrow()
    result.validate(full=True)
    assert result["x"].to_pylist() == chosen[3::3]


@pytest.mark.parametrize("kind", [pa.decimal32(9, 2), pa.decimal128(30, 2), pa.decimal256(60, 2)])
def test_a_decimal_is_the_nearest_float_or_its_digits(kind):
    texts = ["-0.07", "9" * (kind.precision - 2) + ".99"]
    table = pa.table({"x": pa.array([*map(Decimal, texts), None], kind)})
    assert quern.read(table).to_arrow()["x"].to_pylist() == [*map(float, texts), None]
    assert quern.read(table, type={"x": "text"}).to_arrow()["x"].to_pylist() == [*texts, None]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (
            pa.array([1, 2**63], pa.uint64()),
            "row 2 of the Arrow data.*9223372036854775808 does not fit",
        ),
        (pa.array([0, 10**12], pa.timestamp("s")), "outside the years 1677 to 2262"),
        (pa.array([b"a", b"\xff"]), "not UTF-8"),
        (pa.array([[1], [2]]), "a list, a map or a struct"),
    ],
)
def test_a_value_that_does_not_fit_fails_only_if_it_is_used(values, message):
    rows = quern.read(pa.table({"x": values, "i": [1, 2]}))
    assert rows.select("i").to_numpy()["i"].tolist() == [1, 2]
    with pytest.raises(quern.Error, match=message):
        rows.to_arrow()


def test_each_library_gives_and_takes_rows():
    columns = {
        "n": [2**60 + 1, None, 3],
        "s": ["a", None, "a long text, to be sure"],
        "x": [0.5, None, 2.0],
    }
    table = pa.table(columns)
    frame = pandas.DataFrame({**columns, "n": pandas.array(columns["n"], "Int64")})
    categories = polars.from_arrow(table).cast({"s": polars.Categorical})
    for given in (
        frame,
        polars.from_arrow(table),
        categories,
        duckdb.from_arrow(table),
        reader(table),
    ):
        rows = quern.read(given)
        assert rows.to_arrow().to_pydict() == columns
    assert rows.to_polars().to_dict(as_series=False) == columns
    pandas.testing.assert_frame_equal(rows.to_pandas(), frame)
    assert polars.DataFrame(rows).to_dict(as_series=False) == columns
    assert duckdb.sql("select * from rows").to_arrow_table().to_pydict() == columns
    arrays = rows.to_numpy()
    assert arrays["n"].tolist() == columns["n"]
    assert np.isnan(arrays["x"][1])


def test_no_rows_keep_their_types():
    none = quern.sql("select 1 as n, 'a' as s, date '2020-01-01' as d where false")
    assert [str(kind) for kind in none.to_arrow().schema.types] == [
        "int64",
        "large_string",
        "date32[day]",
    ]
    assert none.to_pandas().shape == none.to_polars().shape == (0, 3)
    assert quern.read(none.to_arrow()).aggregate("count(*) as n").to_numpy()["n"].tolist() == [0]


def test_a_long_stream_serves_one_job_and_a_table_many():
    quern.configure(memory="4M")
    table = pa.table({"x": np.arange(600_000)})
    total = lambda rows: rows.aggregate("sum(x) as x").to_numpy()["x"][0]  # noqa: E731
    once, often = quern.read(reader(table)), quern.read(table)
    assert "<td" in once._repr_html_()
    assert total(once.union(once)) == 2 * total(often) == 2 * total(often) == 599_999 * 600_000
    with pytest.raises(quern.Error, match="used up"):
        total(once)


def test_duckdb_may_stand_on_either_side():
    quern.configure(memory="16M")
    rows = quern.read(duckdb.sql("select range as x from range(2000000)"))
    assert duckdb.sql("select count(*) from rows").fetchall() == [(2_000_000,)]
    again = quern.read(duckdb.sql("select x + 1 as x from rows"))
    assert again.aggregate("max(x) as x").to_numpy()["x"].tolist() == [2_000_000]
    once = quern.read(reader(rows.to_arrow()))  # noqa: F841
    assert duckdb.sql("select count(*) from once").fetchall() == [(2_000_000,)]


@pytest.mark.alone
def test_an_open_stream_of_files_is_put_aside_and_taken_up_again():
    quern.configure(memory="8M")
    quern.sql("select x from t", t=pa.table({"x": np.arange(2_000_000)})).write("x.csv")
    seen = []
    rows = quern.read("x.csv").map(lambda own: seen.extend(own["x"]) or own, {"x": "int64"})
    stream = pa.RecordBatchReader.from_stream(rows)
    taken = [stream.read_next_batch()]
    quern.sql("select 1").to_arrow()
    assert len(seen) < 1_000_000
    assert np.array_equal(pa.Table.from_batches([*taken, *stream])["x"], np.arange(2_000_000))


def test_frames_as_pandas_users_have_them():
    frame = pandas.DataFrame(
        {"x": [1, -99, 3, 4], "day": "03/04/2020", "span": pandas.Timedelta("1s")}
    )
    rows = quern.read(frame[frame.x != 3], null=-99, type={"day": "date"}, date_format="dd/MM/yyyy")
    assert rows.to_arrow().to_pydict() == {
        "x": [1, None, 4],
        "day": [date(2020, 4, 3)] * 3,
        "span": [10**9] * 3,
    }
    with pytest.raises(quern.UsageError, match="take only type="):
        quern.read(frame, skip=1)
    with pytest.raises(quern.Error, match=r"pandas\.period"):
        quern.read(frame.assign(month=pandas.Period("2020-01"))).to_arrow()


def test_streams_and_jobs_may_interleave():
    quern.configure(memory="8M")
    rows = quern.read(pa.table({"x": np.arange(1_000_000)})).select(
        "x, 'row ' || cast(x as text) as s"
    )
    first, second, dropped = (pa.RecordBatchReader.from_stream(rows) for _ in range(3))
    taken = [first.read_next_batch()]
    del dropped
    assert quern.read(second).aggregate("count(*) as n").to_numpy()["n"][0] == 1_000_000
    assert np.array_equal(pa.Table.from_batches([*taken, *first])["x"], np.arange(1_000_000))


@pytest.mark.alone
def test_a_stream_is_made_as_it_is_taken():
    quern.configure(memory="8M")
    made = []

    def batches():
        for i in range(10_000):
            made.append(i)
            yield pa.record_batch({"x": np.full(10_000, i)})

    source = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())
    stream = pa.RecordBatchReader.from_stream(quern.read(source))
    assert stream.read_next_batch()["x"][0].as_py() == 0
    stream.close()
    assert len(made) < 100


@pytest.mark.alone
def test_a_type_that_widens_late_fails_a_stream_by_name(file):
    name = file("late.csv", "x\n" + "1\n" * 2_500_001 + "1.5\n" + "1\n" * 1_700_000)
    quern.configure(memory="8M")
    with pytest.raises(OSError, match='"x" proved to be of float64'):
        pa.table(quern.read(name))
    assert quern.read(name).to_numpy()["x"].sum() == 4_200_002.5


def test_a_failure_of_the_other_library_has_its_message():
    def batches():
        yield pa.record_batch({"x": [1]})
        raise KeyError("no more")

    with pytest.raises(quern.Error, match="no more"):
        quern.read(pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches()))


def test_ranks_must_have_the_same_rows():
    own = pa.table({"x": [1, quern.rank()]})
    if quern.ranks() == 1:
        pytest.skip("it needs ranks")
    with pytest.raises(quern.Error, match="rank 1 and rank 0 have different Arrow data"):
        quern.read(own)
    with pytest.raises(quern.Error, match="different outputs"):
        quern.sql("select 1").write(f"{quern.rank()}.csv")
