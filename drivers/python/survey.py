"""Answers the request `survey`: lists what can be called on a class and on the classes it needs.

It calls nothing. Types and operations are known by their positions, which are the same in every
process, so the order in which they are added matters.
"""

from __future__ import annotations

import enum
import inspect
import re
import sys
from collections import abc
from typing import Any, NamedTuple

from anatomy import attributes, defines, documented_parameters, is_from_library, literals_of
from catalogue import ANY, NULL, Catalogue, is_standard
from guesses import guessed_type, type_of_parameter
from hints import type_of_hint
from lookup import SetUpError
from operations import Operation
from reflection import describe_member, parameters_of

Json = Any


class SpecialMethod(NamedTuple):
    template: str
    # Its part in the contracts.
    protocol: str | None = None


BINARY_OPERATORS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "and": "&",
    "or": "|",
    "xor": "^",
    "lshift": "<<",
    "rshift": ">>",
    "matmul": "@",
}
BUILT_IN_FUNCTIONS = ("bool", "int", "float", "abs", "round", "next", "reversed")
# Each goes by its name without the underscores.
SPECIAL_METHODS = {
    "len": SpecialMethod("len($self)", "length"),
    "iter": SpecialMethod("iter($self)", "items"),
    "hash": SpecialMethod("hash($self)", "hash"),
    "repr": SpecialMethod("repr($self)", "show"),
    "str": SpecialMethod("str($self)", "show"),
    "eq": SpecialMethod("$self == $1", "equals"),
    "ne": SpecialMethod("$self != $1"),
    "lt": SpecialMethod("$self < $1", "less"),
    "le": SpecialMethod("$self <= $1", "at-most"),
    "gt": SpecialMethod("$self > $1", "less"),
    "ge": SpecialMethod("$self >= $1", "at-most"),
    "copy": SpecialMethod("copy.copy($self)", "copy"),
    "deepcopy": SpecialMethod("copy.deepcopy($self)", "copy"),
    "contains": SpecialMethod("$1 in $self"),
    "getitem": SpecialMethod("$self[$1]"),
    "setitem": SpecialMethod("$self[$1] = $2"),
    "delitem": SpecialMethod("del $self[$1]"),
    "neg": SpecialMethod("-$self"),
    "pos": SpecialMethod("+$self"),
    "invert": SpecialMethod("~$self"),
    "reduce": SpecialMethod("pickle.loads(pickle.dumps($self))"),
    "getstate": SpecialMethod("pickle.loads(pickle.dumps($self))"),
    **{name: SpecialMethod(f"{name}($self)") for name in BUILT_IN_FUNCTIONS},
    **{name: SpecialMethod(f"$self {sign} $1") for name, sign in BINARY_OPERATORS.items()},
    **{f"r{name}": SpecialMethod(f"$1 {sign} $self") for name, sign in BINARY_OPERATORS.items()},
    **{f"i{name}": SpecialMethod(f"$self.__i{name}__($1)") for name in BINARY_OPERATORS},
}
# The names of methods that usually change nothing.
OBSERVER_NAME = r"(get|is|has|to|as)_|(size|length|count|keys|values|items|peek|empty)$"


def protocol_of(kind: type, name: str, special: SpecialMethod) -> str | None:
    """The part that a special method has in the contracts, unless they do not hold of it."""
    # To iterate an iterator is to use it up.
    if name == "__iter__" and defines(kind, "__next__"):
        return None
    # The order of sets is inclusion, whatever their equality.
    if special.protocol == "at-most" and issubclass(kind, abc.Set):
        return None
    # A library's copy knows nothing of the class, and may be meant to be shallow.
    if name == "__copy__" and is_from_library(kind, name):
        return None
    return special.protocol


def operands(template: str, declared: list[Json]) -> list[Json]:
    """The parameters for a template with `$1` and so on, which needs exactly that many."""
    count = len(set(re.findall(r"\$\d", template)))
    unknown = {"name": "other", "type": ANY}
    return [{**parameter, "optional": False} for parameter in [*declared, unknown, unknown][:count]]


def takes_index(kind: type, name: str) -> bool:
    """Is the first parameter of a method likely to be an index or a slice?"""
    if name in ("__setitem__", "__delitem__"):
        # A sequence has this method, and a mapping does not.
        return defines(kind, "index")
    return name == "__getitem__"


class Survey:
    def __init__(self, subject: Any, invariants: list[str]) -> None:
        if not isinstance(subject, type):
            raise SetUpError(f"it is a {type(subject).__name__}, not a class")
        self.catalogue = Catalogue(subject)
        self.operations: list[Operation] = []

        # The loop also takes the types that it adds.
        for position, kind in enumerate(self.catalogue.keys):
            if isinstance(kind, type) and not self.catalogue.entries[position]["constants"]:
                self.add_class(position, kind)
        for invariant in invariants:
            self.add_invariant(invariant)

    def answer(self) -> Json:
        return {
            "types": self.catalogue.entries,
            "operations": [operation.json for operation in self.operations],
            **literals_of(self.catalogue.subject, self.files()),
            "notes": {"imports": sorted(set(self.catalogue.imports)), "packages": self.packages()},
        }

    def files(self) -> set[str]:
        """The files of the class, and of its ancestors outside the standard library."""
        subject = self.catalogue.subject
        bases = [base for base in subject.__mro__ if base is subject or not is_standard(base)]
        return {getattr(sys.modules.get(base.__module__), "__file__", None) or "" for base in bases}

    def packages(self) -> list[str]:
        """The top-level packages of the classes that have operations."""
        owners = {self.catalogue.keys[operation.json["owner"]] for operation in self.operations}
        return sorted({kind.__module__.partition(".")[0] for kind in owners})

    def is_unordered(self) -> bool:
        """Is the class a set, whose order of iteration means nothing?"""
        subject = self.catalogue.subject
        return issubclass(subject, abc.Set) and not issubclass(subject, abc.Reversible)

    def add_class(self, owner: int, kind: type) -> None:
        first = len(self.operations)
        class_source = self.catalogue.source(kind)

        if not inspect.isabstract(kind):
            self.add(kind.__name__, owner, "create", "$class($*)", kind)
        for name in sorted({*dir(kind), *attributes(kind)}):
            self.add_member(owner, kind, name)

        for operation in self.operations[first:]:
            operation.class_source = class_source

    def add_member(self, owner: int, kind: type, name: str) -> None:
        """Adds the operations of one member, of which a private one has none."""
        special = SPECIAL_METHODS.get(name[2:-2]) if name.startswith("__") else None
        # Of another class's special methods, only the hash matters: its objects may be keys.
        if special and defines(kind, name) and (owner == 0 or name == "__hash__"):
            protocol = protocol_of(kind, name, special)
            self.add(name, owner, "method", special.template, getattr(kind, name), protocol)
            return
        if name == "__call__" and defines(kind, name):
            self.add(name, owner, "method", "$self($*)", getattr(kind, name))
            return

        member = inspect.getattr_static(kind, name, None)
        if name.startswith("_") or isinstance(member, type):
            return

        member_kind = describe_member(kind, name)["kind"]
        if member_kind == "property":
            self.add(name, owner, "read", f"$self.{name}", getattr(member, "fget", None))
            if setter := getattr(member, "fset", None):
                self.add(name, owner, "write", f"$self.{name} = $1", setter)
        elif member_kind == "static":
            self.add(name, owner, "static", f"$class.{name}($*)", getattr(kind, name))
        else:
            method = self.add(name, owner, "method", f"$self.{name}($*)", getattr(kind, name))
            is_copy = name in ("copy", "clone") and not is_from_library(kind, name)
            if is_copy and "$1" not in method.json["call"]:
                method.json["protocol"] = "copy"

    def add_invariant(self, invariant: str) -> None:
        template = re.sub(r"(?<![\w$.])self\b", "$self", f"bool({invariant})")
        operation = self.add(invariant, 0, "method", template, None, "invariant")
        operation.class_source = self.catalogue.source(self.catalogue.subject)
        try:
            operation.function((), self.catalogue.scope)
        except (SyntaxError, IndexError):
            raise SetUpError(f"the invariant `{invariant}` is no expression") from None

    def add(
        self,
        name: str,
        owner: int,
        role: str,
        template: str,
        function: Any,
        protocol: str | None = None,
    ) -> Operation:
        """Adds an operation. `function` is what the template comes to call, or None if unknown."""
        kind = self.catalogue.keys[owner]
        has_receiver = role not in ("create", "static")
        parameters = self.parameters(function, has_receiver) if function else []
        if "$*" not in template:
            parameters = operands(template, parameters)
        if takes_index(kind, name) and parameters[0]["type"]["kind"] == "any":
            likely = [{"kind": "integer"}, {"kind": "slice"}, ANY]
            parameters[0]["type"] = {"kind": "any", "likely": likely}

        result = self.result_type(kind, name, role, function)

        if inspect.iscoroutinefunction(function):
            template = f"asyncio.run({template})"
        for module in re.findall(r"(?<![\w.])(asyncio|copy|pickle)\.", template):
            self.catalogue.import_module(module)

        operation = Operation(name, owner, role, template, parameters)
        gives_nothing = result == NULL or operation.is_statement()
        operation.json.update(
            result=None if gives_nothing else result,
            protocol=protocol,
            observer=bool(re.match(OBSERVER_NAME, name)),
        )
        self.operations.append(operation)
        return operation

    def result_type(self, kind: type, name: str, role: str, function: Any) -> Json:
        catalogue = self.catalogue
        known = len(catalogue.keys)

        declarers = [base for base in kind.__mro__ if name in vars(base).get("__annotations__", ())]
        if role == "read" and not function and declarers:
            result = type_of_hint(catalogue, declarers[0].__annotations__[name], declarers[0])
        else:
            hint = getattr(function, "__annotations__", {}).get("return", Any)
            result = type_of_hint(catalogue, hint, function)

        # A type that is only returned is not needed, unless it is an enumeration.
        if any(not isinstance(added, enum.EnumMeta) for added in catalogue.keys[known:]):
            del catalogue.keys[known:], catalogue.entries[known:]
            return ANY
        return result

    def parameters(self, function: Any, has_receiver: bool) -> list[Json]:
        """The parameters of a function or a class, without the receiver."""
        declared = parameters_of(function)
        if declared is None:
            return [
                {"name": name, "type": guessed_type(self.catalogue, name), "optional": is_optional}
                for name, is_optional in documented_parameters(function)
            ]

        # A function that starts with `*args` takes its receiver among those.
        if has_receiver and declared and declared[0].kind != inspect.Parameter.VAR_POSITIONAL:
            declared = declared[1:]
        is_constructor = isinstance(function, type) and defines(function, "__init__")
        annotated = function.__init__ if is_constructor else function
        return [entry for parameter in declared for entry in self.entries_for(parameter, annotated)]

    def entries_for(self, parameter: inspect.Parameter, function: Any) -> list[Json]:
        """The parameters of the protocol that stand for one of Python's."""
        has_default = parameter.default is not parameter.empty
        is_keyword_only = parameter.kind == parameter.KEYWORD_ONLY
        if is_keyword_only and has_default and parameter.name.startswith("_"):
            return []

        entry = {
            "name": parameter.name,
            "type": type_of_parameter(self.catalogue, parameter, function),
            "optional": True,
        }
        if parameter.kind == parameter.VAR_POSITIONAL:
            # `*args` gets up to two arguments.
            return [entry, entry]
        if parameter.kind == parameter.VAR_KEYWORD:
            # `**kwargs` gets at most one, by an invented name.
            declared = type_of_hint(self.catalogue, parameter.annotation, function)
            return [{**entry, "name": "a", "type": declared, "named": True, "keyword": True}]

        is_named = parameter.kind != parameter.POSITIONAL_ONLY
        return [{**entry, "optional": has_default, "named": is_named, "keyword": is_keyword_only}]
