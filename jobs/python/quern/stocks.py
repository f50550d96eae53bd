"""The stock jobs. Each takes what `quern.read` does, and its options too.

An option that begins with right_ is that of a job's second input, such as its quotes.
"""

from __future__ import annotations

from quern._dataset import Dataset, run_job
from quern._options import documented

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from typing_extensions import Unpack

    from quern import _keywords
    from quern._types import Inputs

__all__ = [
    "adjust",
    "asof",
    "bars",
    "beta",
    "changes",
    "check",
    "correlations",
    "moving",
    "portfolios",
    "realized",
    "returns",
    "risk",
    "spreads",
    "yearly",
]


@documented("yearly")
def yearly(inputs: Inputs, **options: Unpack[_keywords.Yearly]) -> Dataset:
    return run_job("yearly", inputs, options)


@documented("changes")
def changes(inputs: Inputs, **options: Unpack[_keywords.Changes]) -> Dataset:
    return run_job("changes", inputs, options)


@documented("moving")
def moving(inputs: Inputs, **options: Unpack[_keywords.Moving]) -> Dataset:
    return run_job("moving", inputs, options)


@documented("bars")
def bars(inputs: Inputs, **options: Unpack[_keywords.Bars]) -> Dataset:
    return run_job("bars", inputs, options)


@documented("asof")
def asof(inputs: Inputs, **options: Unpack[_keywords.Asof]) -> Dataset:
    return run_job("asof", inputs, options)


@documented("risk")
def risk(inputs: Inputs, **options: Unpack[_keywords.Risk]) -> Dataset:
    return run_job("risk", inputs, options)


@documented("check")
def check(inputs: Inputs, **options: Unpack[_keywords.Check]) -> Dataset:
    return run_job("check", inputs, options)


@documented("adjust")
def adjust(inputs: Inputs, **options: Unpack[_keywords.Adjust]) -> Dataset:
    return run_job("adjust", inputs, options)


@documented("returns")
def returns(inputs: Inputs, **options: Unpack[_keywords.Returns]) -> Dataset:
    return run_job("returns", inputs, options)


@documented("beta")
def beta(inputs: Inputs, **options: Unpack[_keywords.Beta]) -> Dataset:
    return run_job("beta", inputs, options)


@documented("correlations")
def correlations(inputs: Inputs, **options: Unpack[_keywords.Correlations]) -> Dataset:
    return run_job("correlations", inputs, options)


@documented("portfolios")
def portfolios(inputs: Inputs, **options: Unpack[_keywords.Portfolios]) -> Dataset:
    return run_job("portfolios", inputs, options)


@documented("realized")
def realized(inputs: Inputs, **options: Unpack[_keywords.Realized]) -> Dataset:
    return run_job("realized", inputs, options)


@documented("spreads")
def spreads(inputs: Inputs, **options: Unpack[_keywords.Spreads]) -> Dataset:
    return run_job("spreads", inputs, options)
