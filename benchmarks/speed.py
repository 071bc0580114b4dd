"""Compares a whole `pertinent test` with a passing run of Hypothesis, at its default settings, on the same class.

The two take turns, a seed each round, and the medians are shown. Both count the start of Python. The calls that
Hypothesis makes are counted in a run of their own. `pertinent` gets its default budget, or as many calls if more.
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from usage import Usage, measure

HERE = Path(__file__).resolve().parent
DEFAULT_CALLS = 20_000
PEER = """
from hypothesis import seed, settings
from hypothesis.stateful import run_state_machine_as_test
from {name}_model import Machine
run_state_machine_as_test(seed({seed})(Machine), settings=settings(database=None))
"""
COUNTED = """
import inspect, itertools, {name}
calls = itertools.count()
def counted(method):
    return lambda *arguments: (next(calls), method(*arguments))[1]
for _, subject in inspect.getmembers({name}, inspect.isclass):
    for name, method in inspect.getmembers(subject, inspect.isfunction):
        setattr(subject, name, counted(method))
{peer}
print(next(calls))
"""


def compare(binary: Path, folder: Path, peers: Path, rounds: int) -> None:
    def hypothesis(program: str) -> Usage:
        return measure([sys.executable, "-c", program], folder, PYTHONPATH=str(peers))

    def pertinent(seed: int, calls: int) -> Usage:
        return measure([binary, "test", "--seed", seed, "--max-calls", calls, "--format", "json"], folder)

    rows = []
    for seed in range(1, rounds + 1):
        peer = PEER.format(name=folder.name, seed=seed)
        their_calls = int(hypothesis(COUNTED.format(name=folder.name, peer=peer)).output)
        budget = max(DEFAULT_CALLS, their_calls)
        theirs, ours, longer = hypothesis(peer), pertinent(seed, budget), pertinent(seed, 10 * budget)
        calls = json.loads(ours.output)["calls"]
        ratios = (ours.cpu / theirs.cpu, longer.cpu / ours.cpu)
        rows.append((their_calls, theirs.cpu, calls, ours.cpu, ours.megabytes, *ratios))
    line = "{:<8} Hypothesis {:.0f} calls, {:.2f} s; pertinent {:.0f} calls, {:.2f} s, {:.0f} MB; ratio {:.2f}; "
    print((line + "ten times the budget takes {:.1f} times as long").format(folder.name, *map(median, zip(*rows))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--peers", type=Path, default=HERE / "peers", help="a folder of SUBJECT_model.py")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    for model in sorted(arguments.peers.glob("*_model.py")):
        name = model.stem.removesuffix("_model")
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(HERE / "subjects" / name, Path(scratch, name))
            compare(arguments.binary.resolve(), folder, arguments.peers.resolve(), arguments.rounds)


if __name__ == "__main__":
    main()
