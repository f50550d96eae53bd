"""Ten groupings and five joins of 10 million rows, in the shapes that db-benchmark has.

The values come from hashes of the row's number. No query asks for an order, so the peers make none.
"""

from case import Case, DuckDB, Input, Polars, Quern, Stored

Columns = dict[str, str]  # by name, how DuckDB makes it of the row's number i


def uniform(count: str, salt: int) -> str:
    return f"(hash(i, {salt}) % ({count}))::bigint + 1"


def label(number: str, digits: int) -> str:
    return f"'id' || lpad(({number})::varchar, {digits}, '0')"


def decimal(salt: int) -> str:
    return f"(hash(i, {salt}) % 100000000)::bigint / 1e6"


def key(count: str, place: str, is_right: bool) -> str:
    """The two sides share nine tenths of their keys."""
    other = f"case when {place} > ({count}) * 0.9 then ({count}) // 10 else 0 end"
    return f"{place} + {other}" if is_right else place


def shuffled(count: str) -> str:
    return f"i * 7368787 % ({count}) + 1"


def join_side(rows: str, levels: int, value: str) -> tuple[str, Columns]:
    """Its last level of keys is unique."""
    counts = ["10", "$rows // 1000", "$rows"][:levels]
    places = [uniform(count, n + 10 * int(value[1])) for n, count in enumerate(counts)]
    places[-1] = shuffled(rows) if value == "v2" else f"i * 2750159 % ({rows}) + 1"
    keys = [
        key(count, f"({place})", value == "v2") for count, place in zip(counts, places, strict=True)
    ]
    columns = {f"id{n + 1}": each for n, each in enumerate(keys)}
    columns |= {f"id{n + 4}": f"'id' || ({each})" for n, each in enumerate(keys)}
    return rows, columns | {value: decimal(20 + len(keys))}


TABLES: dict[str, tuple[str, Columns]] = {
    "g": (
        "$rows",
        {
            "id1": label(uniform("100", 1), 3),
            "id2": label(uniform("100", 2), 3),
            "id3": label(uniform("$rows // 100", 3), 10),
            "id4": uniform("100", 4),
            "id5": uniform("100", 5),
            "id6": uniform("$rows // 100", 6),
            "v1": uniform("5", 7),
            "v2": uniform("15", 8),
            "v3": decimal(9),
        },
    ),
    "x": join_side("$rows", 3, "v1"),
    "small": join_side("10", 1, "v2"),
    "medium": join_side("$rows // 1000", 2, "v2"),
    "big": join_side("$rows", 3, "v2"),
}


def kind_of(making: str) -> str:
    return "varchar" if making.startswith("'id'") else "double" if "1e6" in making else "bigint"


def reader(table: str, suffix: str) -> tuple[str, str]:
    """For Polars and DuckDB, which are told the types."""
    if suffix == "parquet":
        return f"pl.scan_parquet(${table})", f"read_parquet(${table})"
    kinds = {name: kind_of(making) for name, making in TABLES[table][1].items()}
    polars = {"varchar": "pl.String", "double": "pl.Float64", "bigint": "pl.Int64"}
    schema = ", ".join(f"{name!r}: {polars[kind]}" for name, kind in kinds.items())
    return (
        f"pl.scan_csv(${table}, schema={{{schema}}})",
        f"read_csv(${table}, header = true, auto_detect = false, columns = {kinds})",
    )


def case(name: str, suffix: str, sql: str, frame: str, keys: str, duckdb: str = "") -> Case:
    """In `sql` and `frame`, {NAME} stands for a table."""
    tables = [table for table in TABLES if f"{{{table}}}" in sql]
    inputs: dict[str, Input | Stored] = {}
    for table in tables:
        rows, columns = TABLES[table]
        items = ", ".join(f"{making} as {column}" for column, making in columns.items())
        inputs[table] = Stored([DuckDB(f"select {items} from range({rows}) t(i)")], f".{suffix}")
    own = sql.format_map({table: f"'${table}'" for table in tables})
    return Case(
        name=f"frames-{suffix}-{name}",
        inputs=inputs,
        subject=Quern(f'sql "{own}"'),
        peers=[
            Polars(frame.format_map({table: reader(table, suffix)[0] for table in tables})),
            DuckDB(
                (duckdb or sql).format_map({table: reader(table, suffix)[1] for table in tables})
            ),
        ],
        unordered_by=tuple(keys.split(", ")),
        suite=f"frames-{suffix}",
    )


def grouping(name: str, suffix: str, keys: str, sql: str, polars: str) -> Case:
    frame = f"{{g}}.group_by({keys.split(', ')}).agg({polars})"
    return case(name, suffix, f"select {keys}, {sql} from {{g}} group by {keys}", frame, keys)


def joining(name: str, suffix: str, right: str, on: str, how: str) -> Case:
    others = [column for column in TABLES[right][1] if column not in (on, "v2")]
    items = ", ".join(f"r.{column} as {column}_right" for column in others)
    sql = f"select x.*, {items}, v2 from {{x}} x {how} join {{{right}}} r on x.{on} = r.{on}"
    return case(name, suffix, sql, f"{{x}}.join({{{right}}}, on={on!r}, how={how!r})", "id3")


GROUPINGS = [
    ("sum-by-text", "id1", "sum(v1) as v1", "pl.sum('v1')"),
    ("sum-by-two", "id1, id2", "sum(v1) as v1", "pl.sum('v1')"),
    ("by-many-texts", "id3", "sum(v1) as v1, avg(v3) as v3", "pl.sum('v1'), pl.mean('v3')"),
    ("means", "id4", "avg(v1) as v1, avg(v2) as v2, avg(v3) as v3", "pl.mean('v1', 'v2', 'v3')"),
    ("sums", "id6", "sum(v1) as v1, sum(v2) as v2, sum(v3) as v3", "pl.sum('v1', 'v2', 'v3')"),
    ("median", "id4, id5", "median(v3) as m, stddev(v3) as s", "m=pl.median('v3'), s=pl.std('v3')"),
    ("range", "id3", "max(v1) - min(v2) as r", "r=pl.max('v1') - pl.min('v2')"),
    ("correlation", "id2, id4", "pow(corr(v1, v2), 2) as r2", "r2=pl.corr('v1', 'v2') ** 2"),
    (
        "six-keys",
        "id1, id2, id3, id4, id5, id6",
        "sum(v3) as v3, count(*) as n",
        "pl.sum('v3'), n=pl.len()",
    ),
]
TOP_TWO = (
    "select id6, v3 from {g} qualify row_number() over (partition by id6 order by v3 desc) <= 2",
    "{g}.group_by('id6').agg(pl.col('v3').top_k(2)).explode('v3')",
    "id6, v3",
    "select id6, unnest(max(v3, 2)) as v3 from {g} group by id6",
)
JOINS = [
    ("join-small", "small", "id1", "inner"),
    ("join-medium", "medium", "id2", "inner"),
    ("join-left", "medium", "id2", "left"),
    ("join-by-text", "medium", "id5", "inner"),
    ("join-big", "big", "id3", "inner"),
]

CASES = [
    each
    for suffix in ("csv", "parquet")
    for each in (
        *(grouping(name, suffix, *rest) for name, *rest in GROUPINGS),
        case("top-two", suffix, *TOP_TWO),
        *(joining(name, suffix, *rest) for name, *rest in JOINS),
    )
]
