"""Counts the mutants of each subject that the default plan kills within a budget of calls.

A suite is selected once for each seed, from the specification alone. `equivalent.txt` lists the mutants that behave
as the original does, each with the reason after `#`. To fail one of those, or the original, is a false alarm.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutants import mutants

SUBJECTS = Path(__file__).resolve().parent / "subjects"


def fails(binary: Path, subject: Path, source: str, suite: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(subject, Path(scratch, "copy"), ignore=shutil.ignore_patterns("__pycache__"))
        (folder / f"{subject.name}.py").write_text(source)
        run = subprocess.run(
            [binary, "test", folder, "--suite", suite, "--no-shrink"], capture_output=True, text=True, check=False
        )
    if run.returncode not in (0, 1):
        sys.exit(run.stderr)
    return run.returncode == 1


def measure(binary: Path, subject: Path, calls: int, seed: int) -> tuple[int, list[str]]:
    """How many mutants differ from the original, and those of them that survive."""
    original = (subject / f"{subject.name}.py").read_text()
    sources = {"the original": original, **mutants(original)}
    listed = [line.split("#")[0].strip() for line in (subject / "equivalent.txt").read_text().splitlines()]
    correct = {"the original", *filter(None, listed)}
    if unknown := correct - set(sources):
        sys.exit(f"{subject.name}: no such mutant: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        suite = Path(scratch, "suite.hml")
        options = ["--seed", str(seed), "--max-calls", str(calls), "-o", str(suite)]
        subprocess.run([binary, "select", subject, *options], check=True, capture_output=True)
        verdicts = pool.map(lambda source: fails(binary, subject, source, suite), sources.values())
        failed = {name for name, has_failed in zip(sources, verdicts) if has_failed}
    if alarms := failed & correct:
        sys.exit(f"{subject.name}, seed {seed}: false alarm on {', '.join(alarms)}")
    return len(sources) - len(correct), [name for name in sources if name not in failed | correct]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("subjects", nargs="*", type=Path, default=sorted(SUBJECTS.iterdir()))
    parser.add_argument("--calls", type=int, default=3000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    alive = 0
    for subject in arguments.subjects:
        counts = []
        for seed in range(1, arguments.seeds + 1):
            tried, survivors = measure(arguments.binary.resolve(), subject.resolve(), arguments.calls, seed)
            counts.append(f"{tried - len(survivors)}/{tried}")
            alive += len(survivors)
            for name in survivors:
                print(f"  seed {seed} misses {name}")
        print(f"{subject.name:<10} killed within {arguments.calls} calls: {'  '.join(counts)}", flush=True)
    sys.exit(alive > 0)


if __name__ == "__main__":
    main()
