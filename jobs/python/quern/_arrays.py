"""Columns as NumPy's arrays, and back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from quern._errors import Error

if TYPE_CHECKING:
    from quern._core import RawColumn, RawValues
    from quern._types import Array

_DTYPES = {
    "null": "float64",
    "bool": "int64",
    "int64": "int64",
    "float64": "float64",
    "date": "datetime64[D]",
    "time": "timedelta64[ns]",
    "timestamp": "datetime64[ns]",
    "instant": "datetime64[ns]",
}


def to_array(kind: str, values: list[str | None] | bytearray, nulls: bytearray | None) -> Array:
    """A null is None, NaN or NaT. Integers and booleans have none of those, and are masked."""
    if isinstance(values, list):
        return np.fromiter(values, object, len(values))
    array: Array = np.frombuffer(values, _DTYPES[kind])
    if kind == "bool":
        array = array != 0
    if nulls is None or 1 not in nulls:
        return array
    mask = np.frombuffer(nulls, bool)
    if kind in ("bool", "int64"):
        return np.ma.MaskedArray(array, mask)
    array[mask] = None
    return array


def to_dict(columns: Sequence[RawColumn]) -> dict[str, Array]:
    arrays = {name: to_array(*column) for name, *column in columns}  # type: ignore[arg-type]
    if len(arrays) != len(columns):
        raise Error("two columns have one name\n  rename one, as select('x as y') does")
    return arrays


def _is_null(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant") or value != value


def _without_nulls(values: Any, kind: str) -> tuple[Array, Array]:
    """The values that are not null, and where the others are."""
    if hasattr(values, "isna"):  # pandas would make floats of integers beside nulls.
        nulls = np.asarray(values.isna())
        return np.asarray(values[~nulls]), nulls
    array = np.asarray(values) if isinstance(values, np.ndarray) else np.fromiter(values, object)
    nulls = np.ma.getmaskarray(values if np.ma.isMaskedArray(values) else array)
    if array.dtype == object:
        nulls = nulls | np.fromiter(map(_is_null, array), bool, len(array))
        items = array[~nulls].tolist()
        if kind == "int64":  # And so would NumPy, of integers beside a float.
            items = [int(x) if isinstance(x, float) and x.is_integer() else x for x in items]
        return np.array(items), nulls
    if array.dtype.kind in "fmM":
        nulls = nulls | np.isnan(array)
    return (array[~nulls] if nulls.any() else array), nulls


def _exactly(present: Array, kind: str) -> Array | None:
    """As values of `kind`, unless that would change any."""
    dtype = np.dtype(bool if kind == "bool" else _DTYPES[kind])
    if present.dtype == dtype or present.size == 0:
        return present if present.size else np.zeros(0, dtype)
    if dtype.kind in "mM" and present.dtype == object:
        present = _moments(present, kind)
    if present.dtype.kind not in (dtype.kind if dtype.kind in "mM" else "biuf"):
        return None
    with np.errstate(invalid="ignore"):
        converted: Array = present.astype(dtype)
        is_same = np.array_equal(converted.astype(present.dtype), present)
    wraps = present.dtype.kind == "u" and bool((converted < 0).any())
    return converted if kind == "float64" or (is_same and not wraps) else None


def _moments(objects: Array, kind: str) -> Array:
    """From the objects of Python's datetime and of pandas."""

    def convert(each: Any) -> object:
        if (getattr(each, "tzinfo", None) is not None) != (kind == "instant"):
            return None
        if hasattr(each, "to_numpy"):
            return each.to_numpy()
        if kind == "instant":
            return np.datetime64(each.replace(tzinfo=None) - each.utcoffset())
        if hasattr(each, "toordinal"):
            return np.datetime64(each)
        if hasattr(each, "microsecond"):
            return np.timedelta64(
                ((each.hour * 60 + each.minute) * 60 + each.second) * 10**6 + each.microsecond, "us"
            )
        return np.timedelta64(each) if hasattr(each, "total_seconds") else None

    return np.array([convert(each) for each in objects])


def _to_raw(name: str, kind: str, values: Any) -> RawValues:
    if isinstance(values, np.ndarray) and values.ndim != 1:
        raise Error(f'the function gave an array of {values.ndim} dimensions for "{name}"')
    if kind == "text":
        if hasattr(values, "isna"):
            values = np.ma.MaskedArray(np.asarray(values, object), np.asarray(values.isna()))
        return (values.tolist() if isinstance(values, np.ndarray) else list(values)), None
    present, nulls = _without_nulls(values, kind)
    converted = _exactly(present, kind) if present.ndim == 1 else None
    if converted is None:
        raise Error(
            f'the function gave values of {present.dtype} for "{name}", which {kind} cannot hold\n'
            "  convert them, or give the column another type in the schema"
        )
    words = np.ascontiguousarray(converted, _DTYPES[kind]).view(np.int64)
    if len(words) == len(nulls):
        return words, None
    spread = np.zeros(len(nulls), np.int64)
    spread[~nulls] = words
    return spread, np.ascontiguousarray(nulls)


def _is_single(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def are_single(result: Any) -> bool:
    return all(_is_single(result[name]) for name in result)


def from_dict(result: Any, schema: Mapping[str, str]) -> list[RawValues]:
    """A single value fills its column; if all are single, they are one row. None is no rows."""
    if result is None:
        result = {name: [] for name in schema}
    if not hasattr(result, "keys"):
        raise Error(f"the function must return a dict of arrays, not {type(result).__name__}")
    if set(result.keys()) != set(schema):
        raise Error(f"the function gave the columns {list(result.keys())}, not {list(schema)}")
    lengths = {name: len(result[name]) for name in schema if not _is_single(result[name])}
    if len(set(lengths.values())) > 1:
        raise Error(f"the function gave columns of different lengths: {lengths}")
    rows = next(iter(lengths.values()), 1)
    columns = []
    for name, kind in schema.items():
        values = result[name]
        if name not in lengths:
            single = values[()] if isinstance(values, np.ndarray) else values
            values = [None if single is np.ma.masked else single] * rows
        columns.append(_to_raw(name, kind, values))
    return columns
