"""Branch coverage of the tests that `explore` and Pynguin write for published classes, in equal time.

Each tool gets the same seconds to search. coverage.py then runs the written tests with pytest, and counts the branches
inside the class. Pynguin takes a module, so each class is most of its module. Both tools run the classes with invented
arguments, in a scratch folder. It needs pip.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TOOLS = ["pynguin==0.48.0", "coverage==7.18.1", "pytest==8.4.2"]
CLASSES = {
    "ordered_set.OrderedSet": "ordered-set==4.1.0",
    "semver.version.Version": "semver==3.2.2",
    "intervaltree.intervaltree.IntervalTree": "intervaltree==3.2.1",
    "sortedcontainers.sortedset.SortedSet": "sortedcontainers==2.4.0",
    "collections_extended.range_map.RangeMap": "collections-extended==2.0.2",
    "portion.interval.Interval": "portion==2.6.4",
}
SEARCHES = ["pertinent", "RANDOM", "DYNAMOSA"]


def install(home: Path) -> None:
    if not (home / "packages").exists():
        subprocess.run([sys.executable, "-m", "venv", home / "tools"], check=True)
        pip = [str(home / "tools/bin/pip"), "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, *TOOLS], check=True)
        subprocess.run([*pip, "--target", str(home / "packages"), *CLASSES.values()], check=True)


def command(search: str, binary: Path, home: Path, name: str, seconds: int, seed: int) -> list[str]:
    python, packages = str(home / "tools/bin/python"), str(home / "packages")
    if search == "pertinent":
        flags = ["--language", "python", "--executable", python, "--path", packages, "--seconds", str(seconds)]
        return [str(binary), "explore", name, *flags, "--seed", str(seed), "-o", "test_explored.py"]
    flags = ["--project-path", packages, "--module-name", name.rpartition(".")[0], "--output-path", "."]
    # Its default assertions come of mutation analysis, which takes minutes and adds no coverage.
    flags += ["--maximum-search-time", str(seconds), "--assertion-generation", "SIMPLE", "--seed", str(seed)]
    return [python, "-m", "pynguin", *flags, "--algorithm", search]


def coverage(search: str, binary: Path, home: Path, name: str, seconds: int, seed: int) -> float | None:
    """`None` if no test was written."""
    environment = {
        **os.environ,
        "PYTHONPATH": str(home / "packages"),
        "PYNGUIN_DANGER_AWARE": "1",
        "PYTHONHASHSEED": "0",
    }
    (module, _, short), python = name.rpartition("."), str(home / "tools/bin/python")
    with tempfile.TemporaryDirectory() as folder:

        def run(words: list[str]) -> None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                subprocess.run(
                    words, cwd=folder, env=environment, capture_output=True, check=False, timeout=20 * seconds + 60
                )

        run(command(search, binary, home, name, seconds, seed))
        if not any(Path(folder).glob("test_*.py")):
            return None
        stem = home / "packages" / module.replace(".", "/")
        file = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        run([python, "-m", "coverage", "run", "--branch", f"--include={file}", "-m", "pytest", "-q", "--tb=no"])
        run([python, "-m", "coverage", "json"])
        (measured,) = json.loads(Path(folder, "coverage.json").read_text())["files"].values()
    summary = measured["classes"][short]["summary"]
    return float(summary["covered_branches"] / summary["num_branches"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=SEARCHES)
    parser.add_argument("--home", type=Path, default=Path(__file__).resolve().parent.parent / "target/exploring")
    arguments = parser.parse_args()
    binary, home = arguments.binary.resolve(), arguments.home.resolve()
    install(home)
    means: dict[str, list[float]] = {search: [] for search in arguments.searches}
    print("| Class |", " | ".join(means), "|")
    for name in CLASSES:
        cells = []
        for search, column in means.items():
            runs = [
                coverage(search, binary, home, name, arguments.seconds, seed + 1) for seed in range(arguments.seeds)
            ]
            # A run that wrote nothing is counted apart, so that a tool's crash does not flatter the other.
            written = [own for own in runs if own is not None] or [0.0]
            column.append(statistics.mean(written))
            failed = f" ({runs.count(None)} wrote nothing)" if None in runs else ""
            cells.append(f"{column[-1]:.0%}{failed}")
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)
    print("| Mean |", " | ".join(f"{statistics.mean(column):.0%}" for column in means.values()), "|")


if __name__ == "__main__":
    main()
