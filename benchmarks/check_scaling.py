"""Measures how the CPU time of `pertinent check` grows with the number of axioms.

Usage: python3 benchmarks/check_scaling.py PATH/TO/pertinent [SHAPE ...]

Each shape of specification is generated with 1,000 and with 10,000 axioms. A ratio near 10 is linear
growth, and one near 100 is quadratic. Fixed costs, such as bounded searches, make a ratio smaller.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from usage import measure

SMALL, LARGE = 1_000, 10_000


def each(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(at) + "\n" for at in range(count))


def many_methods(count: int) -> str:
    methods = each(count, lambda at: f"m{at} _ : natural;")
    axioms = each(count, lambda at: f"n > {at} => m{at} (n) : total t -> total t + n;")
    return f"Class C; Methods {methods} Place total : natural; Initial total 0; Axioms {axioms} End;"


def many_places(count: int) -> str:
    methods = each(count, lambda at: f"m{at};")
    places = each(count, lambda at: f"p{at} : natural;")
    axioms = each(count, lambda at: f"m{at} : p{at} t -> p{(at + 1) % count} t + 1;")
    return f"Class C; Methods {methods} Places {places} Initial p0 0; Axioms {axioms} End;"


def many_axioms(count: int) -> str:
    axioms = each(count, lambda at: f"step : state {at} -> state {(at + 1) % count};")
    return f"Class C; Method step; Place state : natural; Initial state 0; Axioms {axioms} End;"


def many_guards(count: int) -> str:
    axioms = each(count, lambda at: f"n = {at} => add (n) : total t -> total t + {at};")
    return f"Class C; Method add _ : natural; Place total : natural; Initial total 0; Axioms {axioms} End;"


def many_calls(count: int) -> str:
    methods = each(count, lambda at: f"m{at};")
    axioms = each(count - 1, lambda at: f"m{at + 1} With m{at};")
    return f"Class C; Methods {methods} Axioms m0; {axioms} End;"


def many_operations(count: int) -> str:
    operations = each(count, lambda at: f"f{at} _ : natural -> natural;")
    equations = each(count, lambda at: f"f{at} (n) = n + {at};")
    return f"ADT A; Operations {operations} Axioms {equations} End;"


def many_equations(count: int) -> str:
    generators = each(count, lambda at: f"g{at} : -> code;")
    equations = each(count, lambda at: f"rank (g{at}) = {at};")
    return f"ADT A; Sort code; Generators {generators} Operation rank _ : code -> natural; Axioms {equations} End;"


def many_adts(count: int) -> str:
    return each(
        count // 2,
        lambda at: (
            f"ADT A{at}; Sort s{at}; Generators off, on : -> s{at}; Operation rank _ : s{at} -> natural;"
            " Axioms rank (off) = 0; rank (on) = 1; End;"
        ),
    )


def many_classes(count: int) -> str:
    return each(
        count // 2,
        lambda at: (
            f"Class C{at}; Methods add _ , get _ : natural; Place total : natural; Initial total 0;"
            " Axioms add (n) : total t -> total t + n; get (t) : ?total t; End;"
        ),
    )


def many_guarded_classes(count: int) -> str:
    return each(
        count // 2,
        lambda at: (
            f"Class C{at}; Method flip; Place side : natural; Initial side 0;"
            " Axioms s = 0 => flip : side s -> side 1; s > 0 => flip : side s -> side 0; End;"
        ),
    )


def module_chain(count: int) -> str:
    return "ADT A0; Operation f0 _ : natural -> natural; Axioms f0 (n) = n; End;\n" + each(
        count - 1,
        lambda at: (
            f"ADT A{at + 1}; Use A{at}; Operation f{at + 1} _ : natural -> natural;"
            f" Axioms f{at + 1} (n) = f{at} (n) + 1; End;"
        ),
    )


SHAPES: dict[str, Callable[[int], str]] = {
    shape.__name__.replace("_", "-"): shape
    for shape in (
        many_methods,
        many_places,
        many_axioms,
        many_guards,
        many_calls,
        many_operations,
        many_equations,
        many_adts,
        many_classes,
        many_guarded_classes,
        module_chain,
    )
}


def cpu_seconds(binary: Path, text: str, runs: int) -> float:
    """The least CPU time of several checks, each of which must succeed."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "generated.coopn")
        file.write_text(text, encoding="utf-8")
        return min(measure([binary.resolve(), "check", file], file.parent).cpu for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure how `pertinent check` scales.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("shapes", nargs="*", metavar="shape", help=f"default: {', '.join(SHAPES)}")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.shapes) - set(SHAPES):
        parser.error(f"there is no shape {', '.join(sorted(unknown))}")
    print(f"{'shape':<20} {SMALL:>8,} {LARGE:>8,}  ratio")
    for name in arguments.shapes or SHAPES:
        small, large = (cpu_seconds(arguments.binary, SHAPES[name](size), arguments.runs) for size in (SMALL, LARGE))
        print(f"{name:<20} {small:>7.3f}s {large:>7.3f}s {large / small:>6.1f}", flush=True)


if __name__ == "__main__":
    main()
