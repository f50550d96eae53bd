"""What the benchmark runs. A new comparison is one more entry in CASES.

Commands and programs name their files as $output and, for each of a case's inputs, $NAME.
"""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Input:
    """A file from `quern generate`."""

    arguments: str
    symbols: int  # which --scale multiplies
    respell: Callable[[bytes], bytes] | None = None  # rewrites each line, with its line end


@dataclass(frozen=True)
class Quern:
    arguments: str
    name: str = "quern"


@dataclass(frozen=True)
class Polars:
    frame: str  # a Python expression for a LazyFrame, which the streaming engine writes
    name: str = "polars"


@dataclass(frozen=True)
class DuckDB:
    query: str
    name: str = "duckdb"


Contender = Quern | Polars | DuckDB


@dataclass(frozen=True)
class Case:
    """`subject` is measured against the fastest of `peers`, which may be other runs of quern."""

    name: str
    inputs: dict[str, Input]
    subject: Quern
    peers: list[Contender]
    # For the columns that the peers round differently, how far a value may be off. Other columns
    # must be equal.
    tolerances: dict[str, float] = field(default_factory=dict)


# The peers are told the columns' types, which quern has to find out.
POLARS_PRICES = """pl.scan_csv($prices, schema={
    "exchange": pl.String, "symbol": pl.String, "date": pl.String, "open": pl.Float64,
    "high": pl.Float64, "low": pl.Float64, "close": pl.Float64, "volume": pl.Int64,
    "adj_close": pl.Float64})"""
DUCKDB_PRICES = """read_csv($prices, header = true, auto_detect = false, columns = {
    exchange: 'varchar', symbol: 'varchar', date: 'date', open: 'double', high: 'double',
    low: 'double', close: 'double', volume: 'bigint', adj_close: 'double'})"""

YEARLY: list[Contender] = [
    # Polars is faster if it cuts the year from the text than if it parses and checks the date.
    Polars(f"""{POLARS_PRICES}
        .group_by("symbol", year=pl.col("date").str.slice(0, 4))
        .agg(days=pl.len(), open_sum=pl.col("open").sum(), close_sum=pl.col("close").sum())
        .with_columns(gain=pl.col("close_sum") - pl.col("open_sum"))
        .with_columns(gain_pct=100 * pl.col("gain") / pl.col("open_sum"))
        .sort("symbol", "year")"""),
    DuckDB(f"""
        select symbol, year(date) as year, count(*) as days, sum(open) as open_sum,
            sum(close) as close_sum, close_sum - open_sum as gain, 100 * gain / open_sum as gain_pct
        from {DUCKDB_PRICES} group by all order by symbol, year"""),
]

CASES = [
    Case(
        name=f"yearly-by-{order}",
        inputs={"prices": Input(f"prices --days 5000 --order {order}", symbols=4000)},
        subject=Quern("yearly $prices"),
        peers=YEARLY,
        tolerances=dict.fromkeys(["open_sum", "close_sum", "gain", "gain_pct"], 1e-7),
    )
    for order in ("symbol", "date")
]
