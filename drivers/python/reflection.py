"""Describes a class, a factory or an object without calling it: its members and their parameters."""

from __future__ import annotations

import dis
import enum
import functools
import inspect
import itertools
import sys
from collections.abc import Iterator
from typing import Any

from lookup import qualified

Json = Any


def hinted(hint: Any, function: Any) -> Any:
    """What an annotation stands for, even if it is written or postponed as a dotted name."""
    if not isinstance(hint, str):
        return hint
    home = sys.modules.get(getattr(function, "__module__", None) or "")
    return functools.reduce(lambda found, name: getattr(found, name, None), hint.strip("'\"").split("."), home)


def signature(function: Any, bound: bool) -> Json:
    """The parameters of a callable, less `self` unless it is bound already."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    if not bound and parameters and parameters[0].kind != parameters[0].VAR_POSITIONAL:
        del parameters[0]

    def describe_parameter(parameter: inspect.Parameter) -> Json:
        hint = hinted(parameter.annotation, function)
        return {
            "name": parameter.name,
            "required": parameter.default is parameter.empty,
            "keyword": parameter.kind == parameter.KEYWORD_ONLY,
            "enum": qualified(hint) if isinstance(hint, enum.EnumMeta) else None,
        }

    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return {
        "parameters": [describe_parameter(each) for each in named],
        "variadic": any(each.kind == each.VAR_POSITIONAL for each in parameters),
        "awaited": inspect.iscoroutinefunction(function),
    }


def assigned_attributes(kind: type) -> Iterator[str]:
    """The attributes that the class declares, or that its methods assign."""
    for base in kind.__mro__:
        yield from getattr(base, "__annotations__", ())
        for member in vars(base).values():
            code = getattr(inspect.unwrap(member), "__code__", None) if inspect.isfunction(member) else None
            steps = dis.get_instructions(code) if code else ()
            yield from (step.argval for step in steps if step.opname == "STORE_ATTR")


def describe_member(owner: Any, name: str) -> Json:
    member = inspect.getattr_static(owner, name, None)
    of_class = isinstance(owner, type)
    is_static = isinstance(member, (staticmethod, classmethod)) or type(member).__name__ == "classmethod_descriptor"
    is_wrapped = isinstance(member, (functools.partialmethod, functools.singledispatchmethod))
    if is_static or is_wrapped or (callable(member) and not isinstance(member, type)):
        value = getattr(owner, name, None)
        if callable(value):
            return {
                "kind": "static" if is_static else "method",
                "signature": signature(value, is_static or not of_class),
            }
    return {"kind": "property", "signature": None}


def describe(subject: Any) -> Json:
    is_factory = inspect.isroutine(subject) or isinstance(subject, functools.partial)
    is_instance = not is_factory and not isinstance(subject, type)
    made = hinted(getattr(subject, "__annotations__", {}).get("return"), subject) if is_factory else subject
    members: dict[str, Json] = {}
    if isinstance(made, type) or not is_factory:
        names = itertools.chain(assigned_attributes(made if isinstance(made, type) else type(made)), dir(made))
        members = {name: describe_member(made, name) for name in names}
    return {
        "instance": is_instance,
        "constructor": None if is_instance else signature(subject, True),
        "members": members,
        # A factory may make a subclass of what it declares.
        "open": is_factory or "__getattr__" in members,
    }
