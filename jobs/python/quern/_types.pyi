"""Names for type checkers."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Literal, Protocol, TypeAlias

import numpy.typing

class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]
Inputs: TypeAlias = Paths | ArrowStream
Texts: TypeAlias = str | Iterable[str]
Pairs: TypeAlias = Texts | dict[str, str]
Expressions: TypeAlias = str | list[str] | tuple[str, ...]
JoinKind: TypeAlias = Literal["inner", "left", "right", "full", "semi", "anti", "cross"]
Array: TypeAlias = numpy.typing.NDArray[Any]
RowFunction: TypeAlias = Callable[[dict[str, Array]], Any]
