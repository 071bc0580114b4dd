"""Converts between Python's values and the *shaped values* of exploring.

Exploring has no definitions to give the shapes in advance, so a value carries its shape with it, as
in `{"shape": "list", "value": [1, 2]}`. Nothing here writes source: pertinent spells the literals.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable
from typing import Any

from catalogue import Catalogue
from shapes import Handles, integer
from views import ADDRESS, DEEPEST, MOST_ITEMS

Json = Any

# No test asserts a literal of more than 300 characters, so the rest of a text need not be sent.
LONGEST_TEXT = 301
# A number of more digits would not fit on a line of a test.
LARGEST_INTEGER = 10**80
SURROGATE = re.compile("[\ud800-\udfff]")

BUILDERS: dict[str, Callable[[list[Any]], Any]] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "slice": lambda ends: slice(*ends),
}


def is_omitted(argument: Json) -> bool:
    return isinstance(argument, dict) and argument["shape"] == "omitted"


def build(argument: Json, handles: Handles, catalogue: Catalogue) -> Any:
    """Makes a new value. It raises KeyError for an empty handle, and TypeError for a bad key."""
    if not isinstance(argument, dict):
        return argument

    shape, content = argument["shape"], argument["value"]
    if shape == "object":
        return handles[content]
    if shape == "decimal":
        return float(content)
    if shape == "bytes":
        return bytes(content)
    if shape == "constant":
        # It is evaluated inside a function, as in a test, since that decides whether a lambda has
        # a name to be pickled by.
        return eval(f"(lambda: {catalogue.constant(*content)})()", catalogue.scope)
    if shape == "map":
        return {
            build(key, handles, catalogue): build(value, handles, catalogue)
            for key, value in content
        }
    return BUILDERS[shape]([build(part, handles, catalogue) for part in content])


def as_built(argument: Json, catalogue: Catalogue) -> Json:
    """Describes the value that `build` makes of an argument, without making it."""
    if not isinstance(argument, dict):
        return of_scalar(argument)

    shape, content = argument["shape"], argument["value"]
    if shape == "decimal":
        return of_scalar(float(content))
    if shape == "constant":
        return {"shape": "name", "value": catalogue.constant(*content)}
    if shape == "map":
        pairs = [[as_built(part, catalogue) for part in pair] for pair in content]
        return {"shape": "map", "value": pairs}
    if shape in BUILDERS:
        return {"shape": shape, "value": [as_built(part, catalogue) for part in content]}
    return argument


def of_scalar(value: bool | float | str | bytes | None) -> Json:
    if value is None:
        return {"shape": "unit"}
    if isinstance(value, bool):
        return {"shape": "boolean", "value": value}
    if isinstance(value, int):
        return {"shape": "integer", "value": integer(value)}
    if isinstance(value, float):
        return {"shape": "decimal", "value": repr(value)}
    if isinstance(value, bytes):
        return {"shape": "bytes", "value": list(value)}
    # A JSON string cannot hold half of a surrogate pair.
    content = [*map(ord, value)] if SURROGATE.search(value) else value
    return {"shape": "string", "value": content}


def of_result(value: Any, depth: int = 0) -> Json | None:
    """The data of a value that a literal could equal in every run, or else None."""
    kind = type(value)
    if value is None or kind is bool:
        return of_scalar(value)
    if kind is int:
        return of_scalar(value) if abs(value) < LARGEST_INTEGER else None
    if kind is float:
        return of_scalar(value) if math.isfinite(value) else None
    if kind is str and ADDRESS.search(value):
        return None
    if kind is str or kind is bytes:
        return of_scalar(value[:LONGEST_TEXT])

    if kind not in (list, tuple, set, frozenset, dict):
        return None
    if depth > DEEPEST or len(value) > MOST_ITEMS:
        return None
    items = itertools.chain(*value.items()) if kind is dict else value
    parts = [of_result(item, depth + 1) for item in items]
    if None in parts:
        return None

    if kind is dict:
        return {"shape": "map", "value": [*zip(parts[::2], parts[1::2])]}
    if kind is frozenset:
        return {"shape": "set", "type": "frozenset", "value": parts}
    return {"shape": kind.__name__, "value": parts}
