"""Runs clang-tidy on C++ files, many at a time: tidy.py BUILD_FOLDER FILE...

Most of clang-tidy's time goes to the standard headers, once for each translation unit. So files
that are compiled alike are included into one unit. Where their private names clash, the unit does
not compile; then the files that the compiler blames move to another, and nobody has to rename.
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
FILES_IN_A_UNIT = 16

Flags = tuple[str, ...]


@dataclass
class Unit:
    flags: Flags
    files: list[Path]


def read_flags(build: Path) -> dict[Path, Flags]:
    """What each source needs in order to parse. A header precompiled by g++ is of no use here."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        command = entry["command"].replace("-isystem ", "-isystem")
        flags[Path(entry["file"]).resolve()] = tuple(
            word for word in shlex.split(command) if re.match("-(D|I|isystem|std=|fopenmp)", word)
        )
    return flags


def must_go_alone(file: Path) -> bool:
    """Highway includes such a file again for each instruction set."""
    return "foreach_target.h" in file.read_text()


def flags_of(file: Path, flags: dict[Path, Flags]) -> Flags:
    """A header, or a source that the build leaves out, borrows from the nearest source."""
    if file in flags:
        return flags[file]
    return flags[max(flags, key=lambda source: len(os.path.commonpath([source, file])))]


def plan_units(files: list[Path], flags: dict[Path, Flags]) -> list[Unit]:
    """Headers cost little beside the sources that include them, so they join the first unit."""
    units = []
    alike: dict[Flags, list[Path]] = {}
    for file in sorted(files):
        if must_go_alone(file):
            units.append(Unit(flags_of(file, flags), [file]))
        else:
            alike.setdefault(flags_of(file, flags), []).append(file)
    for shared_flags, group in alike.items():
        sources = [file for file in group if file.suffix != ".h"]
        parts = [sources[i : i + FILES_IN_A_UNIT] for i in range(0, len(sources), FILES_IN_A_UNIT)]
        parts = parts or [[]]
        parts[0] = [file for file in group if file.suffix == ".h"] + parts[0]
        units += [Unit(shared_flags, part) for part in parts]
    return units


def clang_tidy(unit: Unit, *options: str) -> subprocess.CompletedProcess[str]:
    # Only under this name does the static analyzer look into included sources.
    with tempfile.NamedTemporaryFile("w", prefix="UnifiedSource-", suffix=".cpp") as source:
        source.writelines(f'#include "{file}"  // NOLINT\n' for file in unit.files)
        source.flush()
        command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", *options]
        command += [f"--header-filter=^{re.escape(str(ROOT))}/", source.name, "--", *unit.flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def without_clashes(unit: Unit) -> list[Unit]:
    """Cuts a unit into units that compile, or that hold one file and so have a real error."""
    if len(unit.files) == 1:
        return [unit]
    # clang-tidy wants at least one check, and this one costs nothing.
    output = clang_tidy(unit, "--checks=-*,bugprone-suspicious-include").stdout
    errors = re.findall(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", output, re.M)
    if not errors:
        return [unit]
    moved = [file for file in unit.files if str(file) in errors]
    if len(moved) in (0, len(unit.files)):
        moved = unit.files[len(unit.files) // 2 :]
    kept = [file for file in unit.files if file not in moved]
    return without_clashes(Unit(unit.flags, kept)) + without_clashes(Unit(unit.flags, moved))


def is_clean(unit: Unit) -> bool:
    result = clang_tidy(unit)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main(build: str, *names: str) -> int:
    planned = plan_units([Path(name).resolve() for name in names], read_flags(Path(build)))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units = [unit for parts in pool.map(without_clashes, planned) for unit in parts]
        units.sort(key=lambda unit: len(unit.files), reverse=True)
        print(f"{len(names)} files in {len(units)} units", flush=True)
        results = list(pool.map(is_clean, units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
