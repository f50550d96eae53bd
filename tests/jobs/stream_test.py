"""`quern stream` gives what one shell pipeline with a stable sort gives, on any layout."""

import csv
import gzip
import io
import random
import shlex
import subprocess
from decimal import Decimal

from support import cli, manual

LAYOUTS = [
    (None, ["--threads=1"]),
    (None, ["--threads=3", "--split-size=20K", "--memory=2M"]),
    (3, ["--threads=2", "--split-size=50K"]),
]
WORDS = """awk '{ for (i = 1; i <= NF; i++) print $i "\\t" i }'"""
SUMS = """awk -F '\\t' 'NR > 1 && $1 != k { print k "\\t" n; n = 0 }
    { k = $1; n += $2 } END { if (NR) print k "\\t" n }'"""
SORT = "LC_ALL=C sort --stable --field-separator='\t' --key=1,1"


class Stream(cli.TestCase):
    def setUp(self):
        super().setUp()
        chance = random.Random(2)
        words = ["the"] * 2000 + [f"w{chance.randrange(10**4)}é" for _ in range(2000)]
        self.lines = [" ".join(chance.choices(words, k=n % 12)) + "\n" for n in range(30_000)]
        self.text = self.file("text.txt", "".join(self.lines))

    def pipeline(self, *commands):
        with self.text.open() as text:
            return subprocess.check_output(" | ".join(commands), shell=True, stdin=text, text=True)

    def assert_gives(self, expected, *arguments):
        for ranks, layout in LAYOUTS:
            self.assertTrue(self.output("stream", *arguments, *layout, ranks=ranks) == expected)

    def test_a_mapper_alone_keeps_the_order(self):
        self.assert_gives(self.pipeline(WORDS), self.text, "--mapper", WORDS)

    def test_reducers_get_sorted_keys_with_ties_in_order(self):
        self.assert_gives(self.pipeline(WORDS, SORT), self.text, "--mapper", WORDS, "--reducer=cat")

    def test_a_combiner_changes_no_sum(self):
        scripts = ["--mapper", WORDS, "--combiner", SUMS, "--reducer", SUMS, "--reducers=5"]
        self.assert_gives(self.pipeline(WORDS, SORT, SUMS), self.text, *scripts)

    def test_stretches_depend_on_no_ranks_or_threads(self):
        job = ["stream", self.text, "--mapper", WORDS + "; echo end", "--reducer=wc -l"]
        counts = self.output(*job, "--threads=1")
        self.assertGreater(len(counts.split()), 1)
        self.assertEqual(self.output(*job, "--threads=2", "--memory=4M", ranks=3), counts)
        self.assertEqual(int(self.output(*job, "--reducers=1")), sum(map(int, counts.split())))

    def test_files_are_skipped_into_and_named(self):
        self.file("in/a b.txt", "head\r\n1\r\n\r\n2")
        self.file("in/b.txt.gz", gzip.compress(b"head\n3\n"))
        self.file("in/c.txt", "")
        mapper = '--mapper=sed "s|^|$mapreduce_map_input_file:|"'
        self.assertEqual(
            self.output("stream", "in", "--skip=1", mapper, cwd=self.folder),
            "in/a b.txt:1\nin/a b.txt:\nin/a b.txt:2\nin/b.txt.gz:3\n",
        )

    def test_any_bytes_pass(self):
        result, scripts = self.folder / "result.csv", ["--mapper=cat", "--reducer=cat"]
        self.output("stream", self.file("latin.txt", b"\xe9\t1\na\0b\n"), *scripts, "-o", result)
        self.assertEqual(result.read_bytes(), b"a\0b\n\xe9\t1\n")

    def test_counters_and_messages(self):
        mapper = """awk '!NF { print "reporter:counter:text,empty lines,1" > "/dev/stderr" }'"""
        scripts = ["--mapper", mapper + "; echo reporter:status:x >&2; echo a", "--split-size=90K"]
        result = cli.run("stream", self.text, *scripts, "--reducer=echo careful >&2", ranks=2)
        self.assertIn("\ntext.empty lines = 2500\n", result.stderr)
        self.assertEqual((result.stderr.count("careful"), result.stderr.count("reporter")), (1, 0))

    def test_a_script_may_stop_reading(self):
        self.assertEqual(self.output("stream", self.text, "--mapper=true"), "")
        self.assertEqual(self.output("stream", self.text, "--mapper=exec cat >/dev/null 2>&1"), "")

    def test_a_failure_ends_the_job_with_its_message(self):
        result = self.folder / "result.txt"
        for role, script, cause in (
            ("mapper", "cat; echo no model >&2; exit 3", "status 3 on lines of .*\n  no model\n"),
            ("mapper", "(while kill -0 $PPID; do sleep 0.1; done) & exit 3", "status 3"),
            ("reducer", "kill -9 $$", "was ended by signal 9"),
            ("reducer", "no-such-program", "status 127\n.*not found"),
        ):
            scripts = {"mapper": "cat", role: script}
            options = [f"--{name}={command}" for name, command in scripts.items()]
            message = self.error("stream", self.text, *options, "-o", result, ranks=2)
            self.assertRegex(message, f"^quern: the {role} .*{cause}")
            self.assertEqual(message.count("quern:"), 1)
            self.assertFalse(result.exists())

    def test_an_edited_script_does_not_resume(self):
        script = self.file("my map.sh", "cat >/dev/null; echo >>runs; test $(wc -l <runs) -lt 20")
        saving = ["--checkpoint=saved", "--checkpoint-every=0", "--split-size=1K", "--threads=1"]
        job = ["stream", self.text, "--mapper=sh 'my map.sh'", *saving]
        self.assertIn("status 1", self.error(*job, cwd=self.folder))
        script.write_text("cat")
        self.assertIn("only now: my map.sh of the mapper", self.error(*job, cwd=self.folder))

    def test_a_script_outlives_the_signal_to_save(self):
        self.assertEqual(
            self.output("stream", self.file("a", "a\n"), "--mapper=kill -USR1 $$; cat"), "a\n"
        )

    def test_a_script_is_no_rank(self):
        mapper = f"--mapper={shlex.quote(cli.QUERN)} sql 'select 7 as n' --quiet"
        self.assertEqual(self.output("stream", self.file("a", "a\n"), mapper, ranks=2), "n\n7\n")

    def test_the_yearly_scripts(self):
        prices = self.folder / "prices.csv"
        self.output("generate", "prices", "--symbols=9", "--days=700", "-o", prices)
        scripts = ["--mapper=awk -f yearly_map.awk", "--reducer=awk -f yearly_reduce.awk"]
        lines = self.output("stream", prices, "--skip=1", *scripts, cwd=manual.ROOT / "examples")
        theirs, ours = (
            sorted([row[0], *(round(Decimal(value), 2) for value in row[1:6])] for row in rows)
            for rows in (
                csv.reader(io.StringIO(lines)),
                list(csv.reader(io.StringIO(self.output("yearly", prices))))[1:],
            )
        )
        self.assertEqual(theirs, ours)


class PlainText(cli.TestCase):
    def test_lines(self):
        text = self.file("a.txt", '\ufeffa,"b\n\n c\r\nd')
        query = ["query", text, "--input-format=lines", "--output-format=lines"]
        for size in (1, 3, 100):
            self.assertEqual(self.output(*query, f"--split-size={size}"), 'a,"b\n\n c\nd\n')
        text.write_bytes(b"a\n\xe9\n")
        self.assertIn("a.txt:2: the text is not UTF-8", self.error(*query))
        self.assertEqual(self.output(*query, "--encoding=CP1252"), "a\né\n")

    def test_whole_files(self):
        self.file("in/a", "one\ntwo\n")
        self.file("in/b", "")
        self.file("in/c.gz", gzip.compress(b"three"))
        query = ["query", "in", "--input-format=files"]
        for ranks in (None, 2):
            rows = csv.reader(io.StringIO(self.output(*query, cwd=self.folder, ranks=ranks)))
            expected = [["in/a", "one\ntwo\n"], ["in/b", ""], ["in/c.gz", "three"]]
            self.assertEqual(list(rows), [["path", "content"], *expected])
        message = self.error(*query, "--max-row-size=6", cwd=self.folder)
        self.assertIn("in/a: the file is longer than the limit", message)

    def test_one_file_for_each_key(self):
        names = {"../x": "%2E.%2Fx", "_a": "%5Fa", "KO": "KO"}
        rows = [(key, n) for n in range(20_000) for key in names]
        text = self.file("rows.csv", "key,n\n" + "".join(f"{key},{n}\n" for key, n in rows))
        for ranks, kind in ((None, "csv"), (3, "csv.gz"), (2, "parquet")):
            out = self.folder / f"out.{kind}"
            self.output("query", text, "--file-per=key", "--memory=1M", "-o", out, ranks=ranks)
            self.assertEqual(len(list(out.iterdir())), len(names))
            for key, name in names.items():
                expected = "key,n\n" + "".join(f"{key},{n}\n" for n in range(20_000))
                self.assertTrue(self.output("query", out / f"{name}.{kind}") == expected)
