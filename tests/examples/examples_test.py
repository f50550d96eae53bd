"""Builds the examples and the tutorial against the installed package, and runs them."""

import csv
import io
import itertools
import random
import re
import shlex
import struct
import subprocess
import tempfile
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

from support import cli, databases, manual


class Analyses(manual.TestCase):
    def test_each_prints_the_output_beside_it(self):
        scripts = sorted((manual.ROOT / "examples" / "analyses").glob("*.sh"))
        self.assertEqual(len(scripts), 6)
        for script in scripts:
            result = self.shell(shlex.quote(str(script)))
            self.assertEqual(result.stdout, script.with_suffix(".out").read_text(), result.stderr)


class Examples(manual.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="quern-examples-")
        cls.addClassCleanup(folder.cleanup)
        cls.prefix = f"{folder.name}/prefix"
        cls.built = f"{folder.name}/build"
        source = manual.ROOT / "examples"
        for command in (
            ["--install", Path(cli.QUERN).parent, "--prefix", cls.prefix],
            ["-S", source, "-B", cls.built, f"-DCMAKE_PREFIX_PATH={cls.prefix}"],
            ["--build", cls.built, "--parallel", "2"],
        ):
            subprocess.run(["cmake", *command], check=True, stdout=subprocess.DEVNULL)

    def run_example(self, command):
        alone = self.shell(f"{self.built}/{command}")
        self.assertEqual(alone.returncode, 0, alone.stderr)
        launcher = "mpirun -n 3 --oversubscribe --bind-to none"
        self.assertEqual(self.shell(f"{launcher} {self.built}/{command}").stdout, alone.stdout)
        return list(csv.reader(io.StringIO(alone.stdout)))[1:]

    def prices(self):
        text = self.output("generate", "prices", "--symbols", 9, "--days", 700, "--order", "date")
        self.file("prices.csv", text)
        series = defaultdict(list)
        for row in csv.DictReader(io.StringIO(text)):
            series[row["symbol"]].append(row)
        return dict(sorted(series.items()))

    def test_the_man_page_and_completion_are_installed(self):
        page = Path(self.prefix, "share/man/man1/quern.1").read_text()
        self.assertIn(r"\-\-checkpoint DIR", page)
        for typed, expected in {
            "ye": "yearly",
            "table com": "compact",
            "yearly a.csv --thr": "--threads",
            "yearly a": "",
        }.items():
            words = typed.split()
            result = self.shell(f"""source {self.prefix}/share/bash-completion/completions/quern
                COMP_WORDS=(quern {typed}) COMP_CWORD={len(words)}
                _quern quern {words[-1]}; echo "${{COMPREPLY[@]}}" """)
            self.assertEqual(result.stdout, expected + "\n")

    def test_one_symbol(self):
        symbol, rows = self.prices().popitem()
        expected = [[symbol, row["date"], row["close"]] for row in rows]
        self.assertEqual(self.run_example(f"one_symbol prices.csv {symbol}"), expected)

    def test_rising_streak(self):
        expected = []
        for symbol, rows in self.prices().items():
            moves = "".join(
                "+" if float(b["close"]) > float(a["close"]) else " "
                for a, b in itertools.pairwise(rows)
            )
            longest = max(re.finditer(r"\++", moves), key=lambda run: len(run[0]))
            expected.append([symbol, str(len(longest[0])), rows[longest.end()]["date"]])
        self.assertEqual(self.run_example("rising_streak prices.csv"), expected)

    def test_yearly(self):
        expected = []
        for symbol, rows in self.prices().items():
            for year, group in itertools.groupby(rows, lambda row: row["date"][:4]):
                days = list(group)
                opens, closes = (sum(Decimal(d[name]) for d in days) for name in ("open", "close"))
                expected.append([symbol, int(year), len(days), opens, closes, closes - opens])
        rows = self.run_example("yearly_map_reduce prices.csv")
        self.assertEqual([[row[0], *map(Decimal, row[1:])] for row in rows], expected)

    def test_word_count(self):
        text = "\n".join(f"Line {i % 97}: the (w{i * i % 1009}) end." for i in range(20_000))
        self.file("text.txt", text)
        counts = sorted(Counter(re.findall(r"\w+", text)).items(), key=lambda c: (-c[1], c[0]))
        expected = [[word, str(count)] for word, count in counts]
        self.assertEqual(self.run_example("word_count - text.txt"), expected)
        self.assertEqual(self.shell(f"{self.built}/word_count - text.txt").stderr, "100000 words\n")

    def test_inverted_index(self):
        files = {f"docs/{n:02}.txt": [f"w{n * i % 31}" for i in range(n)] for n in range(20)}
        for name, words in files.items():
            self.file(name, ",\n".join(words))
        expected = [
            [word, " ".join(name for name, words in files.items() if word in words)]
            for word in sorted({word for words in files.values() for word in words})
        ]
        self.assertEqual(self.run_example("inverted_index docs"), expected)

    def test_tera_sort(self):
        rows = [(key, int(number)) for key, number, _ in self.run_example("tera_sort 30000 -")]
        self.assertEqual(rows, sorted(rows))
        self.assertEqual(sorted(number for _, number in rows), list(range(30_000)))
        self.assertEqual(len({key[0] for key, _ in rows}), 26)

    def test_page_rank(self):
        links = [(n % 40, n * n % 53) for n in range(300)]
        self.file("links.csv", "source,target\n" + "".join(f"{a},{b}\n" for a, b in links))
        pages = sorted({page for link in links for page in link})
        outgoing = Counter(source for source, _ in links)
        scores = dict.fromkeys(pages, 1 / len(pages))
        for _ in range(12):
            lost = sum(scores[page] for page in pages if page not in outgoing)
            before, scores = scores, dict.fromkeys(pages, (0.15 + 0.85 * lost) / len(pages))
            for source, target in links:
                scores[target] += 0.85 * before[source] / outgoing[source]
        rows = self.run_example("page_rank links.csv 12")
        self.assertEqual([int(page) for page, _ in rows], pages)
        for page, score in rows:
            self.assertAlmostEqual(float(score), scores[int(page)], 12)

    def test_k_means(self):
        chance = random.Random(4)
        points = [complex(chance.gauss(n % 3 * 4, 2), chance.gauss(n % 2, 1)) for n in range(3000)]
        self.file("points.csv", "x,y\n" + "".join(f"{p.real},{p.imag}\n" for p in points))
        centres = points[:3]
        for _ in range(6):
            members = [[] for _ in centres]
            for point in points:
                distances = [abs(point - centre) for centre in centres]
                members[distances.index(min(distances))].append(point)
            centres = [sum(own) / len(own) for own in members]
        for (x, y), centre in zip(self.run_example("k_means points.csv 3 6"), centres, strict=True):
            self.assertAlmostEqual(complex(float(x), float(y)), centre, 9)

    def test_tick_reader(self):
        ticks = [(34_200_000 + 1000 * i, 1025 + i, i) for i in range(3)]
        body = b"".join(struct.pack("=iii", *tick) for tick in ticks).ljust(4080, b"\0")
        pages = [struct.pack("=8siI", symbol, 19_849, 3) + body for symbol in (b"KO", b"ABCDEFGH")]
        self.file("ticks.dat", b"".join(pages))
        result = self.shell(f"{self.built}/tick_reader ticks.dat 'sqlite:t.db?table=t' table")
        self.assertEqual(result.returncode, 0, result.stderr)
        rows = [
            [symbol, f"2024-05-06 09:30:0{i}", f"10.2{5 + i}", str(i)]
            for symbol in ("KO", "ABCDEFGH")
            for i in range(3)
        ]
        self.assertEqual(databases.Sqlite(self.folder / "t.db").sql("select * from t"), rows)
        stored = self.output("query", self.folder / "table").splitlines()[1:]
        self.assertEqual([line.split(",") for line in stored], sorted(rows))

    def test_tutorial(self):
        self.follow("docs/writing-jobs.md", CMAKE_PREFIX_PATH=self.prefix)
