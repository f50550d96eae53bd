"""The steps of a query, on lists of rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from jobs.reference import aggregates, scalars, series
from jobs.reference.syntax import Call, Column, Expr, Literal, Order, Query
from jobs.reference.values import Row, Value


@dataclass
class Table:
    types: dict[str, str]
    rows: list[Row]


def functions_in(expr: Expr) -> Iterator[str]:
    if isinstance(expr, Call):
        yield expr.name
        for argument in expr.arguments:
            yield from functions_in(argument)


def on_each_row(expr: Expr, rows: list[Row], along: Order | None = None) -> list[Value]:
    """`rows` are one series, if `expr` has aggregates or series functions."""
    if isinstance(expr, Column):
        return [row[expr.name] for row in rows]
    if isinstance(expr, Literal):
        return [expr.value] * len(rows)
    columns = [on_each_row(argument, rows, along) for argument in expr.arguments]
    if series.knows(expr.name):
        return series.apply(expr.name, columns, [*keys_of([key for key, _ in along or []], rows)])
    if expr.name in aggregates.FUNCTIONS:
        return [aggregate(expr.name, columns, len(rows))] * len(rows)
    return [scalars.apply(expr.name, list(values)) for values in zip(*columns, strict=True)]


def aggregate(name: str, columns: list[list[Value]], rows: int) -> Value:
    return aggregates.apply(name, list(zip(*columns, strict=True))) if columns else rows


def on_group(expr: Expr, rows: list[Row], keys: Row) -> Value:
    if isinstance(expr, Column):
        return keys[expr.name]
    if isinstance(expr, Literal):
        return expr.value
    if expr.name in aggregates.FUNCTIONS:
        return aggregate(expr.name, [on_each_row(part, rows) for part in expr.arguments], len(rows))
    return scalars.apply(expr.name, [on_group(part, rows, keys) for part in expr.arguments])


def keys_of(keys: list[Expr], rows: list[Row]) -> list[tuple[Value, ...]]:
    columns = [on_each_row(key, rows) for key in keys]
    return [tuple(column[i] for column in columns) for i in range(len(rows))]


def kept(rows: list[Row], condition: Expr | None) -> list[Row]:
    if condition is None:
        return rows
    return [row for row, passes in zip(rows, on_each_row(condition, rows), strict=True) if passes]


def ordered(rows: list[Row], keys: Order) -> list[Row]:
    for key, descending in reversed(keys):
        pairs = list(zip(on_each_row(key, rows), rows, strict=True))
        known = [pair for pair in pairs if pair[0] is not None]
        known.sort(key=lambda pair: pair[0], reverse=descending)
        rows = [row for _, row in known] + [row for value, row in pairs if value is None]
    return rows


def grouped(rows: list[Row], keys: list[Expr]) -> dict[tuple[Value, ...], list[Row]]:
    rows = ordered(rows, [(key, False) for key in keys])
    groups = defaultdict(list)
    for key, row in zip(keys_of(keys, rows), rows, strict=True):
        groups[key].append(row)
    return groups


def joined(left: Table, right: Table, on: list[str], how: str) -> list[Row]:
    names = {n: f"right_{n}" if n in left.types else n for n in right.types if n not in on}

    def combined(a: Row, b: Row) -> Row:
        own = {name: a.get(name) for name in left.types}
        keys = {name: (a or b)[name] for name in on}
        return own | keys | {new: b.get(old) for old, new in names.items()}

    places = defaultdict(list)
    for place, row in enumerate(right.rows):
        places[tuple(row[name] for name in on)].append(place)
    rows, matched = [], set()
    for row in left.rows:
        key = tuple(row[name] for name in on)
        matches = [] if None in key else places[key]
        matched.update(matches)
        rows += [combined(row, right.rows[place]) for place in matches]
        if not matches and how in ("left", "full"):
            rows.append(combined(row, {}))
    if how in ("right", "full"):
        rows += [combined({}, row) for place, row in enumerate(right.rows) if place not in matched]
    return rows


def selected(rows: list[Row], query: Query, columns: dict[str, Expr]) -> list[Row]:
    def of_group(members: list[Row], keys: Row) -> Row:
        return keys | {name: on_group(expr, members, keys) for name, expr in columns.items()}

    rows = ordered(rows, query.along)
    if query.group_by:
        groups = grouped(rows, list(query.group_by.values()))
        return [of_group(groups[k], dict(zip(query.group_by, k, strict=True))) for k in groups]
    called = {name for expr in query.select.values() for name in functions_in(expr)}
    if not query.over and not any(map(series.knows, called)) and called & {*aggregates.FUNCTIONS}:
        return [of_group(rows, {})]
    result = []
    for members in grouped(rows, query.over).values():
        values = {name: on_each_row(expr, members, query.along) for name, expr in columns.items()}
        result += [
            {name: column[i] for name, column in values.items()} if query.select else row
            for i, row in enumerate(members)
        ]
    return result


def answer(query: Query, left: Table, right: Table) -> list[Row]:
    rows = joined(left, right, query.on, query.how) if query.on else left.rows
    rows = kept(rows, query.where)
    if not query.select and not query.group_by:
        rows = kept(selected(rows, query, {}), query.having)
        return ordered(rows, query.order_by)[: query.limit]
    names = [*query.group_by, *query.select]
    unselected = {str(key): key for key, _ in query.order_by if str(key) not in names}
    rows = kept(selected(rows, query, query.select | unselected), query.having)
    rows = ordered(rows, [(Column(str(key)), descending) for key, descending in query.order_by])
    return [{name: row[name] for name in names} for row in rows[: query.limit]]
