"""Works out from type hints which Python types the values of a definition have.

A definition is a piece of the binding's source, and a shape is the form of one of its values, such
as "decimal". A native is the protocol's description of the Python type for a shape. Only decimals
and records have a choice of types.
"""

from __future__ import annotations

import inspect
import re
from typing import Any

from lookup import SetUpError, locate, qualified
from reflection import hinted_types, is_record, parameters_of
from shapes import inner_shapes

Json = Any

# The types that can hold a decimal, each with the name by which it is loaded.
FRACTIONS = {
    "builtins.float": "float",
    "decimal.Decimal": "decimal.Decimal",
    "fractions.Fraction": "fractions.Fraction",
}
# Matches the start of `$class(`, `$class.name` or `$self.name`, and captures the name.
CALLEE = re.compile(r"^\s*(?:await\s+)?\$(?:class\(|(?:self|class)\.(\w+))")


def function_of(member: Any) -> Any:
    """The function behind a member of a class, which for a property is its getter."""
    return member.fget if isinstance(member, property) else member


def callee(source: str, owner: Any) -> Any:
    """The function that a definition calls, if its source starts with that call."""
    found = CALLEE.match(source)
    if not found:
        return None
    name = found[1]
    return function_of(inspect.getattr_static(owner, name, None) if name else owner)


def fraction_type(functions: list[Any]) -> str | None:
    """The type for decimals that some functions are declared to use, if there is exactly one."""
    names = set()
    for function in functions:
        for kind in hinted_types(function) + hinted_types(function, returned=True):
            if qualified(kind) in FRACTIONS:
                names.add(FRACTIONS[qualified(kind)])
    return names.pop() if len(names) == 1 else None


def decimal_type(shape: Json, function: Any, owner: Any) -> str:
    """The name of the type for a decimal.

    The binding has the first say, then the hints of `function`, then those of its class `owner`.
    """
    members = [owner, *map(function_of, getattr(owner, "__dict__", {}).values())]
    functions = [member for member in members if callable(member)]
    hinted = fraction_type([function]) or fraction_type(functions)
    name: str = shape["type"] or hinted or "float"

    # A binding may write `Decimal` for `decimal.Decimal`.
    name = next((full for full in FRACTIONS.values() if full.endswith(f".{name}")), name)
    if not callable(locate(name)):
        raise SetUpError(f"`{name}` is no type for numbers")
    return name


def native(shape: Json, function: Any, owner: Any) -> Json:
    """The native for a shape. The type of a decimal is also written into the shape."""
    found: Json = {"parts": [native(part, function, owner) for part in inner_shapes(shape)]}

    if shape["shape"] == "decimal":
        name = decimal_type(shape, function, owner)
        is_exact = name in FRACTIONS.values() and name != "float"
        shape["type"] = name
        found["name"] = name
        found["tolerance"] = 0 if is_exact else None
    elif shape.get("fields"):
        for kind in filter(is_record, hinted_types(function, returned=True)):
            declared = {parameter.name for parameter in parameters_of(kind) or ()}
            if declared.issuperset(shape["fields"]):
                found["name"] = qualified(kind)
    return found


def natives(definition: Json, function: Any, owner: Any) -> Json:
    """The natives of a definition, or of a method of a stub, which calls `function`."""
    return {
        "parameters": [native(shape, function, owner) for shape in definition["parameters"]],
        "result": definition["result"] and native(definition["result"], function, owner),
        "awaited": inspect.iscoroutinefunction(function),
    }
