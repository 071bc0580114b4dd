"""Measures what containment adds to a short run, in a project of a few files and in one of 100,000.

Each run is compared with the same one under `--unconfined`, taking turns, and the medians of the wall time are shown.
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median

from usage import measure

HERE = Path(__file__).resolve().parent
WITHOUT = HERE.parent / "crates/pertinent/tests/tools/without.py"
FILES_A_FOLDER = 100
# The wrapper starts a Python of its own, so every run has it.
SYSTEMS = {"layers": "root", "a copy": "namespaces"}


def add_files(project: Path, count: int) -> None:
    for number in range(count):
        folder = project / "data" / str(number // FILES_A_FOLDER)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text("a fixture\n")


def compare(binary: Path, project: Path, lacking: str, rounds: int) -> tuple[float, float]:
    command = [WITHOUT, lacking, binary, "test", "--max-calls", 100]
    pairs = [(measure(command, project), measure([*command, "--unconfined"], project)) for _ in range(rounds)]
    return median(contained.wall for contained, _ in pairs), median(free.wall for _, free in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    for files in (0, 1_000, 100_000):
        with tempfile.TemporaryDirectory() as scratch:
            project = shutil.copytree(HERE / "subjects/wallet", Path(scratch, "wallet"))
            add_files(project, files)
            for name, lacking in SYSTEMS.items():
                contained, free = compare(arguments.binary.resolve(), project, lacking, arguments.rounds)
                print(f"{files:>7} more files, {name}: {contained:.3f} s against {free:.3f} s, {contained / free:.2f}")


if __name__ == "__main__":
    main()
