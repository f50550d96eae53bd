"""The benchmark must notice when answers differ."""

from answers import first_difference

from support import cli


class Answers(cli.TestCase):
    def difference(self, theirs: str, ours: str = "key,days,sum\nA,2,4\n") -> str | None:
        return first_difference(self.file("a", ours), self.file("b", theirs), {"sum": 1e-7})

    def test_spelling_and_rounding_may_differ(self) -> None:
        self.assertIsNone(self.difference("key,days,sum\nA,2.0,4.000000001\n"))

    def test_anything_else_is_a_difference(self) -> None:
        for rows in [
            *["B,2,4\n", "A,2.000000001,4\n", "A,2,4.01\n", "A,2,\n", "A,2,nan\n"],
            *["A,2\n", "", "A,2,4\nA,2,4\n"],
        ]:
            self.assertIsNotNone(self.difference("key,days,sum\n" + rows), rows)
        self.assertIsNotNone(self.difference("key,days,total\nA,2,4\n"))

    def test_two_empty_answers_prove_nothing(self) -> None:
        self.assertIsNotNone(self.difference("key\n", ours="key\n"))
