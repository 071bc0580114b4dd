"""Measures how often a run counts its faults rightly, and how far it shrinks them.

Each subject gets one mutant at a time, which is one fault. It then gets two at a time, in different methods that
are not the constructor, which are two faults. One of those may hide the other from every test.
"""

from __future__ import annotations

import argparse
import ast
import itertools
import json
import random
import resource
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from mutants import mutants

HERE = Path(__file__).resolve().parent
CALLS = 3_000


@dataclass
class Run:
    failures: list[list[str]]
    seconds: float


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(binary: Path, module: Path, source: str) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(module.parent, Path(scratch, "project"), ignore=shutil.ignore_patterns(".*"))
        (project / module.name).write_text(source)
        start = processor_seconds()
        command = [str(binary), "test", "--format", "json", "--timeout", "1", "--max-calls", str(CALLS)]
        report = json.loads(subprocess.run(command, cwd=project, capture_output=True, check=False).stdout)
        return Run([failure["calls"] for failure in report.get("failures", [])], processor_seconds() - start)


def method_of(mutant: str) -> str:
    return mutant.split(":")[0]


def combined(first: str, second: str, method: str) -> str:
    """The first source, with one method as the second has it."""
    module = ast.parse(first)
    ours, theirs = (
        next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name == method)
        for tree in (module, ast.parse(second))
    )
    ours.body = theirs.body
    return ast.unparse(module)


def summary(runs: dict[str, Run], faults: int, is_verbose: bool) -> str:
    counts = [len(each.failures) for each in runs.values()]
    lengths = [len(calls) for each in runs.values() for calls in each.failures]
    for name, each in runs.items():
        if is_verbose and (len(each.failures) != faults or max(map(len, each.failures)) > 6):
            print(f"    {name}", *(f"      {len(calls)}: {'; '.join(calls[-9:])}" for calls in each.failures), sep="\n")
    return (
        f"{counts.count(faults)} of {len(counts)} right, {sum(count > faults for count in counts)} too many, "
        f"calls {mean(lengths):.1f} (most {max(lengths)}), {mean(each.seconds for each in runs.values()):.2f} s"
    )


def study(binary: Path, module: Path, sample: int, is_verbose: bool) -> None:
    sources, chance = mutants(module.read_text()), random.Random(0)
    names = chance.sample(sorted(sources), min(sample, len(sources)))
    singles = {name: each for name in names if (each := run(binary, module, sources[name])).failures}
    print(f"{module.stem}, one fault: {summary(singles, 1, is_verbose)}")
    local = [name for name in singles if not method_of(name).startswith(("_", "module"))]
    pairs = [pair for pair in itertools.combinations(local, 2) if method_of(pair[0]) != method_of(pair[1])]
    doubles = {
        f"{first} AND {second}": run(binary, module, combined(sources[first], sources[second], method_of(second)))
        for first, second in chance.sample(pairs, min(sample // 2, len(pairs)))
    }
    if doubles:
        print(f"{module.stem}, two faults: {summary(doubles, 2, is_verbose)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("modules", type=Path, nargs="*", help="Python files, each beside its pertinent.toml")
    parser.add_argument("--sample", type=int, default=20, help="mutants of each subject")
    parser.add_argument("--verbose", action="store_true", help="show the miscounted and the long failures")
    arguments = parser.parse_args()
    for module in arguments.modules or sorted(HERE.glob("subjects/*/*.py")):
        study(arguments.binary.resolve(), module, arguments.sample, arguments.verbose)


if __name__ == "__main__":
    main()
