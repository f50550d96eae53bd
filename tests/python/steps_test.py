"""Steps and SQL give what DuckDB does."""

import duckdb
import pandas
import pyarrow
import pytest

import quern

SECTORS = pandas.DataFrame({"symbol": ["AAAA", "none"], "sector": ["food", "oil"]})


def rows(table):
    return [tuple(row.values()) for row in table.to_pylist()]


def expected(query, **tables):
    connection = duckdb.connect()
    connection.sql("create view p as select * from 'prices.csv'")
    for name, table in tables.items():
        connection.register(name, table)
    return connection.sql(query).fetchall()


@pytest.mark.parametrize(
    ("steps", "query"),
    [
        (
            lambda p: p.where("volume > 500000").select("symbol", ["date", "close - open as gain"]),
            "select symbol, date, close - open from p where volume > 500000",
        ),
        (
            lambda p: p.group_by("symbol", "year(date)").aggregate("count(*)", "sum(volume)"),
            "select symbol, year(date), count(*), sum(volume) from p group by all order by all",
        ),
        (
            lambda p: p.over("symbol", "date desc").select("symbol, lag(close)"),
            "select symbol, lead(close) over (partition by symbol order by date) from p "
            "order by symbol, date desc",
        ),
        (
            lambda p: (
                p.union(p, p).keep().order_by("volume desc", "close").limit(7).select("volume")
            ),
            "select volume from (from p union all from p union all from p) order by 1 desc limit 7",
        ),
        (lambda p: p.select("max(low)", "min(low)"), "select max(low), min(low) from p"),
    ],
)
def test_a_step(prices, steps, query):
    assert rows(steps(quern.read(prices)).to_arrow()) == expected(query)


@pytest.mark.parametrize("kind", ["inner", "left", "full"])
def test_a_join_takes_a_frame(prices, kind):
    first = expected("select min(symbol) from p")[0][0]
    sectors = SECTORS.replace("AAAA", first)
    counts = f"select sector, count(*) from p {kind} join s using (symbol) group by 1 order by 1"
    joined = quern.read(prices).join(sectors, on="symbol", how=kind)
    wanted = expected(counts, s=sectors)
    assert rows(joined.group_by("sector").aggregate("count(*)").to_arrow()) == wanted
    assert rows(quern.sql(counts, p=prices, s=sectors).to_arrow()) == wanted


def test_an_asof_join_has_its_options():
    left = quern.read(pyarrow.table({"k": ["a"] * 3, "t": [1, 5, 9]}))
    right = pyarrow.table({"k": ["a"] * 2, "t": [5, 7], "x": [50, 70]})
    found = lambda **how: left.asof_join(right, "k", "t", **how).to_arrow()["x"].to_pylist()  # noqa: E731
    assert found() == [None, 50, 70]
    assert found(strict=True) == [None, None, 70]
    assert found(forward=True) == [50, 50, None]


def test_a_last_copy_is_run(prices):
    result = quern.sql("copy (select * from p limit 3) to 'three.parquet'", p=prices)
    assert result.summary.rows_written == 3
    assert duckdb.sql("select count(*) from 'three.parquet'").fetchall() == [(3,)]


def test_options_are_the_commands(file):
    name = file("odd.csv", "a title\n0700;1,5;03/04/2020;?\n")
    odd = quern.read(
        name,
        skip=1,
        header=False,
        delimiter=";",
        names=["code", "x", "day", "n"],
        decimal=",",
        null=["?"],
        date_format="dd/MM/yyyy",
        type={"code": "text", "n": "int32"},
        constant={"one": "1"},
        comment=None,
    )
    assert odd.schema == {
        "code": "text",
        "x": "float64",
        "day": "date",
        "n": "int32",
        "one": "int64",
    }
    assert str(rows(odd.to_arrow())) == "[('0700', 1.5, datetime.date(2020, 4, 3), None, 1)]"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: quern.read("prices.csv", delimeter=";"), 'did you mean "delimiter"'),
        (lambda: quern.read("prices.csv", union="yes"), "union: this option is True or False"),
        (lambda: quern.read("prices.csv", skip=True), "skip: this option takes a value"),
        (lambda: quern.read("prices.csv", skip=[1, 2]), "one plain value"),
        (lambda: quern.read("prices.csv", names=["a,b"]), "has a comma"),
        (lambda: quern.read("prices.csv", max_rejects=1), 'needs rejects="FILE"'),
        (lambda: quern.read("prices.csv\0x"), "is not a path"),
        (lambda: quern.read({"a": [1]}), "cannot read a dict"),
        (lambda: quern.read([]), "empty"),
        (lambda: quern.stocks.yearly("prices.csv", symbols=[]), "the list is empty"),
        (lambda: quern.stocks.asof("prices.csv"), 'name them with quotes="INPUT"'),
        (lambda: quern.read("prices.csv").limit(-1), "a whole number"),
        (lambda: quern.read("prices.csv").select(1), "is not text"),
        (lambda: quern.configure(memory="lots"), "memory: "),
    ],
)
def test_a_mistake_is_named(prices, call, message):
    with pytest.raises(quern.UsageError, match=message):
        call()


def test_a_remedy_is_an_argument_that_works(file):
    name = file("bad.csv", "x,y\n1,2\n3\n4,5\n")
    with pytest.raises(quern.Error, match=r'(?s)bad.csv:3: .*add rejects="FILE"') as caught:
        quern.read(name, header=True, delimiter=",").to_arrow()
    assert "--" not in str(caught.value)
    assert "rejects" in caught.value.options
    lenient = quern.read(name, header=True, delimiter=",", rejects="rejects.csv")
    with pytest.warns(quern.DataWarning, match="left out 1"):
        assert rows(lenient.to_arrow()) == [(1, 2), (4, 5)]
    assert lenient.summary.left_out == {"bad rows set aside": 1}


def test_a_table_is_kept(prices):
    summary = quern.read(prices).import_into(
        "db", partition="value:year(date)", key=["symbol", "date"]
    )
    assert summary.rows_written == 7200
    quern.tables.index("db", "volume", with_=["close"])
    assert (
        quern.tables.drop("db", "year(date) = 2000")
        == expected("select count(*) from p where year(date) = 2000")[0][0]
    )
    quern.read(prices).where("year(date) = 2000").to_pandas().pipe(
        quern.read, type={"date": "date"}
    ).import_into("db", mode="upsert")
    assert (
        quern.tables.delete("db", "volume % 200 = 0")
        == expected("select count(*) from p where volume % 200 = 0")[0][0]
    )
    quern.tables.compact("db", keep="0s")
    quern.tables.verify("db")
    info = quern.tables.info("db")
    assert (info.key, info.indexes, len(info.partitions)) == (["symbol", "date"], [["volume"]], 3)
    assert rows(quern.read("db").order_by("symbol, date").to_arrow()) == expected(
        "from p where volume % 200 <> 0 order by symbol, date"
    )
    quern.tables.create("empty", {"x": "int16"}, key="x")
    assert quern.tables.info("empty").schema == {"x": "int16"}


def test_scripts_run(file):
    counted = quern.stream(file("w.txt", "b\na\nb\n"), mapper="cat", reducer="uniq -c | tr -d ' '")
    assert counted.to_numpy()["line"].tolist() == ["1a", "2b"]


def test_a_notebook_shows_text_as_text():
    html = quern.read(pyarrow.table({"<b>": ["<script>$x$", None] * 9}))._repr_html_()
    assert "<b>" not in html
    assert "<script>" not in html
    assert html.count("&lt;script&gt;$x$") == 5
    assert "mathjax_ignore" in html
    assert "the first 10 rows" in html
