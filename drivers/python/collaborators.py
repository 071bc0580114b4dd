"""Remembers the *collaborators*: objects of other classes that were built to be arguments.

A collaborator may be a client of a database, so the driver runs none of its code, even to show it.
"""

from __future__ import annotations

import gc
import sys
from typing import Any

from catalogue import is_standard

# The search for a collaborator inside a result stops here, since a result may lead to everything.
MOST_PARTS = 2_000
# A container that lies deeper is printed as one label.
DEEPEST = 3


class Label:
    """Is printed in the place of a collaborator."""

    def __init__(self, value: object) -> None:
        self.name = type(value).__name__

    def __repr__(self) -> str:
        return f"<{self.name}>"


class Collaborators:
    """They outlast their sequence, since the class may keep one and hand it back later."""

    def __init__(self) -> None:
        self.by_id: dict[int, object] = {}

    def __contains__(self, value: object) -> bool:
        return id(value) in self.by_id

    def add(self, value: object) -> None:
        self.by_id[id(value)] = value

    def release_unused(self) -> None:
        """Lets go of the collaborators that nothing else holds.

        It counts references, since not every object can have a weak one.
        """
        # A later collaborator may hold an earlier one, so the latest goes first.
        for identity in reversed(list(self.by_id)):
            # The two references are the dictionary's and that of the argument of `getrefcount`.
            if sys.getrefcount(self.by_id[identity]) <= 2:
                del self.by_id[identity]

    def would_print(self, value: object) -> bool:
        """Is the value a collaborator, or a standard container whose `repr` would show one?"""
        if not self.by_id:
            return False

        parts = [value]
        # The loop also takes the parts that it adds.
        for part in parts:
            if part in self:
                return True
            if len(parts) < MOST_PARTS and is_standard(type(part)) and not callable(part):
                parts += gc.get_referents(part)
        return False

    def masked(self, value: Any, depth: int = 0) -> object:
        """Something that prints much as the value does, with a label for each collaborator."""
        if not self.would_print(value):
            return value
        if type(value) in (list, tuple, set, frozenset) and depth < DEEPEST:
            return type(value)(self.masked(item, depth + 1) for item in value)
        if type(value) is dict and depth < DEEPEST:
            return {
                self.masked(key, depth + 1): self.masked(item, depth + 1)
                for key, item in value.items()
            }
        return Label(value)
