"""Bloomberg Data License replies."""

from support import cli

SNAPSHOT = """START-OF-FILE
PROGRAMNAME=getdata
# a comment
START-OF-FIELDS
NAME
PX_LAST
MATURITY
END-OF-FIELDS
TIMESTARTED=Mon May  6 18:00:00 EDT 2024
START-OF-DATA
AAA US Equity|0|3| "A" Co, Inc |12.5|N.A.|
BBB Corp|0|3|N.D.|FLD UNKNOWN|03/04/2030|
CCC Equity|10|3| | | |
END-OF-DATA
TIMEFINISHED=Mon May  6 18:00:01 EDT 2024
END-OF-FILE
"""
ROWS = """security,return_code,NAME,PX_LAST,MATURITY
AAA US Equity,0,\"""A"" Co, Inc",12.5,
BBB Corp,0,,,2030-03-04
CCC Equity,10,,,
"""


def history(days):
    lines = ["START-OF-FILE", "PROGRAMNAME=gethistory", "START-OF-DATA"]
    rows = ["security,field,date,value"]
    for security, field in (("A Equity", "PX_LAST"), ("A Equity", "PX_VOLUME"), ("B", "PX_LAST")):
        lines.append(f"START SECURITY|{security}|{field}|")
        for day in range(1, days + 1):
            lines.append(f"{security}|01/{day:02}/2024|{day}.5|")
            rows.append(f"{security},{field},2024-01-{day:02},{day}.5")
        lines.append(f"END SECURITY|{security}|{field}|0|")
    return "\n".join([*lines, "END-OF-DATA", "END-OF-FILE", ""]), "\n".join([*rows, ""])


class Replies(cli.TestCase):
    def query(self, reply, *options):
        return ["query", self.file("reply.out", reply), "--dialect=bpipe", *options]

    def test_a_snapshot(self):
        self.assertEqual(self.output(*self.query(SNAPSHOT)), ROWS)
        self.assertEqual(self.output(*self.query(SNAPSHOT.replace("\n", "\r\n"))), ROWS)

    def test_a_history_on_any_layout(self):
        reply, rows = history(12)
        self.assertEqual(self.output(*self.query(reply)), rows)
        self.assertEqual(self.output(*self.query(reply, "--split-size=40"), ranks=2), rows)

    def test_a_reply_that_is_cut_off_anywhere_is_an_error(self):
        for reply in (SNAPSHOT, history(1)[0]):
            for end in range(5, reply.index("END-OF-DATA") + 11, 9):
                self.assertIn("reply.out", self.error(*self.query(reply[:end])))

    def test_a_bad_row_has_its_line(self):
        short = SNAPSHOT.replace("N.D.|FLD UNKNOWN|", "")
        self.assertIn("reply.out:12: ", self.error(*self.query(short)))
        rows = self.output(*self.query(short, "--rejects", self.folder / "bad.csv"))
        self.assertEqual([row[:3] for row in rows.splitlines()], ["sec", "AAA", "CCC"])

    def test_without_the_dialect_the_error_names_it(self):
        self.assertIn("--dialect bpipe", self.error("query", self.file("reply.out", SNAPSHOT)))
