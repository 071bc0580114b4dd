"""Describes a class, a factory or an object without calling it: its members and their parameters."""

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
from typing import Any

from lookup import qualified

Json = Any


def hinted(hint: Any, owner: Any) -> Any:
    """What an annotation stands for, even if it is quoted or postponed."""
    home = vars(sys.modules.get(getattr(owner, "__module__", None) or "", sys))
    hint = getattr(hint, "__forward_arg__", hint)
    if not isinstance(hint, str):
        return hint
    # The names are looked up one by one, since the whole may use syntax or imports that are only for type checkers.
    found = tuple(
        functools.reduce(lambda outer, name: getattr(outer, name, None), rest, home.get(first))
        for first, *rest in (dotted.split(".") for dotted in re.findall(r"[\w.]+", hint))
    )
    return found[0] if len(found) == 1 else found


def parameters_of(function: Any) -> list[inspect.Parameter] | None:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None


def signature(function: Any, bound: bool) -> Json:
    """The parameters of a callable, less `self` unless it is bound already."""
    parameters = parameters_of(function)
    if parameters is None:
        return None
    if not bound and parameters and parameters[0].kind != parameters[0].VAR_POSITIONAL:
        del parameters[0]
    named = [
        each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    variadic = any(each.kind == each.VAR_POSITIONAL for each in parameters)
    if variadic and not named and (len(parameters) == 2 or getattr(function, "__closure__", None)):
        # A wrapper that passes everything on says nothing of what it wraps.
        return None
    return {
        "parameters": [
            {
                "name": each.name,
                "required": each.default is each.empty,
                "keyword": each.kind == each.KEYWORD_ONLY,
            }
            for each in named
        ],
        "variadic": variadic,
        "awaited": inspect.iscoroutinefunction(function),
    }


def is_record(kind: type) -> bool:
    return hasattr(kind, "__dataclass_fields__") or hasattr(kind, "_fields")


def hinted_types(function: Any, returned: bool = False) -> list[type]:
    """The classes that a callable is declared to take, or to return, with those of their fields at any depth."""
    taken = [each.annotation for each in parameters_of(function) or ()]
    hints = [getattr(function, "__annotations__", {}).get("return")] if returned else taken
    pending, found = [(hint, function) for hint in hints], []
    seen = set()
    while pending:
        hint, owner = pending.pop()
        # An alias may name itself.
        if (repr(hint), id(owner)) in seen:
            continue
        seen.add((repr(hint), id(owner)))
        hint = hinted(hint, owner)
        pending.extend(
            (part, owner) for part in (hint if isinstance(hint, tuple) else typing.get_args(hint))
        )
        if isinstance(hint, type) and hint not in found and "<" not in qualified(hint):
            found.append(hint)
            pending.extend(
                (each.annotation, hint) for each in (is_record(hint) and parameters_of(hint)) or ()
            )
    return found


def add_parameter_types(function: Any, found: dict[str, Json]) -> None:
    """Adds the enumerations and records that a callable is declared to take."""
    for kind in hinted_types(function):
        if isinstance(kind, enum.EnumMeta):
            found[qualified(kind)] = {"kind": "enum", "names": list(kind.__members__)}
        elif is_record(kind):
            found[qualified(kind)] = {
                "kind": "record",
                "names": [each.name for each in parameters_of(kind) or ()],
            }


def assigned_attributes(kind: type) -> Iterator[str]:
    """The attributes that the class declares, or that its methods assign."""
    for base in kind.__mro__:
        yield from getattr(base, "__annotations__", ())
        for member in vars(base).values():
            code = (
                getattr(inspect.unwrap(member), "__code__", None)
                if inspect.isfunction(member)
                else None
            )
            steps = dis.get_instructions(code) if code else ()
            yield from (step.argval for step in steps if step.opname == "STORE_ATTR")


def describe_member(owner: Any, name: str) -> Json:
    member = inspect.getattr_static(owner, name, None)
    of_class = isinstance(owner, type)
    is_static = (
        isinstance(member, (staticmethod, classmethod))
        or type(member).__name__ == "classmethod_descriptor"
    )
    is_wrapped = isinstance(member, (functools.partialmethod, functools.singledispatchmethod))
    if is_static or is_wrapped or (callable(member) and not isinstance(member, type)):
        value = getattr(owner, name, None)
        if callable(value):
            return {
                "kind": "static" if is_static else "method",
                "signature": signature(value, is_static or not of_class),
                # A module also holds the functions that it has imported.
                "incidental": inspect.ismodule(owner)
                and getattr(value, "__module__", None) != owner.__name__,
            }
    return {"kind": "property", "signature": None}


def describe(subject: Any) -> Json:
    is_factory = inspect.isroutine(subject) or isinstance(subject, functools.partial)
    is_instance = not is_factory and not isinstance(subject, type)
    made = (
        hinted(getattr(subject, "__annotations__", {}).get("return"), subject)
        if is_factory
        else subject
    )
    members: dict[str, Json] = {}
    if isinstance(made, type) or not is_factory:
        names = itertools.chain(
            assigned_attributes(made if isinstance(made, type) else type(made)), dir(made)
        )
        members = {name: describe_member(made, name) for name in names}
    types: dict[str, Json] = {}
    methods = [getattr(made, name) for name, member in members.items() if member["signature"]]
    for function in methods if is_instance else [subject, *methods]:
        add_parameter_types(function, types)
    return {
        "types": types,
        "instance": is_instance,
        "constructor": None if is_instance else signature(subject, True),
        "members": members,
        # A factory may make a subclass of what it declares.
        "open": is_factory or "__getattr__" in members,
    }
