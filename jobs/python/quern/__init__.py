"""MapReduce, SQL and stock analysis over huge files, on threads and on MPI ranks.

    prices = quern.read("prices/")
    yearly = quern.stocks.yearly(prices).to_pandas()
    quern.sql("select symbol, max(close) from p group by all", p=prices).write("top.parquet")

Under mpirun every rank runs the same script, and makes the same calls of quern.
"""

from quern import generate, stocks, tables
from quern._core import Phase, Summary, quote_name, quote_text
from quern._core import version as __version__
from quern._dataset import Dataset, Grouped, Series, infer_schema, read, sql, stream
from quern._errors import DataWarning, Error, UsageError
from quern._functions import count, define_function
from quern._notebook import Plot
from quern._settings import configure, rank, ranks

__all__ = [
    "DataWarning",
    "Dataset",
    "Error",
    "Grouped",
    "Phase",
    "Plot",
    "Series",
    "Summary",
    "UsageError",
    "__version__",
    "configure",
    "count",
    "define_function",
    "generate",
    "infer_schema",
    "quote_name",
    "quote_text",
    "rank",
    "ranks",
    "read",
    "sql",
    "stocks",
    "stream",
    "tables",
]
