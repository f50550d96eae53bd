"""Help, usage errors, and what a job says on standard error."""

import contextlib
import os
import pty
import shlex
from concurrent.futures import ThreadPoolExecutor

from support import cli

PRICES = "Ticker,Date,Open,Close\nX,2024-01-02,4,5\n"
ERASE_LINE = "\r\x1b[K"

# Each follows `quern yearly` and an input that does not exist.
YEARLY_MISTAKES = {
    "--thread 2": 'did you mean "--threads"?',
    "--form=2020-01-01": 'did you mean "--from"?',
    "--threads": "--threads needs a value",
    "--threads 0": "--threads",
    "--threads -1": "--threads",
    "--threads 2x": "--threads",
    "--threads 99999": "limit",
    "--threads 1 --threads 2": "more than once",
    "--adjusted=false": "takes no value",
    "--memory 1.5G": "not a size",
    "--memory 12Q": "not a size",
    "--memory 16777216T": "not a size",
    "--split-size 0": "not a size",
    "--delimiter ab": "--delimiter",
    "--delimiter '\"'": "--delimiter",
    "--names a,,b": "item 2",
    "--type open": "NAME=TYPE",
    "--type open=money": '"money"',
    "--role shut=x": "the roles are symbol, time",
    "--role close=": "ROLE=EXPR",
    "--role close=a --role Close=b": "more than once",
    "--role 'close=(a + b'": "--role close: expected",
    "--symbols ''": "empty",
    "--from 2023-02-29": "not a date",
    "--to 1/2/2023": "not a date",
    "--from 2024-01-02 --to 2024-01-01": "is after",
    "--where 'open >'": "--where: expected",
    "--output-format xml": '"xml"',
    "-o out.xyz": '".xyz"',
}
QUERY_MISTAKES = {
    "--where 'a >'": "--where: expected",
    "--select 'a b'": "--select: expected",
    "--group-by 'a desc'": "--group-by: expected",
    "--over '(a'": "--over: expected",
    "--along 'a as b'": "--along: expected",
    "--having 'a, b'": "--having: expected",
    "--order-by 'a down'": "--order-by: expected",
    "--join b.csv --on 'a,'": "--on: expected",
    "--join b.csv --on a --how outer": "--how: a join is inner, left, right, full, semi",
    "--join b.csv --on a --right-type a": "--right-type: ",
    "--limit -1": "--limit: ",
    "--join b.csv": "--join needs --on",
    "--on a": "--on needs --join",
    "--how left": "--how needs --join",
    "--right-delimiter ';'": "--right-delimiter needs --join",
    "--right-delimeter ';'": 'did you mean "--right-delimiter"?',
    "--over a --group-by a": "exclude each other",
    "--select a --select b": "more than once",
}
OTHER_MISTAKES = {
    "": "a command is needed",
    "yearly": "needs an input",
    "yaerly in.csv": 'did you mean "yearly"?',
    "generate price": 'did you mean "generate prices"?',
    "generate": "generate prices",
    "--verison": 'did you mean "--version"?',
    "generate prices out.csv": "takes no input",
    "generate prices --order size": "symbol or date",
}


class Usage(cli.TestCase):
    def test_a_mistake_exits_2_before_any_input_is_opened(self) -> None:
        mistakes = {f"yearly none.csv {words}": text for words, text in YEARLY_MISTAKES.items()}
        mistakes |= {f"query none.csv {words}": text for words, text in QUERY_MISTAKES.items()}
        for words, text in (mistakes | OTHER_MISTAKES).items():
            with self.subTest(words):
                self.assertIn(text, self.error(*shlex.split(words), status=2, cwd=self.folder))

    def test_only_one_rank_speaks(self) -> None:
        message = self.error("yearly", "none.csv", "--to", "soon", status=2, ranks=3)
        self.assertEqual(message.count("quern: "), 1)
        self.assertRegex(self.output("--version", ranks=2), r"\Aquern \d+\.\d+\.\d+\n\Z")

    def test_two_outputs_cannot_share_a_path(self) -> None:
        path = self.file("kept.svg", "kept")
        for option in ("--rejects", "--plot"):
            twice = [option, path, "-o", path.parent / "." / path.name, "--output-format=csv"]
            self.assertIn("both name", self.error("yearly", "in.csv", *twice, status=2))
        self.assertEqual(path.read_text(), "kept")

    def test_help_takes_a_command(self) -> None:
        self.assertEqual(cli.run("help", "yearly").stdout, cli.run("yearly", "--help").stdout)
        self.assertIn("table info", self.error("table", status=2))

    def test_two_dashes_end_the_options(self) -> None:
        self.file("--quiet", PRICES)
        self.assertIn("X,2024", self.output("yearly", "--", "--quiet", cwd=self.folder))

    def test_help_fits_a_terminal_and_its_examples_are_well_formed(self) -> None:
        self.assertIn("generate prices", self.output("--help"))
        for command in (["yearly"], ["query"], ["generate", "prices"]):
            text = self.output(*command, "--help")
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            examples = text.partition("Examples:\n")[2].splitlines()
            self.assertTrue(examples)
            for example in examples:
                words = shlex.split(example.partition("quern ")[2])
                if "-o" in words:
                    words[words.index("-o") + 1] = "no-folder/out.csv"
                self.error(*words, status=1, cwd=self.folder)  # for want of its files, and not 2


class Report(cli.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.prices = self.file("prices.csv", PRICES)

    def on_terminal(self, *arguments: object, ranks: int | None = None) -> str:
        """What a terminal receives as standard output and standard error."""
        screen, terminal = pty.openpty()

        def read_screen() -> bytes:
            seen = b""
            with contextlib.suppress(OSError):  # how Linux says that the other end has closed
                while part := os.read(screen, 4096):
                    seen += part
            os.close(screen)
            return seen

        with ThreadPoolExecutor() as pool:
            reading = pool.submit(read_screen)
            try:
                streams = {"stdout": terminal, "stderr": terminal}
                cli.run(*arguments, ranks=ranks, env={"TERM": "xterm"}, **streams)
            finally:
                os.close(terminal)
            return reading.result().decode()

    def test_the_roles_and_a_summary_come_once(self) -> None:
        for ranks in (None, 2):
            roles, summary = cli.run("yearly", self.prices, ranks=ranks).stderr.splitlines()
            self.assertEqual(
                roles, "roles: symbol = Ticker, time = Date, open = Open, close = Close"
            )
            self.assertRegex(summary, r"^read 1 row \(\d+ B; .*comma.*\), wrote 1 row in [\d.]+ s$")

    def test_quiet_says_nothing(self) -> None:
        out = self.folder / "out.csv"
        self.assertEqual(self.on_terminal("yearly", self.prices, "--quiet", "-o", out), "")
        self.assertIn("X,2024", out.read_text())

    def test_stats_show_the_settings_and_each_phase(self) -> None:
        for size, shown in [("512M", "512.0 MiB"), ("3gib", "3.0 GiB"), ("2048", "2.0 KiB")]:
            stats = cli.run("yearly", self.prices, "--stats", "--threads", 3, "--memory", size)
            self.assertIn(f"1 rank, 3 threads and a memory limit of {shown}", stats.stderr)
            self.assertRegex(stats.stderr, r"\nread +[\d.]+ +1 .*\nmerge groups ")

    def test_names_cannot_control_the_terminal(self) -> None:
        path = self.file("in.csv", "symbol,date,open,close\x1b\nX,2024-01-02,4,5\n")
        message = cli.run("yearly", path, "-o", self.folder / "a\x1b[2J.csv").stderr
        self.assertNotIn("\x1b", message)
        self.assertEqual(message.count("\\x1b"), 2)

    def test_the_bar_is_erased_before_rows_and_before_an_error(self) -> None:
        bad = self.file("bad.csv", PRICES + "X,2024-01-03,4\n")
        for path, follows in [(self.prices, "symbol "), (bad, "quern: ")]:
            before, _, after = self.on_terminal("yearly", path).rpartition(ERASE_LINE)
            self.assertRegex(before, r"% \[[# ]+\] read\x1b\[K\Z")
            self.assertTrue(after.startswith(follows), after)

    def test_there_is_no_bar_under_a_launcher_or_among_rows(self) -> None:
        launched = self.on_terminal("yearly", self.prices, ranks=1)
        streamed = self.on_terminal("generate", "prices", "--days", 1)
        filtered = self.on_terminal("query", self.prices, "--where", "open > 0")
        joined = self.on_terminal("query", self.prices, "--join", self.prices, "--on", "date")
        for screen in (launched, streamed, filtered, joined):
            self.assertIn("wrote", screen)
            self.assertNotIn("% [", screen)

    def test_a_query_that_must_read_all_first_has_a_bar_until_then(self) -> None:
        for step in ("--select=sum(open)", "--group-by=date", "--over=date", "--order-by=date"):
            before, _, after = self.on_terminal("query", self.prices, step).rpartition(ERASE_LINE)
            self.assertRegex(before, r"\A(\r *\d+% \[[# ]+\] read\x1b\[K)+\Z", step)
            self.assertIn("---", after)
