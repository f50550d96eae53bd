"""Compares two results, a row at a time, so that they may be of any size."""

import csv
from datetime import datetime
from itertools import zip_longest
from pathlib import Path


def same_time(ours: str, theirs: str) -> bool:
    """Peers differ in what they put before the hour, and in trailing zeros."""
    try:
        return datetime.fromisoformat(ours) == datetime.fromisoformat(theirs)
    except ValueError:
        return False


def same_value(ours: str, theirs: str, tolerance: float) -> bool:
    if ours == theirs:
        return True
    if ours.lstrip("-").isdigit() and theirs.lstrip("-").isdigit():
        return False  # As floats, long integers that differ could be equal.
    try:
        return abs(float(ours) - float(theirs)) <= tolerance
    except ValueError:
        return same_time(ours, theirs)


def first_difference(ours: Path, theirs: Path, tolerances: dict[str, float]) -> str | None:
    """None if the CSV files have the same header and rows, in the same order, and are not empty."""
    with (
        ours.open(encoding="utf-8", newline="") as our_file,
        theirs.open(encoding="utf-8", newline="") as their_file,
    ):
        line = 0
        allowed: list[float] = []
        for line, (a, b) in enumerate(zip_longest(csv.reader(our_file), csv.reader(their_file)), 1):
            if a is None or b is None:
                return f"only one of them has a line {line}"
            if line == 1:
                allowed = [tolerances.get(name, 0) for name in a]
            if a != b and not (len(a) == len(b) and all(map(same_value, a, b, allowed))):
                return f"line {line} is {','.join(a)} against {','.join(b)}"
    return None if line > 1 else "there are no rows"
