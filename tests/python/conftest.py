"""The tests of this folder run on threads, and those not marked `alone` on 3 ranks too, in step."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

import quern


def meet() -> None:
    quern.sql("select 1").materialize()


@pytest.fixture(autouse=True)
def folder(monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """The current one, which all ranks share."""
    quern.configure(threads=2, memory="1G", split_size="64K")
    made = (
        quern.sql("select 1 as one")
        .map(lambda _: {"path": [tempfile.mkdtemp(prefix="quern-test-")]}, {"path": "text"})
        .to_numpy()["path"][0]
    )
    monkeypatch.chdir(made)
    yield Path(made)
    meet()
    if quern.rank() == 0:
        shutil.rmtree(made)


@pytest.fixture
def file() -> Callable[[str, str], str]:
    """Writes one, once for all ranks, and gives its name."""

    def write(name: str, text: str) -> str:
        meet()
        if quern.rank() == 0:
            Path(name).write_text(text)
        meet()
        return name

    return write


@pytest.fixture
def prices() -> str:
    quern.generate.prices(symbols=12, days=600).write("prices.csv")
    return "prices.csv"
