"""Random SQL against SQLite, and on other layouts."""

import random

from jobs.compare_sql import compare, run_in_quern, write_tables
from jobs.random_sql import Generator, random_tables
from support import cli


class RandomSql(cli.TestCase):
    def test_queries_agree_with_sqlite(self):
        answered = 0
        for seed in range(20):
            count, differences = compare("sqlite", seed, 50, self.folder)
            answered += count - len(differences)
            differences = [each for each in differences if not each.is_past_a_limit()]
            self.assertFalse(differences, "\n".join(map(str, differences)))
        self.assertGreater(answered, 950)

    def test_no_layout_changes_a_byte(self):
        for seed in range(3):
            rng = random.Random(seed)
            options = write_tables(random_tables(rng), self.folder)
            generator = Generator(rng, is_rich=True)
            queries = [generator.query() for _ in range(40)]
            plain = run_in_quern(queries, self.folder, [*options, "--threads=1"])
            self.assertFalse([output for output in plain if output.startswith("quern:")])
            for ranks, layout in ((None, "--memory=2K"), (3, "--memory=16K")):
                more = [layout, "--split-size=20", "--threads=2"]
                other = run_in_quern(queries, self.folder, options + more, ranks)
                for query, ours, theirs in zip(queries, plain, other, strict=True):
                    self.assertEqual(ours, theirs, query)
