"""Your own functions, which the engine calls on NumPy's arrays."""

from __future__ import annotations

import sys

from quern import _core
from quern._errors import Error, UsageError

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from quern._types import RowFunction

    RawFunction = Callable[[list[_core.RawColumn]], list[_core.RawValues]]

# By name, arguments and result.
defined: dict[tuple[str, ...], Callable[..., object]] = {}


def over_arrays(
    function: RowFunction, schema: Mapping[str, str], *, is_map: bool
) -> tuple[RawFunction, _core.NamedTypes]:
    """What the bindings call in the place of `function`, and the columns that it gives."""
    from quern import _arrays

    if not callable(function) or not schema or not hasattr(schema, "items"):
        raise UsageError('a function and then its schema are needed, such as {"gain": "float64"}')
    if not all(isinstance(kind, str) for kind in schema.values()):
        raise UsageError('a schema gives each type by its name, such as "int64", "text" or "date"')
    columns = _core.wide_types(list(schema.items()))
    kinds = dict(columns)

    def call(raw: list[_core.RawColumn]) -> list[_core.RawValues]:
        result = function(_arrays.to_dict(raw))
        if result is None and is_map:
            raise Error("the function must return a dict of arrays, not None")
        # In a map they would stand for a batch, and batches are cut anywhere.
        if is_map and hasattr(result, "keys") and _arrays.are_single(result):
            raise Error(
                "the function gave single values, and a map needs an array in some column\n"
                "  to sum rows up, use over(keys).reduce(function, schema)"
            )
        return _arrays.from_dict(result, kinds)

    return call, columns


def define_function(
    name: str, function: Callable[..., Any], arguments: Sequence[str], result: str
) -> None:
    """Lets later expressions and SQL call `function` by `name`.

    It gets an array for each of the types in `arguments`, and returns one of the type `result`. A
    row with a null argument gives null, and never reaches it. A name can be defined anew only with
    the same types, and earlier datasets then call the new function too.
    """
    from quern import _arrays

    key = (name.lower(), *arguments, result)
    columns = _core.wide_types([(name, result)])

    def call(raw: list[_core.RawColumn]) -> list[_core.RawValues]:
        values = defined[key](*_arrays.to_dict(raw).values())
        return _arrays.from_dict({name: values}, dict(columns))

    if key not in defined:
        given = [(str(i), kind) for i, kind in enumerate(arguments)]
        _core.define_function(name, call, given, columns)
    defined[key] = function


def count(counter: str, amount: int = 1) -> None:
    """Within a map or a reduce function, adds to one of `Summary.counters`."""
    _core.count(counter, amount)


def identity(functions: Sequence[Callable[..., object]]) -> bytes:
    """What a checkpoint knows of functions: their code, their files and the script's arguments."""
    import hashlib
    import inspect
    import os

    digest = hashlib.sha256(repr(sys.argv).encode())
    for function in functions:
        if not hasattr(function, "__code__") and " at 0x" not in repr(function):  # such as a ufunc
            digest.update(repr(function).encode())
            continue
        try:
            digest.update(inspect.getsource(function).encode())
            file = inspect.getfile(function)
        except (OSError, TypeError) as error:
            raise UsageError(
                f"checkpoint: nothing tells whether {function!r} is the same in a later run\n"
                "  define it with def, in a file"
            ) from error
        if os.path.isfile(file):
            with open(file, "rb") as source:
                digest.update(source.read())
    return (
        f"the Python functions have the hash {digest.hexdigest()}\n".encode() if functions else b""
    )
