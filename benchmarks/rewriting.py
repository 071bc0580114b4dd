"""Compares `pertinent eval` with Maude on programs of the Rewrite Engines Competition.

The folder holds each program twice: as NAME.coopn, with an operation `result`, and as NAME.maude, which reduces the
same term. The two tools take turns, and the medians are shown. Both count their start and their reading of the program.

The translations name their symbols differently, so normal forms are compared only by the numbers in them, in order.
That says nothing of a result with no number.
"""

from __future__ import annotations

import argparse
import re
import resource
import shutil
import sys
from pathlib import Path
from statistics import geometric_mean, median

from usage import Usage, measure

LINE = "{:<14} Maude {:.2f} s, {:.0f} MB; pertinent {:.2f} s, {:.0f} MB; ratio {:.2f} in time, {:.2f} in memory; {}"


def measure_alone(command: list[object], folder: Path) -> Usage:
    """The peak of a child of Python is at least Python's own, which would hide both tools'. GNU time is far smaller."""
    usage = measure(["time", "--format", "%M", *command], folder)
    output, _, kilobytes = usage.output.rstrip().rpartition("\n")
    return usage._replace(megabytes=int(kilobytes) / 1024, output=output)


def maude_numbers(program: str, output: str) -> list[int]:
    """The values in Maude's result whose sort has just a constant and a unary generator."""
    generators: dict[str, list[tuple[list[str], str]]] = {}
    for name, arguments, sort in re.findall(r"op (\S+) :(.*)-> (\S+) \[ctor\]", program):
        generators.setdefault(sort, []).append((arguments.split(), name))
    zeros, successors = set(), set()
    for sort, own in generators.items():
        if sorted(arguments for arguments, _ in own) == [[], [sort]]:
            zeros.add(min(own)[1])
            successors.add(max(own)[1])
    numbers, count = [], 0
    for symbol in re.findall(r"\w+", output.partition("\nresult ")[2]):
        count += symbol in successors
        if symbol in zeros:
            numbers.append(count)
            count = 0
    return numbers


def compare(binary: Path, program: Path, rounds: int) -> tuple[float, float]:
    """Prints a line, and returns the ratios of time and of memory."""
    peer, rows, numbers = program.with_suffix(".maude"), [], []
    for _ in range(rounds):
        theirs = measure_alone(["maude", "-no-banner", peer], program.parent)
        ours = measure_alone([binary, "eval", "result", program], program.parent)
        numbers = [int(number) for number in re.findall(r"\b\d+\b", ours.output)]
        if "\nresult " not in theirs.output or numbers != maude_numbers(peer.read_text(), theirs.output):
            sys.exit(f"{program.stem}: the normal forms differ")
        ratios = (ours.cpu / theirs.cpu, ours.megabytes / theirs.megabytes)
        rows.append((theirs.cpu, theirs.megabytes, ours.cpu, ours.megabytes, *ratios))
    medians = [median(column) for column in zip(*rows)]
    print(LINE.format(program.stem, *medians, "the numbers agree" if numbers else "no number to compare"), flush=True)
    return medians[-2], medians[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("programs", type=Path, nargs="?", help="a folder of NAME.coopn and NAME.maude")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    programs = sorted(arguments.programs.resolve().glob("*.coopn")) if arguments.programs else []
    if not programs:
        print("skipped: no folder of programs was found; they are other people's text, and not in this project")
        return
    if missing := [tool for tool in ("maude", "time") if not shutil.which(tool)]:
        print(f"skipped: install {' and '.join(missing)}")
        return
    # Maude recurses on the native stack.
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (most, most))
    ratios = [compare(arguments.binary.resolve(), program, arguments.rounds) for program in programs]
    print("geometric mean: {:.2f} in time, {:.2f} in memory".format(*map(geometric_mean, zip(*ratios))))


if __name__ == "__main__":
    main()
