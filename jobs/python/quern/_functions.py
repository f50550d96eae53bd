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

defined: list[Callable[..., object]] = []


def over_arrays(
    function: RowFunction, schema: Mapping[str, str], *, is_map: bool
) -> tuple[RawFunction, _core.NamedTypes]:
    """What the bindings call in the place of `function`, and the columns that it gives."""
    from quern import _arrays

    if not callable(function) or not schema or not hasattr(schema, "items"):
        raise UsageError('a function and then its schema are needed, such as {"gain": "float64"}')
    columns = _core.wide_types([(name, str(kind)) for name, kind in schema.items()])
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
    """Lets later expressions and SQL call `function` by `name`, which can be defined only once.

    It gets an array for each of the types in `arguments`, and returns one of the type `result`. A
    row with a null argument gives null, and never reaches it.
    """
    from quern import _arrays

    columns = _core.wide_types([(name, result)])

    def call(raw: list[_core.RawColumn]) -> list[_core.RawValues]:
        values = function(*_arrays.to_dict(raw).values())
        return _arrays.from_dict({name: values}, dict(columns))

    _core.define_function(name, call, [(str(i), kind) for i, kind in enumerate(arguments)], columns)
    defined.append(function)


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
