"""Reads JSON Lines, beside Python's own parser."""

import csv
import gzip
import io
import json
import random

from support import cli

LAYOUTS = [([], None), (["--threads=2", "--split-size=97"], None), (["--split-size=1000"], 3)]


def flat(row, start=""):
    for key, value in row.items():
        if isinstance(value, dict):
            yield from flat(value, f"{start}{key}.")
        else:
            yield start + key, value


def random_row(rng):
    row = {
        "id": rng.randrange(-(2**63), 2**63),
        "price": rng.choice([1.5, 7, -2.5e-7, 1e22, None]),
        "name": rng.choice(["KO", "", "NA", "12", 'a"b\\c', "é\n😀", "x" * 40, None]),
        "ok": rng.choice([True, False, None]),
        "q": {"bid": rng.random(), "at": {"venue": rng.choice("AB")}},
    }
    if rng.random() < 0.2:
        row = dict(rng.sample(list(row.items()), rng.randrange(5)))
    return row


class JsonLines(cli.TestCase):
    def test_random_lines_read_as_python_reads_them(self):
        for seed, (options, ranks) in enumerate(LAYOUTS * 2):
            rng = random.Random(seed)
            rows = [random_row(rng) for _ in range(1500)]
            style = {"ensure_ascii": seed % 2 == 0, "separators": rng.choice([None, (",", ":")])}
            end = rng.choice(["\n", "\r\n", " \n\n"])
            text = end.join(json.dumps(row, **style) for row in rows).encode()
            path = (
                self.file("a.jsonl", text)
                if seed < 4
                else self.file("a.json.gz", gzip.compress(text))
            )
            lines = self.output("query", path, "--output-format=jsonl", *options, ranks=ranks)
            keys = list(dict.fromkeys(key for row in rows for key, _ in flat(row)))
            got = [json.loads(line) for line in lines.split("\n")[:-1]]
            self.assertEqual(list(got[0]), keys)
            self.assertEqual(got, [dict.fromkeys(keys) | dict(flat(row)) for row in rows])

    def types(self, text, *options):
        path = self.file("a.ndjson", text)
        return self.output("sql", f"describe '{path}'", *options).split()[1:]

    def test_types(self):
        text = (
            '{"a":"12","b":"2024-05-06","c":"true","d":1,"e":[1],"f":{},"g":"25.03.2024 09:30"}\n'
        )
        text += '{"a":"13","b":"NA","c":"false","d":"inf","e":2,"f":null,"h":-Infinity,"i":NaN}\n'
        expected = "a,text b,date c,text d,float64 e,text f,null g,timestamp h,float64 i,null"
        self.assertEqual(self.types(text), expected.split())

    def test_late_keys_and_wider_values_are_not_lost(self):
        plain = '{"n":1}\n' * 100_000
        path = self.file("a.jsonl", plain + '{"n":2.5,"late":"2024-05-06"}\n' + plain)
        for options, ranks in LAYOUTS[0], (["--split-size=100000"], 2):
            rows = self.output(
                "query", path, "--select=sum(n), max(late) + 1", *options, ranks=ranks
            )
            self.assertEqual(rows.split("\n")[1], "200002.5,2024-05-07")

    def test_a_pipe_names_a_key_that_comes_too_late(self):
        text = ('{"n":1,"pad":"' + "x" * 1000 + '"}\n') * 9000 + '{"late":1}\n'
        arguments = ["query", "-", "--input-format=jsonl", "--select=count(*) as n"]
        self.assertIn('stdin:9001: the key "late"', self.error(*arguments, input=text))
        schema = self.file("s.toml", '[[column]]\nname = "late"\ntype = "int64"\n')
        arguments[-1] = "--select=sum(late) as n"
        self.assertEqual(self.output(*arguments, "--schema", schema, input=text), "n\n1\n")

    def test_bad_lines_are_the_same_wherever_a_split_falls(self):
        bad = [
            '{"a":1',
            '{"a":1}x',
            '{"a":1}{"a":2}',
            "[1]",
            '{"a":tru}',
            '{"a":1,"a":2}',
            '{"a":"\t"}',
        ]
        bad += [
            '{"a":1 2}',
            '{"a":[1,]}',
            '{"a":}',
            '{"a":1e}',
            '{"a":01}',
            '{"a":1.2.3}',
            '{"a":1/2}',
            '{"a":' + "[" * 200 + "]" * 200 + "}",
        ]
        path = self.file("a.jsonl", "".join(f'{{"a":1}}\n{line}\n' for line in bad))
        self.assertIn("a.jsonl:2: the line is not valid JSON", self.error("query", path))
        rejects = self.folder / "bad.csv"
        for options, ranks in [*LAYOUTS, (["--split-size=1"], None)]:
            rows = self.output(
                "query", path, "--type=a=int64", "--rejects", rejects, *options, ranks=ranks
            )
            self.assertEqual(rows, "a\n" + "1\n" * len(bad))
            kept = list(csv.DictReader(io.StringIO(rejects.read_text())))
            self.assertEqual(
                [(int(row["line"]), row["text"]) for row in kept],
                [(2 * i + 2, line) for i, line in enumerate(bad)],
            )

    def test_files_are_matched_in_any_case_but_one_file_may_have_both(self):
        self.file("f/1.jsonl", '{"Close":1,"t":2,"T":3}')
        self.file("f/2.jsonl", '{"T":5,"close":4}')
        self.assertEqual(self.output("query", self.folder / "f"), "Close,t,T\n1,2,3\n4,,5\n")

    def test_a_number_has_a_decimal_point_whatever_strings_have(self):
        path = self.file("a.jsonl", '{"n":2.125,"s":"1,5"}\n{"n":3.375,"s":"2,5"}\n')
        self.assertEqual(self.output("query", path, "--select=sum(n) as n"), "n\n5.5\n")
        options = ["--decimal=,", "--type=s=float64", "--select=sum(n + s) as n"]
        self.assertEqual(self.output("query", path, *options), "n\n9.5\n")

    def test_a_stock_job_takes_epochs_as_pandas_writes_them(self):
        path = self.file("KO.jsonl", '{"date":1714953600000,"open":1,"close":"3"}\n')
        self.assertEqual(self.output("yearly", path).split()[1], "KO,2024,1,1,3,2,200")

    def test_other_json_is_named(self):
        for text in ('[{"a":1},\n{"a":2}]', '{\n "a": 1\n}\n'):
            self.assertIn("jq -c", self.error("query", self.file("a.json", text)))
        self.assertIn("--input-format jsonl", self.error("query", "-", input='{"a":"b","c":1}\n'))
