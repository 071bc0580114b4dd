"""Settles which of the program's types the shapes of a definition stand for, from its type hints."""

from __future__ import annotations

import inspect
import re
from typing import Any

from lookup import SetUpError, locate, qualified
from reflection import hinted_types, is_record, parameters_of

Json = Any

FRACTIONS = {
    "builtins.float": "float",
    "decimal.Decimal": "decimal.Decimal",
    "fractions.Fraction": "fractions.Fraction",
}
CALLEE = re.compile(r"^\s*(?:await\s+)?\$(?:class\(|(?:self|class)\.(\w+))")


def function_of(member: Any) -> Any:
    return member.fget if isinstance(member, property) else member


def callee(source: str, owner: Any) -> Any:
    """The function that a definition calls, if its source starts with that call."""
    found = CALLEE.match(source)
    return found and function_of(
        inspect.getattr_static(owner, found[1], None) if found[1] else owner
    )


def fraction_type(functions: list[Any]) -> str | None:
    """The one type for fractions that some functions are declared to take or return."""
    kinds = (
        kind
        for each in functions
        for returned in (False, True)
        for kind in hinted_types(each, returned)
    )
    names = {FRACTIONS[qualified(kind)] for kind in kinds if qualified(kind) in FRACTIONS}
    return names.pop() if len(names) == 1 else None


def parts(shape: Json) -> list[Json]:
    return [shape[key] for key in ("item", "key", "value") if key in shape] + list(
        shape.get("items", ())
    )


def native(shape: Json, function: Any, owner: Any) -> Json:
    """The type for a shape. A decimal's is also written into the shape."""
    found: Json = {"parts": [native(part, function, owner) for part in parts(shape)]}
    if shape["shape"] == "decimal":
        members = [owner, *map(function_of, getattr(owner, "__dict__", {}).values())]
        hinted = fraction_type([function]) or fraction_type(
            [each for each in members if callable(each)]
        )
        name = shape["type"] or hinted or "float"
        name = next((full for full in FRACTIONS.values() if full.endswith(f".{name}")), name)
        if not callable(locate(name)):
            raise SetUpError(f"`{name}` is no type for numbers")
        shape["type"] = found["name"] = name
        found["tolerance"] = 0 if name in FRACTIONS.values() and name != "float" else None
    elif shape.get("fields"):
        for kind in filter(is_record, hinted_types(function, returned=True)):
            if set(shape["fields"]) <= {each.name for each in parameters_of(kind) or ()}:
                found["name"] = qualified(kind)
    return found


def natives(definition: Json, function: Any, owner: Any) -> Json:
    """For a definition, or a method of a stub."""
    return {
        "parameters": [native(shape, function, owner) for shape in definition["parameters"]],
        "result": definition["result"] and native(definition["result"], function, owner),
        "awaited": inspect.iscoroutinefunction(function),
    }
