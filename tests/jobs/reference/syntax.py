"""Queries as trees, and their spelling on the command line."""

from dataclasses import dataclass, field
from datetime import date

from jobs.reference.values import Value

OPERATORS = {"+", "-", "*", "/", "%", "||", "=", "<>", "<", "<=", ">", ">=", "and", "or", "like"}
FORMS = {
    "not": "(not {})",
    "negate": "(- {})",
    "is null": "({} is null)",
    "in": "({} in ({}, {}, {}))",
    "between": "({} between {} and {})",
    "case": "case when {} then {} else {} end",
    "to int64": "cast({} as int64)",
    "to float64": "cast({} as float64)",
    "to text": "cast({} as text)",
}


@dataclass(frozen=True)
class Column:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Literal:
    value: Value

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return "'" + self.value.replace("'", "''") + "'"
        return f"date '{self.value}'" if isinstance(self.value, date) else str(self.value).lower()


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple["Expr", ...]

    def __str__(self) -> str:
        if self.name in OPERATORS:
            return f"({self.arguments[0]} {self.name} {self.arguments[1]})"
        if self.name in FORMS:
            return FORMS[self.name].format(*self.arguments)
        inside = ", ".join(map(str, self.arguments)) or ("*" if self.name == "count" else "")
        return f"{self.name}({inside})"


Expr = Column | Literal | Call
Order = list[tuple[Expr, bool]]  # true for descending


@dataclass
class Query:
    on: list[str] = field(default_factory=list)
    how: str = ""
    where: Expr | None = None
    group_by: dict[str, Expr] = field(default_factory=dict)
    over: list[Expr] = field(default_factory=list)
    along: Order = field(default_factory=list)
    select: dict[str, Expr] = field(default_factory=dict)
    having: Expr | None = None
    order_by: Order = field(default_factory=list)
    limit: int | None = None

    def options(self) -> list[str]:
        def named(columns: dict[str, Expr]) -> str:
            return ", ".join(f"{expr} as {name}" for name, expr in columns.items())

        def order(keys: Order) -> str:
            return ", ".join(f"{expr} desc" if down else str(expr) for expr, down in keys)

        values = {
            "on": ", ".join(self.on),
            "how": self.how,
            "where": self.where,
            "group-by": named(self.group_by),
            "over": ", ".join(map(str, self.over)),
            "along": order(self.along) or ("input_order()" if self.over else ""),
            "select": named(self.select),
            "having": self.having,
            "order-by": order(self.order_by),
            "limit": self.limit,
        }
        return [f"--{name}={value}" for name, value in values.items() if value not in ("", None)]
