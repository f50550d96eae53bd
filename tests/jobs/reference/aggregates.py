"""Aggregates by their textbook formulas, in exact fractions."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

from jobs.reference.values import Near, Value, in_range

Values = Sequence[Value]


def as_integers(values: Values) -> tuple[list[int], int]:
    """The numerators over one denominator, as sums of Fractions are slow."""
    ratios = [value.as_integer_ratio() for value in values]
    common = max(denominator for _, denominator in ratios)
    return [numerator * (common // denominator) for numerator, denominator in ratios], common


def exact_sum(values: Values) -> Fraction:
    numerators, denominator = as_integers(values)
    return Fraction(sum(numerators), denominator)


def mean(xs: Values) -> Near:
    return Near(float(exact_sum(xs) / len(xs)))


def covariance(xs: Values, ys: Values) -> Fraction:
    n = len(xs)
    (a, a_unit), (b, b_unit) = as_integers(xs), as_integers(ys)
    a_sum, b_sum = sum(a), sum(b)
    products = sum((n * x - a_sum) * (n * y - b_sum) for x, y in zip(a, b, strict=True))
    return Fraction(products, n * n * (n - 1) * a_unit * b_unit)


def correlation(xs: Values, ys: Values) -> Near | None:
    spread = covariance(xs, xs) * covariance(ys, ys)
    return Near(covariance(xs, ys) / math.sqrt(spread)) if spread else None


def beta(ys: Values, xs: Values) -> Near | None:
    spread = covariance(xs, xs)
    return Near(float(covariance(ys, xs) / spread)) if spread else None


def weighted_mean(xs: Values, weights: Values) -> Near | None:
    total = exact_sum(weights)
    products = [Fraction(x) * Fraction(weight) for x, weight in zip(xs, weights, strict=True)]
    return Near(float(exact_sum(products) / total)) if total else None


def quantile(xs: Values, q: float) -> Near:
    ordered = sorted(xs)
    place = (len(xs) - 1) * Fraction(str(q))
    low, high = Fraction(ordered[math.floor(place)]), Fraction(ordered[math.ceil(place)])
    neighbours = ordered[max(math.floor(place) - 1, 0) : math.ceil(place) + 2]
    # The place itself may be rounded, by an amount that grows with it.
    scale = max(map(abs, neighbours)) * (1 + len(xs) / 100)
    return Near(float(low + (high - low) * (place % 1)), scale)


# Each takes a column for each argument, of the rows that have no null. There is at least one.
FUNCTIONS: dict[str, Callable[..., Value]] = {
    "count": len,
    "count_distinct": lambda xs: len(set(xs)),
    "sum": lambda xs: type(xs[0])(exact_sum(xs)),
    "mean": mean,
    "avg": mean,
    "min": min,
    "max": max,
    "first": lambda xs: xs[0],
    "last": lambda xs: xs[-1],
    "arg_min": lambda xs, by: xs[by.index(min(by))],
    "arg_max": lambda xs, by: xs[by.index(max(by))],
    "var": lambda xs: Near(float(covariance(xs, xs))),
    "std": lambda xs: Near(math.sqrt(covariance(xs, xs))),
    "cov": lambda xs, ys: Near(float(covariance(xs, ys))),
    "corr": correlation,
    "beta": beta,
    "weighted_mean": weighted_mean,
    "median": lambda xs: quantile(xs, 0.5),
    "quantile": lambda xs, q: quantile(xs, q[0]),
}
NEED_TWO = {"var", "std", "cov", "corr", "beta"}


def apply(name: str, rows: Sequence[Values]) -> Value:
    """`rows` holds the arguments for each row."""
    whole = [row for row in rows if None not in row]
    if len(whole) < (2 if name in NEED_TWO else 1):
        return 0 if name.startswith("count") else None
    return in_range(FUNCTIONS[name](*zip(*whole, strict=True)))
