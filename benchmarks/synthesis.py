"""Measures how synthesis from a transition system scales: synthesis.py PATH/TO/pertinent

On generated systems of 100,000 and of a million transitions, it selects the shortest test for a purpose that only the
farthest state meets, and for one that makes it search the whole system twice. It compares each whole command with
`sort` on the same file, in the C locale, where `sort` is quickest. Unix only.
"""

from __future__ import annotations

import multiprocessing
import random
import statistics
import sys
import tempfile
from pathlib import Path

from usage import Usage, measure

SIZES = (100_000, 1_000_000)
DEGREE = 5
ROUNDS = 9
LABELS = [f'"?request({n})"' for n in range(20)] + [f'"!reply({n})"' for n in range(20)] + ["i"] * 4
PURPOSES = {"far state": "!done", "two stages": "?request(7) ... !done"}
MOST_OVER_SORT = 3.0


def generate(path: Path, transitions: int) -> None:
    """A ring with random chords, nondeterministic and with internal actions. Its farthest state gives `!done`."""
    dice, states = random.Random(transitions), transitions // DEGREE
    edges = [
        [(dice.choice(LABELS), dice.randrange(states) if nth else (state + 1) % states) for nth in range(DEGREE)]
        for state in range(states)
    ]
    reached, level = {0}, [0]
    while True:
        for state in level:
            for label, to in edges[state]:
                if label == "i" and to not in reached:
                    reached.add(to)
                    level.append(to)
        further = sorted({to for state in level for _, to in edges[state]} - reached)
        if not further:
            break
        reached.update(further)
        level = further
    edges[level[-1]][-1] = ('"!done"', 0)
    with path.open("w") as out:
        out.write(f"des (0, {transitions}, {states})\n")
        out.writelines(f"({state}, {label}, {to})\n" for state, own in enumerate(edges) for label, to in own)


def medians(runs: list[Usage]) -> Usage:
    cpu, wall = statistics.median(run.cpu for run in runs), statistics.median(run.wall for run in runs)
    return Usage(cpu, wall, max(run.megabytes for run in runs), "")


def measure_size(binary: Path, folder: Path, size: int) -> dict[str, Usage]:
    # In another process, since the memory of this one counts towards the peak of those that it starts.
    writer = multiprocessing.Process(target=generate, args=(folder / "system.aut", size))
    writer.start()
    writer.join()
    commands: dict[str, list[object]] = {"sort": ["sort", "system.aut", "-o", "sorted"]}
    for name, purpose in PURPOSES.items():
        commands[name] = [binary, "select", "system.aut", "--purpose", purpose]
    rounds = [{name: measure(words, folder, LC_ALL="C") for name, words in commands.items()} for _ in range(ROUNDS)]
    return {name: medians([own[name] for own in rounds]) for name in commands}


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        results = {size: measure_size(binary, Path(scratch), size) for size in SIZES}
    print("transitions  command     CPU ms  wall ms  peak MB  CPU over sort  wall over sort")
    for size, runs in results.items():
        for name, run in runs.items():
            print(
                f"{size:11}  {name:10} {run.cpu * 1e3:7.0f} {run.wall * 1e3:8.0f} {run.megabytes:8.0f}"
                f" {run.cpu / runs['sort'].cpu:14.2f} {run.wall / runs['sort'].wall:15.2f}"
            )
    small, large = (results[size] for size in SIZES)
    for name in large:
        time, memory = large[name].cpu / small[name].cpu, large[name].megabytes / small[name].megabytes
        print(f"{name}: ten times the transitions take {time:.1f} times the CPU time and {memory:.1f} times the memory")
    if any(run.wall > MOST_OVER_SORT * large["sort"].wall for run in large.values()):
        sys.exit(f"a command takes more than {MOST_OVER_SORT} times as long as sort")


if __name__ == "__main__":
    main()
