"""Finds out whether the program's threads still have work in hand.

A regression test could not take such work back, so a sequence that leaves some becomes no test.
"""

from __future__ import annotations

import sys
import threading
import time
from types import FrameType

# In seconds. A thread that is about to end needs a moment, and one that is not costs all of this.
LONGEST_WAIT = 0.05


def is_idle(frame: FrameType) -> bool:
    """Does the innermost frame of a thread wait to be given work, with no limit of time?"""
    module, function = frame.f_globals.get("__name__"), frame.f_code.co_name
    if module == "threading" and function == "wait":
        return frame.f_locals.get("timeout") is None
    return module == "concurrent.futures.thread" and function == "_worker"


def has_busy_thread(counts_timers: bool) -> bool:
    """Is any thread but the driver's at work, or waiting for a time to come?"""
    ignored: set[int | None] = {threading.get_ident()}
    if not counts_timers:
        threads = threading.enumerate()
        ignored.update(thread.ident for thread in threads if isinstance(thread, threading.Timer))

    return any(
        ident not in ignored and not is_idle(frame)
        for ident, frame in sys._current_frames().items()
    )


def stays_busy() -> bool:
    """Is a thread still busy after a moment to finish? This is asked between tests."""
    deadline = time.monotonic() + LONGEST_WAIT
    while has_busy_thread(counts_timers=True):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.001)
    return False
