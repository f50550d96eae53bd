"""Series functions. Every window is summed afresh.

An argument is a list with a value for each row of the series, even if it is a constant.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

from jobs.reference import aggregates, scalars
from jobs.reference.aggregates import Values
from jobs.reference.values import Near, Value, as_duration, in_range


def shift(direction: int, xs: Values, n: Values = (1,), default: Values = (None,)) -> list[Value]:
    places = (i + direction * n[0] for i in range(len(xs)))
    return [xs[place] if 0 <= place < len(xs) else default[0] for place in places]


def against_earlier(name: str, xs: Values, n: Values = (1,)) -> list[Value]:
    return [scalars.apply(name, list(pair)) for pair in zip(xs, shift(-1, xs, n), strict=True)]


def pct_change(xs: Values, n: Values = (1,)) -> list[Value]:
    return [None if ratio is None else Near(ratio - 1, 1) for ratio in against_earlier("/", xs, n)]


def fold(combine: Callable[[Value, Value], Value], xs: Values) -> list[Value]:
    results, current = [], None
    for x in xs:
        if x is not None:
            current = in_range(x if current is None else combine(current, x))
        results.append(current)
    return results


def cumsum(xs: Values) -> list[Value]:
    kind = float if float in map(type, xs) else int
    sums = fold(lambda total, x: Fraction(total) + Fraction(x), xs)
    return [None if total is None else in_range(kind(total)) for total in sums]


def ema(xs: Values, lengths: Values) -> list[Value]:
    n, alpha = lengths[0], 2 / (lengths[0] + 1)
    seen: list[Value] = []
    results, level, scale = [], 0.0, 0.0
    for x in xs:
        if x is not None:
            seen.append(x)
            scale = max(scale, abs(x))
            if len(seen) == n:
                level = float(aggregates.exact_sum(seen) / n)
            elif len(seen) > n:
                level = alpha * x + (1 - alpha) * level
        results.append(Near(level, scale) if len(seen) >= n else None)
    return results


def moving(name: str, times: Values, *columns: Values) -> list[Value]:
    rows, window = list(zip(*columns[:-1], strict=True)), columns[-1][0]

    def of_rows(i: int) -> Value:
        inside = rows[max(i + 1 - window, 0) : i + 1]
        is_full = sum(None not in row for row in inside) == window
        return aggregates.apply(name, inside) if is_full else None

    def of_span(i: int) -> Value:
        if times[i] is None:
            return None
        start, span = i, as_duration(window)
        while start > 0 and times[i] - times[start - 1] < span:
            start -= 1
        return aggregates.apply(name, rows[start : i + 1])

    return list(map(of_span if isinstance(window, str) else of_rows, range(len(rows))))


def rank(along: list[Values]) -> list[int]:
    first_place: dict[Values, int] = {}
    return [first_place.setdefault(tuple(key), i) for i, key in enumerate(along, 1)]


FUNCTIONS: dict[str, Callable[..., list[Value]]] = {
    "lag": partial(shift, -1),
    "lead": partial(shift, 1),
    "diff": partial(against_earlier, "-"),
    "pct_change": pct_change,
    "cumsum": cumsum,
    "cumprod": partial(fold, lambda a, b: a * b),
    "cummin": partial(fold, min),
    "cummax": partial(fold, max),
    "fill_forward": partial(fold, lambda _, x: x),
    "ema": ema,
}


def knows(name: str) -> bool:
    return name in FUNCTIONS or name in ("row_number", "rank") or name.startswith("moving_")


def apply(name: str, columns: list[list[Value]], along: list[Values]) -> list[Value]:
    """`along` holds the values of --along for each row. The series is not empty."""
    if name == "row_number":
        return list(range(1, len(along) + 1))
    if name == "rank":
        return rank(along)
    if name.startswith("moving_"):
        times = [key[0] if key else None for key in along]
        return moving(name.removeprefix("moving_"), times, *columns)
    return FUNCTIONS[name](*columns)
