"""Records what rewritten source does, for `pertinent coverage`. Each event is written once, to a file beside this one.

Definitions, uses, fields and calls are numbers that the rewriting chose.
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

    frame: FrameType
    site: int
    receiver: int


class Open(threading.local):
    def __init__(self) -> None:
        self.sends: list[Send] = []


RECORD = os.open(
    os.path.join(os.path.dirname(__file__), f"{os.getpid()}.events"),
    os.O_WRONLY | os.O_APPEND | os.O_CREAT,
)
OPEN = Open()
SEEN: set[tuple[object, ...]] = set()
# For each object, the last definition of each field, and the calls that it was made in.
OBJECTS: dict[int, dict[int, tuple[int, list[Send]]]] = {}


def record(*event: object) -> None:
    if event not in SEEN:
        SEEN.add(event)
        os.write(RECORD, f"{' '.join(map(str, event))}\n".encode())


def sends_to(receiver: object) -> list[Send]:
    """Forgets the calls that an exception has ended."""
    if OPEN.sends:
        live = set()
        frame: FrameType | None = sys._getframe()
        while frame:
            live.add(frame)
            frame = frame.f_back
        OPEN.sends = [own for own in OPEN.sends if own.frame in live]
    return [own for own in OPEN.sends if own.receiver == id(receiver)]


def define(definition: int, field: int, owner: T) -> T:
    if id(owner) not in OBJECTS:
        OBJECTS[id(owner)] = {}
        with contextlib.suppress(TypeError):
            weakref.finalize(owner, OBJECTS.pop, id(owner), None)
    OBJECTS[id(owner)][field] = (definition, sends_to(owner))
    return owner


def use(site: int, field: int, owner: T) -> T:
    last = OBJECTS.get(id(owner), {}).get(field)
    if last:
        record("pair", last[0], site)
        for second in sends_to(owner) if last[1] else ():
            for first in last[1]:
                if first is not second and first.frame is second.frame:
                    record("coupled", first.site, second.site, last[0], site)
                    record(
                        "coupled", first.site, second.site, last[0], site, type(owner).__qualname__
                    )
    return owner


def send(site: int, receiver: T) -> T:
    OPEN.sends.append(Send(sys._getframe(1), site, id(receiver)))
    return receiver


def sent(site: int, result: Any) -> Any:
    frame = sys._getframe(1)
    OPEN.sends = [own for own in OPEN.sends if own.frame is not frame or own.site != site]
    return result


def reach(site: int) -> None:
    record("reached", site)
