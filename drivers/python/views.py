"""The *view* of a result: what it looks like from outside, as JSON.

Equal results of any two classes have equal views, in any process, so a view has no addresses, and
sorts what has no order. docs/protocol.md lists its forms.
"""

from __future__ import annotations

import enum
import itertools
import json
import numbers
import re
import types
from collections import abc
from typing import Any

from catalogue import is_standard
from collaborators import Collaborators
from shapes import EXACT

Json = Any

# A result may be endless or hold itself, so it is read only up to these limits. The protocol fixes
# the number of items.
MOST_ITEMS = 100
DEEPEST = 3
MOST_DIGITS = 2_000
MOST_BYTES = 2_000
LONGEST_TEXT = 20_000

# The view of whatever has no other.
OPAQUE = {"object": True}
# An address in hexadecimal, or in decimal as `id` gives it.
ADDRESS = re.compile(r"0x[0-9a-fA-F]{8,}|(?<!\d)\d{13,15}(?!\d)")
# What is known by its name, and not by what it holds.
NAMED = (
    type,
    types.FunctionType,
    types.BuiltinFunctionType,
    types.ModuleType,
    types.MethodType,
    enum.Enum,
)


def prints_address(kind: Any) -> bool:
    return kind.__repr__ is object.__repr__


def fields(value: Any) -> dict[str, Any]:
    """The attributes of an object, read without running its code."""
    found = {}
    for base in type(value).__mro__[:-1]:
        if "__slots__" not in vars(base):
            continue
        for name, member in vars(base).items():
            if isinstance(member, types.MemberDescriptorType):
                try:
                    found[name] = member.__get__(value)
                except AttributeError:
                    # The slot has not been assigned.
                    continue

    if type(value).__dictoffset__:
        return {**found, **object.__getattribute__(value, "__dict__")}
    return found


def steady_text(text: str) -> str:
    """The start of a text, without addresses, and with any half of a surrogate pair escaped."""
    return ADDRESS.sub("0x", text[:LONGEST_TEXT]).encode(errors="backslashreplace").decode()


def view(value: Any, subject: type, collaborators: Collaborators, depth: int = 0) -> Json:
    """An object of `subject`, the explored class, is opaque. Its own operations observe it."""
    if value is None or value is True or value is False:
        return value
    if type(value) is int:
        return value if abs(value) <= EXACT else {"number": hex(value)[:MOST_DIGITS]}
    if depth > DEEPEST:
        return OPAQUE
    if value in collaborators:
        return view_of_fields(value, subject, collaborators, depth)
    if isinstance(value, subject) and subject.__module__ != "builtins":
        return OPAQUE

    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, str):
        return steady_text(value)
    if isinstance(value, numbers.Number):
        return {"number": str(value)}
    if isinstance(value, (bytes, bytearray)):
        return {"fields": {"bytes": value[:MOST_BYTES].hex()}}
    if isinstance(value, abc.Collection):
        return view_of_collection(value, subject, collaborators, depth)

    if isinstance(value, NAMED) or is_standard(type(value)):
        is_known_by_text = type(value).__module__ in ("datetime", "uuid")
        return {"fields": {"text": str(value)}} if is_known_by_text else OPAQUE
    return view_of_fields(value, subject, collaborators, depth)


def views_of(parts: Any, subject: type, collaborators: Collaborators, depth: int) -> list[Json]:
    """The views of the first parts of a value, and of one more if there are more."""
    first_parts = itertools.islice(parts, MOST_ITEMS + 1)
    return [view(part, subject, collaborators, depth + 1) for part in first_parts]


def view_of_collection(value: Any, subject: type, collaborators: Collaborators, depth: int) -> Json:
    is_map = isinstance(value, abc.Mapping)
    is_set = isinstance(value, (set, frozenset))
    items = views_of(value.items() if is_map else value, subject, collaborators, depth)

    if len(items) > MOST_ITEMS:
        # Which items of a set come first may differ from run to run.
        return OPAQUE if is_set else {"many": items[:MOST_ITEMS]}
    if is_map or is_set:
        return {"map" if is_map else "set": sorted(items, key=json.dumps)}
    return items


def view_of_fields(value: Any, subject: type, collaborators: Collaborators, depth: int) -> Json:
    """An object is seen by its public attributes."""
    named_fields = sorted(fields(value).items())
    public = {name: field for name, field in named_fields if not name.startswith("_")}
    if not public:
        return OPAQUE
    return {"fields": dict(zip(public, views_of(public.values(), subject, collaborators, depth)))}
