"""Binary records, held to Python's `struct`."""

import csv
import datetime
import gzip
import random
import struct

from support import cli

FIELDS = {
    "symbol": 'type = "text"\nwidth = 6',
    "day": 'type = "date"\nformat = "yyyyMMdd"',
    "clock": 'type = "time"\nformat = "HHmmssSSS"',
    "price": 'type = "float64"',
    "rate": 'type = "float32"',
    "size": 'type = "int16"',
    "is_buy": 'type = "bool"',
    "stamp": 'type = "timestamp"',
}
PACKING = "6siidfhbq"
NULLS = [b"", -(2**31), -(2**31), -1.7976931348623157e308, -3.4028234663852886e38]
NULLS += [-(2**15), -128, -(2**63)]


def sample(count):
    """Each row's values to pack, and its CSV."""
    dice = random.Random(7)
    for _ in range(count):
        at = datetime.datetime(1960, 1, 1) + datetime.timedelta(seconds=dice.randrange(2**31))
        symbol, size = dice.choice(["A", "BRK.B", "Zürch"]), dice.randrange(-32767, 32768)
        price, rate = dice.randrange(999) + 0.01, dice.randrange(99) + 0.25
        pairs = [
            (symbol.encode(), symbol),
            (int(f"{at:%Y%m%d}"), at.date()),
            (int(f"{at:%H%M%S}250"), f"{at.time()}.25"),
            (price, price),
            (rate, rate),
            (size, size),
            (size % 2, ["false", "true"][size % 2]),
            (int(at.replace(tzinfo=datetime.UTC).timestamp()) * 10**9, at),
        ]
        empty = dice.randrange(20)
        pairs = [(NULLS[i], "") if i == empty else pair for i, pair in enumerate(pairs)]
        yield [value for value, _ in pairs], ",".join(str(text) for _, text in pairs) + "\n"


class Records(cli.TestCase):
    def setUp(self):
        super().setUp()
        columns = [f'[[column]]\nname = "{name}"\n{keys}\n' for name, keys in FIELDS.items()]
        self.schema = self.file("ticks.toml", "".join(columns))
        self.reading = ["--input-format=records", "--schema", self.schema]
        self.rows, lines = zip(*sample(5000), strict=True)
        self.text = ",".join(FIELDS) + "\n" + "".join(lines)

    def packed(self, order="<"):
        return b"".join(struct.pack(order + PACKING, *row) for row in self.rows)

    def test_reads_the_same_on_any_layout(self):
        plain = self.file("ticks.bin", self.packed())
        big = self.file("big.bin.gz", gzip.compress(b"HEAD!" + self.packed(">")))
        for source in ([plain], [big, "--byte-order=big", "--skip-bytes=5"]):
            for layout, ranks in (([], None), (["--split-size=7"], None), (["--split-size=1K"], 3)):
                rows = self.output("query", *source, *self.reading, *layout, ranks=ranks)
                self.assertEqual(rows, self.text)
        with plain.open("rb") as pipe:
            self.assertEqual(self.output("query", "-", *self.reading, stdin=pipe), self.text)

    def test_writes_what_struct_does(self):
        out = self.folder / "out.bin"
        write = ["query", self.file("in.csv", self.text), "-o", out, "--output-schema", self.schema]
        self.output(*write)
        self.assertEqual(out.read_bytes(), self.packed())
        self.output(*write, "--output-byte-order=big", "--split-size=4K", ranks=2)
        self.assertEqual(out.read_bytes(), self.packed(">"))

    def test_a_value_that_would_not_read_back_is_refused(self):
        for keys, value, cause in (
            ('type = "text"\nwidth = 2', "abc", "longer than 2 bytes"),
            ('type = "int8"', "128", "128"),
            ('type = "int8"', "-128", "stands for null"),
            ('type = "time"\nformat = "HHmmss"', "09:30:00.5", "does not fit the format"),
            ('type = "date"\nformat = "yyMMdd"', "1901-01-01", "does not fit the format"),
        ):
            schema = self.file("one.toml", f'[[column]]\nname = "x"\n{keys}\n')
            rows, out = self.file("in.csv", f"x\n{value}\n"), self.folder / "out.bin"
            message = self.error("query", rows, "--header", "-o", out, "--output-schema", schema)
            self.assertIn("in.csv:2", message)
            self.assertIn(cause, message)
            self.assertFalse(out.exists())

    def test_bad_records_have_their_numbers(self):
        self.rows[2][1] = 20230229
        path = self.file("ticks.bin", self.packed() + b"abc")
        self.assertIn('ticks.bin:3: column "day"', self.error("query", path, *self.reading))
        cut = self.error("query", path, *self.reading, "--select=price")
        self.assertIn("ticks.bin:5001: 3 bytes are left", cut)
        rejects = self.folder / "bad.csv"
        self.output("query", path, *self.reading, "--rejects", rejects, "--split-size=99", ranks=2)
        self.assertEqual(
            [(row["line"], row["text"]) for row in csv.DictReader(rejects.read_text().split("\n"))],
            [("3", struct.pack("<" + PACKING, *self.rows[2]).hex()), ("5001", "616263")],
        )

    def test_defaults_checks_and_formulas_apply(self):
        schema = self.file(
            "rules.toml",
            '[[column]]\nname = "n"\ntype = "int8"\ndefault = 4\ncheck = "n > 0"\n'
            '[[column]]\nname = "square"\nformula = "n * n"\n',
        )
        query = ["query", self.file("n.bin", b"\x03\x80\xff"), "--input-format=records"]
        self.assertIn("n.bin:3", self.error(*query, "--schema", schema))
        rows = self.output(*query, "--schema", schema, "--rejects", self.folder / "bad.csv")
        self.assertEqual(rows, "n,square\n3,9\n4,16\n")

    def test_a_schema_must_describe_a_record(self):
        for keys, cause in (('type = "text"', "needs a width"), ("", "needs a type")):
            schema = self.file("bad.toml", f'[[column]]\nname = "x"\n{keys}\n')
            query = ["query", "none.bin", "--input-format=records", "--schema", schema]
            self.assertIn(cause, self.error(*query, status=2))
