"""Seeded queries that are well typed.

A signature is "result function argument...". A word among the types stands for an expression of
that type, ANY for the same type throughout, and NUMBER for int64 or float64 throughout. Any other
word is a constant out of CONSTANTS. The result "near" is a float that need not be correctly
rounded, so it is only ever output: a comparison or a sort could magnify its last bit.
"""

from collections.abc import Callable
from datetime import date
from random import Random

from jobs.reference.syntax import Call, Column, Expr, Literal, Order, Query
from jobs.reference.values import Value

TYPES = ["int64", "float64", "text", "bool", "date", "timestamp", "instant"]
CONSTANTS: dict[str, list[Value]] = {
    "int64": [-3, 0, 1, 2, 7, 500],
    "float64": [-1.5, 0.0, 0.1, 2.0, 99.99],
    "text": ["", "a", "ab", "key 1xxxxxxx", "it's"],
    "bool": [True, False],
    "date": [date(2020, 12, 31), date(2021, 2, 1)],
    "count": [1, 2, 3, 10],
    "distance": [1, 2, 5, 150],
    "digits": [-2, -1, 0, 1, 2],
    "exponent": [0, 0.5, 2, 3],
    "share": [0, 0.1, 0.25, 0.9, 1],
    "part": ["a", "ab", " ", "本"],
    "wildcards": ["a%", "%b", "_", "%a_b%", "key 1%", "%", "__"],
    "regex": ["[0-9]+", "([a-z])b", "^(.)(.)"],
    "group": [0],
    "long_period": ["1d", "1w", "1mo", "1y"],
    "short_period": ["30s", "5m", "1h", "6h"],
    "pattern": ["yyyy-MM-dd HH:mm", "dd MMM yyyy", "HHmmss"],
    "unit": ["s", "ms"],
    "zone": ["America/New_York", "Asia/Kolkata", "UTC"],
    "rows": [1, 2, 3, 5, 20, 70],
    "span": ["1d", "3d", "2w"],
}
CALENDAR_PARTS = ["year", "quarter", "month", "day", "weekday", "iso_year", "iso_week"]
SCALARS = [
    *(f"NUMBER {name} NUMBER NUMBER" for name in "+-*%"),
    *(f"float64 {name} NUMBER float64" for name in "+-*/"),
    *(f"NUMBER {name} NUMBER" for name in ("negate", "abs", "round", "floor", "ceil")),
    *(f"float64 {name} NUMBER" for name in ("sqrt", "ln", "exp", "to_float64")),
    *(f"bool {name} ANY ANY" for name in ("=", "<>", "<", "<=", ">", ">=")),
    *(f"ANY {name} ANY ANY" for name in ("coalesce", "nullif", "least", "greatest")),
    *(f"text {name} text" for name in ("upper", "lower", "trim")),
    *(f"int64 {name} {t}" for name in CALENDAR_PARTS for t in ("date", "instant")),
    *(f"int64 {name} timestamp" for name in ("hour", "minute", "second")),
    *(f"text to_text {t}" for t in ("int64", "bool", "date", "timestamp", "instant")),
    *(f"date bucket {t} long_period" for t in ("date", "timestamp", "instant")),
    *(f"{t} bucket {t} short_period" for t in ("timestamp", "instant")),
    *("float64 / int64 int64", "NUMBER round NUMBER digits", "float64 pow NUMBER exponent"),
    *("int64 to_int64 float64", "int64 length text", "int64 - date date", "date + date count"),
    *("bool and bool bool", "bool or bool bool", "bool not bool", "bool < int64 float64"),
    *("bool is_null ANY", "bool in ANY ANY ANY ANY", "bool between ANY ANY ANY"),
    *("bool like text wildcards", "ANY case bool ANY ANY", "text || text text"),
    *("text substr text count", "text substr text count count", "text replace text part text"),
    *("text concat text int64 date", "text lpad text count part", "text regexp_extract text regex"),
    *("text regexp_extract text regex group", "text format_time timestamp pattern"),
    *("date date timestamp", "date date instant", "instant from_epoch int64 unit"),
    *("timestamp to_zone instant zone", "instant to_zone timestamp zone", "timestamp parse_time"),
]
AGGREGATES = [
    *("int64 count", "int64 count ANY", "int64 count_distinct ANY", "NUMBER sum NUMBER"),
    *(f"ANY {name} ANY" for name in ("min", "max", "first", "last")),
    *(f"ANY {name} ANY {by}" for name in ("arg_min", "arg_max") for by in ("NUMBER", "text")),
    *(f"near {name} NUMBER" for name in ("mean", "avg", "var", "std", "median")),
    *(f"near {name} float64 NUMBER" for name in ("cov", "corr", "weighted_mean")),
    "near quantile NUMBER share",
]
SERIES = [
    *(f"ANY {name} ANY{rest}" for name in ("lag", "lead") for rest in ("", " distance")),
    *("NUMBER lag NUMBER distance default", "text lead text count default"),
    *("NUMBER diff NUMBER", "NUMBER diff NUMBER distance", "near ema NUMBER count"),
    *("near pct_change NUMBER", "near pct_change NUMBER distance", "float64 cumprod float64"),
    *("NUMBER cumsum NUMBER", "ANY cummin ANY", "ANY cummax ANY", "ANY fill_forward ANY"),
    "int64 row_number",
]
WINDOWS = [
    *(f"NUMBER moving_{name} NUMBER" for name in ("sum", "min", "max")),
    *(f"near moving_{name} NUMBER" for name in ("mean", "var", "std")),
    *(f"near moving_{name} NUMBER float64" for name in ("corr", "beta")),
]
SPELLED_WITH_SPACE = {"is_null", "to_int64", "to_float64", "to_text"}

Maker = Callable[[str], Expr]


class Generator:
    def __init__(self, random: Random, columns: dict[str, str]) -> None:
        self.random = random
        self.columns = columns

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def signature(self, signatures: list[str], result: str | None) -> list[str]:
        while True:
            text = self.random.choice(signatures).replace("ANY", self.random.choice(TYPES))
            words = text.replace("NUMBER", self.random.choice(TYPES[:2])).split()
            if result in (None, words[0]):
                return words

    def call(self, signature: list[str], argument: Maker) -> Expr:
        result, name, *words = signature
        if name == "parse_time":
            pattern = Literal("dd/MM/yyyy HHmmss")
            return Call(name, (Call("format_time", (argument(result), pattern)), pattern))
        arguments = (
            argument(word)
            if word in TYPES
            else self.constant(result if word == "default" else word)
            for word in words
        )
        return Call(name.replace("_", " ") if name in SPELLED_WITH_SPACE else name, (*arguments,))

    def constant(self, kind: str) -> Expr:
        return Literal(self.random.choice(CONSTANTS[kind]))

    def column(self, kind: str) -> Expr:
        return Column(self.random.choice([n for n in self.columns if self.columns[n] == kind]))

    def scalar(self, kind: str, depth: int, leaf: Maker) -> Expr:
        """Its first leaf comes from `leaf`, so that it is no constant."""
        if depth == 0 or self.chance(0.15):
            return leaf(kind)
        made: list[Expr] = []

        def argument(kind: str) -> Expr:
            is_constant = made and kind in CONSTANTS and self.chance(0.4)
            made.append(self.constant(kind) if is_constant else self.scalar(kind, depth - 1, leaf))
            return made[-1]

        return self.call(self.signature(SCALARS, kind), argument)

    def of_row(self, kind: str, depth: int = 1) -> Expr:
        return self.scalar(kind, self.random.randint(0, depth), self.column)

    def of_group(self, kind: str) -> Expr:
        return self.call(self.signature(AGGREGATES, kind), self.of_row)

    def key(self) -> tuple[str, Expr]:
        if self.chance(0.5):
            return "text", Column("k")
        kind = self.random.choice(TYPES)
        return kind, self.of_row(kind)

    def order(self, count: int) -> Order:
        return [(self.of_row(self.random.choice(TYPES)), self.chance(0.4)) for _ in range(count)]

    def selection(self, query: Query, signatures: list[str], argument: Maker) -> dict[str, str]:
        """Adds calls of `signatures` to the selection, and returns their types by name."""
        types = {}
        for _ in range(self.random.randint(2, 6)):
            signature = self.signature(signatures, None)
            name = f"c{len(query.select)}"
            types[name], query.select[name] = signature[0], self.call(signature, argument)
        return types

    def plain(self, query: Query) -> dict[str, str]:
        if self.chance(0.15):
            return self.columns
        return self.selection(query, SCALARS, lambda kind: self.of_row(kind, 2))

    def groups(self, query: Query) -> dict[str, str]:
        types = {}
        for i in range(self.random.choice([0, 1, 1, 1, 2])):
            types[f"key{i}"], query.group_by[f"key{i}"] = self.key()
        query.along = self.order(self.random.choice([0, 0, 1, 2]))
        if query.group_by and self.chance(0.1):
            return types
        types |= self.selection(query, AGGREGATES, self.of_row)
        if self.chance(0.3):
            types |= self.selection(query, SCALARS, self.of_group)
        return types

    def series(self, query: Query) -> dict[str, str]:
        query.over = [self.key()[1] for _ in range(self.random.choice([0, 1, 1, 1, 2]))]
        signatures = SERIES + [f"{window} rows" for window in WINDOWS]
        if self.chance(0.5):
            query.along = [(self.column(self.random.choice(TYPES[-3:])), False)]
            signatures += [f"{window} span" for window in WINDOWS]
        else:
            query.along = self.order(self.random.randint(0 if query.over else 1, 2))
        signatures += ["int64 rank"] if query.along else []

        def nested(kind: str) -> Expr:
            if self.chance(0.7):
                return self.of_row(kind)
            choices = AGGREGATES if self.chance(0.2) else signatures
            return self.call(self.signature(choices, kind), nested)

        query.select["id"] = Column("id")
        types = {"id": "int64"} | self.selection(query, signatures, nested)
        if self.chance(0.4):
            types |= self.selection(query, self.random.choice([AGGREGATES, SCALARS]), nested)
        return types

    def query(self, shape: str) -> Query:
        """`shape` is "plain", "groups" or "series"."""
        query = Query(where=self.of_row("bool", 3) if self.chance(0.3) else None)
        types = {"plain": self.plain, "groups": self.groups, "series": self.series}[shape](query)
        exact: list[Expr] = [Column(name) for name, kind in types.items() if kind != "near"]
        if exact and self.chance(0.25):
            column = self.random.choice(exact)
            kind = types[str(column)]
            query.having = (
                Call(self.random.choice([">=", "<>"]), (column, self.constant(kind)))
                if kind in CONSTANTS
                else Call("not", (Call("is null", (column,)),))
            )
        if self.chance(0.4):
            unselected = self.of_group if shape == "groups" else self.column
            keys = [*exact, *(unselected(kind) for kind in self.random.sample(TYPES, 2))]
            chosen = self.random.sample(keys, self.random.randint(1, 2))
            query.order_by = [(key, self.chance(0.5)) for key in chosen]
        if self.chance(0.25):
            query.limit = self.random.choice([0, 1, 10, 300])
        return query
