"""A result that is held whole, as other libraries' tables."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from quern import _core


class _Stream:
    def __init__(self, reader: _core.Reader) -> None:
        self._reader = reader

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._reader.capsule(None)


def to_arrow(reader: _core.Reader) -> Any:
    return import_module("pyarrow").table(_Stream(reader))


def to_polars(reader: _core.Reader) -> Any:
    return import_module("polars").DataFrame(_Stream(reader))


def to_pandas(reader: _core.Reader) -> Any:
    """By way of NumPy, as pyarrow would make floats of integers beside nulls."""
    import numpy as np

    from quern._arrays import to_array

    pandas = import_module("pandas")
    names, columns = [], []
    for name, kind, values, nulls in reader.columns():
        array: Any = to_array(kind, values, nulls)
        if np.ma.isMaskedArray(array):
            nullable = pandas.arrays.BooleanArray if kind == "bool" else pandas.arrays.IntegerArray
            array = nullable(array.data, array.mask)
        series = pandas.Series(array, copy=False)
        names.append(name)
        columns.append(series.dt.tz_localize("UTC") if kind == "instant" else series)
    frame = pandas.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = names
    return frame
