"""A stock job gives the command's bytes, whatever its input is."""

import ast
import subprocess
from datetime import date
from pathlib import Path

import pandas
import pyarrow.csv
import pytest

import quern
from quern import _core
from support import cli

JOBS = {
    "yearly": ({"from_": date(2001, 1, 1), "adjusted": True}, "--from 2001-01-01 --adjusted"),
    "changes": ({"role": {"close": "open"}}, "--role close=open"),
    "moving": ({"window": 20}, "--window 20"),
    "bars": ({"every": "1mo"}, "--every 1mo"),
    "risk": ({"risk_free": 0.04}, "--risk-free 0.04"),
    "check": ({"jump": 1.02}, "--jump 1.02"),
    "returns": ({"every": "1y"}, "--every 1y"),
    "correlations": ({"min_overlap": 5}, "--min-overlap 5"),
    "portfolios": ({"signal": "close", "groups": 3}, "--signal close --groups 3"),
}
pytestmark = pytest.mark.filterwarnings("ignore:left out:quern.DataWarning")


def printed(line):
    command = [cli.QUERN, *line.split(), "--no-mpi", "--quiet"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def written(rows):
    rows.write("out.csv")
    return Path("out.csv").read_text()


@pytest.mark.parametrize("name", JOBS)
def test_a_job_on_daily_prices(prices, name):
    options, flags = JOBS[name]
    wanted = printed(f"{name} {prices} {flags}")
    with_texts = pandas.read_csv(prices, float_precision="round_trip")
    with_midnights = with_texts.assign(date=pandas.to_datetime(with_texts.date))
    opened = quern.read(prices)
    for given in (Path(prices), opened, opened.where("true"), with_texts, with_midnights):
        assert written(getattr(quern.stocks, name)(given, **options)) == wanted


def test_jobs_with_a_second_input(prices, file):
    quern.generate.trades(symbols=3, days=2).write("t.csv")
    quern.generate.quotes(symbols=3, days=2).write("q.tsv")
    quotes = quern.read("q.tsv", delimiter="\t")
    for given in ("q.tsv", quotes, quotes.to_polars()):
        assert written(quern.stocks.asof("t.csv", quotes=given)) == printed(
            "asof t.csv --quotes q.tsv"
        )
        assert written(quern.stocks.spreads("t.csv", quotes=given)) == printed(
            "spreads t.csv --quotes q.tsv"
        )
    assert written(quern.stocks.realized("t.csv", every="5m", hours="09:30-16:00")) == printed(
        "realized t.csv --every 5m --hours 09:30-16:00"
    )
    symbol = pandas.read_csv(prices).symbol[0]
    actions = file("actions.csv", f"symbol,date,dividend\n{symbol},2001-01-03,0.1\n")
    assert written(quern.stocks.adjust(prices, actions=pandas.read_csv(actions))) == printed(
        f"adjust {prices} --actions {actions}"
    )
    assert written(quern.stocks.beta(prices, market=symbol)) == printed(
        f"beta {prices} --market {symbol}"
    )


def test_a_long_stream_of_prices(prices):
    quern.configure(memory="2M")
    stream = pyarrow.csv.open_csv(prices, pyarrow.csv.ReadOptions(block_size=10_000))
    assert written(quern.stocks.yearly(stream)) == printed(f"yearly {prices}")


def test_days_are_those_of_a_frames_own_zone():
    times = pandas.to_datetime(["2023-12-31 23:00", "2024-01-01 08:00"]).tz_localize("Asia/Tokyo")
    frame = pandas.DataFrame({"symbol": "A", "time": times, "open": 1.0, "close": 2.0})
    for given in (frame, quern.read(frame).materialize()):
        assert quern.stocks.yearly(given).to_numpy()["year"].tolist() == [2023, 2024]


def test_plots_checks_and_notes(prices):
    result = quern.stocks.yearly(prices, plot="own.svg")
    assert "symbol = symbol" in result.notes[0]
    printed(f"yearly {prices} --plot theirs{quern.rank()}.svg")
    assert Path("own.svg").read_bytes() == Path(f"theirs{quern.rank()}.svg").read_bytes()
    picture = quern.stocks.risk(prices).plot()
    assert quern.rank() != 0 or picture._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(quern.Error, match="jumps"):
        quern.stocks.check(prices, jump=1.001, fail="jumps")
    with pytest.warns(quern.DataWarning, match="no row was kept; check from_="):
        quern.stocks.yearly(prices, from_="2090-01-01").to_arrow()


def test_the_stubs_have_the_catalogs_options():
    stub = ast.parse(Path(quern.__file__).with_name("_keywords.pyi").read_text())
    keys = {"TypedDict": set()}
    for each in stub.body:
        if isinstance(each, ast.ClassDef):
            own = {line.target.id for line in each.body if isinstance(line, ast.AnnAssign)}
            keys[each.name] = own.union(*(keys[base.id] for base in each.bases))
    calls = {name.title(): [name] for name in [*quern.stocks.__all__, "read", "stream", "table"]}
    calls |= {
        "Write": ["write", "checkpoint"],
        "Import": ["import", "checkpoint"],
        "Generate": ["generate prices"],
    }
    for name, groups in calls.items():
        assert keys[name] == {
            option[0] for group in groups for option in _core.help_of(group)[1]
        } - {"into"}
    listed = subprocess.run(
        [cli.QUERN, "--no-mpi", "--help"], capture_output=True, text=True, check=True
    ).stdout
    commands = [
        line.split()[0]
        for line in listed.split("Commands:\n")[1].split("  query ")[0].splitlines()
        if line[2] != " "
    ]
    assert sorted(commands) == quern.stocks.__all__
