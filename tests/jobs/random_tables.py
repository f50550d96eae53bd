"""Seeded tables with the shapes that trouble a shuffle."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from random import Random

from jobs.reference.steps import Table
from jobs.reference.values import Row, Value, as_text

TYPES = {
    "id": "int64",
    "k": "text",
    "g": "int64",
    "n": "int64",
    "x": "float64",
    "y": "float64",
    "s": "text",
    "b": "bool",
    "d": "date",
    "t": "timestamp",
    "u": "instant",
}
RIGHT_TYPES = {"k": "text", "w": "float64", "g": "int64", "id": "int64", "s": "text"}
WORDS = [
    "",
    "a",
    "ab",
    "Abc",
    " a b ",
    "NA",
    "it's",
    'a"b',
    "a,b",
    "x\ny",
    "日本",
    "€12",
    "a%",
    "b7",
]
START = datetime(2020, 12, 24)


def key_numbers(random: Random, rows: int) -> list[int]:
    """A few keys, many, one huge key among others, a single key, or no two alike."""
    shape = random.choice(["few", "many", "huge", "single", "distinct"])
    if shape == "distinct":
        return random.sample(range(2 * rows), rows)
    count = {"few": 4, "single": 1}.get(shape, rows // 4 + 1)
    numbers = [random.randrange(count) for _ in range(rows)]
    if shape == "huge":
        numbers = [1 if random.random() < 0.9 else number for number in numbers]
    return sorted(numbers) if random.random() < 0.3 else numbers


def awkward_floats(random: Random) -> Callable[[], float]:
    """Floats on which a sum that rounds as it goes, or a variance that cancels, is wrong."""
    choices: list[Callable[[], float]] = [
        lambda: random.uniform(-1, 1) * 10.0 ** random.randint(-9, 15),
        lambda: 1e9 + random.randrange(100) / 1000,
        lambda: random.choice([1e16, -1e16, 1.0, 0.1, 0.0, -0.0, 2.675]),
        lambda: 0.1,
    ]
    return random.choice(choices)


def random_table(random: Random, types: dict[str, str], rows: int) -> Table:
    long_share = random.choice([0, 0, 0.02])

    def text() -> str:
        word = random.choice(WORDS) + random.choice(WORDS)
        return word * random.choice([20, 200, 4000]) if random.random() < long_share else word

    def moment() -> datetime:
        hours = random.randrange(8 * rows)
        return START + timedelta(hours=hours, seconds=random.choice([0, 0, 0.25, 1799, 3599.5]))

    makers: dict[str, Callable[[], Value]] = {
        "g": lambda: random.randrange(-1, 3),
        "n": lambda: random.randint(-50, 1000),
        "x": lambda: random.randint(-500, 20000) / 100,
        "y": awkward_floats(random),
        "w": awkward_floats(random),
        "s": text,
        "b": lambda: random.random() < 0.5,
        "d": lambda: moment().date(),
        "t": moment,
        "u": lambda: moment().replace(tzinfo=UTC),
    }
    null_shares = {name: random.choice([0, 0, 0, 0.02, 0.02, 0.1, 0.5, 0.97]) for name in types}
    null_shares["id"] = 0  # A row of nothing but nulls would be skipped.
    table = Table(types, [])
    for place, number in enumerate(key_numbers(random, rows)):
        row = {"id": place, "k": f"key {number}" + "x" * (number % 3 * 7)}
        row = {name: row[name] if name in row else makers[name]() for name in types}
        table.rows.append({n: None if random.random() < null_shares[n] else row[n] for n in row})
    return table


def limit_matches(random: Random, left: Table, right: Table, on: list[str], most: int) -> None:
    """Shortens one of the tables until their join has at most `most` matches."""

    def counts(rows: list[Row]) -> Counter[tuple[Value, ...]]:
        return Counter(tuple(row[name] for name in on) for row in rows)

    shortened, other = random.sample([left, right], 2)
    of_other = counts(other.rows)
    while sum(count * of_other[key] for key, count in counts(shortened.rows).items()) > most:
        del shortened.rows[len(shortened.rows) // 2 :]


def as_csv(names: list[str], rows: list[Row]) -> str:
    def field(value: Value) -> str:
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"'
        return "" if value is None else as_text(value)

    lines = [",".join(names), *(",".join(map(field, row.values())) for row in rows)]
    return "\n".join(lines) + "\n"
