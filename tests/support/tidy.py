"""Runs clang-tidy on C++ files, many at a time: tidy.py BUILD_FOLDER FILE...

Most of clang-tidy's time goes to the standard headers, once for each translation unit. So the files
that a unity build compiles as one unit are checked as one.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Unit:
    path: Path
    flags: tuple[str, ...]  # what it needs to parse; a header precompiled by g++ is of no use here


def read_units(build: Path) -> dict[Path, Unit]:
    """The unit of each source."""
    units: dict[Path, Unit] = {}
    entries = json.loads((build / "compile_commands.json").read_text())
    # A public header may need a library that the sources nearest to it do not.
    libraries = {
        path for each in entries for path in re.findall(r"-isystem (\S+)", each["command"])
    }
    for entry in entries:
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags = tuple(word for word in words if re.match("-(D|I|isystem|std=|fopenmp)", word))
        flags += tuple(f"-isystem{path}" for path in sorted(libraries))
        unit = Unit(Path(entry["file"]).resolve(), flags)
        united = re.findall(r'^#include "(/.+\.cpp)"', unit.path.read_text(), re.M)
        units |= {Path(source).resolve(): unit for source in united or [unit.path]}
    return units


def unit_of(file: Path, units: dict[Path, Unit]) -> Unit:
    """A header joins the nearest source. A source that the build leaves out borrows its flags."""
    if file in units:
        return units[file]
    nearest = units[max(units, key=lambda source: len(os.path.commonpath([source, file])))]
    return nearest if file.suffix == ".h" else Unit(file, nearest.flags)


def is_clean(unit: Unit, files: list[Path]) -> bool:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as source:
        source.writelines(f'#include "{file}"  // NOLINT\n' for file in files)
        source.flush()
        command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        command += [f"--header-filter=^{re.escape(str(ROOT))}/", source.name, "--", *unit.flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main(build: str, *names: str) -> int:
    units = read_units(Path(build))
    files: dict[Unit, list[Path]] = {}
    for file in sorted(Path(name).resolve() for name in names):
        files.setdefault(unit_of(file, units), []).append(file)
    print(f"{len(names)} files in {len(files)} units", flush=True)
    largest_first = sorted(files, key=lambda unit: -len(files[unit]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: is_clean(unit, files[unit]), largest_first))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
