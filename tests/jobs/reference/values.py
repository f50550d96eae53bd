"""Values are Python's own, and None is null. An instant is a datetime in UTC."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

Value = Any
Row = dict[str, Value]


class OutOfRangeError(Exception):
    """A value is one that quern refuses, or on which Python's arithmetic differs from quern's."""


@dataclass(frozen=True)
class Near:
    """A float that quern need not round correctly. `scale` is that of the terms that may cancel."""

    value: float
    scale: float = 0

    def admits(self, other: float) -> bool:
        return abs(other - self.value) <= 1e-13 * max(abs(self.value), self.scale)


def in_range(value: Value) -> Value:
    if type(value) is int and abs(value) > 2**53:
        raise OutOfRangeError
    if type(value) is float and value != 0 and not 1e-70 < abs(value) < 1e70:
        raise OutOfRangeError
    return value


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, datetime):
        return str(value)
    clock = f"{value:%H:%M:%S.%f}".rstrip("0").removesuffix(".")
    return f"{value.date()}T{clock}Z" if value.tzinfo else f"{value.date()} {clock}"


def as_duration(text: str) -> timedelta:
    seconds = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}[text[-1]]
    return timedelta(seconds=int(text[:-1]) * seconds)
