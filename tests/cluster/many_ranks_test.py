"""On so many real ranks that sorted rows go by way of a grid, whose last row is short."""

import random
import re

from support import cli

RANKS = 27


class ManyRanks(cli.TestCase):
    def test_a_sort_sends_few_messages(self):
        chance = random.Random(1)
        rows = [(chance.randrange(3000), "x" * chance.randrange(1, 30)) for _ in range(60_000)]
        lines = [f"{key},{text}\n" for key, text in rows]
        path = self.file("rows.csv", "key,text\n" + "".join(lines))
        result = cli.run(
            "query", path, "--order-by=key desc", "--stats", "--threads=1", ranks=RANKS
        )
        lines.sort(key=lambda line: -int(line.split(",")[0]))
        self.assertTrue(result.stdout == "key,text\n" + "".join(lines), result.stderr)
        # Meetings and requests for work are over 20 for each rank. Sent directly, rows add 26.
        messages = int(re.findall(r"^sort .* ([\d,]+)$", result.stderr, re.M)[0].replace(",", ""))
        self.assertLess(messages, RANKS * 42)

    def test_series_groups_and_matches_in_many_rounds(self):
        prices = self.folder / "prices.csv"
        self.output(
            "generate", "prices", "--symbols=40", "--days=4000", "--order=date", "-o", prices
        )
        sql = f"""
            with steps as (select close, date, lag(symbol) over (partition by volume % 50
                order by close, date, symbol) as other from '{prices}')
            select a.close, count(*), min(a.other), sum(b.volume)
            from steps a asof left join '{prices}' b on a.other = b.symbol and a.close > b.open
            group by all order by 1"""
        layout = ["--memory=2M", "--threads=2", "--split-size=16K"]
        self.assertTrue(self.output("sql", sql, *layout, ranks=RANKS) == self.output("sql", sql))
