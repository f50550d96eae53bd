"""The generated prices, trades and quotes, and how the peers read them."""

from case import Input, Stored

BY_SYMBOL, BY_DATE = (
    Input(f"prices --days 5000 --order {order}", symbols=4000) for order in ("symbol", "date")
)


# The peers are told the columns' types, which quern has to find out.
POLARS_PRICES = """pl.scan_csv($prices, schema={
    "exchange": pl.String, "symbol": pl.String, "date": pl.String, "open": pl.Float64,
    "high": pl.Float64, "low": pl.Float64, "close": pl.Float64, "volume": pl.Int64,
    "adj_close": pl.Float64})"""
DUCKDB_PRICES = """read_csv($prices, header = true, auto_detect = false, columns = {
    exchange: 'varchar', symbol: 'varchar', date: 'date', open: 'double', high: 'double',
    low: 'double', close: 'double', volume: 'bigint', adj_close: 'double'})"""


def ticks(name: str, columns: dict[str, str]) -> tuple[str, str]:
    """How Polars and DuckDB read generated trades or quotes."""
    types = {"double": "pl.Float64", "bigint": "pl.Int64"}
    polars = ", ".join(f'"{column}": {types[kind]}' for column, kind in columns.items())
    duckdb = ", ".join(f"{column}: '{kind}'" for column, kind in columns.items())
    return (
        f"""pl.scan_csv(${name}, schema={{
            "symbol": pl.String, "time": pl.Datetime("us"), {polars}}})""",
        f"""read_csv(${name}, header = true, auto_detect = false,
            columns = {{symbol: 'varchar', time: 'timestamp', {duckdb}}})""",
    )


POLARS_TRADES, DUCKDB_TRADES = ticks("trades", {"price": "double", "size": "bigint"})
POLARS_QUOTES, DUCKDB_QUOTES = ticks(
    "quotes", {"bid": "double", "ask": "double", "bid_size": "bigint", "ask_size": "bigint"}
)
TICKS: dict[str, Input | Stored] = {
    kind: Input(f"{kind} --days 5", symbols=1000) for kind in ("trades", "quotes")
}
