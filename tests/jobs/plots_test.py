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

    def symbol_file(self, symbol):
        days = "".join(f"{symbol},2024-05-0{day},5,9,1,{2 + day % 3},10\n" for day in range(1, 9))
        return self.file("prices.csv", ",".join(HEADER) + "\n" + days)

    def test_no_symbol_spoils_an_svg(self):
        for symbol, shown in [
            ("a\uffffb\ufffe", "a<U+FFFF>b<U+FFFE>"),
            ("a\x01\x0bb", r"a\x01\x0bb"),
            *(
                (same, same)
                for same in ("a]]>b", "#12", "&#x0;&#1;", r"a\U+FFFF", "\u0e01\U0001f600")
            ),
        ]:
            for job in (["changes"], ["risk"]):
                self.assertIn(shown, self.texts(*job, self.symbol_file(symbol)))

    def test_a_character_that_no_font_has_is_spelt_out(self):
        def picture(symbol):
            self.output("changes", self.symbol_file(symbol), "--plot", self.folder / "a.png")
            return (self.folder / "a.png").read_bytes()

        self.assertTrue(picture("a\U000dfffd") == picture("a<U+DFFFD>"))
        self.assertTrue(picture("a\u00e9") != picture("a<U+00E9>"))

    def test_with_no_font_at_all_it_says_so(self):
        env = {"FONTCONFIG_FILE": str(self.file("fonts.conf", "<fontconfig/>"))}
        arguments = ["changes", self.symbol_file("A"), "--plot", self.folder / "a.pdf"]
        self.assertIn("needs a font", self.error(*arguments, env=env))
        self.assertFalse((self.folder / "a.pdf").exists())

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
