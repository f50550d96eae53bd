"""Python's values as the text that options take."""

from __future__ import annotations

import os
import sys

from quern import _core
from quern._errors import UsageError

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, TypeVar

    from quern._types import Expressions, Path

    Function = TypeVar("Function", bound=Callable[..., object])


def path(value: Path) -> bytes:
    """With a leading ~ expanded, as a shell would."""
    name = os.fsencode(value)
    if not name or b"\0" in name:
        raise UsageError(f"{value!r} is not a path")
    return os.path.expanduser(name)


def _text(name: str, value: Any) -> bytes:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if hasattr(value, "__index__") or isinstance(value, float):
        return str(value).encode()
    if hasattr(value, "toordinal"):  # A day, or a moment that may stand for one.
        return str(value.isoformat()).removesuffix("T00:00:00").encode()
    raise UsageError(f"{name}: {value!r} is not text, a number, a path or a date")


def _value(name: str, value: Any) -> _core.Value:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.generic):
        value = value.item()
    if isinstance(value, bool | _core.Rows):
        return value
    if isinstance(value, dict):
        return [_text(name, key) + b"=" + _text(name, each) for key, each in value.items()]
    if isinstance(value, str | bytes) or not hasattr(value, "__iter__"):
        return _text(name, value)
    items = [_text(name, each) for each in value]
    return sorted(items) if isinstance(value, set | frozenset) else items  # alike on all ranks


def keywords(options: Mapping[str, object]) -> dict[str, _core.Value]:
    """None leaves an option out."""
    return {name: _value(name, value) for name, value in options.items() if value is not None}


def clause(parts: Iterable[Expressions]) -> str:
    """Expressions, each alone or in a list, with commas between them."""
    texts = []
    for part in parts:
        for each in part if isinstance(part, list | tuple) else [part]:
            if not isinstance(each, str):
                raise UsageError(f"{each!r} is not text; an expression is written as in SQL")
            texts.append(each)
    return ", ".join(texts)


def documented(*groups: str, without: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """Adds the texts and options of the command's help to a docstring."""

    def add(function: Function) -> Function:
        lines = [
            (function.__doc__ or "").replace("\n        ", "\n").replace("\n    ", "\n").strip()
        ]
        for group in groups:
            about, options = _core.help_of(group)
            lines += [
                about,
                "\n".join(f"{name}: {text}." for name, _, text in options if is_shown(name, group)),
            ]
        function.__doc__ = "\n\n".join(filter(None, lines))
        return function

    def is_shown(name: str, group: str) -> bool:
        is_twin = name.startswith("right_")
        return not is_twin and name not in without and (group == "read" or name not in _READING)

    return add


_READING = {name for name, _, _ in _core.help_of("read")[1]}
