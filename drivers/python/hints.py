"""Reads an annotation as a type of the protocol. What cannot be understood is `any`."""

from __future__ import annotations

import inspect
import sys
import types
import typing
from collections import abc
from typing import Any

from catalogue import ANY, NULL, Catalogue

Json = Any

# A type alias may be recursive, so annotations are followed only this far.
DEEPEST = 4
# A tuple of any length is tried with up to so many items.
LONGEST_TUPLE = 3

SCALARS: dict[Any, str] = {
    bool: "boolean",
    int: "integer",
    float: "float",
    str: "string",
    bytes: "bytes",
    type(None): "null",
    slice: "slice",
    typing.SupportsIndex: "integer",
    typing.SupportsInt: "integer",
    typing.SupportsFloat: "float",
}
UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))
MAPS = (dict, abc.Mapping, abc.MutableMapping)
SETS = (set, abc.Set, abc.MutableSet)
LISTS = (list, abc.Iterable, abc.Collection, abc.Sequence, abc.MutableSequence, abc.Container)


def evaluated(hint: Any, annotated: Any, subject: type) -> Any:
    """What a quoted or postponed annotation stands for. `annotated` is its function or class."""
    text = getattr(hint, "__forward_arg__", hint)
    if not isinstance(text, str):
        return hint

    module_variables = vars(sys.modules.get(getattr(annotated, "__module__", None) or "", sys))
    try:
        found = eval(text, {**vars(typing), subject.__name__: subject, **module_variables})
    except Exception:  # noqa: BLE001 - it may name what only a type checker imports
        return Any
    return evaluated(found, annotated, subject) if found != text else Any


def is_indirect(hint: Any) -> bool:
    """Is it a type variable, a `NewType` or a `type` alias?"""
    return (
        isinstance(hint, typing.TypeVar)
        or hasattr(hint, "__supertype__")
        or hasattr(hint, "__value__")
    )


def underlying(hint: Any) -> Any:
    """What an indirect annotation stands for."""
    for attribute in ("__bound__", "__supertype__", "__value__"):
        if found := getattr(hint, attribute, None):
            return found
    return Any


def type_of_hint(catalogue: Catalogue, hint: Any, annotated: Any, depth: int = 0) -> Json:
    """The classes that it names are added to the catalogue."""
    hint = evaluated(hint, annotated, catalogue.subject)
    origin = typing.get_origin(hint) or hint
    arguments = typing.get_args(hint)

    def part(index: int) -> Json:
        if index >= len(arguments):
            return ANY
        return type_of_hint(catalogue, arguments[index], annotated, depth + 1)

    def all_parts() -> list[Json]:
        return [part(index) for index in range(len(arguments))]

    if hint is None:
        return NULL
    if depth > DEEPEST or hint is inspect.Parameter.empty or hint is Any:
        return ANY

    if origin in UNIONS:
        return {"kind": "one", "of": all_parts()}
    if origin is typing.Literal:
        constants = [repr(value) for value in arguments if type(value) in SCALARS]
        return catalogue.add(hint, "literal", constants)
    if origin is typing.Annotated:
        return part(0)
    if hint is getattr(typing, "Self", catalogue.subject) or origin is catalogue.subject:
        return catalogue.of_class(catalogue.subject)
    if is_indirect(hint):
        return type_of_hint(catalogue, underlying(hint), annotated, depth + 1)
    if origin is abc.Callable:
        lists_parameters = arguments and isinstance(arguments[0], list)
        return catalogue.of_functions(len(arguments[0]) if lists_parameters else 1)
    if not isinstance(origin, type):
        return ANY

    if origin in SCALARS:
        return {"kind": SCALARS[origin]}
    if origin is tuple and arguments and arguments[-1] is not ...:
        return {"kind": "tuple", "items": all_parts()}
    if origin is tuple:
        lengths = range(LONGEST_TUPLE + 1)
        tuples = [{"kind": "tuple", "items": [part(0)] * length} for length in lengths]
        return {"kind": "one", "of": tuples}
    if origin in MAPS:
        return {"kind": "map", "key": part(0), "value": part(1)}
    if origin in SETS:
        return {"kind": "set", "item": part(0)}
    if origin in LISTS:
        return {"kind": "list", "item": part(0)}
    return catalogue.of_class(origin)
