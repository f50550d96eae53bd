"""The options of each call, for type checkers. A test holds them to the catalog's."""

from datetime import date
from typing import TypedDict

from quern._types import Inputs, Pairs, Path, Texts

class Read(TypedDict, total=False):
    dialect: str | None
    delimiter: str | None
    quote_char: str | None
    escape_char: str | None
    comment: str | None
    header: bool | None
    no_header: bool | None
    names: Texts | None
    skip: int | None
    skip_footer: int | None
    union: bool | None
    encoding: str | None
    max_row_size: int | str | None
    input_format: str | None
    byte_order: str | None
    skip_bytes: int | None
    format_file: Path | None
    greedy: bool | None
    sql: str | None
    schema: Path | None
    type: Pairs | None
    constant: Pairs | None
    null: Texts | None
    decimal: str | None
    date_format: Texts | None
    first_year: int | None
    rejects: Path | None
    max_rejects: int | None
    relaxed: bool | None

class Checkpoint(TypedDict, total=False):
    checkpoint: Path | None
    checkpoint_every: int | None

class Table(TypedDict, total=False):
    partition: Texts | None
    sort_by: Texts | None
    key: Texts | None
    layout: str | None

class Write(Checkpoint, total=False):
    output_format: str | None
    partition_by: Texts | None
    file_per: str | None
    output_schema: Path | None
    output_byte_order: str | None
    mode: str | None
    key: Texts | None

class Import(Read, Table, Checkpoint, total=False):
    mode: str | None
    writer: str | None
    where: str | None
    select: str | None
    dry_run: int | None

class Stream(TypedDict, total=False):
    mapper: str | None
    combiner: str | None
    reducer: str | None
    reducers: int | None
    skip: int | None
    encoding: str | None
    max_row_size: int | str | None

class Generate(TypedDict, total=False):
    symbols: int | None
    days: int | None
    order: str | None
    seed: int | None

class Prices(Read, total=False):
    role: Pairs | None
    symbol_from: str | None
    symbols: Texts | None
    from_: date | str | None
    to: date | str | None
    tz: str | None
    calendar: Path | None
    stamped: str | None
    where: str | None

class Right(TypedDict, total=False):
    right_role: Pairs | None
    right_symbol_from: str | None
    right_where: str | None
    right_dialect: str | None
    right_delimiter: str | None
    right_quote_char: str | None
    right_escape_char: str | None
    right_comment: str | None
    right_header: bool | None
    right_no_header: bool | None
    right_names: Texts | None
    right_skip: int | None
    right_skip_footer: int | None
    right_union: bool | None
    right_encoding: str | None
    right_max_row_size: int | str | None
    right_input_format: str | None
    right_byte_order: str | None
    right_skip_bytes: int | None
    right_format_file: Path | None
    right_greedy: bool | None
    right_sql: str | None
    right_schema: Path | None
    right_type: Pairs | None
    right_constant: Pairs | None
    right_null: Texts | None
    right_decimal: str | None
    right_date_format: Texts | None
    right_first_year: int | None
    right_rejects: Path | None
    right_max_rejects: int | None
    right_relaxed: bool | None

class Yearly(Prices, total=False):
    adjusted: bool | None
    duplicates: str | None
    plot: Path | None

class Changes(Prices, total=False):
    duplicates: str | None
    plot: Path | None

class Moving(Prices, total=False):
    window: int | str | None
    duplicates: str | None
    plot: Path | None

class Bars(Prices, total=False):
    every: str | None
    hours: str | None
    duplicates: str | None
    plot: Path | None

class Asof(Prices, Right, total=False):
    quotes: Inputs | None
    tolerance: str | None
    strict: bool | None
    lag: str | None
    forward: bool | None
    same_day: bool | None

class Risk(Prices, total=False):
    periods: float | None
    risk_free: float | None
    duplicates: str | None
    plot: Path | None

class Check(Prices, total=False):
    jump: float | None
    rows: bool | None
    fail: Texts | None
    duplicates: str | None

class Adjust(Prices, Right, total=False):
    actions: Inputs | None
    only: str | None
    duplicates: str | None
    plot: Path | None

class Returns(Prices, total=False):
    every: str | None
    duplicates: str | None
    plot: Path | None

class Beta(Prices, Right, total=False):
    market_input: Inputs | None
    market: str | None
    risk_free: float | None
    window: int | None
    min_overlap: int | None
    duplicates: str | None
    plot: Path | None

class Correlations(Prices, total=False):
    min_overlap: int | None
    duplicates: str | None
    plot: Path | None

class Portfolios(Prices, total=False):
    signal: str | None
    every: str | None
    groups: int | None
    among: str | None
    breakpoints: str | None
    weight: str | None
    lost_return: float | None
    duplicates: str | None
    plot: Path | None

class Realized(Prices, total=False):
    every: str | None
    hours: str | None
    duplicates: str | None
    plot: Path | None

class Spreads(Prices, Right, total=False):
    quotes: Inputs | None
    tolerance: str | None
    lag: str | None
    horizon: str | None
    exchange: str | None
    hours: str | None
    rows: bool | None
