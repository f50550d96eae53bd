"""Datasets: where they come from, their steps, and where their rows go."""

from __future__ import annotations

import os

from quern import _core, _functions, _notebook, _options
from quern._errors import UsageError, warn
from quern._options import clause, documented, keywords

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    import pandas
    import polars
    import pyarrow
    from typing_extensions import Unpack

    from quern import _keywords
    from quern._types import Array, Expressions, Inputs, JoinKind, Path, Paths, RowFunction

_SAVING = ("checkpoint", "checkpoint_every")
_WAYS_IN = {"dict": "make a table of it, as pyarrow.table does", "LazyFrame": "call its collect()"}
_SECOND_INPUTS = ("quotes", "actions", "market_input")


class Dataset:
    """Rows in a definite order, as a plan that has not run yet. It starts from `read` or `sql`.

    Each step returns a new dataset, and raises at once if it does not fit the columns. Its
    expressions are SQL's, in one text with commas or as several texts.
    """

    __module__ = "quern"

    def __init__(self, rows: _core.Rows, *inputs: Dataset) -> None:
        self._rows = rows
        # If it is all of some files: those, and how they are read. A job may want another way.
        self._files: tuple[list[bytes], dict[str, _core.Value]] | None = None
        self._job: _core.Job | None = None
        # What its result depends on that its plan does not show.
        self._identity: bytes = b"".join(each._identity for each in inputs)
        self._functions: list[Callable[..., object]] = list(
            dict.fromkeys(f for each in inputs for f in each._functions)
        )
        self.summary: _core.Summary | None = None
        """What the last job that ran this dataset did."""

    @property
    def schema(self) -> dict[str, str]:
        """Each column's type. One that was inferred from a sample may widen while a job runs."""
        return dict(self._rows.schema())

    @property
    def notes(self) -> list[str]:
        """Of a stock job's result: which column plays each role, and what its plots leave out."""
        return self._job.notes if self._job else []

    def explain(self) -> str:
        """The steps that would run, a line each."""
        return self._rows.explain()

    def where(self, condition: str) -> Dataset:
        """The rows for which `condition` is true."""
        return Dataset(self._rows.where(clause([condition])), self)

    def require(self, condition: str, reason: str) -> Dataset:
        """Like `where`, and the summary counts the other rows as left out for `reason`."""
        return Dataset(self._rows.require(clause([condition]), reason), self)

    def select(self, *columns: Expressions) -> Dataset:
        """Computes columns, such as "symbol, close - open as gain". `*` stands for all."""
        return Dataset(self._rows.select(clause(columns)), self)

    def group_by(self, *keys: Expressions) -> Grouped:
        """Groups by keys such as "symbol, year(date) as year". Null is a key like any other."""
        return Grouped(self, clause(keys))

    def aggregate(self, *columns: Expressions) -> Dataset:
        """One row of aggregates over all rows."""
        return Dataset(self._rows.aggregate(clause(columns)), self)

    def over(self, keys: Expressions = "", along: Expressions = "") -> Series:
        """Forms a series of the rows of each key, ordered by `along`. Ties keep their order."""
        return Series(self, clause([keys]), clause([along]))

    def map(self, function: RowFunction, schema: Mapping[str, str]) -> Dataset:
        """The rows that `function` makes, which have the columns and types of `schema`.

        It takes and returns a dict of NumPy arrays. It must treat each row by itself: it runs on
        many threads, on batches that are cut anywhere, and may be run again. It gets every column,
        so select the ones that it needs first.
        """
        raw, columns = _functions.over_arrays(function, schema, is_map=True)
        return self._calling(function, self._rows.map(raw, columns), schema)

    def join(
        self,
        right: Inputs,
        keys: Expressions = "",
        kind: JoinKind = "inner",
        *,
        on: Expressions = "",
        how: JoinKind | None = None,
    ) -> Dataset:
        """Matches rows by keys such as "symbol, date" or "symbol = ticker". Null matches nothing.

        The columns are these and then those of `right`, less its keys, with "right_" before a name
        that both have. Put the smaller side on the right. `on` and `how` are the command's names
        for `keys` and `kind`.
        """
        if (keys and on) or (how and kind != "inner"):
            raise UsageError("on and how are other names for keys and kind; give one of each")
        other = as_dataset(right)
        return Dataset(self._rows.join(other._rows, clause([keys or on]), how or kind), self, other)

    def asof_join(
        self,
        right: Inputs,
        keys: Expressions,
        along: str,
        *,
        tolerance: str = "",
        strict: bool = False,
        prefix: str = "right_",
        lag: str = "",
        forward: bool = False,
    ) -> Dataset:
        """Gives each row the latest row of `right` that has its keys and is not after it.

        The result is sorted by keys and time, and a row with no match gets nulls.

        tolerance: How much earlier a match may be, such as "5s".
        strict: Matches no row of the same time.
        prefix: Goes before the name of a right column that the left has too.
        lag: How far from a row its match must be at least.
        forward: Matches the first later row.
        """
        other = as_dataset(right)
        rows = self._rows.asof_join(
            other._rows, clause([keys]), along, tolerance, strict, prefix, lag, forward
        )
        return Dataset(rows, self, other)

    def union(self, *more: Inputs) -> Dataset:
        """These rows and then all of the others, whose columns have the same names."""
        result = self
        for other in map(as_dataset, more):
            result = Dataset(result._rows.union_all(other._rows), result, other)
        return result

    def order_by(self, *keys: Expressions) -> Dataset:
        """Sorts by keys such as "symbol, volume desc". Nulls come last; ties keep their order."""
        return Dataset(self._rows.order_by(clause(keys)), self)

    def limit(self, rows: int) -> Dataset:
        """The first so many rows."""
        if not hasattr(rows, "__index__") or not 0 <= rows < 2**63:
            raise UsageError(f"a limit is a whole number from 0, not {rows!r}")
        return Dataset(self._rows.limit(rows), self)

    def keep(self) -> Dataset:
        """The same rows, which one job computes only once, however many steps start from them."""
        return Dataset(self._rows.keep(), self)

    def materialize(self) -> Dataset:
        """Runs the plan and keeps its rows, in memory or in scratch files, for later jobs."""
        rows, summary = self._rows.materialize()
        self._report(summary)
        kept = Dataset(rows)
        kept._job, kept.summary = self._job, summary
        return kept

    @documented("write", "checkpoint")
    def write(self, path: Path, **options: Unpack[_keywords.Write]) -> _core.Summary:
        """Runs the plan into a file, which appears whole or not at all, or a database's URL."""
        given = keywords(options)
        saving = {name: given.pop(name) for name in _SAVING if name in given}
        summary = _core.write(
            self._rows, _options.path(path), given, saving, self._identity_for(saving)
        )
        return self._report(summary or _core.Summary())

    @documented("import", "checkpoint", without=("into",))
    def import_into(self, target: Path, **options: Unpack[_keywords.Import]) -> _core.Summary:
        """Runs the plan into the table in the folder `target`, or at a database's URL."""
        given = keywords(options)
        saving = {name: given.pop(name) for name in _SAVING if name in given}
        job, _ = _plan("import", self, {**given, "into": _options.path(target)})
        summary = job.store(saving, self._identity_for(saving))
        if summary is None:
            warn("an earlier run has finished this import; to run it again, remove its checkpoint")
        return self._report(summary or _core.Summary())

    def plot(self, path: Path | None = None) -> _notebook.Plot:
        """Draws a stock job's result, for a notebook or to a .svg, .png or .pdf file."""
        import tempfile

        if not self._job or not self._job.has_picture:
            raise UsageError("only the result of a stock job that takes plot= has a picture")
        with tempfile.TemporaryDirectory() as folder:
            file = _options.path(os.path.join(folder, "plot.png") if path is None else path)
            self._job.draw(self._rows, file)
            if _core.place()[0] != 0:
                return _notebook.Plot(b"", "nothing")
            with open(file, "rb") as picture:
                return _notebook.Plot(picture.read(), file[-3:].decode().lower())

    def to_arrow(self) -> pyarrow.Table:
        """All rows, on every rank."""
        from quern import _frames

        return _frames.to_arrow(self._whole())

    def to_pandas(self) -> pandas.DataFrame:
        """All rows, on every rank. Integers and booleans with nulls are of the nullable types."""
        from quern import _frames

        return _frames.to_pandas(self._whole())

    def to_polars(self) -> polars.DataFrame:
        """All rows, on every rank."""
        from quern import _frames

        return _frames.to_polars(self._whole())

    def to_numpy(self) -> dict[str, Array]:
        """All rows, on every rank, as `map` gets them."""
        from quern import _arrays

        return _arrays.to_dict(self._whole().columns())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Runs the plan as another library takes its rows, within the memory limit."""
        return _core.Reader(self._rows, False).capsule(self._report)

    def show(self, rows: int = 10) -> None:
        """Prints the first rows, on the first rank."""
        table = _notebook.text_table(*self._first_rows(rows))
        if _core.place()[0] == 0:
            print(table)

    def _repr_html_(self) -> str:
        return _notebook.html_table(*self._first_rows(10))

    def __repr__(self) -> str:
        columns = ", ".join(f"{name!r}: {kind}" for name, kind in self._rows.schema())
        return f"<quern.Dataset {columns}>"

    def _first_rows(self, count: int) -> tuple[_core.NamedTypes, list[tuple[Any, ...]], str]:
        self.limit(count)  # which refuses a count that is none
        if not self._rows.can_be_shown():
            return self._rows.schema(), [], "no rows are shown, as that would use up the input"
        columns = self.limit(count + 1)._rows.first_texts(count + 1)
        rows = list(zip(*(values for _, _, values, _ in columns), strict=True))
        caption = (
            f"the first {count} rows"
            if len(rows) > count
            else f"{len(rows)} row{'s' * (len(rows) != 1)}"
        )
        return self._rows.schema(), rows[:count], caption

    def _calling(
        self, function: RowFunction, rows: _core.Rows, schema: Mapping[str, str]
    ) -> Dataset:
        wide = dict(rows.schema())
        narrow = {name: kind for name, kind in schema.items() if kind != wide[name]}
        result = Dataset(_core.read(rows, keywords({"type": narrow})) if narrow else rows, self)
        result._functions.append(function)
        return result

    def _identity_for(self, saving: Mapping[str, object]) -> bytes:
        functions = [*self._functions, *_functions.defined.values()]
        return self._identity + _functions.identity(functions) if saving else b""

    def _whole(self) -> _core.Reader:
        reader = _core.Reader(self._rows, True)
        self._report(reader.summary())
        return reader

    def _report(self, summary: _core.Summary) -> _core.Summary:
        self.summary = summary
        if summary.left_out or summary.replaced:
            warn(_core.losses_text(summary))
        if summary.rows_written == 0 and self._job and self._job.if_empty:
            warn(self._job.if_empty)
        return summary


class Grouped:
    """Rows and keys that await their aggregates."""

    __module__ = "quern"

    def __init__(self, rows: Dataset, keys: str) -> None:
        self._input, self._keys = rows, keys

    def aggregate(self, *columns: Expressions) -> Dataset:
        """A row a group, sorted by key: the keys, then columns such as "count(*) as days"."""
        return Dataset(self._input._rows.aggregate_by(self._keys, clause(columns)), self._input)


class Series:
    """Ordered series that await what runs along them."""

    __module__ = "quern"

    def __init__(self, rows: Dataset, keys: str, along: str) -> None:
        self._input, self._order = rows, (keys, along)

    def select(self, *columns: Expressions) -> Dataset:
        """Every row, sorted by key and along its series. "lag(close)" and its like run along it."""
        return Dataset(self._input._rows.select_over(*self._order, clause(columns)), self._input)

    def reduce(self, function: RowFunction, schema: Mapping[str, str]) -> Dataset:
        """Calls `function` on each whole series, as a dict of NumPy arrays.

        It returns a dict with the columns of `schema`: arrays, or single values for one row; or
        None for no rows. The result is sorted by key, and has the keys and then those columns.
        """
        raw, columns = _functions.over_arrays(function, schema, is_map=False)
        return self._input._calling(
            function, self._input._rows.reduce(*self._order, raw, columns), schema
        )


def _is_rows(inputs: object) -> bool:
    return hasattr(inputs, "__arrow_c_stream__")


def _paths(inputs: Any) -> list[bytes]:
    is_one = isinstance(inputs, str | bytes | os.PathLike)
    items = (
        [inputs]
        if is_one
        or hasattr(inputs, "keys")
        or hasattr(inputs, "read")
        or not hasattr(inputs, "__iter__")
        else list(inputs)
    )
    for each in items:
        if not isinstance(each, str | bytes | os.PathLike):
            kind = type(each).__name__
            hint = _WAYS_IN.get(
                kind, "an input is a path, a list of them, or has __arrow_c_stream__"
            )
            raise UsageError(
                "a list holds only paths; to read several frames or datasets, use union"
                if _is_rows(each)
                else f"cannot read a {kind}\n  {hint}"
            )
    if not items:
        raise UsageError("the list of inputs is empty")
    paths = [_options.path(each) for each in items]
    # A folder's listing has no order, and all ranks need the same.
    return paths if is_one or isinstance(inputs, list | tuple) else sorted(paths)


@documented("read")
def read(inputs: Inputs, **options: Unpack[_keywords.Read]) -> Dataset:
    """The rows of files, folders, globs, a table or a database's URL; or of another library.

    Anything with `__arrow_c_stream__` will do, such as a table of pyarrow, pandas, Polars or
    DuckDB. Files are only listed and sampled here. What is not given is found out from them.
    """
    given = keywords(options)
    if isinstance(inputs, Dataset) and not inputs._files:
        return Dataset(_core.read(inputs._rows, given), inputs)
    if _is_rows(inputs) and not isinstance(inputs, Dataset):
        return _read_arrow(inputs, given)
    paths, earlier = (
        inputs._files if isinstance(inputs, Dataset) and inputs._files else (_paths(inputs), {})
    )
    given = _merged(earlier, given)
    result = Dataset(_core.read(paths, given))
    result._files = paths, given
    return result


def _read_arrow(data: Any, options: Mapping[str, _core.Value]) -> Dataset:
    # A relation of DuckDB's has a length, but is computed as it is taken.
    is_query = "duckdb" in type(data).__module__
    is_table = hasattr(type(data), "__len__") and not is_query
    rows = _core.read_arrow(data.__arrow_c_stream__(), is_table, options)
    # A frame of pandas' that was filtered brings the old numbers of its rows.
    if ("__index_level_0__", "int64") in rows.schema()[1:]:
        rows = rows.select("* exclude (__index_level_0__)")
    return Dataset(rows.lasting() if is_query else rows)


def _merged(
    earlier: Mapping[str, _core.Value], later: Mapping[str, _core.Value]
) -> dict[str, _core.Value]:
    for name in earlier.keys() & later.keys():
        if earlier[name] != later[name]:
            raise UsageError(f"{name}: the dataset was read with another value of this option")
    return {**earlier, **later}


def as_dataset(inputs: Inputs) -> Dataset:
    return inputs if isinstance(inputs, Dataset) else read(inputs)


def sql(text: str, /, **tables: Inputs) -> Dataset:
    """The rows of the last statement of `text`. Each `copy` is run at once.

    A table is a `Dataset`, or anything that `read` takes. The text may also name files, as in
    "select * from 'prices.csv'".
    """
    datasets = {name: as_dataset(each) for name, each in tables.items()}
    rows, summary = _core.sql(text, {name: each._rows for name, each in datasets.items()})
    result = Dataset(rows, *datasets.values())
    if summary:
        result._report(summary)
    return result


def infer_schema(inputs: Paths, **options: Unpack[_keywords.Read]) -> str:
    """The text of a schema file for an input, to edit and pass to `read` as `schema`."""
    return _core.infer_schema(_paths(inputs), keywords(options))


@documented("stream")
def stream(inputs: Paths, **options: Unpack[_keywords.Stream]) -> Dataset:
    """The result has one column, `line`."""
    return run_job("stream", inputs, options)


def _plan(
    name: str, inputs: Inputs | None, options: Mapping[str, Any]
) -> tuple[_core.Job, list[Dataset]]:
    """A job of the catalog, and the datasets that it starts from."""
    given = keywords({key: value for key, value in options.items() if key not in _SECOND_INPUTS})
    datasets: list[Dataset] = []

    def opened(inputs: Inputs, prefix: str) -> list[bytes] | _core.Rows:
        if not _is_rows(inputs):
            return _paths(inputs)
        datasets.append(as_dataset(inputs))
        if not datasets[-1]._files:
            return datasets[-1]._rows
        paths, reading = datasets[-1]._files
        given.update(_merged({prefix + key: value for key, value in reading.items()}, given))
        return paths

    for key in _SECOND_INPUTS:
        if options.get(key) is not None:
            given[key] = opened(options[key], "right_")
    first = [] if inputs is None else opened(inputs, "")
    return _core.Job(name, first, given), datasets


def run_job(name: str, inputs: Inputs | None, options: Mapping[str, Any]) -> Dataset:
    """Its result. That is computed at once only if a plot or a check is to follow."""
    if inputs is None and not name.startswith("generate"):
        raise UsageError(f"{name} needs an input")
    job, datasets = _plan(name, inputs, options)
    result = Dataset(job.rows, *datasets)
    result._job = job
    result._identity += job.identity
    if job.has_sequel:
        result = result.materialize()
        job.run_sequel(result._rows)
    return result
