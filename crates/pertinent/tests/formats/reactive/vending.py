"""A snack machine that takes cards. It reads one event a line, and prints its own."""

from __future__ import annotations

import argparse
import sys


class Machine:
    """With `careless`, it has a planted fault: it forgets the card when a snack is sold out."""

    def __init__(self, crisps: int, careless: bool) -> None:
        self.crisps = crisps
        self.careless = careless
        self.has_card = False

    def react(self, event: str) -> list[str]:
        if event == "card":
            self.has_card = True
            return ["welcome"]
        if not self.has_card:
            return [] if event == "cancel" else ["insert-card"]
        if event == "cancel":
            return self.finish()
        if event == "press(water)":
            return ["drop(water)", "charge", *self.finish()]
        if self.crisps == 0:
            self.has_card = not self.careless
            return ["sold-out"]
        self.crisps -= 1
        return ["drop(crisps)", "charge", *self.finish()]

    def finish(self) -> list[str]:
        self.has_card = False
        return ["goodbye"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crisps", type=int, default=1, help="bags in stock")
    parser.add_argument("--careless", action="store_true", help="plant a fault")
    arguments = parser.parse_args()
    machine = Machine(arguments.crisps, arguments.careless)
    for line in sys.stdin:
        for output in machine.react(line.strip()):
            print(output, flush=True)


if __name__ == "__main__":
    main()
