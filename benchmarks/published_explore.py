"""Explores the faulty release of each class of examples/published, with no specification: alone, and against the fixed
release. The fixed one is explored alone too, since what it also shows is not the bug that was fixed.

It prints each finding, for a reader to match with the known bug. It needs pip, npm, a JDK and Maven.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tomllib
from published import PUBLISHED, ROW, install


def source(folder: Path, prefix: str) -> list[str]:
    """The flags that say where a release is."""
    target = tomllib.loads((folder / "pertinent.toml").read_text())["target"]
    path = folder / "packages" if target["language"] == "python" else folder
    return [f"--{prefix}path={path}", *(f"--{prefix}dependency={own}" for own in target.get("dependencies", []))]


def findings(command: list[str], folder: Path) -> list[str]:
    run = subprocess.run([*command, "--format", "json"], cwd=folder, capture_output=True, text=True, check=False)
    if run.returncode == 2:
        sys.exit(run.stdout + run.stderr)
    failures = json.loads(run.stdout)["failures"]
    return [
        f"{own['contract']}: {'; '.join(own['calls'])} {own['results'][-1]} / {own['expected']}" for own in failures
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--max-calls", default="100000")
    parser.add_argument("--seed", default="0")
    arguments = parser.parse_args()
    for name, faulty, fixed in ROW.findall((PUBLISHED / "README.md").read_text()):
        config = tomllib.loads((PUBLISHED / name / "pertinent.toml").read_text())
        language, subject = config["target"]["language"], next(iter(config["bind"].values()))["implementation"]
        if language == "rust" or name not in (arguments.names or [name]):
            continue
        command = [str(arguments.binary.resolve()), "explore", subject, "--language", language]
        command += ["--max-calls", arguments.max_calls, "--seed", arguments.seed]
        with tempfile.TemporaryDirectory() as scratch:
            old, new = (shutil.copytree(PUBLISHED / name, Path(scratch, release)) for release in (faulty, fixed))
            install(old, faulty, faulty)
            install(new, faulty, fixed)
            for title, flags in [
                (f"{faulty} alone", source(old, "")),
                (f"{fixed} alone", source(new, "")),
                (f"{faulty} against {fixed}", [*source(old, ""), "--against", subject, *source(new, "against-")]),
            ]:
                found = findings([*command, *flags], Path(scratch))
                if "against" in title:
                    found = [own for own in found if own.startswith("against")]
                print(f"{name} {title}: {len(found)}", *found, sep="\n    ", flush=True)


if __name__ == "__main__":
    main()
