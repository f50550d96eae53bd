"""Made-up market data, of any size."""

from __future__ import annotations

from quern._dataset import Dataset, run_job
from quern._options import documented

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from typing_extensions import Unpack

    from quern import _keywords

__all__ = ["prices", "quotes", "trades"]


@documented("generate prices")
def prices(**options: Unpack[_keywords.Generate]) -> Dataset:
    return run_job("generate prices", None, options)


@documented("generate trades")
def trades(**options: Unpack[_keywords.Generate]) -> Dataset:
    return run_job("generate trades", None, options)


@documented("generate quotes")
def quotes(**options: Unpack[_keywords.Generate]) -> Dataset:
    return run_job("generate quotes", None, options)
