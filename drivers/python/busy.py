"""Finds out whether the program's threads still have work in hand, which no test could take back."""

from __future__ import annotations

import sys
import threading
import time
from types import FrameType

# In seconds.
LONGEST_WAIT = 0.05


def is_idle(frame: FrameType) -> bool:
    """Does the innermost frame of a thread wait to be given work, with no limit of time?"""
    module, function = frame.f_globals.get("__name__"), frame.f_code.co_name
    if module == "threading" and function == "wait":
        return frame.f_locals.get("timeout") is None
    return module == "concurrent.futures.thread" and function == "_worker"


def has_busy_thread(counts_timers: bool) -> bool:
    ignored = {threading.get_ident()} | {
        thread.ident
        for thread in threading.enumerate()
        if isinstance(thread, threading.Timer) and not counts_timers
    }
    return any(
        ident not in ignored and not is_idle(frame)
        for ident, frame in sys._current_frames().items()
    )


def stays_busy() -> bool:
    """Between tests, it gives the threads a moment to finish."""
    deadline = time.monotonic() + LONGEST_WAIT
    while has_busy_thread(counts_timers=True):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.001)
    return False
