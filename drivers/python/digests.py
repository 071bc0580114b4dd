"""The *digest* of an object: a hash of all that it holds, which tells whether a state is new.

Objects are read through their attributes, without running their code. Compiled classes show their
state only in their `repr`, and one without a `repr` of its own has no digest.
"""

from __future__ import annotations

import collections
import itertools
import re
from typing import Any

from collaborators import Collaborators
from views import NAMED, fields, prints_address, steady_text

Json = Any

# An object with more parts is `large`, and is not explored further, since each call reads it all.
MOST_PARTS = 2_000
# The containers whose items are read with the container's own methods, even in a subclass.
CONTAINERS = (collections.OrderedDict, dict, list, tuple, collections.deque, set, frozenset)
# A logger leads to every other one, and a future or a lock to its whole event loop.
UNOPENED_PACKAGES = ("logging", "asyncio")


def container_base(kind: type) -> Any:
    """The standard container that a class is or extends, or None."""
    if kind in CONTAINERS:
        return kind
    return next((base for base in CONTAINERS if issubclass(kind, base)), None)


def has_compiled_part(kind: type) -> bool:
    """Does the class or an ancestor keep state that no attribute shows?"""
    return not all(base.__dictoffset__ or "__slots__" in vars(base) for base in kind.__mro__[:-1])


def identity_of_named(value: Any) -> Any:
    """What tells one function, class, module or member of an enumeration from another."""
    bytecode = getattr(getattr(value, "__code__", None), "co_code", None)
    return bytecode or getattr(value, "__name__", None) or getattr(value, "name", "")


def quiet_repr(value: Any, collaborators: Collaborators) -> str:
    """The `repr` of a value, as far as it can be had without running a collaborator's code."""
    if value not in collaborators:
        return repr(collaborators.masked(value))
    builtin: Any = next(base for base in type(value).__mro__ if base.__module__ == "builtins")
    return str(builtin.__repr__(value)) if builtin in (int, float, str, bytes) else ""


class Walk:
    """One visit to all that an object holds."""

    def __init__(self, root: Any, collaborators: Collaborators) -> None:
        self.root = root
        self.collaborators = collaborators
        self.pending = [root]
        # What is hashed in the end.
        self.parts: list[Any] = []
        # Long numbers and texts count as so many further parts.
        self.bulk = 0
        # By `id`, when each object was met, so that sharing and cycles show. The object is kept
        # too, so that no other can get its `id`.
        self.seen: dict[int, tuple[int, Any]] = {}
        self.has_nan = False
        self.is_hidden = False

    def run(self) -> None:
        # This loop is run after every call, so the scalars are dealt with in place.
        pending, parts = self.pending, self.parts
        while pending and len(parts) + self.bulk <= MOST_PARTS:
            value = pending.pop()
            kind = type(value)
            if value is None or kind is bool or kind is int:
                if kind is int:
                    self.bulk += value.bit_length() // 16
                # A huge number would take long to print.
                parts.append(value if self.bulk <= MOST_PARTS else 0)
            elif kind is str or kind is bytes:
                self.bulk += len(value) // 16
                parts.append(value)
            elif kind is float:
                self.has_nan = self.has_nan or value != value  # noqa: PLR0124
                parts.append(value)
            elif id(value) in self.seen:
                # In a tuple, the number cannot be taken for one that the object holds.
                parts.append(self.seen[id(value)][:1])
            elif value not in self.collaborators and isinstance(value, NAMED):
                parts.append(identity_of_named(value))
            else:
                self.add_object(value, kind)

    def add_object(self, value: Any, kind: type) -> None:
        self.seen[id(value)] = (len(self.seen), value)
        self.parts.append(kind.__name__)

        base = container_base(kind)
        if base:
            self.add_items(value, base)
        elif has_compiled_part(kind):
            self.add_text(value, kind)

        if kind is base:
            return
        if value is self.root or kind.__module__.partition(".")[0] not in UNOPENED_PACKAGES:
            attributes = fields(value)
            self.parts += attributes.keys()
            self.pending += attributes.values()

    def add_items(self, container: Any, base: Any) -> None:
        if issubclass(base, dict):
            items = itertools.chain.from_iterable(base.items(container))
        else:
            items = base.__iter__(container)
        self.pending += itertools.islice(items, MOST_PARTS)

        capacity = getattr(container, "maxlen", 0) if base is collections.deque else 0
        self.parts.append((base.__len__(container), capacity))

    def add_text(self, value: Any, kind: type) -> None:
        """What compiled code holds shows only in its text."""
        if value is self.root and prints_address(kind):
            self.is_hidden = True
        try:
            self.parts.append(steady_text(quiet_repr(value, self.collaborators)))
        except Exception:  # noqa: BLE001 - the program's own __repr__ may raise anything
            self.is_hidden = True

        text = str(self.parts[-1])
        self.has_nan = self.has_nan or bool(re.search(r"(?i)\bnan\b", text))
        self.bulk += len(text) // 4


def state_of(root: Any, collaborators: Collaborators) -> Json:
    """An item of `states` in the answer to `play`."""
    walk = Walk(root, collaborators)
    walk.run()
    return {
        "digest": None if walk.is_hidden else str(hash(repr(walk.parts))),
        "nan": walk.has_nan,
        "large": bool(walk.pending) or walk.bulk > MOST_PARTS,
    }
