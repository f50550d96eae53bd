"""Holds the Parquet reader and writer to pyarrow, Polars and DuckDB."""

import datetime as dt
import decimal
import itertools
import random
import string
import struct
import uuid
import zipfile

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from support import cli

DAY = 86_400 * 10**9
CODECS = ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]
LAYOUTS = [
    ([], None),
    (["--threads", "2", "--split-size", "3000"], None),
    (["--threads", "1", "--split-size", "20000", "--memory", "2M"], 3),
]


def any_text(rng):
    size = rng.choice([0, 1, 5, 12, 13, 40, 300])
    return "".join(rng.choices(string.ascii_letters + ' ,"\né€😀', k=size))


def between(least, greatest):
    return lambda rng: rng.choice(
        [least, greatest, *(rng.randint(least, greatest) for _ in "abcd")]
    )


def any_float(rng):
    return rng.choice([0.0, -0.0, float("inf"), round(rng.uniform(0, 99), 2), rng.gauss(0, 1e30)])


# A type that pyarrow writes, how to make a value, and the type that quern writes back.
KINDS = {
    "bool": (pa.bool_(), lambda rng: rng.random() < 0.5, pa.bool_()),
    "int8": (pa.int8(), between(-128, 127), pa.int64()),
    "uint32": (pa.uint32(), between(0, 2**32 - 1), pa.int64()),
    "int32": (pa.int32(), between(-(2**31), 2**31 - 1), pa.int64()),
    "int64": (pa.int64(), between(-(2**63), 2**63 - 1), pa.int64()),
    "uint64": (pa.uint64(), between(0, 2**63 - 1), pa.int64()),
    "half": (pa.float16(), lambda rng: rng.randint(-2000, 2000) / 2**24, pa.float32()),
    "float": (pa.float32(), any_float, pa.float32()),
    "double": (pa.float64(), any_float, pa.float64()),
    "text": (pa.string(), any_text, pa.string()),
    "fixed": (pa.binary(3), lambda rng: f"{rng.randrange(1000):03}".encode(), pa.string()),
    "date": (pa.date32(), between(-719_162, 2_932_896), pa.date32()),
    "time_ms": (pa.time32("ms"), between(0, 86_399_999), pa.time64("ns")),
    "time_ns": (pa.time64("ns"), between(0, DAY - 1), pa.time64("ns")),
    "local_us": (pa.timestamp("us"), between(-(2**52), 2**52), pa.timestamp("ns")),
    "local_ns": (pa.timestamp("ns"), between(-(2**62), 2**62), pa.timestamp("ns")),
    "moment": (pa.timestamp("ns", "UTC"), between(-(2**62), 2**62), pa.timestamp("ns", "UTC")),
    "nothing": (pa.null(), lambda _: None, pa.null()),
}


def random_table(rng, rows):
    columns = {}
    for name, (kind, make, _) in KINDS.items():
        pool = [make(rng) for _ in range(rng.choice([1, 3, 300, rows + 1]))]
        nulls, run = rng.choice([0, 0, 0.02, 0.6, 1]), rng.choice([1, 1, 30])
        values = []
        while len(values) < rows:
            values += [None if rng.random() < nulls else rng.choice(pool)] * rng.randint(1, run)
        columns[name] = pa.array(values[:rows], kind)
    fields = [
        pa.field(
            name, column.type, column.null_count > 0 or name == "nothing" or rng.random() < 0.5
        )
        for name, column in columns.items()
    ]
    return pa.table(columns, schema=pa.schema(fields))


def random_settings(rng):
    settings = {
        "compression": rng.choice(CODECS),
        "data_page_version": rng.choice(["1.0", "2.0"]),
        "data_page_size": rng.choice([100, 5000, 1 << 20]),
        "write_batch_size": rng.choice([7, 1024]),
        "row_group_size": rng.choice([700, 100_000]),
        "write_page_checksum": True,
    }
    if rng.random() < 0.5:
        return settings | {"dictionary_pagesize_limit": rng.choice([200, 1 << 20])}
    numbers = ["PLAIN", "BYTE_STREAM_SPLIT"]
    choices = {
        "bool": ["PLAIN", "RLE"],
        "text": ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
        "fixed": [*numbers, "DELTA_BYTE_ARRAY"],
        **dict.fromkeys(["half", "float", "double"], numbers),
        "nothing": ["PLAIN"],
    }
    encodings = {n: rng.choice(choices.get(n, [*numbers, "DELTA_BINARY_PACKED"])) for n in KINDS}
    return settings | {"use_dictionary": False, "column_encoding": encodings}


def as_written_back(table):
    return table.cast(pa.schema([(name, KINDS[name][2]) for name in table.column_names]))


class Parquet(cli.TestCase):
    def written(self, columns, name="in.parquet", **settings):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path, **settings)
        return path

    def through(self, *arguments, ranks=None):
        out = self.folder / "out.parquet"
        self.output("query", *arguments, "-o", out, ranks=ranks)
        return pq.read_table(out, page_checksum_verification=True)

    def assert_same(self, table, expected):
        self.assertEqual(table.schema.types, expected.schema.types)
        for name in expected.column_names:
            self.assertTrue(table[name].equals(expected[name]), name)

    def test_random_tables_come_back_whole(self):
        for seed in range(36):
            rng = random.Random(seed)
            table = random_table(rng, rng.choice([0, 1, 9, 2500, 5000]))
            settings = random_settings(rng)
            options, ranks = LAYOUTS[seed % 2 if seed % 9 else 2]
            with self.subTest(seed=seed, settings=settings):
                back = self.through(self.written(table, **settings), *options, ranks=ranks)
                self.assert_same(back, as_written_back(table))

    def test_polars_and_duckdb_read_ours_and_we_theirs(self):
        table = as_written_back(random_table(random.Random(101), 3000)).drop_columns("nothing")
        ours, theirs = self.folder / "out.parquet", self.folder / "theirs.parquet"
        self.through(self.written(table))
        self.assertTrue(pl.read_parquet(ours).equals(pl.from_arrow(table)))
        pl.read_parquet(ours).write_parquet(theirs)
        self.assert_same(self.through(theirs), table)
        # DuckDB's own instants and times have only microseconds.
        table = table.drop_columns(["moment", "time_ms", "time_ns"])
        rows = duckdb.sql(f"select * exclude (moment, time_ms, time_ns) from '{ours}'")
        self.assert_same(rows.to_arrow_table(), table)
        for version in ("v1", "v2"):
            duckdb.sql(f"""copy (from "table") to '{theirs}' (parquet_version {version})""")
            self.assert_same(self.through(theirs), table)

    def test_filters_agree_with_pyarrow_whatever_is_skipped(self):
        rng = random.Random(7)
        table = as_written_back(random_table(rng, 4000))
        for name, cast in {
            "int64": "{}",
            "double": "cast('{}' as float64)",
            "text": "'{}'",
        }.items():
            values = [v for v in table[name].to_pylist() if v not in (None, float("inf"))] or [0]
            path = self.written(table.sort_by(name), row_group_size=300)
            ours = self.folder / "ours.parquet"
            self.output("query", path, "-o", ours, "--memory", "1M")
            for source, (sign, test) in itertools.product(
                (path, ours), {"=": pc.equal, "<": pc.less, ">=": pc.greater_equal}.items()
            ):
                value = rng.choice(values)
                with self.subTest(name=name, sign=sign, value=value):
                    condition = f'"{name}" {sign} {cast.format(value)}'
                    expected = table.sort_by(name)
                    expected = expected.filter(test(expected[name], value))
                    self.assert_same(self.through(source, "--where", condition), expected)

    def test_statistics_leave_row_groups_unread(self):
        path = self.written({"n": range(1000)}, row_group_size=100, write_page_checksum=True)
        data = bytearray(path.read_bytes())
        data[pq.read_metadata(path).row_group(0).column(0).data_page_offset - 1] ^= 1
        path.write_bytes(data)
        self.assertIn(
            "2 of 10 row groups", self.output("query", path, "--where=n>=800", "--explain")
        )
        self.assertEqual(self.output("query", path, "--where", "n = 950"), "n\n950\n")
        self.assertIn("in.parquet: the Parquet file is damaged", self.error("query", path))

    def test_our_statistics_and_row_groups(self):
        table = pa.table({"n": range(300_000), "s": ["b", None, "a"] * 100_000})
        for options, ranks in [([], None), (["--threads", "1", "--split-size", "50000"], 3)]:
            self.assert_same(self.through(self.written(table), *options, ranks=ranks), table)
            file = pq.read_metadata(self.folder / "out.parquet")
            groups = [file.row_group(i) for i in range(file.num_row_groups)]
            self.assertEqual([group.num_rows for group in groups], [131_072, 131_072, 37_856])
            n, s = (groups[1].column(i) for i in range(2))
            self.assertEqual((n.statistics.min, n.statistics.max), (131_072, 262_143))
            self.assertEqual((s.statistics.min, s.statistics.max), ("a", "b"))
            self.assertEqual(s.statistics.null_count, 43_690)
            self.assertEqual((s.compression, s.has_dictionary_page), ("ZSTD", True))

    def test_declared_widths_are_kept(self):
        path = self.file("in.csv", "a,b,c,a\n-1,2,3,4\n")
        table = self.through(path, "--type=b=int8", "--type=c=int32")
        self.assertEqual(table.schema.types, [pa.int64(), pa.int8(), pa.int32(), pa.int64()])
        self.assertEqual(table.to_pylist(), [{"a": -1, "b": 2, "c": 3, "a_2": 4}])

    def test_decimals_are_the_nearest_floats(self):
        rng = random.Random(3)
        for digits, scale, as_integer in [
            (9, 2, True),
            (18, 9, True),
            (38, 30, False),
            (70, 4, False),
        ]:
            numbers = [rng.randrange(-(10**k), 10**k) for k in range(1, digits + 1) for _ in "abc"]
            values = [decimal.Decimal(f"{number}e-{scale}") for number in numbers]
            column = pa.array(
                values, (pa.decimal128 if digits < 39 else pa.decimal256)(digits, scale)
            )
            path = self.written({"d": column}, store_decimal_as_integer=as_integer)
            self.assertEqual(self.through(path)["d"].to_pylist(), list(map(float, values)))
            spelt = self.through(path, "--type", "d=text")["d"].to_pylist()
            self.assertEqual(spelt, [f"{value:f}" for value in values])

    def test_rarer_types(self):
        moment, key = dt.datetime(1969, 12, 31, 23, 59, 59, 250_000), uuid.UUID(int=0xABCDEF << 90)
        columns = {"t": [moment], "u": pa.array([key.bytes], pa.uuid()), "f": [float("nan")]}
        path = self.written(columns, use_deprecated_int96_timestamps=True)
        self.assertEqual(self.output("query", path), f"t,u,f\n1969-12-31 23:59:59.25,{key},\n")
        duckdb.sql(f"copy (select interval '14 months 2 days 3.5 seconds' as i) to '{path}'")
        self.assertEqual(self.output("query", path), "i\nP14M2DT3.5S\n")

    def test_values_out_of_reach_are_bad_rows(self):
        for bad, cause in [
            (pa.array([1, None, 2**63, 1], pa.uint64()), "9223372036854775808 does not fit int64"),
            (pa.array([b"a", None, b"\xff", b"a"]), "is not UTF-8"),
            (pa.array([0, None, 2**60, 0], pa.timestamp("us")), "outside the years 1677 to 2262"),
            (pa.array([1, None, 10**20, 1], pa.decimal128(30, 0)), "does not fit int64"),
        ]:
            for has_codes in (True, False):
                path = self.written({"n": [1, 2, 3, 4], "x": bad}, use_dictionary=has_codes)
                self.assertRegex(self.error("query", path), f'in.parquet:3: column "x": .*{cause}')
                self.assertEqual(self.through(path, "--where", "n <> 3").num_rows, 3)
                rejects = self.folder / "bad.csv"
                self.assertEqual(
                    self.through(path, "--rejects", rejects)["n"].to_pylist(), [1, 2, 4]
                )
                self.assertIn("in.parquet,3,", rejects.read_text())

    def test_a_nested_column_matters_only_if_it_is_used(self):
        path = self.written({"s": [{"a": 1, "b": [2]}], "n": [5], "tags": [[1]], "m": [6]})
        self.assertEqual(self.output("query", path, "--select=* exclude (s, tags)"), "n,m\n5,6\n")
        self.assertIn(
            '"tags" is a list', self.error("query", path, "--where=tags is null", "--select=n")
        )

    def test_files_are_matched_by_name_and_widened(self):
        self.written({"a": [1], "d": [dt.date(2024, 5, 6)], "x": pa.nulls(1)}, "f/1.parquet")
        self.written({"X": ["t"], "d": [dt.datetime(2024, 5, 7, 1)], "A": [1.5]}, "f/2")
        folder = self.folder / "f"
        expected = "a,d,x\n1,2024-05-06 00:00:00,\n1.5,2024-05-07 01:00:00,t\n"
        self.assertEqual(self.output("query", folder), expected)
        self.written({"a": ["7"]}, "f/3.parquet")
        self.assertIn('3.parquet lacks the column "d"', self.error("query", folder, "--select=d"))
        self.assertIn('"a" is of type text here', self.error("query", folder, "--select=a"))
        total = self.output(
            "query", folder, "--select=sum(a) as a, count(d) as d", "--type=a=float64", "--union"
        )
        self.assertEqual(total, "a,d\n9.5,2\n")

    def test_stock_jobs_go_by_the_clock_of_the_zone(self):
        days = pc.assume_timezone(pa.array([dt.datetime(2024, 1, d) for d in (1, 2)]), "Asia/Tokyo")
        path = self.written({"Date": days, "Open": [1, 2], "Close": [2, 4]}, "7203.parquet")
        self.assertEqual(self.output("yearly", path).split()[1], "7203,2024,2,3,6,3,100")
        self.assertEqual(self.output("changes", path).split()[2], "7203,2024-01-02,4,2,1")

    def test_the_clock_of_instants_survives_being_written(self):
        hours = pa.array(
            [n * DAY // 5 for n in range(97_000, 101_000)], pa.timestamp("ns", "Europe/Berlin")
        )
        path = self.written({"t": hours, "k": [1, 2] * 2000})
        expected = [int(each.utcoffset().total_seconds()) for each in hours.to_pylist()]
        for name, options, ranks in [
            ("a.parquet", ["--memory=1M"], 2),
            ("b.pq", ["--partition-by=k"], None),
        ]:
            self.output("query", path, "-o", self.folder / name, *options, ranks=ranks)
            back = self.through(
                self.folder / name, "--select=t, utc_offset(t) as o", "--order-by=t"
            )
            self.assertEqual(back["o"].to_pylist(), expected)

    def test_what_cannot_be_compared_is_not_mixed(self):
        paths = [self.written({"d": pa.array([1], pa.duration(u))}, f"{u}.pq") for u in ("s", "ns")]
        self.assertIn("counts nanoseconds here, and seconds", self.error("query", *paths))
        empty = self.written({"d": pa.array([], pa.string())})
        self.assertEqual(self.output("query", empty, paths[0]), "d\n1\n")

    def test_no_damage_gives_other_rows_or_a_crash(self):
        rng = random.Random(5)
        self.through(self.written({"n": [rng.randrange(9) for _ in range(500)], "s": ["x"] * 500}))
        path = self.folder / "out.parquet"
        whole, rows = path.read_bytes(), self.output("query", path)
        pages_end = len(whole) - 8 - struct.unpack("<I", whole[-8:-4])[0]
        for size in (0, 3, 11, pages_end, len(whole) - 1):
            path.write_bytes(whole[:size])
            self.assertIn("out.parquet", self.error("query", path))
        for place in rng.sample(range(pages_end), 40):
            path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
            result = cli.run("query", path)
            self.assertEqual(result.returncode, 0 if result.stdout == rows else 1, place)
            self.assertIn("out.parquet", result.stderr)

    def test_in_an_archive(self):
        with zipfile.ZipFile(self.folder / "a.zip", "w") as archive:
            archive.write(self.written({"n": [1, 2]}), "k=x/a.parquet")
        self.assertEqual(self.output("query", self.folder / "a.zip", ranks=2), "n,k\n1,x\n2,x\n")

    def test_partitions_go_both_ways(self):
        keys = ["a/b", "..", "é =%41", None, "x"]
        table = pa.table({"n": range(50), "k": keys * 10, "year": [2023, 2024] * 25})
        ours, theirs = self.folder / "ours.parquet", self.folder / "theirs"
        self.output("query", self.written(table), "-o", ours, "--partition-by=k,year", ranks=2)
        by_arrow = ds.dataset(ours, partitioning="hive").to_table()
        by_polars = pl.read_parquet(ours, hive_partitioning=True).to_arrow()
        by_duckdb = duckdb.sql(f"select n, k, year from '{ours}/**/*.parquet'").to_arrow_table()
        for back in (by_arrow, by_polars, by_duckdb):
            self.assertEqual(back.sort_by("n").to_pylist(), table.to_pylist())
        pq.write_to_dataset(table, theirs, partition_cols=["k", "year"])
        self.assert_same(self.through(theirs, "--order-by", "n"), table)
