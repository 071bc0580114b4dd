"""Records what rewritten source does, for `pertinent coverage`.

The rewritten source calls `define`, `use`, `send`, `sent` and `reach`, with numbers that the
rewriting has chosen for the fields and the places. A probe returns the value that it is given, so
that it fits inside an expression.

Each event is written once, as a line of a file beside this one:

- `pair`: a definition (an assignment to a field) has reached a use of that field.
- `coupled`: it did so through a coupling sequence, which is two calls that one method makes on the
  same object. The first call made the definition, and the second the use.
- `reached`: a marked statement has run.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import weakref
from types import FrameType
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Send(NamedTuple):
    """A call of a coupling sequence that has begun."""

    # The frame that makes the call.
    frame: FrameType
    site: int
    # The `id` of the object that is called.
    receiver: int


class Definition(NamedTuple):
    """The last assignment to a field of an object."""

    site: int
    # The calls on the object that were under way then.
    sends: list[Send]


class ThreadState(threading.local):
    def __init__(self) -> None:
        # The calls that have begun and are not known to have ended.
        self.sends: list[Send] = []


EVENTS_FILE = os.open(
    os.path.join(os.path.dirname(__file__), f"{os.getpid()}.events"),
    os.O_WRONLY | os.O_APPEND | os.O_CREAT,
)
THREAD = ThreadState()
RECORDED: set[tuple[object, ...]] = set()
# The last definitions, by the `id` of the object and then by field.
DEFINITIONS: dict[int, dict[int, Definition]] = {}


def record(*event: object) -> None:
    if event not in RECORDED:
        RECORDED.add(event)
        os.write(EVENTS_FILE, f"{' '.join(map(str, event))}\n".encode())


def live_frames() -> set[FrameType]:
    frames = set()
    frame: FrameType | None = sys._getframe()
    while frame:
        frames.add(frame)
        frame = frame.f_back
    return frames


def sends_to(receiver: object) -> list[Send]:
    """The calls on an object that are under way in this thread."""
    if THREAD.sends:
        # A call that has ended by an exception never came to `sent`.
        live = live_frames()
        THREAD.sends = [call for call in THREAD.sends if call.frame in live]
    return [call for call in THREAD.sends if call.receiver == id(receiver)]


def define(definition: int, field: int, owner: T) -> T:
    """Notes an assignment to a field of `owner`."""
    if id(owner) not in DEFINITIONS:
        DEFINITIONS[id(owner)] = {}
        # A later object may get the same `id`. Not every class allows weak references, though.
        with contextlib.suppress(TypeError):
            weakref.finalize(owner, DEFINITIONS.pop, id(owner), None)

    DEFINITIONS[id(owner)][field] = Definition(definition, sends_to(owner))
    return owner


def use(site: int, field: int, owner: T) -> T:
    """Notes a read of a field of `owner`."""
    definition = DEFINITIONS.get(id(owner), {}).get(field)
    if definition is None:
        return owner

    record("pair", definition.site, site)
    if definition.sends:
        record_couplings(definition, site, owner)
    return owner


def record_couplings(definition: Definition, use_site: int, owner: object) -> None:
    """Records each pair of calls from one frame that carries a definition to a use."""
    for second in sends_to(owner):
        for first in definition.sends:
            if first is not second and first.frame is second.frame:
                event = ("coupled", first.site, second.site, definition.site, use_site)
                record(*event)
                record(*event, type(owner).__qualname__)


def send(site: int, receiver: T) -> T:
    """Notes that a call on `receiver` begins."""
    THREAD.sends.append(Send(sys._getframe(1), site, id(receiver)))
    return receiver


def sent(site: int, result: Any) -> Any:
    """Notes that the call at a site has returned."""
    frame = sys._getframe(1)
    THREAD.sends = [call for call in THREAD.sends if call.frame is not frame or call.site != site]
    return result


def reach(site: int) -> None:
    record("reached", site)
