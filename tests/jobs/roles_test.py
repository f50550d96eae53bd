"""How stock jobs find their columns."""

import re
from pathlib import Path

from support import cli

ONE_DAY = ["X,2024,1,4,5,1,25"]  # of symbol X, from an open of 4 to a close of 5


class Roles(cli.TestCase):
    def yearly(self, content: str, *options: object, name: str = "in.csv") -> list[str]:
        return self.output("yearly", self.file(name, content), *options).splitlines()[1:]

    def refusal(self, content: str, *options: object) -> str:
        return self.error("yearly", self.file("in.csv", content), *options)

    def test_names_match_whatever_their_case_spaces_and_punctuation(self) -> None:
        for header in [
            "<TICKER>,<DATE>,<OPEN>,<CLOSE>",
            "Stock Symbol,tradingDay,stock_price_open,Close/Last",
            "股票代码,日期,开盘价,收盘价",
        ]:
            self.assertEqual(self.yearly(header + "\nX,2024-01-02,4,5\n"), ONE_DAY)

    def test_the_better_name_wins_wherever_its_column_is(self) -> None:
        content = "Name,tradingDay,Last,open,close,date,ticker\nY,2023-12-29,9,4,5,2024-01-02,X\n"
        self.assertEqual(self.yearly(content), ONE_DAY)

    def test_the_manual_lists_names_in_their_order(self) -> None:
        manual = (Path(__file__).parents[2] / "docs" / "roles.md").read_text(encoding="utf-8")
        values = {"symbol": "X", "time": "2024-01-02", "open": "4", "close": "5"}
        for role, value in values.items():
            (line,) = re.findall(rf"^\| `{role}` \| (`.*`) \|$", manual, re.MULTILINE)
            names = re.findall("`(.+?)`", line)
            others = {name: text for name, text in values.items() if name != role}
            for first, name in enumerate(names):
                columns = dict.fromkeys(reversed(names[first:]), value) | others
                path = self.file("in.csv", f"{','.join(columns)}\n{','.join(columns.values())}\n")
                self.assertRegex(cli.run("yearly", path).stderr, f'{role} = "?{name}"?[,\n]')

    def test_a_tie_is_an_error_that_a_role_settles(self) -> None:
        content = "symbol,date,open,<close>,Close*\nX,2024-01-02,4,9,5\n"
        message = self.refusal(content)
        self.assertIn('"<close>", "Close*"', message)
        self.assertIn("--role close=", message)
        self.assertEqual(self.yearly(content, "--role", 'close="Close*"'), ONE_DAY)

    def test_a_tie_for_a_role_that_the_job_does_not_need_is_harmless(self) -> None:
        content = "symbol,date,open,close,Vol.,vol\nX,2024-01-02,4,5,1,2\n"
        self.assertEqual(self.yearly(content, "--where", "open > 0"), ONE_DAY)

    def test_price_is_the_close_only_beside_open_high_and_low(self) -> None:
        bar = "symbol,date,Price,open,high,low{}\nX,2024-01-02,{},4,6,3{}\n"
        self.assertEqual(self.yearly(bar.format("", 5, "")), ONE_DAY)
        self.assertEqual(self.yearly(bar.format(",close", 9, ",5")), ONE_DAY)
        self.assertIn("--role close=", self.refusal("symbol,date,Price,open\nX,2024-01-02,5,4\n"))

    def test_the_only_column_of_dates_is_the_time(self) -> None:
        self.assertEqual(self.yearly("symbol,when,open,close\nX,2024-01-02,4,5\n"), ONE_DAY)
        message = self.refusal("symbol,listed,seen,open,close\nX,1999-01-04,2024-01-02,4,5\n")
        self.assertIn('"listed", "seen"', message)

    def test_a_date_and_a_time_of_day_are_combined(self) -> None:
        rows = "X,2024-01-02,09:30:00,4,5\nX,2024-01-02,,8,8\n"
        for day in ("date", "session"):
            path = self.file("in.csv", f"symbol,{day},time,open,close\n{rows}")
            result = cli.run("yearly", path)
            self.assertEqual(result.stdout.splitlines()[1:], ONE_DAY)
            self.assertIn(f"time = {day} + time,", result.stderr)

    def test_times_of_day_alone_need_a_date(self) -> None:
        content = "symbol,Time,open,close\nX,09:30:00,4,5\n"
        role = "time=date '2024-05-06' + Time"
        self.assertIn(role, self.refusal(content))
        self.assertEqual(self.yearly(content, "--role", role), ONE_DAY)

    def test_a_date_is_refused_as_a_price(self) -> None:
        message = self.refusal("symbol,date,open,close\nX,2024-01-02,2024-01-02,5\n")
        self.assertIn('column "open" is of type date', message)

    def test_the_file_names_the_symbol_if_no_column_does(self) -> None:
        found = self.yearly("date,open,close\n2024-01-02,4,5\n", name="BRK.B.csv")
        self.assertEqual(found, ["BRK.B,2024,1,4,5,1,25"])

    def test_a_symbol_keeps_its_spelling(self) -> None:
        content = "id,date,open,close\n1.50,2024-01-02,4,5\n1E5,2024-01-02,4,5\n"
        for role in ("symbol=id", 'symbol="ID"'):
            symbols = [line.split(",")[0] for line in self.yearly(content, "--role", role)]
            self.assertEqual(symbols, ["1.50", "1E5"])

    def test_a_role_is_a_bare_name_or_an_expression(self) -> None:
        content = "date,bid,ask,End of Day (USD)\n2024-01-02,3,5,5\n"
        roles = ["--role", "symbol='X'", "--role", "open=(bid + ask) / 2", "--role"]
        self.assertEqual(self.yearly(content, *roles, "close=End of Day (USD)"), ONE_DAY)
        message = self.refusal(content, *roles, "close=End of Dai (USD)")
        self.assertIn('did you mean "End of Day (USD)"?', message)

    def test_where_sees_columns_roles_and_the_file(self) -> None:
        content = "Datum,open,Last,Vol.,note\n" + "".join(
            f"{day},4,{close},{volume},{note}\n"
            for day, close, volume, note in [
                ("2024-01-02", 5, 1, "a"),
                ("2024-01-03", 9, 1, "a"),
                ("2024-01-04", 5, 0, "a"),
                ("2024-01-05", 5, 1, "b"),
                ("2024-02-01", 5, 1, "a"),
            ]
        )
        where = "close < 6 and volume > 0 and note = 'a' and month(date) = 1"
        where += " and symbol = 'X' and file_name() = 'X.csv'"
        self.assertEqual(self.yearly(content, "--where", where, name="X.csv"), ONE_DAY)

    def test_reading_options_reach_the_reader(self) -> None:
        self.assertIn("--names", self.refusal("X,2024-01-02,4,5\n"))
        names = ["--names", "symbol,date,open,close"]
        for spelling, delimiter in [("tab", "\t"), ("\\t", "\t"), (":", ":")]:
            content = delimiter.join(["X", "2024-01-02", "4", "5\n"])
            self.assertEqual(self.yearly(content, *names, "--delimiter", spelling), ONE_DAY)
        message = self.refusal("X,2024-01-02,4.5,5\n", *names, "--type", "open=int64")
        self.assertIn("in.csv:1:", message)

    def test_a_file_with_no_header_is_not_taken_for_one_symbol_in_silence(self) -> None:
        path = self.file("in.csv", "X,2024-01-02,4,5\nY,2024-01-02,4,5\n")
        roles = ["--role=open=col2", "--role=close=col3"]
        self.assertIn("--role symbol=col0", self.error("yearly", path, *roles))
        self.assertEqual(self.output("yearly", path, *roles, "--role=symbol=col0").count("\n"), 3)

    def test_an_empty_result_names_the_filters(self) -> None:
        path = self.file("in.csv", "symbol,date,open,close\nX,2024-01-02,4,5\n")
        result = cli.run("yearly", path, "--symbols=X", "--from=2030-01-01")
        self.assertIn("no row was kept; check --symbols and --from", result.stderr)
