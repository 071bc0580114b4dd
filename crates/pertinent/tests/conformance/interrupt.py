"""Interrupts a command once it has written the file `pid`, and says whether that process is left."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


def within(seconds: float, condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return bool(condition())


def is_gone(pid: str) -> bool:
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False)
    return state.stdout.strip()[:1] in ("", "Z")


file = Path("pid")
file.unlink(missing_ok=True)
signal.signal(signal.SIGINT, signal.default_int_handler)
with subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL) as command:
    assert within(120, lambda: file.exists() and file.read_text())
    os.kill(command.pid, signal.SIGINT)
print("gone" if within(10, lambda: is_gone(file.read_text().strip())) else "left")
