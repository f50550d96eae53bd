"""What the benchmark runs. A new comparison is one more entry in CASES."""

from dataclasses import replace
from pathlib import Path

import dataframes
import studies
from case import Case, Contender, DuckDB, Input, Polars, Quern, Shell, Stored
from readers import (
    BY_DATE,
    BY_SYMBOL,
    DUCKDB_PRICES,
    DUCKDB_QUOTES,
    DUCKDB_TRADES,
    POLARS_PRICES,
    POLARS_QUOTES,
    POLARS_TRADES,
    TICKS,
)

RECORD_SCHEMA = Path(__file__).resolve().with_name("prices.toml")

# For --values: what becomes of each price or symbol of the generated inputs.
PRICES = ("open", "high", "low", "close", "adj_close", "price", "bid", "ask")
VALUES = {
    "4-decimals": dict.fromkeys(PRICES, "round({} * 1.0137, 4)"),
    "6-decimals": dict.fromkeys(PRICES, "round({} * 1.013719, 6)"),
    "17-digits": dict.fromkeys(PRICES, "{} / 0.97"),
    "long-symbols": {"symbol": "concat({0}, '  261218C00150000 ', {0}, ' US Equity')"},
}


def yearly_peers(polars: str, polars_year: str, duckdb: str) -> list[Contender]:
    return [
        Polars(f"""{polars}
        .group_by("symbol", year=pl.col("date").{polars_year})
        .agg(days=pl.len(), open_sum=pl.col("open").sum(), close_sum=pl.col("close").sum())
        .with_columns(gain=pl.col("close_sum") - pl.col("open_sum"))
        .with_columns(gain_pct=100 * pl.col("gain") / pl.col("open_sum"))
        .sort("symbol", "year")"""),
        DuckDB(f"""
        select symbol, year(date) as year, count(*) as days, sum(open) as open_sum,
            sum(close) as close_sum, close_sum - open_sum as gain, 100 * gain / open_sum as gain_pct
        from {duckdb} group by all order by symbol, year"""),
    ]


YEARLY_QUERY = """query $prices --group-by 'symbol, year(date) as year' --select 'count(*) as days,
    sum(open) as open_sum, sum(close) as close_sum, sum(close) - sum(open) as gain,
    100 * (sum(close) - sum(open)) / sum(open) as gain_pct'"""
MOVING_STD = """query $prices --over exchange --along date
    --select 'exchange, date, moving_std(close, 20) as std'"""


def join_case(name: str, right: Input, keys: list[str]) -> Case:
    """Weighs each close by a volume from a second file."""
    polars_right, duckdb_right = (
        text.replace("$prices", "$right") for text in (POLARS_PRICES, DUCKDB_PRICES)
    )
    return Case(
        name=name,
        inputs={"prices": BY_DATE, "right": right},
        subject=Quern(f"""query $prices --join $right --on {",".join(keys)} --group-by symbol
            --select 'count(*) as days, mean(close * right_volume) as value'"""),
        peers=[
            Polars(f"""{POLARS_PRICES}.join({polars_right}, on={keys}).group_by("symbol")
                .agg(days=pl.len(), value=(pl.col("close") * pl.col("volume_right")).mean())
                .sort("symbol")"""),
            DuckDB(f"""select symbol, count(*) as days, avg(a.close * b.volume) as value
                from {DUCKDB_PRICES} a join {duckdb_right} b using ({",".join(keys)})
                group by all order by symbol"""),
        ],
        tolerances={"value": 1e-2},  # of values up to 1e11
    )


def spelling_case(name: str, spelt: Input) -> Case:
    """The same rows as the clean file's."""
    inputs: dict[str, Input | Stored] = {"prices": BY_SYMBOL, "spelt": spelt}
    return Case(name, inputs, Quern("yearly $spelt", name), [Quern("yearly $prices", "clean")])


def quote_all(line: bytes) -> bytes:
    return b'"' + line[:-1].replace(b",", b'","') + b'"\n'


YEARLY_TOLERANCES = dict.fromkeys(["open_sum", "close_sum", "gain", "gain_pct"], 1e-7)


def yearly_of_text(name: str, suffix: str, polars: str, duckdb: str) -> Case:
    return Case(
        name=name,
        inputs={"prices": replace(BY_SYMBOL, suffix=suffix)},
        subject=Quern("yearly $prices"),
        peers=yearly_peers(polars, "str.slice(0, 4)", duckdb),
        tolerances=YEARLY_TOLERANCES,
    )


IMPORT = Quern("import $prices --into $output")
KEYED_IMPORT = Quern(f"{IMPORT.arguments} --partition 'value:year(date)' --key symbol,date")
TO_PARQUET: list[Contender] = [
    Polars(POLARS_PRICES.replace('"date": pl.String', '"date": pl.Date')),
    DuckDB(f"from {DUCKDB_PRICES}"),
]
POLARS_PARQUET, DUCKDB_PARQUET = "pl.scan_parquet($polars)", "read_parquet($duckdb)"
WRITE_PARQUET = Quern("query $prices")
POLARS_JSON = """pl.scan_ndjson($prices, schema={
    "symbol": pl.String, "date": pl.String, "open": pl.Float64, "close": pl.Float64})"""
DUCKDB_JSON = """read_ndjson($prices, columns = {
    symbol: 'varchar', date: 'date', open: 'double', close: 'double'})"""


def stored_inputs(prices: Input, *commands: Quern) -> dict[str, Input | Stored]:
    """Each peer reads the Parquet file that it wrote itself."""
    parquet = {peer.name: Stored([peer], ".parquet") for peer in TO_PARQUET}
    return {"prices": prices, "table": Stored(list(commands)), **parquet}


def look_up_case(name: str, prices: Input, *commands: Quern) -> Case:
    """One symbol's closes of one year."""
    where = "date between date '2001-01-01' and date '2001-12-31' and symbol ="
    return Case(
        name=name,
        inputs=stored_inputs(prices, *commands),
        subject=Quern(f"""query $table --select date,close --where "{where} '$symbol'" """),
        peers=[
            Polars(f"""{POLARS_PARQUET}.filter(pl.col("symbol") == $symbol,
                    pl.col("date").is_between(pl.date(2001, 1, 1), pl.date(2001, 12, 31)))
                .select("date", "close")"""),
            DuckDB(f"select date, close from {DUCKDB_PARQUET} where {where} $symbol"),
        ],
    )


RECORDS = f"--input-format records --schema {RECORD_SCHEMA}"
FEWER_PRICES = replace(BY_SYMBOL, symbols=1000)
SQL_COLUMNS = """(exchange text, symbol text, date date, open double, high double, low double,
    close double, volume bigint, adj_close double)"""
SQLITE, MARIADB = "sqlite:$output?table=t", "mysql://root@localhost/test?table=t&socket=$socket"
SQLITE_IMPORT = (
    f"sqlite3 $output 'create table t {SQL_COLUMNS}' '.import --csv --skip 1 '$prices' t'"
)
LOAD_DATA = f"""mariadb --no-defaults --socket=$socket --user=root --local-infile test -e "
    create table t {SQL_COLUMNS}; load data local infile '$prices' into table t
    fields terminated by ',' ignore 1 lines" """


def scaling_case(job: str) -> Case:
    """`job` on fewer threads, on ranks and on fewer rows."""
    inputs: dict[str, Input | Stored] = {
        "prices": BY_DATE,
        "tenth": replace(BY_DATE, symbols=BY_DATE.symbols // 10),
        "tiny": Input("prices --days 1", symbols=1),
    }
    peers: list[Contender] = [
        Quern(f"{job} $prices", "1 thread", threads=1),
        Quern(f"{job} $prices", "2 ranks", ranks=2),
        # What the machine gives two threads that share nothing.
        Quern(f"{job} $prices", "2 x 1 thread", threads=1, is_doubled=True, is_yardstick=True),
        Quern(f"{job} $tiny", "MPI's start", ranks=2, is_yardstick=True),
        Quern(f"{job} $tenth", "a tenth", is_yardstick=True),
    ]
    return Case(f"scaling-{job}", inputs, Quern(f"{job} $prices", "2 threads", threads=2), peers)


def kernels_case(job: str) -> Case:
    sets = ["AVX3_DL", "AVX3", "AVX2", "SSE4", "NEON", "SCALAR"]
    peers: list[Contender] = [Quern(f"{job} $prices", name, kernels=name) for name in sets]
    return Case(f"kernels-{job}", {"prices": BY_DATE}, Quern(f"{job} $prices", "chosen"), peers)


CASES = [
    *(
        Case(
            name=f"yearly-by-{order}",
            inputs={"prices": prices},
            subject=Quern("yearly $prices"),
            # Polars is faster if it cuts the year from the text than if it parses the date.
            peers=yearly_peers(POLARS_PRICES, "str.slice(0, 4)", DUCKDB_PRICES),
            tolerances=YEARLY_TOLERANCES,
        )
        for order, prices in {"symbol": BY_SYMBOL, "date": BY_DATE}.items()
    ),
    Case(
        name="yearly-as-query",
        inputs={"prices": BY_SYMBOL},
        subject=Quern(YEARLY_QUERY, "query"),
        peers=[Quern("yearly $prices", "yearly")],
    ),
    Case(
        name="one-symbol",
        inputs={"prices": BY_DATE},
        subject=Quern("query $prices --where \"symbol = '$symbol'\""),
        peers=[
            Polars(f'{POLARS_PRICES}.filter(pl.col("symbol") == $symbol)'),
            DuckDB(f"from {DUCKDB_PRICES} where symbol = $symbol"),
        ],
    ),
    Case(
        name="many-groups",
        inputs={"prices": BY_DATE},
        subject=Quern("""query $prices --group-by 'symbol, close'
            --select 'count(*) as days, sum(volume) as volume'"""),
        peers=[
            Polars(f"""{POLARS_PRICES}.group_by("symbol", "close")
                .agg(days=pl.len(), volume=pl.col("volume").sum()).sort("symbol", "close")"""),
            DuckDB(f"""select symbol, close, count(*) as days, sum(volume) as volume
                from {DUCKDB_PRICES} group by all order by symbol, close"""),
        ],
    ),
    Case(
        name="sort-and-lag",
        inputs={"prices": BY_DATE},
        subject=Quern("""query $prices --over symbol --along date
            --select 'symbol, date, close, lag(close) as previous'"""),
        peers=[
            # Comparing with the row before is faster in Polars than a window over the symbol.
            Polars(f"""{POLARS_PRICES}.select("symbol", "date", "close").sort("symbol", "date")
                .with_columns(previous=pl.when(pl.col("symbol") == pl.col("symbol").shift())
                    .then(pl.col("close").shift()))"""),
            DuckDB(f"""select symbol, date, close,
                    lag(close) over (partition by symbol order by date) as previous
                from {DUCKDB_PRICES} order by symbol, date"""),
        ],
    ),
    Case(
        name="changes",
        inputs={"prices": BY_DATE},
        subject=Quern("changes $prices"),
        peers=[
            Polars(f"""{POLARS_PRICES}.select("symbol", "date", close="adj_close")
                .sort("symbol", "date")
                .with_columns(before=pl.when(pl.col("symbol") == pl.col("symbol").shift())
                    .then(pl.col("close").shift()))
                .with_columns(change=pl.col("close") - pl.col("before"),
                    **{{"return": pl.col("close") / pl.col("before") - 1}}).drop("before")"""),
            DuckDB(f"""select symbol, date, adj_close as close,
                    adj_close - lag(adj_close) over series as change,
                    adj_close / lag(adj_close) over series - 1 as "return"
                from {DUCKDB_PRICES} window series as (partition by symbol order by date)
                order by symbol, date"""),
        ],
    ),
    Case(
        name="bars",
        inputs={"trades": Input("trades --days 20", symbols=1000)},
        subject=Quern("bars $trades --every 1m"),
        peers=[
            # Polars relies on the file's order of time here, which the others do not.
            Polars(f"""{POLARS_TRADES}.group_by("symbol", start=pl.col("time").dt.truncate("1m"))
                .agg(open=pl.col("price").first(), high=pl.col("price").max(),
                    low=pl.col("price").min(), close=pl.col("price").last(),
                    volume=pl.col("size").sum(), vwap=(pl.col("price") * pl.col("size")).sum())
                .with_columns(vwap=pl.col("vwap") / pl.col("volume")).sort("symbol", "start")"""),
            DuckDB(f"""select symbol, date_trunc('minute', time) as start,
                    arg_min(price, time) as open, max(price) as high, min(price) as low,
                    arg_max(price, time) as close, sum(size) as volume,
                    sum(price * size) / sum(size) as vwap
                from {DUCKDB_TRADES} group by all order by symbol, start"""),
        ],
        tolerances={"vwap": 1e-9},
    ),
    Case(
        name="asof",
        inputs=TICKS,
        subject=Quern("asof $trades --quotes $quotes"),
        peers=[
            # Here too.
            Polars(f"""{POLARS_TRADES}.join_asof({POLARS_QUOTES}.rename({{"time": "quote_time"}}),
                    left_on="time", right_on="quote_time", by="symbol", check_sortedness=False)
                .sort("symbol", "time")"""),
            DuckDB(f"""select t.*, q.time as quote_time, bid, ask, bid_size, ask_size
                from {DUCKDB_TRADES} t asof left join {DUCKDB_QUOTES} q
                on t.symbol = q.symbol and t.time >= q.time order by t.symbol, t.time"""),
        ],
    ),
    Case(
        name="asof-in-256M",
        inputs=TICKS,
        subject=Quern("asof $trades --quotes $quotes --memory 256M", "in 256M"),
        peers=[Quern("asof $trades --quotes $quotes", "no limit")],
    ),
    join_case("small-join", Input("prices --days 1 --seed 2", symbols=4000), ["symbol"]),
    join_case("large-join", Input("prices --days 2500 --seed 2", 4000), ["symbol", "date"]),
    Case(
        name="two-long-series",
        inputs={"prices": BY_SYMBOL},
        subject=Quern(f"{MOVING_STD} --memory 128M", "in 128M"),
        peers=[Quern(MOVING_STD, "no limit"), Quern(MOVING_STD, "3 ranks", ranks=3)],
    ),
    *(make(job) for make in (scaling_case, kernels_case) for job in ("yearly", "changes")),
    spelling_case("crlf", replace(BY_SYMBOL, respell=lambda line: line[:-1] + b"\r\n")),
    spelling_case("quoted", replace(BY_SYMBOL, respell=quote_all)),
    spelling_case("small-files", replace(BY_SYMBOL, files=5000)),
    yearly_of_text("gzip", ".csv.gz", POLARS_PRICES, DUCKDB_PRICES),
    Case(
        name="records",
        inputs={
            "prices": BY_SYMBOL,
            "records": Stored([Quern(f"query $prices --output-schema {RECORD_SCHEMA}")], ".bin"),
        },
        subject=Quern(f"yearly $records {RECORDS}", "records"),
        peers=[Quern("yearly $prices", "csv")],
    ),
    *(
        Case(name, {"prices": FEWER_PRICES}, Quern(f"query $prices -o {url}"), [peer], database=url)
        for name, url, peer in [
            ("sqlite-load", SQLITE, Shell(SQLITE_IMPORT, ".import")),
            ("mariadb-load", MARIADB, Shell(LOAD_DATA, "LOAD DATA")),
        ]
    ),
    *(
        Case(
            name=name,
            inputs={"prices": BY_SYMBOL},
            subject=Quern(f"{command.arguments} --memory 512M"),
            peers=TO_PARQUET,
            stores=True,
        )
        for name, command in {"import": IMPORT, "import-keyed": KEYED_IMPORT}.items()
    ),
    *(
        Case(
            name=name,
            inputs=stored_inputs(BY_SYMBOL, command),
            subject=Quern("yearly $table"),
            peers=yearly_peers(POLARS_PARQUET, "dt.year()", DUCKDB_PARQUET),
            tolerances=YEARLY_TOLERANCES,
        )
        for name, command in {"table-yearly": IMPORT, "table-yearly-keyed": KEYED_IMPORT}.items()
    ),
    *(
        Case(
            name=f"parquet-yearly-{writer.name}",
            inputs={"prices": BY_SYMBOL, "file": Stored([writer], ".parquet")},
            subject=Quern("yearly $file"),
            peers=yearly_peers("pl.scan_parquet($file)", "dt.year()", "read_parquet($file)"),
            tolerances=YEARLY_TOLERANCES,
        )
        for writer in TO_PARQUET
    ),
    Case("to-parquet", {"prices": BY_SYMBOL}, WRITE_PARQUET, TO_PARQUET, is_parquet=True),
    yearly_of_text("jsonl-yearly", ".jsonl", POLARS_JSON, DUCKDB_JSON),
    look_up_case("table-by-order", BY_SYMBOL, KEYED_IMPORT),
    look_up_case(
        "table-by-covering-index",
        BY_DATE,
        IMPORT,
        Quern("table index $output --on symbol --with date,close"),
    ),
    look_up_case(
        "table-by-index-of-rows",
        BY_DATE,
        Quern(f"{IMPORT.arguments} --layout rows"),
        Quern("table index $output --on symbol"),
    ),
    *dataframes.CASES,
    *studies.CASES,
]
