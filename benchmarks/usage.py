"""What a command costs. Unix only."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    cpu: float
    """Seconds, with those of the processes that it waited for."""
    wall: float
    megabytes: float
    """The peak of its largest process."""
    output: str


def measure(command: Sequence[object], folder: Path, **variables: str) -> Usage:
    """Runs a command that must succeed."""
    words, environment, start = list(map(str, command)), {**os.environ, **variables}, time.perf_counter()
    with subprocess.Popen(
        words, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as child:
        assert child.stdout is not None
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(output)
    return Usage(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024, output)
