"""Operators and functions of one row."""

import math
import operator
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from zoneinfo import ZoneInfo

from jobs.reference.values import OutOfRangeError, Value, as_duration, as_text, in_range

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
PATTERNS = {"yyyy": "%Y", "MMM": "%b", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}


def rounded(x: Value, digits: int = 0) -> Value:
    step = Decimal(1).scaleb(-digits)
    return type(x)(Decimal(repr(x)).quantize(step, ROUND_HALF_UP, Context(prec=200)))


def power(x: float, y: float) -> float | None:
    return None if x < 0 and y != int(y) else math.pow(x, y)


def like(text: str, pattern: str) -> bool:
    regex = "".join({"%": ".*", "_": "."}.get(c, re.escape(c)) for c in pattern)
    return re.fullmatch(regex, text, re.DOTALL) is not None


def substring(text: str, start: int, count: int | None = None) -> str:
    return text[start - 1 :][:count]


def replace(text: str, old: str, new: str) -> str:
    if text.count(old) * (len(new.encode()) - len(old.encode())) > 65536:
        raise OutOfRangeError
    return text.replace(old, new)


def extract(text: str, pattern: str, group: int | None = None) -> str | None:
    match = re.search(pattern, text)
    return match and match[min(match.re.groups, 1) if group is None else group]


def day_of(t: date) -> date:
    return date(t.year, t.month, t.day)


def bucket(t: Value, period: str) -> Value:
    day = day_of(t)
    starts = {
        "1d": day,
        "1w": day - timedelta(day.weekday()),
        "1mo": day.replace(day=1),
        "1y": day.replace(month=1, day=1),
    }
    if period in starts:
        return starts[period]
    return t - (t - t.replace(hour=0, minute=0, second=0, microsecond=0)) % as_duration(period)


def directives(pattern: str) -> str:
    return re.sub("|".join(PATTERNS), lambda part: PATTERNS[part[0]], pattern)


def to_zone(t: datetime, zone: str) -> datetime:
    if t.tzinfo:
        return t.astimezone(ZoneInfo(zone)).replace(tzinfo=None)
    instant = t.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
    if to_zone(instant, zone) != t:
        raise OutOfRangeError  # The zone's clock skips this time.
    return instant


def subtract(a: Value, b: Value) -> Value:
    return (a - b).days if isinstance(a, date) else a - b


def both(a: bool | None, b: bool | None) -> bool | None:
    return False if False in (a, b) else a and b


def either(a: bool | None, b: bool | None) -> bool | None:
    return True if True in (a, b) else None if None in (a, b) else False


def among(x: Value, *options: Value) -> bool | None:
    return None if x is None else True if x in options else None if None in options else False


def present(values: tuple[Value, ...]) -> list[Value]:
    return [value for value in values if value is not None]


# Each gives null if any argument is null.
STRICT: dict[str, Callable[..., Value]] = {
    "+": lambda a, b: a + (timedelta(b) if isinstance(a, date) else b),
    "-": subtract,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else None,
    "%": lambda a, b: type(a)(math.fmod(a, b)) if b else None,
    "||": operator.add,
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "like": like,
    "not": operator.not_,
    "negate": operator.neg,
    "to int64": lambda x: int(rounded(x)),
    "to float64": float,
    "to text": as_text,
    "abs": abs,
    "round": rounded,
    "floor": lambda x: type(x)(math.floor(x)),
    "ceil": lambda x: type(x)(math.ceil(x)),
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else None,
    "pow": power,
    "exp": math.exp,
    "ln": lambda x: math.log(x) if x > 0 else None,
    "upper": str.upper,
    "lower": str.lower,
    "trim": lambda text: text.strip(" "),
    "length": len,
    "substr": substring,
    "replace": replace,
    "lpad": lambda text, width, fill: (fill * width)[: max(width - len(text), 0)] + text[:width],
    "regexp_extract": extract,
    "year": lambda t: t.year,
    "quarter": lambda t: (t.month + 2) // 3,
    "month": lambda t: t.month,
    "day": lambda t: t.day,
    "weekday": lambda t: t.isoweekday(),
    "iso_year": lambda t: t.isocalendar().year,
    "iso_week": lambda t: t.isocalendar().week,
    "hour": lambda t: t.hour,
    "minute": lambda t: t.minute,
    "second": lambda t: t.second,
    "date": day_of,
    "bucket": bucket,
    "format_time": lambda t, pattern: t.strftime(directives(pattern)),
    "parse_time": lambda text, pattern: datetime.strptime(text, directives(pattern)),
    "from_epoch": lambda x, unit: EPOCH + timedelta(milliseconds=x * {"s": 1000, "ms": 1}[unit]),
    "to_zone": to_zone,
}

TAKE_NULLS: dict[str, Callable[..., Value]] = {
    "and": both,
    "or": either,
    "in": among,
    "between": lambda x, low, high: both(apply(">=", [x, low]), apply("<=", [x, high])),
    "is null": lambda x: x is None,
    "case": lambda condition, then, otherwise: then if condition else otherwise,
    "coalesce": lambda *values: next(iter(present(values)), None),
    "nullif": lambda a, b: None if a == b else a,
    "least": lambda *values: min(present(values), default=None),
    "greatest": lambda *values: max(present(values), default=None),
    "concat": lambda *values: "".join(map(as_text, present(values))),
}


def apply(name: str, arguments: list[Value]) -> Value:
    if name in TAKE_NULLS:
        return TAKE_NULLS[name](*arguments)
    return None if None in arguments else in_range(STRICT[name](*arguments))
