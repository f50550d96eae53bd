"""Draws with the real gnuplot, and reads the pictures back as SVG."""

import csv
import io
from xml.etree import ElementTree

from support import cli

JOBS = [["yearly"], ["changes"], ["moving", "--window", 5], ["bars", "--every", "1w"], ["risk"]]
HEADER = ["symbol", "date", "open", "high", "low", "close", "volume"]


class Plots(cli.TestCase):
    def prices(self, symbols, days):
        return self.file(
            "prices.csv", self.output("generate", "prices", "--symbols", symbols, "--days", days)
        )

    def texts(self, *arguments, name="plot.svg", **options):
        self.output(*arguments, "--plot", name, cwd=self.folder, **options)
        picture = ElementTree.parse(self.folder / name)
        return ["".join(text.itertext()).strip() for text in picture.iterfind(".//{*}text")]

    def test_a_plot_changes_no_result_and_is_the_same_on_ranks(self):
        prices = self.prices(3, 300)
        for job in JOBS:
            plotted = self.output(*job, prices, "--plot", self.folder / "alone.svg")
            self.assertEqual(plotted, self.output(*job, prices))
            self.texts(*job, prices, "--memory", "64K", "--split-size", 999, ranks=2)
            self.assertEqual(*((self.folder / n).read_text() for n in ("alone.svg", "plot.svg")))

    def test_a_subset_is_named(self):
        prices = self.prices(30, 1600)
        texts = " ".join(self.texts("changes", prices))
        self.assertIn("12 of 30 symbols", texts)
        self.assertIn("extreme of up to 2 rows", texts)
        self.assertIn("the last 120 bars", " ".join(self.texts("bars", prices, "--every", "1d")))

    def test_symbols_and_paths_stay_text(self):
        symbols = ["'; print 1 #", "`touch ran`", 'a_b^c@d"\\', "<b>&amp;</b>"]
        text = io.StringIO()
        days = [(f"2024-05-0{day}", 5, 9, 1, 2 + day % 3, 10) for day in range(1, 9)]
        csv.writer(text).writerows([HEADER, *([s, *day] for s in symbols for day in days)])
        prices = self.file("prices.csv", text.getvalue())
        for job in JOBS[:4]:
            self.assertLessEqual(
                set(symbols), set(self.texts(*job, prices, name="|touch ran '.svg"))
            )
        self.assertFalse((self.folder / "ran").exists())

    def test_results_with_one_row_or_none_are_drawn(self):
        for rows in ("", "A,2024-05-06,1,1,1,1,\n"):
            prices = self.file("prices.csv", ",".join(HEADER) + "\n" + rows)
            for job in JOBS:
                is_drawn = rows and job != ["risk"]
                self.assertIn(
                    "A" if is_drawn else "the result has nothing to draw", self.texts(*job, prices)
                )

    def test_each_format(self):
        for name, start in (("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")):
            self.output("risk", self.prices(3, 9), "--plot", self.folder / name)
            self.assertEqual((self.folder / name).read_bytes()[:4], start)

    def test_without_gnuplot_the_result_is_written(self):
        prices, result = self.prices(1, 9), self.folder / "result.csv"
        arguments = ["risk", prices, "-o", result, "--plot", self.folder / "a.png"]
        self.assertIn("gnuplot-nox", self.error(*arguments, env={"PATH": str(self.folder)}))
        self.assertEqual(result.read_text(), self.output("risk", prices))
        self.assertEqual(sorted(self.folder.iterdir()), [prices, result])
