"""The time a mutant of `mutate`, beside mutmut on Python and PIT on Java, with one class and one suite.

The peer gets the suite exported. `mutate` selects the same suite and runs it itself, and then runs the exported file
through `--command`. Each tool makes its own mutants, with its default operators, on one job. The time is that of the whole
command by the clock, but for PIT, whose classes are compiled beforehand. It needs pip, a JDK and Maven.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from usage import measure

HERE = Path(__file__).resolve().parent
PACKAGES = ["mutmut==3.10.0", "pytest==8.4.2"]
ARTIFACTS = [
    "org.pitest:pitest-command-line:1.30.2",
    "org.pitest:pitest-junit5-plugin:1.2.3",
    "org.junit.jupiter:junit-jupiter:5.10.2",
    "org.junit.platform:junit-platform-console:1.10.2",
]


class Run(NamedTuple):
    seconds: float
    mutants: int
    detected: int


def install(home: Path) -> None:
    if (home / "jars").exists():
        return
    home.mkdir(parents=True, exist_ok=True)
    measure([sys.executable, "-m", "venv", "tools"], home)
    measure([home / "tools/bin/pip", "install", *PACKAGES], home)
    element = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
    (home / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>b</groupId><artifactId>b</artifactId><version>0</version>"
        f"<dependencies>{''.join(element.format(*own.split(':')) for own in ARTIFACTS)}</dependencies></project>"
    )
    measure(["mvn", "--batch-mode", "dependency:copy-dependencies", "-DoutputDirectory=jars"], home)


def pertinent(binary: Path, folder: Path, *flags: str) -> Run:
    shutil.rmtree(folder / ".pertinent", ignore_errors=True)
    usage = measure([binary, "mutate", "--jobs", 1, "--min-score", 0, "--report", "report.json", *flags], folder)
    files = json.loads((folder / "report.json").read_text())["files"].values()
    statuses = [mutant["status"] for file in files for mutant in file["mutants"]]
    return Run(usage.wall, len(statuses), statuses.count("Killed") + statuses.count("Timeout"))


def mutmut(home: Path, folder: Path, name: str) -> Run:
    shutil.rmtree(folder / "mutants", ignore_errors=True)
    (folder / "setup.cfg").write_text(f"[mutmut]\nsource_paths={name}.py\n")
    usage = measure([home / "tools/bin/mutmut", "run", "--max-children", 1], folder)
    statuses = json.loads((folder / f"mutants/{name}.py.meta").read_text())["exit_code_by_key"].values()
    shutil.rmtree(folder / "mutants")
    return Run(usage.wall, len(statuses), sum(status not in (0, 5, 33, None) for status in statuses))


def pit(jars: str, folder: Path, name: str) -> Run:
    main = "org.pitest.mutationtest.commandline.MutationCoverageReport"
    flags = ["--targetClasses", f"bench.{name},bench.{name}$*", "--targetTests", f"bench.{name}Test", "--threads", "1"]
    flags += ["--sourceDirs", ".", "--reportDir", "pit", "--outputFormats", "CSV"]
    usage = measure(["java", "-cp", f"target:{jars}", main, *flags], folder)
    ((mutants, detected),) = re.findall(r"Generated (\d+) mutations Killed (\d+)", usage.output)
    return Run(usage.wall, int(mutants), int(detected))


def prepare(binary: Path, home: Path, folder: Path, calls: int) -> dict[str, Callable[[], Run]]:
    """The peer comes first."""
    name, jars = folder.name, f"{home}/jars/*"
    if (folder / f"{name}.py").exists():
        measure([binary, "export", "--max-calls", calls, "-o", "tests/test_it.py"], folder)
        runs = {"mutmut": lambda: mutmut(home, folder, name)}
        own = ["--command", f"{home}/tools/bin/python -m pytest -x -q tests"]
    else:
        name = name.title()
        measure([binary, "export", "--max-calls", calls, "-o", f"tests/{name}Test.java"], folder)
        measure(["javac", "-g", "-cp", jars, "-d", "target", f"{name}.java", f"tests/{name}Test.java"], folder)
        (folder / "pom.xml").touch()
        runs = {"PIT": lambda: pit(jars, folder, name)}
        launcher = f"org.junit.platform.console.ConsoleLauncher execute --details=none -c bench.{name}Test"
        own = ["--build", f"javac -d target {name}.java", "--command", f"java -cp 'target:{jars}' {launcher}"]
    return {
        **runs,
        "selected": lambda: pertinent(binary, folder, "--max-calls", str(calls)),
        "--command": lambda: pertinent(binary, folder, *own),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--calls", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--without", nargs="*", default=[], help="rows to leave out, such as `command`")
    parser.add_argument("--home", type=Path, default=HERE.parent / "target/mutating")
    arguments = parser.parse_args()
    binary, home = arguments.binary.resolve(), arguments.home.resolve()
    install(home)
    print("| Class | Tool | Mutants | Detected | Time a mutant | Ratio |")
    for source in [HERE / kind / name for kind in ("subjects", "ports") for name in ("wallet", "store")]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(source, Path(scratch, source.name))
            shutil.copy(HERE / "subjects" / source.name / f"{source.name}.coopn", folder)
            (folder / "tests").mkdir()
            tools = prepare(binary, home, folder, arguments.calls)
            tools = {tool: run for tool, run in tools.items() if tool.strip("-") not in arguments.without}
            rounds = [[run() for run in tools.values()] for _ in range(arguments.rounds)]
        times = [median(run.seconds / run.mutants for run in runs) for runs in zip(*rounds)]
        for tool, run, time in zip(tools, rounds[0], times):
            cells = [source.name, tool, run.mutants, run.detected, f"{1000 * time:.0f} ms", f"{time / times[0]:.2f}"]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
