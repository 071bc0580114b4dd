"""Runs the default plan on each class of examples/published, at its faulty release and at a fixed one.

The releases are those in the table of that folder's README. It needs pip, npm, Cargo, a JDK and Maven.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PUBLISHED = Path(__file__).resolve().parent.parent / "examples" / "published"
ROW = re.compile(r"^\| \[([\w-]+)\].*?\| ([\d.]+) \| ([\d.]+) \|", re.MULTILINE)
INSTALL = {
    "pertinent.toml": [],
    "requirements.txt": [sys.executable, "-m", "pip", "install", "--target", "packages", "-r", "requirements.txt"],
    "package.json": ["npm", "install", "--ignore-scripts"],
}


def install(folder: Path, pinned: str, wanted: str) -> None:
    for name, command in INSTALL.items():
        if (manifest := folder / name).exists():
            manifest.write_text(manifest.read_text().replace(pinned, wanted))
            if command:
                subprocess.run(command, cwd=folder, check=True, capture_output=True)


def failures(binary: Path, folder: Path, seed: int) -> list[str]:
    """The method and the length of each failure, shortest first."""
    environment = {**os.environ, "PYTHONPATH": str(folder / "packages")}
    command = [str(binary), "test", "--seed", str(seed), "--format", "json"]
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        sys.exit(run.stdout + run.stderr)
    return [
        f"{found['method'].split('.')[-1]} in {len(found['calls'])}" for found in json.loads(run.stdout)["failures"]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    surprises = 0
    for name, faulty, fixed in ROW.findall((PUBLISHED / "README.md").read_text()):
        for release in (faulty, fixed) if name in (arguments.names or [name]) else ():
            with tempfile.TemporaryDirectory() as scratch:
                folder = shutil.copytree(PUBLISHED / name, Path(scratch, name))
                install(folder, faulty, release)
                for seed in range(1, arguments.seeds + 1):
                    found = failures(arguments.binary.resolve(), folder, seed)
                    surprises += bool(found) != (release == faulty)
                    print(f"{name} {release}, seed {seed}: {', '.join(found) or 'pass'}", flush=True)
    sys.exit(surprises > 0)


if __name__ == "__main__":
    main()
