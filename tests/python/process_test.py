"""What the package does to its process, under mpirun and in a notebook."""

import doctest
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

import quern
from support import cli

pytestmark = pytest.mark.alone
ROOT = Path(__file__).resolve().parents[2]
ENDLESS = "quern.generate.prices(symbols=50_000, days=65_000)"


def command(script, ranks=None, python=sys.executable):
    Path("job.py").write_text("import quern\n" + textwrap.dedent(script))
    return [*cli.command(ranks=ranks)[:-1], python, "job.py"]


def run(script, **how):
    return subprocess.run(
        command(script, **how), capture_output=True, text=True, timeout=cli.SECONDS, check=False
    )


def output(script, **how):
    result = run(script, **how)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    "job",
    [
        f"{ENDLESS}.aggregate('max(close)').write('out.csv')",
        "quern.sql('select max(a.low * b.low) from p a, p b', p=quern.generate.prices()).show()",
        "quern.sql('select 1').map(spin, {'x': 'int64'}).to_numpy()",
        f"take({ENDLESS}.where('close < 0'))",
    ],
)
def test_ctrl_c_stops_a_job_and_leaves_the_interpreter_usable(job):
    script = f"""
        import os, signal, threading
        def spin(rows):
            while True:
                pass
        def take(rows):
            try:
                __import__("pyarrow").table(rows)
            except OSError as error:
                str(error)
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {job}
        except KeyboardInterrupt:
            print(quern.sql("select 6 * 7 as n").to_numpy()["n"], os.listdir())
    """
    assert output(script) == "[42] ['job.py']\n"


def test_a_plain_run_takes_no_signal_and_starts_no_mpi(prices):
    script = """
        import ctypes, sys
        caught = lambda: [line for line in open("/proc/self/status") if "SigCgt" in line]
        print({"numpy", "pyarrow", "pandas"} & set(sys.modules))
        import threading
        threading.Thread().start()  # The C library then takes one for itself.
        before = caught()
        def look(rows):
            assert caught() == before
            return {"low": rows["low"]}
        rows = quern.read("prices.csv").map(look, {"low": "float64"})
        rows.write("out.csv", checkpoint="saved")
        is_started = ctypes.c_int(7)
        ctypes.CDLL(quern._core.__file__).MPI_Initialized(ctypes.byref(is_started))
        print(is_started.value)
    """
    assert output(script) == "set()\n0\n"


def test_a_process_may_fork_or_end_at_any_time(prices):
    script = f"""
        import multiprocessing, pyarrow, threading, time
        def count(_):
            return quern.read("prices.csv").materialize().summary.rows_written
        quern.configure(threads=2, split_size="16K")
        lows = lambda rows: {{"x": rows["low"]}}
        endless = {ENDLESS}.map(lows, {{"x": "float64"}})
        unfinished = pyarrow.RecordBatchReader.from_stream(endless)
        unfinished.read_next_batch()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(count, range(2)))
        threading.Thread(target=endless.aggregate("sum(x)").to_numpy, daemon=True).start()
        time.sleep(0.2)
    """
    assert output(script) == "[7200, 7200]\n"


def test_threads_take_turns(prices):
    rows = quern.read(prices)
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda n: len(rows.limit(n).to_numpy()["low"]), range(0, 4000, 100))
    assert list(counts) == list(range(0, 4000, 100))


# The system's Python has the mpi4py of the system's MPI.
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", ""),
        ("from mpi4py import MPI", ""),
        ("from mpi4py import MPI", "MPI.Finalize()"),
        ("", "from mpi4py import MPI; MPI.COMM_WORLD.barrier(); MPI.Finalize()"),
    ],
)
def test_mpirun_with_or_without_mpi4py(prices, before, after):
    script = f"""
        {before}
        quern.stocks.changes("prices.csv").write("ranks.csv")
        print(quern.ranks(), end="", flush=True)
        {after}
    """
    assert output(script, ranks=3, python="/usr/bin/python3") == "333"
    assert Path("ranks.csv").read_text() == cli.run("changes", prices).stdout


def test_a_rank_that_fails_by_itself_ends_the_job(prices):
    script = """
        assert quern.rank() != 1, "only here"
        quern.read("prices.csv").to_numpy()
    """
    result = run(script, ranks=3)
    assert result.returncode == 1
    assert "only here" in result.stderr


def test_a_notebook_shows_rows_progress_and_plots(prices, monkeypatch):
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", os.getcwd())
    monkeypatch.setenv("IPYTHONDIR", os.getcwd())
    manager, client = start_new_kernel()
    shown = []

    def cell(code):
        shown.clear()
        reply = client.execute_interactive(
            code,
            output_hook=lambda message: shown.append(message["content"].get("data", {})),
            timeout=cli.SECONDS,
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return [each for each in shown if each]

    try:
        assert (
            "2000-01-03</td>"
            in cell("import quern, time; rows = quern.read('prices.csv'); rows")[0]["text/html"]
        )
        assert "image/png" in cell("quern.stocks.yearly(rows).plot()")[0]
        *bars, last = cell("""quern.configure(threads=1, split_size="4K")
slowly = lambda own: time.sleep(0.02) or {"x": own["low"]}
rows.map(slowly, {"x": "float64"}).write("out.csv");""")
        assert "<progress" in bars[0]["text/html"]
        assert last["text/html"] == ""
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_the_manuals_examples():
    page = (ROOT / "docs/python.md").read_text().replace("\n```", "\n\n```")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert (failed, tried > 10) == (0, True)
