"""Compares the full suite of a subclass with the one that `--parent` leaves, on the mutants of the subclass's own code.

Each suite is selected on the mutated copy, since `--parent` reads the source. As a control, the full plan also runs
with only as many calls as the reduced suite makes. It is an error if the full suite alone kills a mutant.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from mutants import mutants

PROJECT = Path(__file__).resolve().parent.parent / "examples" / "phone-line"
PARENT = "Line"


class Child(NamedTuple):
    name: str
    file: str
    focus: tuple[str, ...]


CHILDREN = (
    Child("RoamingLine", "roaming.py", ("--focus", "RoamingLine")),
    Child("MeteredLine", "metered.py", ("--focus", PARENT, "--implementation", "metered.MeteredLine")),
)


class Run(NamedTuple):
    has_failed: bool
    calls: int


class Score(NamedTuple):
    calls: int
    killed: set[str]


def run(binary: Path, child: Child, source: str, options: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        ignored = shutil.ignore_patterns("__pycache__", ".pertinent")
        folder = shutil.copytree(PROJECT, Path(scratch, "copy"), ignore=ignored)
        (folder / child.file).write_text(source)
        arguments = [*child.focus, *options, "--no-shrink", "--format", "json"]
        done = subprocess.run([binary, "test", folder, *arguments], capture_output=True, text=True, check=False)
    report = json.loads(done.stdout)
    # A mutant that leaves an attribute undefined can be reported as a wrong set-up, which rejects it too.
    # An undecided run, such as one in which every test was dropped, does not.
    return Run(done.returncode in (1, 2), report.get("calls", 0))


def score(binary: Path, child: Child, sources: dict[str, str], options: list[str]) -> Score:
    """The calls that a suite makes on the original, and the mutants that it kills."""
    original = run(binary, child, (PROJECT / child.file).read_text(), options)
    if original.has_failed:
        sys.exit(f"{child.name}: false alarm on the original with {' '.join(options)}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = pool.map(lambda source: run(binary, child, source, options), sources.values())
        return Score(original.calls, {name for name, outcome in zip(sources, runs) if outcome.has_failed})


def compare(binary: Path, child: Child, calls: int, seed: int) -> int:
    """Prints how each suite does, and gives the number of mutants that only the full one kills."""
    sources = mutants((PROJECT / child.file).read_text())
    plan = ["--seed", str(seed), "--max-calls"]
    full = score(binary, child, sources, [*plan, str(calls)])
    reduced = score(binary, child, sources, [*plan, str(calls), "--parent", PARENT])
    control = score(binary, child, sources, [*plan, str(reduced.calls)])
    suites = {"full": full, "reduced": reduced, "control": control}
    cells = [f"{name} {len(suite.killed)}/{len(sources)} in {suite.calls} calls" for name, suite in suites.items()]
    print(f"{child.name}, seed {seed}: {', '.join(cells)}")
    for mutant in sources:
        if missed_by := [name for name, suite in suites.items() if mutant not in suite.killed]:
            print(f"  survives {', '.join(missed_by)}: {mutant}")
    sys.stdout.flush()
    return len(full.killed - reduced.killed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--calls", type=int, default=3000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    binary, seeds = arguments.binary.resolve(), range(1, arguments.seeds + 1)
    lost = sum(compare(binary, child, arguments.calls, seed) for child in CHILDREN for seed in seeds)
    print(f"killed by the full suite alone: {lost}")
    sys.exit(lost > 0)


if __name__ == "__main__":
    main()
