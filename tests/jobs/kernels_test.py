"""Every instruction set gives the same bytes."""

from support import cli


class Kernels(cli.TestCase):
    def test_each_set_agrees_with_the_best(self):
        prices = self.folder / "prices.csv"
        self.output(
            "generate", "prices", "--symbols=99", "--days=300", "--order=date", "-o", prices
        )
        message = self.error("yearly", prices, status=2, env={"QUERN_KERNELS": "none"})
        names = message.split("this CPU has")[1].split()
        self.assertGreater(len(names), 1)
        for job in (["yearly"], ["changes"], ["query", "--select=median(close), sum(1 / low)"]):
            expected = self.output(*job, prices)
            for name in names:
                result = self.output(*job, prices, env={"QUERN_KERNELS": name})
                self.assertTrue(result == expected, (job, name))
