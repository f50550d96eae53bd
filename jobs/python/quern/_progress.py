"""How far a long job is, as a notebook or a terminal shows it."""

from __future__ import annotations

import html
import sys
from typing import Any

from quern import _settings


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Progress:
    """Of one job. It leaves nothing behind."""

    def __init__(self) -> None:
        self._line = ""
        self._output: Any = None

    def show(self, phase: str, fraction: float) -> None:
        percent = int(100 * min(max(fraction, 0), 1))
        line = f"{percent:3}% [{'#' * (percent * 30 // 100):30}] {phase}"
        if callable(_settings.shows_progress):
            _settings.shows_progress(phase, fraction)
        elif _settings.shows_progress and line != self._line:
            bar = (
                f'<progress max="100" value="{percent}"></progress> {percent}% {html.escape(phase)}'
            )
            self._draw(line, bar)

    def close(self) -> None:
        if self._line:
            self._draw("", "")

    def _draw(self, line: str, markup: str) -> None:
        self._line = line
        shown = {"text/plain": line, "text/html": markup}
        if self._output:
            self._output.update(shown, raw=True)
        elif _is_in_notebook():
            self._output = sys.modules["IPython.display"].display(shown, raw=True, display_id=True)
        elif sys.stderr and sys.stderr.isatty():
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
