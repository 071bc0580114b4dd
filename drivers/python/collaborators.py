"""The objects of other classes that were built to be arguments. No code of theirs is run, even to show them."""

from __future__ import annotations

import gc
import sys
from typing import Any

from hints import is_standard

MOST_PARTS = 2_000


class Label:
    """Is printed in the place of a collaborator."""

    def __init__(self, value: object) -> None:
        self.name = type(value).__name__

    def __repr__(self) -> str:
        return f"<{self.name}>"


class Collaborators:
    """They outlast their sequence, since the class may keep one and hand it back in a later sequence."""

    def __init__(self) -> None:
        self.by_id: dict[int, object] = {}

    def __contains__(self, value: object) -> bool:
        return id(value) in self.by_id

    def add(self, value: object) -> None:
        self.by_id[id(value)] = value

    def release_unused(self) -> None:
        """Lets go of the collaborators that nothing else holds. Not every object can have a weak reference."""
        # The references are those of the dictionary and of the argument.
        for identity in reversed(list(self.by_id)):
            if sys.getrefcount(self.by_id[identity]) <= 2:
                del self.by_id[identity]

    def would_print(self, value: object) -> bool:
        """Is it a collaborator, or a standard container whose `repr` would call that of a collaborator?"""
        parts = [value] if self.by_id else []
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
        if type(value) in (list, tuple, set, frozenset) and depth < 3:
            return type(value)(self.masked(item, depth + 1) for item in value)
        if type(value) is dict and depth < 3:
            return {
                self.masked(key, depth + 1): self.masked(item, depth + 1)
                for key, item in value.items()
            }
        return Label(value)
