"""Describes a class, a factory or an object without calling it: its members and their parameters.

This answers the request `describe` of docs/protocol.md. What cannot be found out, such as the
signature of some built-in functions, is given as None.
"""

from __future__ import annotations

import dis
import enum
import functools
import inspect
import itertools
import re
import sys
import typing
from collections.abc import Iterator
from inspect import Parameter
from typing import Any

from lookup import qualified

Json = Any


def look_up(dotted: str, namespace: dict[str, Any]) -> Any:
    """What a dotted name stands for in a module's globals, or None."""
    first, *rest = dotted.split(".")
    found = namespace.get(first)
    for name in rest:
        found = getattr(found, name, None)
    return found


def hinted(hint: Any, owner: Any) -> Any:
    """What an annotation of `owner` stands for, even if it is quoted or postponed.

    A quoted annotation with several names, such as `"list[Item]"`, gives a tuple of them all.
    """
    hint = getattr(hint, "__forward_arg__", hint)
    if not isinstance(hint, str):
        return hint

    # The names are looked up one by one, since the whole may use syntax or imports that are only
    # for type checkers.
    module_name = getattr(owner, "__module__", None) or ""
    namespace = vars(sys.modules.get(module_name, sys))
    found = tuple(look_up(dotted, namespace) for dotted in re.findall(r"[\w.]+", hint))
    return found[0] if len(found) == 1 else found


def return_hint(function: Any) -> Any:
    return getattr(function, "__annotations__", {}).get("return")


def parameters_of(function: Any) -> list[Parameter] | None:
    """The parameters of a callable, or None if Python cannot tell them."""
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None


def describe_parameter(parameter: Parameter) -> Json:
    return {
        "name": parameter.name,
        "required": parameter.default is Parameter.empty,
        "keyword": parameter.kind == Parameter.KEYWORD_ONLY,
    }


def signature(function: Any, bound: bool) -> Json:
    """The signature of a callable. Its `self` is left out, unless it is `bound` and so has none."""
    parameters = parameters_of(function)
    if parameters is None:
        return None
    if not bound and parameters and parameters[0].kind != Parameter.VAR_POSITIONAL:
        del parameters[0]

    starred = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    named = [parameter for parameter in parameters if parameter.kind not in starred]
    variadic = any(parameter.kind == Parameter.VAR_POSITIONAL for parameter in parameters)

    # A wrapper that passes everything on says nothing of what it wraps. It takes both `*args` and
    # `**kwargs`, or it is a closure.
    if variadic and not named and (len(parameters) == 2 or getattr(function, "__closure__", None)):
        return None
    return {
        "parameters": [describe_parameter(parameter) for parameter in named],
        "variadic": variadic,
        "awaited": inspect.iscoroutinefunction(function),
    }


def is_record(kind: type) -> bool:
    """Whether a class is a dataclass or a named tuple."""
    return hasattr(kind, "__dataclass_fields__") or hasattr(kind, "_fields")


def parameter_hints(function: Any) -> list[Any]:
    return [parameter.annotation for parameter in parameters_of(function) or ()]


def hinted_types(function: Any, returned: bool = False) -> list[type]:
    """The classes that a callable is declared to take, or to return if `returned`.

    The type arguments and the fields of records are included, at any depth.
    """
    hints = [return_hint(function)] if returned else parameter_hints(function)
    # Each hint goes with what it was written on, in whose module its names are looked up.
    pending = [(hint, function) for hint in hints]
    found: list[type] = []
    seen = set()

    while pending:
        hint, owner = pending.pop()
        # An alias may name itself.
        key = (repr(hint), id(owner))
        if key in seen:
            continue
        seen.add(key)

        hint = hinted(hint, owner)
        parts = hint if isinstance(hint, tuple) else typing.get_args(hint)
        pending.extend((part, owner) for part in parts)

        # A class with `<locals>` in its name cannot be loaded by that name.
        if isinstance(hint, type) and hint not in found and "<" not in qualified(hint):
            found.append(hint)
            if is_record(hint):
                pending.extend((field, hint) for field in parameter_hints(hint))
    return found


def add_parameter_types(function: Any, found: dict[str, Json]) -> None:
    """Adds the enumerations and records that a callable is declared to take."""
    for kind in hinted_types(function):
        if isinstance(kind, enum.EnumMeta):
            found[qualified(kind)] = {"kind": "enum", "names": list(kind.__members__)}
        elif is_record(kind):
            fields = [parameter.name for parameter in parameters_of(kind) or ()]
            found[qualified(kind)] = {"kind": "record", "names": fields}


def assigned_attributes(kind: type) -> Iterator[str]:
    """The attributes that the class declares, or that its methods assign."""
    for base in kind.__mro__:
        yield from getattr(base, "__annotations__", ())
        for member in vars(base).values():
            if not inspect.isfunction(member):
                continue
            code = getattr(inspect.unwrap(member), "__code__", None)
            for instruction in dis.get_instructions(code) if code else ():
                if instruction.opname == "STORE_ATTR":
                    yield instruction.argval


def describe_member(owner: Any, name: str) -> Json:
    """Describes a member of a class, a module or an object, without running any getter."""
    member = inspect.getattr_static(owner, name, None)
    # The class methods of built-in types, such as `dict.fromkeys`, have a different type.
    is_static = (
        isinstance(member, (staticmethod, classmethod))
        or type(member).__name__ == "classmethod_descriptor"
    )
    is_wrapped = isinstance(member, (functools.partialmethod, functools.singledispatchmethod))
    is_function = callable(member) and not isinstance(member, type)

    function = getattr(owner, name, None) if is_static or is_wrapped or is_function else None
    if not callable(function):
        return {"kind": "property", "signature": None}

    # A module also holds the functions that it has imported.
    is_imported = (
        inspect.ismodule(owner) and getattr(function, "__module__", None) != owner.__name__
    )
    return {
        "kind": "static" if is_static else "method",
        "signature": signature(function, bound=is_static or not isinstance(owner, type)),
        "incidental": is_imported,
    }


def describe_members(owner: Any) -> dict[str, Json]:
    kind = owner if isinstance(owner, type) else type(owner)
    names = itertools.chain(assigned_attributes(kind), dir(owner))
    return {name: describe_member(owner, name) for name in names}


def describe(subject: Any) -> Json:
    """Describes a class, a function that makes objects, or an object."""
    is_factory = inspect.isroutine(subject) or isinstance(subject, functools.partial)
    is_instance = not is_factory and not isinstance(subject, type)

    # The members of a factory's objects are known only if it declares their class.
    owner = hinted(return_hint(subject), subject) if is_factory else subject
    members = describe_members(owner) if isinstance(owner, type) or not is_factory else {}

    functions = [getattr(owner, name) for name, member in members.items() if member["signature"]]
    if not is_instance:
        functions.insert(0, subject)
    types: dict[str, Json] = {}
    for function in functions:
        add_parameter_types(function, types)

    return {
        "types": types,
        "instance": is_instance,
        "constructor": None if is_instance else signature(subject, bound=True),
        "members": members,
        # A factory may make a subclass of what it declares.
        "open": is_factory or "__getattr__" in members,
    }
