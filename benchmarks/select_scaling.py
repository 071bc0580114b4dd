"""Measures how selection under a constraint scales: select_scaling.py PATH/TO/pertinent

For sequences of 4 to 10 events on an account, it prints the CPU time for each selected event with start-up
taken off, as a ratio to the fastest size of the same run, and the peak memory. It then runs the largest size
on one thread and on all, and compares the suites. Unix only.
"""

from __future__ import annotations

import filecmp
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from usage import measure

ACCOUNT = """
Class Account;
Interface
  Creation open _ : natural;
  Methods pay-in _ , pay-out _ , funds _ : natural;
Body
  Places held : natural;
  Axioms
    open (n) : -> held n;
    pay-in (n) : held h -> held h + n;
    n <= h => pay-out (n) : held h -> held h - n;
    funds (h) : ?held h;
End Account;
"""
SIZES = range(4, 11)


class Run(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    events: int


def select(binary: Path, folder: Path, size: int, threads: int, suite: str = "suite.hml") -> Run:
    constraint = f"f = <a.open(v)> g & positive-sequence(g) & nb-events(f) = {size}"
    usage = measure([binary, "select", "--where", constraint, "-o", suite], folder, RAYON_NUM_THREADS=str(threads))
    return Run(usage.cpu, usage.wall, usage.megabytes, int(re.findall(r"(\d+) events?", usage.output)[0]))


def fastest(binary: Path, folder: Path, size: int) -> Run:
    """The best of enough runs that a short one stands out from its start-up."""
    return min(select(binary, folder, size, 1) for _ in range(max(2, 3 ** (8 - max(size, 4)))))


def main() -> None:
    binary, cores = Path(sys.argv[1]).resolve(), os.cpu_count() or 1
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "account.coopn").write_text(ACCOUNT)
        start_up = fastest(binary, folder, 1).cpu
        runs = {size: fastest(binary, folder, size) for size in SIZES}
        costs = {size: (run.cpu - start_up) / run.events for size, run in runs.items()}
        print("size    events  microseconds an event  ratio  peak MB")
        for size, run in runs.items():
            ratio = costs[size] / min(costs.values())
            print(f"{size:4} {run.events:9} {costs[size] * 1e6:22.1f} {ratio:6.2f} {run.megabytes:8.0f}")
        one = select(binary, folder, SIZES[-1], 1, "one.hml")
        many = select(binary, folder, SIZES[-1], cores, "many.hml")
        same = filecmp.cmp(folder / "one.hml", folder / "many.hml", shallow=False)
        print(f"{cores} threads are {one.wall / many.wall:.2f} times as fast as one; the same suite: {same}")
        print(f"that suite has {(folder / 'one.hml').stat().st_size / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
