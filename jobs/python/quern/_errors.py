"""Exceptions and warnings."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import TracebackType


class Error(Exception):
    """A job has failed. The message gives the place, the cause and the way out.

    If a function of yours has raised an exception, this is of that one's type too, and the message
    has its traceback.
    """

    __module__ = "quern"

    options: Sequence[str] = ()
    """The options that the message names."""


class UsageError(Error, ValueError):
    """A mistake in a call, which shows without reading any data."""

    __module__ = "quern"


class DataWarning(UserWarning):
    """A result lacks rows or values of its input, or a job was started badly."""

    __module__ = "quern"


# What this rank's functions have raised in the current job, by the text that stands for each.
_raised: dict[str, BaseException] = {}


def describe(exception: BaseException, trace: TracebackType | None) -> tuple[str, str]:
    """The name of its type, and a message with the frames outside this package."""
    import traceback

    while trace and trace.tb_frame.f_globals.get("__package__") == "quern":
        trace = trace.tb_next
    kind = type(exception)
    lines = traceback.format_exception(kind, exception, trace)
    text = str(exception)
    if trace or not isinstance(exception, Error):
        text = f"a Python function raised {kind.__name__}: {text}\n\n{''.join(lines)}".rstrip()
    text = text.encode(errors="backslashreplace").decode()
    _raised[text] = exception.with_traceback(trace)
    return f"{kind.__module__}:{kind.__qualname__}", text


def _of_both_types(name: str, message: str) -> Error:
    module, _, path = name.partition(":")
    kind: object = sys.modules.get(module)
    for part in path.split("."):
        kind = getattr(kind, part, None)
    # StopIteration would quietly end a loop around the job.
    if (
        not isinstance(kind, type)
        or not issubclass(kind, Exception)
        or issubclass(kind, StopIteration)
    ):
        return Error(message)
    members = {
        "__module__": "quern",
        "__init__": lambda _self, _message: None,
        "__str__": lambda _self: message,
        "__reduce__": lambda _self: (_of_both_types, (name, message)),
    }
    try:
        error: Error = type("Error", (Error, kind), members)(message)
    except TypeError:  # Some types allow no such subclass.
        return Error(message)
    error.args = (message,)
    return error


def build(message: bytes, is_usage: bool, options: list[str], raised: str) -> Error:
    """The exception for an error of the engine."""
    text = message.decode(errors="backslashreplace")
    error = _of_both_types(raised, text) if raised else (UsageError if is_usage else Error)(text)
    error.options = options
    error.__cause__ = next((own for known, own in _raised.items() if known in text), None)
    _raised.clear()
    return error


def warn(message: str) -> None:
    """At the line of the user's that has called the package."""
    import warnings

    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == "quern":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, DataWarning, stacklevel=level)
