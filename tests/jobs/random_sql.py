"""Seeded random tables and SQL queries, whose rows any correct engine must agree on.

Floats are multiples of 1/8, so that their sums are exact in any order. Whatever goes by a row's
position is ordered by all columns, so that only equal rows tie.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace

Value = int | float | str | None

INT, FLOAT, TEXT = "int", "float", "text"
COLUMNS = {"a": INT, "b": INT, "x": FLOAT, "s": TEXT}
WORDS = ("p", "q", "pq", "r", "a long word of text")
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")


def random_tables(rng: random.Random) -> dict[str, list[tuple[Value, ...]]]:
    def value(kind: str, nulls: float) -> Value:
        if rng.random() < nulls:
            return None
        if kind == TEXT:
            return rng.choice(WORDS)
        return rng.randint(-2, 4) if kind == INT else rng.randint(-8, 16) / 4

    tables = {}
    for name in ("t1", "t2", "t3", "t4"):
        nulls = [rng.choice((0, 0.15, 0.15, 0.4)) for _ in COLUMNS]
        rows = rng.choice((0, 1, 3)) if name == "t4" else rng.randint(4, 14)
        tables[name] = [tuple(map(value, COLUMNS.values(), nulls)) for _ in range(rows)]
    return tables


@dataclass(frozen=True)
class Sight:
    """What an expression may use. Each is a list of texts with their types."""

    own: list[tuple[str, str]]
    outer: list[tuple[str, str]] = field(default_factory=list)
    aggregates: list[tuple[str, str]] = field(default_factory=list)  # which no subquery sees
    depth: int = 0  # of the subqueries that it may still hold

    def inward(self) -> "Sight":
        return Sight([], self.own + self.outer, [], self.depth - 1)


class Generator:
    """With `is_rich`, it also writes what DuckDB has and SQLite lacks."""

    def __init__(self, rng: random.Random, is_rich: bool) -> None:
        self.rng = rng
        self.is_rich = is_rich
        self.aliases = 0
        self.tables: dict[str, dict[str, str]] = {}

    def query(self) -> str:
        self.aliases = 0
        self.tables = dict.fromkeys(("t1", "t2", "t3", "t4"), COLUMNS)
        start = ""
        if self.chance(0.15):
            kinds = self.kinds()
            start = f"with w as ({self.rows(kinds, Sight([], depth=1))}) "
            self.tables |= dict.fromkeys(("w", "W"), self.named(kinds))
        return start + self.rows(self.kinds(), Sight([], depth=self.rng.choice((1, 1, 2, 2, 3))))

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def one_of(self, *makers: Callable[[], str]) -> str:
        return self.rng.choice(makers)()

    def kind(self) -> str:
        return self.rng.choice((INT, INT, FLOAT, TEXT))

    def kinds(self) -> list[str]:
        return [self.kind() for _ in range(self.rng.randint(1, 3))]

    @staticmethod
    def named(kinds: list[str]) -> dict[str, str]:
        return {f"c{i}": kind for i, kind in enumerate(kinds)}

    def constant(self, kind: str) -> str:
        if kind == TEXT:
            return f"'{self.rng.choice(WORDS)}'"
        number = self.rng.randint(0, 3)
        return str(number) if kind == INT else f"cast({number}.5 as double)"

    def column(self, kind: str, among: list[tuple[str, str]]) -> str:
        fitting = [text for text, its_kind in among if its_kind == kind]
        return self.rng.choice(fitting) if fitting else self.constant(kind)

    def value(self, kind: str, sight: Sight, size: int = 2) -> str:
        def part(of: str = kind) -> str:
            return self.value(of, sight, size - 1)

        if size == 0 or self.chance(0.6):
            is_outer = sight.outer and self.chance(0.2)
            among = sight.outer if is_outer else sight.own + sight.aggregates
            return self.constant(kind) if self.chance(0.08) else self.column(kind, among)
        if sight.depth > 0 and self.chance(0.25):
            return self.scalar_subquery(kind, sight)
        makers = [
            lambda: f"coalesce({part()}, {part()})",
            lambda: f"nullif({part()}, {part()})",
            lambda: f"case when {self.test(sight, size - 1)} then {part()} else {part()} end",
        ]
        if kind == TEXT:
            return self.one_of(*makers, lambda: f"({part()} || {part()})")
        if kind == INT:
            makers += [lambda: f"cast({self.test(sight, size - 1)} as integer)"]
            makers += [lambda: f"({part()} % 3)", lambda: f"length({part(TEXT)})"]
        return self.one_of(*makers, lambda: f"({part()} {self.rng.choice('+-*')} {part(INT)})")

    def test(self, sight: Sight, size: int = 2) -> str:
        kind = self.kind()

        def part() -> str:
            return self.value(kind, sight, max(size - 1, 0))

        def smaller() -> str:
            return self.test(sight, size - 1)

        if sight.depth > 0 and self.chance(0.35):
            return self.subquery_test(kind, sight)
        if size > 0 and self.chance(0.3):
            word = self.rng.choice(("and", "or", "or", "and not"))
            return f"({smaller()} {word} {smaller()})"
        negation = self.rng.choice(("", "not "))
        return self.one_of(
            lambda: f"({part()} {self.rng.choice(COMPARISONS)} {part()})",
            lambda: f"({part()} {self.rng.choice(COMPARISONS)} {part()})",
            lambda: f"({part()} is {negation}null)",
            lambda: f"({part()} is {negation}distinct from {part()})",
            lambda: f"({part()} {negation}between {part()} and {part()})",
            lambda: f"({part()} {negation}in ({self.constant(kind)}, {part()}))",
            lambda: f"({self.value(INT, sight, 0)} <= {self.value(FLOAT, sight, 0)})",
        )

    def subquery_test(self, kind: str, sight: Sight) -> str:
        negation = self.rng.choice(("", "not "))
        plain = replace(sight, depth=0)
        form = self.rng.random()
        if form < 0.4:
            return f"({negation}exists ({self.rows(self.kinds(), sight.inward())}))"
        if form < 0.5 and not self.is_rich:  # DuckDB takes two nulls in rows for equal.
            pair = f"({self.value(kind, plain, 0)}, {self.value(INT, plain, 0)})"
            return f"({pair} {negation}in ({self.rows([kind, INT], sight.inward())}))"
        word = f"{negation}in"
        if self.is_rich and form < 0.7:
            word = f"{self.rng.choice(COMPARISONS)} {self.rng.choice(('any', 'all'))}"
        return f"({self.value(kind, plain, 1)} {word} ({self.rows([kind], sight.inward())}))"

    def scalar_subquery(self, kind: str, sight: Sight) -> str:
        inner = sight.inward()
        if self.chance(0.25):
            return f"({self.select([kind], inner)}{self.ordered(1)} limit 1)"
        source, inner = self.source(inner)
        return f"(select {self.aggregate(kind, inner)} {source})"

    def aggregate(self, kind: str, sight: Sight, over: str = "") -> str:
        own = Sight(sight.own + sight.aggregates)
        present = [its_kind for _, its_kind in own.own]
        distinct = "distinct " if self.chance(0.2) and (self.is_rich or not over) else ""
        ending = f" filter (where {self.test(own, 1)})" if self.chance(0.15) else ""

        def call(name: str, of: str = kind) -> str:
            return f"{name}({distinct}{self.value(of, own, 1)}){ending}{over}"

        # SQLite 3.40 loses the filter of an extreme in some frames.
        name = self.rng.choice(("min", "max"))
        has_filter = self.is_rich or not over
        makers = [lambda: call(name) if has_filter else f"{name}({self.value(kind, own, 1)}){over}"]
        if kind != TEXT:
            makers += [lambda: call("sum")]
        if kind == INT:
            makers += [
                lambda: f"count(*){ending}{over}",
                lambda: call("count", self.rng.choice(present)),
            ]
        if kind == FLOAT:
            makers += [lambda: f"(round({call('avg', self.rng.choice((INT, FLOAT)))} * 8) / 8)"]
        if kind == FLOAT and self.is_rich:
            makers += [lambda: call("median")]
        return self.one_of(*makers)

    def direction(self) -> str:
        return self.rng.choice((" asc", " desc")) + self.rng.choice((" nulls first", " nulls last"))

    def ordered(self, width: int) -> str:
        places = self.rng.sample(range(1, width + 1), width)
        return " order by " + ", ".join(f"{place}{self.direction()}" for place in places)

    def frame(self, unit: str, has_distances: bool) -> str:
        edges = ["unbounded preceding", "current row", "unbounded following"]
        if has_distances:
            edges[1:2] = ["3 preceding", "1 preceding", "current row", "1 following", "2 following"]
        start = self.rng.randrange(len(edges) - 1)
        end = self.rng.randrange(max(start, 1), len(edges))
        return f" {unit} between {edges[start]} and {edges[end]}"

    def window(self, kind: str, sight: Sight, by_position: bool) -> str:
        values = sight.own + sight.aggregates
        partition = f"partition by {self.rng.choice(values)[0]} " if self.chance(0.6) else ""
        keys = self.rng.sample(
            values, len(values) if by_position else self.rng.randint(0, min(2, len(values)))
        )
        order = ", ".join(text + self.direction() for text, _ in keys)
        spec = partition + (f"order by {order}" if keys else "")
        value = self.column(kind, values)
        if by_position:
            framed = f" over ({spec}{self.frame('rows', True)})"
            shift = f"({value}, {self.rng.randint(0, 2)}, {self.constant(kind)}) over ({spec})"
            choices = [self.aggregate(kind, sight, framed), "lag" + shift, "lead" + shift]
            choices += [f"{name}({value}){framed}" for name in ("first_value", "last_value")]
            choices += [f"nth_value({value}, 2){framed}", self.aggregate(kind, sight, framed)]
            if kind == INT:
                choices += [f"{name} over ({spec})" for name in ("row_number()", "ntile(3)")]
            return self.rng.choice(choices)
        if kind == INT and self.chance(0.3):
            return f"{self.rng.choice(('rank', 'dense_rank'))}() over ({spec})"
        if kind == FLOAT and self.chance(0.2):
            return (
                f"(round({self.rng.choice(('percent_rank', 'cume_dist'))}() over ({spec}) * 8) / 8)"
            )
        has_distances = len(keys) == 1 and keys[0][1] != TEXT
        frame = self.frame("range", has_distances) if keys and self.chance(0.6) else ""
        return self.aggregate(kind, sight, f" over ({spec}{frame})")

    def table(self, sight: Sight) -> tuple[str, list[tuple[str, str]]]:
        self.aliases += 1
        alias = f"r{self.aliases}"
        text = self.rng.choice([*self.tables, "t1", "t2", "t3"])
        columns = self.tables[text]
        if sight.depth > 0 and self.chance(0.25):
            kinds = [INT, *self.kinds()]
            outer = sight.outer if self.chance(0.3) else []
            text = f"({self.rows(kinds, Sight([], outer, [], sight.depth - 1))})"
            columns = self.named(kinds)
        return f"{text} {alias}", [(f"{alias}.{name}", kind) for name, kind in columns.items()]

    def tie(self, ours: list[tuple[str, str]], theirs: list[tuple[str, str]]) -> str:
        kind = self.kind()
        word = self.rng.choice(("=", "=", "=", "=", "<", "is not distinct from"))
        other = self.rng.choice((INT, FLOAT)) if kind != TEXT and self.chance(0.1) else kind
        return f"({self.column(kind, ours)} {word} {self.column(other, theirs)})"

    def source(self, sight: Sight) -> tuple[str, Sight]:
        """The from and the where."""
        text, own = self.table(sight)
        conditions = []
        for _ in range(self.rng.choice((0, 0, 0, 1, 1, 2))):
            more, theirs = self.table(sight)
            on = self.tie(own, theirs)
            if self.chance(0.4):
                on += (
                    f" {self.rng.choice(('and', 'and', 'or'))} {self.test(Sight(own + theirs), 1)}"
                )
            if sight.depth > 0 and self.chance(0.1):
                side = Sight(self.rng.choice((own, theirs)), depth=1)
                on += f" and {self.subquery_test(self.kind(), side)}"
            kinds = ("cross", "inner", "left", "left", "right", "full")
            how = self.rng.choice((*kinds, "semi", "anti") if self.is_rich else kinds)
            text += f" {how} join {more}" + ("" if how == "cross" else f" on {on}")
            conditions += [f"({on})"] if how == "cross" else []
            own = own if how in ("semi", "anti") else own + theirs
        sight = replace(sight, own=own)
        conditions += [
            self.tie(own, sight.outer) for _ in range(2) if sight.outer and self.chance(0.45)
        ]
        conditions += [self.test(sight) for _ in range(self.rng.choice((0, 0, 1, 1, 2)))]
        return f"from {text}" + (" where " + " and ".join(conditions) if conditions else ""), sight

    def grouped(self, sight: Sight) -> tuple[str, Sight]:
        keys = self.rng.sample(sight.own, self.rng.randint(1, min(2, len(sight.own))))
        aggregates = [(self.aggregate(kind, sight), kind) for kind in (INT, FLOAT, TEXT)]
        names = ", ".join(text for text, _ in keys)
        if self.is_rich and self.chance(0.3):
            aggregates.append((f"grouping({names})", INT))
            # In a correlated subquery of no rows, DuckDB 1.5 loses the empty set's row.
            word = self.rng.choice(("rollup", "cube", "grouping sets"))
            names = f"{'grouping sets' if sight.outer else word} ({names})"
        sight = replace(sight, own=keys, aggregates=aggregates)
        return f" group by {names}" + (
            f" having {self.test(sight)}" if self.chance(0.4) else ""
        ), sight

    def select(self, kinds: list[str], sight: Sight) -> str:
        source, sight = self.source(sight)
        if self.chance(0.3):
            grouping, sight = self.grouped(sight)
            source += grouping
        values = [self.value(kind, sight) for kind in kinds]
        for place, by_position in enumerate((self.chance(0.5), False)[: len(kinds)]):
            if self.chance(0.2):
                values[place] = self.window(kinds[place], sight, by_position)
        if self.is_rich and self.chance(0.08):
            source += f" qualify {self.window(INT, sight, False)} <= 2"
        selected = ", ".join(f"{value} as c{i}" for i, value in enumerate(values))
        return f"select {'distinct ' if self.chance(0.12) else ''}{selected} {source}"

    def rows(self, kinds: list[str], sight: Sight) -> str:
        text = self.select(kinds, sight)
        if self.chance(0.15):
            words = ["union", "union all", "intersect", "except"]
            word = self.rng.choice(
                words + (["intersect all", "except all"] if self.is_rich else [])
            )
            text += f" {word} {self.select(kinds, replace(sight, depth=min(sight.depth, 1)))}"
        if self.chance(0.12):
            # Within an exists, SQLite 3.40 drops a distinct that an offset depends on.
            offset = self.rng.choice((0, 0, 1, 2))
            offset *= self.is_rich or not text.startswith("select distinct")
            limit = f" limit {self.rng.randint(0, 5)} offset {offset}"
            text += self.ordered(len(kinds)) + limit
        return text
