"""What a case of the benchmark is made of.

Commands and programs name their files as $output and, for each of a case's inputs, $NAME.
$rows is 10 million times the scale, for making inputs.
$symbol is that of the first row of the first input, and $socket that of a case's MariaDB server.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Input:
    """A file from `quern generate`."""

    arguments: str
    symbols: int  # which --scale multiplies
    respell: Callable[[bytes], bytes] | None = None  # rewrites each line, with its line end
    files: int = 1  # if more, it is a folder, and each file has the header
    suffix: str = ".csv"


@dataclass(frozen=True)
class Quern:
    arguments: str
    name: str = "quern"
    ranks: int | None = None  # under mpirun, with a thread each
    threads: int | None = None  # if not the benchmark's
    is_doubled: bool = False  # a second process does the same at the same time
    kernels: str = ""  # an instruction set, which is left out on a CPU that lacks it
    is_yardstick: bool = False  # it does other work than the subject, so its answer differs
    program: Path | None = None  # another build than the one that is measured


@dataclass(frozen=True)
class Polars:
    frame: str  # a Python expression for a LazyFrame, which the streaming engine writes
    name: str = "polars"


@dataclass(frozen=True)
class DuckDB:
    query: str
    name: str = "duckdb"


@dataclass(frozen=True)
class Shell:
    """A database's own loader."""

    script: str
    name: str


Contender = Quern | Polars | DuckDB | Shell


@dataclass(frozen=True)
class Stored:
    """A table or a Parquet file, which these commands make from the inputs before it."""

    commands: list[Contender]
    suffix: str = ""


@dataclass(frozen=True)
class Case:
    """`subject` is measured against the fastest of `peers`, which may be other runs of quern."""

    name: str
    inputs: dict[str, Input | Stored]
    subject: Quern
    peers: list[Contender]
    # For the columns that the peers round differently, how far a value may be off. Other columns
    # must be equal.
    tolerances: dict[str, float] = field(default_factory=dict)
    # If so, the outputs are tables and Parquet files. The cases that read those check them.
    stores: bool = False
    # If so, all outputs are Parquet files, in which Polars must find the same rows.
    is_parquet: bool = False
    # Where a contender's rows are if they go to a database. They are read back, and must be equal.
    database: str = ""
    # The columns that tell rows apart, if the peers may give them in any order.
    unordered_by: tuple[str, ...] = ()
    # Cases of one suite are summed up together.
    suite: str = ""
