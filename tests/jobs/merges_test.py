"""Sorts and as-of joins, against Python's, of rows that are in order for long stretches."""

import itertools
import random

from support import cli

LAYOUTS = [
    (["--threads=1"], None),
    (["--threads=2"], None),
    (["--threads=2", "--memory=256K", "--split-size=4K"], None),
    (["--threads=1", "--memory=1M", "--split-size=16K"], 3),
]


def csv(header, rows):
    lines = (",".join("" if value is None else str(value) for value in row) for row in rows)
    return "\n".join([header, *lines]) + "\n"


class Merges(cli.TestCase):
    def expect(self, expected, *arguments):
        for options, ranks in LAYOUTS:
            self.assertTrue(self.output(*arguments, *options, ranks=ranks) == expected, options)

    def test_order_that_comes_and_goes(self):
        chance = random.Random(1)
        keys = []
        for length in (20_000, 3, 9000, 500, 15_000):
            keys += sorted(chance.choices(range(5000), k=length))
            keys += chance.choices(range(5000), k=length // 5)
        rows = [(key, number) for number, key in enumerate(keys)]
        job = ["query", self.file("rows.csv", csv("key,number", rows)), "--order-by=key"]
        self.expect(csv("key,number", sorted(rows)), *job)
        self.expect(csv("key,number", sorted(rows)[:7000]), *job, "--limit=7000")

    def test_matches_by_times_of_any_type(self):
        chance = random.Random(2)
        spellings = (lambda n: n, lambda n: n + 0.5, lambda n: f"at the time {n:04}")
        for spell, sign in itertools.product(spellings, (">=", ">")):

            def side(count, spell=spell):
                return [
                    (
                        chance.choice([None, 1, 2, 2, 2, 3 + count % 2]),
                        spell(chance.randrange(400)) if chance.randrange(20) else None,
                        number,
                        number + 0.25,
                    )
                    for number in range(count)
                ]

            left, right = side(3000), side(601)
            expected = []
            for key, time, number, part in left:
                earlier = [
                    row[1:]
                    for row in right
                    if None not in (key, time, row[1])
                    and row[0] == key
                    and (row[1] < time or (row[1] == time and sign == ">="))
                ]
                _, other, other_part = max(earlier, default=(None, None, None))
                expected.append((number, part, other, other_part))
            paths = [
                self.file(n, csv("k,t,n,x", r)) for n, r in (("a.csv", left), ("b.csv", right))
            ]
            sql = f"""select a.n, a.x, b.n as m, b.x as y from '{paths[0]}' a
                asof left join '{paths[1]}' b on a.k = b.k and a.t {sign} b.t order by a.n"""
            self.expect(csv("n,x,m,y", expected), "sql", sql)

    def test_a_fault_past_the_limit_costs_no_earlier_row(self):
        rows = [(n, n // 20, n % 3, 2**63 - 1 if n == 99_990 else 1) for n in range(100_000)]
        events = self.file("events.csv", csv("id,series,kind,amount", rows))
        kinds = self.file("kinds.csv", csv("kind,name", enumerate("abc")))
        for least in (10_000, 15_000, 70_000):
            sql = f"""select id, more, name from (
                    select id, kind, lag(id) over w as before, lag(amount) over w + 1 as more
                    from '{events}' window w as (partition by series order by id))
                join '{kinds}' using (kind) where before >= {least} limit 3"""
            expected = [(n, 2, "abc"[n % 3]) for n in range(least + 1, least + 4)]
            self.expect(csv("id,more,name", expected), "sql", sql)
