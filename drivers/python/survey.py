"""Lists what can be called on a class and on those that it needs, without calling anything."""

from __future__ import annotations

import dis
import enum
import inspect
import re
import sys
from collections import abc
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from hints import ANY, NULL, Catalogue, is_standard
from lookup import SetUpError
from reflection import describe_member, parameters_of

Json = Any

BINARY = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "and": "&",
    "or": "|",
}
BINARY.update({"xor": "^", "lshift": "<<", "rshift": ">>", "matmul": "@"})
# How each special method is called, and its part in the contracts.
SPECIAL: dict[str, tuple[str, str | None]] = {
    "len": ("len($self)", "length"),
    "iter": ("iter($self)", "items"),
    "hash": ("hash($self)", "hash"),
    "repr": ("repr($self)", "show"),
    "str": ("str($self)", "show"),
    "eq": ("$self == $1", "equals"),
    "lt": ("$self < $1", "less"),
    "le": ("$self <= $1", "at-most"),
    "copy": ("copy.copy($self)", "copy"),
    "deepcopy": ("copy.deepcopy($self)", "copy"),
    "ne": ("$self != $1", None),
    "gt": ("$self > $1", "less"),
    "ge": ("$self >= $1", "at-most"),
    "contains": ("$1 in $self", None),
    "getitem": ("$self[$1]", None),
    "setitem": ("$self[$1] = $2", None),
    "delitem": ("del $self[$1]", None),
    "neg": ("-$self", None),
    "pos": ("+$self", None),
    "invert": ("~$self", None),
    "reduce": ("pickle.loads(pickle.dumps($self))", None),
    "getstate": ("pickle.loads(pickle.dumps($self))", None),
    **{
        name: (f"{name}($self)", None)
        for name in ("bool", "int", "float", "abs", "round", "next", "reversed")
    },
    **{name: (f"$self {sign} $1", None) for name, sign in BINARY.items()},
    **{f"r{name}": (f"$1 {sign} $self", None) for name, sign in BINARY.items()},
    **{f"i{name}": (f"$self.__i{name}__($1)", None) for name in BINARY},
}
OBSERVING = r"(get|is|has|to|as)_|(size|length|count|keys|values|items|peek|empty)$"


class Operation:
    """`template` has `$self`, `$class`, and either `$1` and so on or `$*` for all the arguments."""

    def __init__(
        self, name: str, owner: int, role: str, template: str, parameters: list[Json], result: Json
    ) -> None:
        self.template, self.parameters = template, parameters
        required = [
            (own, f"${at + 1}")
            for at, own in enumerate(own for own in parameters if not own["optional"])
        ]
        call = self.filled(
            template,
            "$self",
            [(own["name"] if own.get("keyword") else None, text) for own, text in required],
        )
        self.json: Json = {
            "name": name,
            "owner": owner,
            "role": role,
            "parameters": parameters,
            "result": result,
        }
        self.json.update(
            signature="()" if role == "create" else name,
            call=re.sub(r"asyncio\.run\((.*)\)", r"await \1", call),
        )
        self.compiled: dict[tuple[str | None, ...], Callable[..., Any]] = {}
        self.class_source = ""

    @staticmethod
    def filled(
        template: str, receiver: str, arguments: list[tuple[str | None, str]], owner: str = "$class"
    ) -> str:
        def spelt(found: re.Match[str]) -> str:
            if found[1] == "*":
                return ", ".join(f"{name}={text}" if name else text for name, text in arguments)
            if found[1].isdigit():
                text = arguments[int(found[1]) - 1][1]
                return f"({text})" if text.startswith("lambda") else text
            return receiver if found[1] == "self" else owner

        return re.sub(r"\$(\*|self|class|\d)", spelt, template)

    def keywords(self, given: list[bool]) -> tuple[str | None, ...]:
        """For each argument that is given, the name that it must be passed by."""
        own = self.parameters + [{}] * len(given)
        by_name = [bool(own[at].get("keyword")) or not all(given[:at]) for at in range(len(given))]
        return tuple(
            own[at].get("name") if by_name[at] else None for at in range(len(given)) if given[at]
        )

    def function(
        self, keywords: tuple[str | None, ...], scope: dict[str, Any]
    ) -> Callable[..., Any]:
        """It runs the very source that a test would have."""
        if keywords not in self.compiled:
            names = [f"_{at}" for at in range(len(keywords))]
            source = self.filled(
                self.template, "self", list(zip(keywords, names)), self.class_source
            )
            body, made = source if self.is_statement() else f"return ({source}\n)", dict[str, Any]()
            exec(
                compile(f"def call({', '.join(['self', *names])}): {body}", "<binding>", "exec"),
                scope,
                made,
            )  # noqa: S102
            self.compiled[keywords] = made["call"]
        return self.compiled[keywords]

    def is_statement(self) -> bool:
        return bool(re.match(r"del |\$self\S* = ", self.template))


def is_own(kind: type, name: str) -> bool:
    return (
        any(vars(base).get(name) is not None for base in kind.__mro__[:-1])
        and getattr(kind, name, None) is not None
    )


def is_from_library(kind: type, name: str) -> bool:
    """Does the class have a member only by inheriting from another package?"""
    base = next((base for base in kind.__mro__ if name in vars(base)), kind)
    package = base.__module__.partition(".")[0]
    is_package = hasattr(sys.modules.get(package), "__path__")
    return is_package and not is_standard(base) and package != kind.__module__.partition(".")[0]


def functions_of(kind: type) -> Iterator[Any]:
    for base in kind.__mro__[:-1]:
        for member in vars(base).values():
            inner = [getattr(member, part, None) for part in ("__func__", "fget", "fset", "func")]
            yield from (inspect.unwrap(own) for own in (member, *inner) if inspect.isfunction(own))


def attributes(kind: type) -> list[str]:
    """Those that the class declares, or that its methods assign to their own object."""
    found = [name for base in kind.__mro__ for name in vars(base).get("__annotations__", ())]
    for code in (
        function.__code__ for function in functions_of(kind) if hasattr(function, "__code__")
    ):
        steps = list(dis.get_instructions(code))
        for before, step in zip(steps, steps[1:]):
            loaded = (
                before.argval[-1]
                if isinstance(before.argval, tuple) and before.argval
                else before.argval
            )
            found.extend([step.argval] * (step.opname == "STORE_ATTR" and loaded == "self"))
    return found


def documented(function: Any) -> list[tuple[str, bool]]:
    """The parameters of compiled code, each with whether it is optional, if its help starts as in `D.pop(k[, d])`."""
    forms = re.findall(
        rf"^(?:\w+\.)?{re.escape(getattr(function, '__name__', ''))}\(([^()]*)\)",
        function.__doc__ or "",
        re.MULTILINE,
    )
    if len(forms) != 1:
        return [(f"argument{at}", True) for at in (1, 2, 3)]
    names = re.finditer(r"(?:^|,)[\s\[]*(\w+)", forms[0])
    return [
        (own[1], bool(re.search(r"[\[=]", forms[0][: own.end() + 1].rstrip("[")))) for own in names
    ]


class Survey:
    def __init__(self, subject: Any, invariants: list[str]) -> None:
        if not isinstance(subject, type):
            raise SetUpError(f"it is a {type(subject).__name__}, not a class")
        self.catalogue = Catalogue(subject)
        self.operations: list[Operation] = []
        # The loop also takes the types that it adds.
        for at, kind in enumerate(self.catalogue.keys):
            if isinstance(kind, type) and not self.catalogue.entries[at]["constants"]:
                start, source = len(self.operations), self.catalogue.source(kind)
                self.add_operations(at, kind)
                for operation in self.operations[start:]:
                    operation.class_source = source
        for invariant in invariants:
            self.add(
                invariant,
                0,
                "method",
                re.sub(r"(?<![\w$.])self\b", "$self", f"bool({invariant})"),
                None,
                "invariant",
            )
            self.operations[-1].class_source = self.catalogue.source(subject)
            try:
                self.operations[-1].function((), self.catalogue.scope)
            except (SyntaxError, IndexError):
                raise SetUpError(f"the invariant `{invariant}` is no expression") from None

    def parameters(self, function: Any, skipped: int) -> list[Json]:
        declared = parameters_of(function)
        is_made = isinstance(function, type) and is_own(function, "__init__")
        owner = function.__init__ if is_made else function
        if declared is None:
            return [
                {"name": name, "type": self.catalogue.guessed(name), "optional": optional}
                for name, optional in documented(function)
            ]
        found: list[Json] = []
        for own in declared[
            skipped * (bool(declared) and declared[0].kind != declared[0].VAR_POSITIONAL) :
        ]:
            if (
                own.kind == own.KEYWORD_ONLY
                and own.name.startswith("_")
                and own.default is not own.empty
            ):
                continue
            entry = {
                "name": own.name,
                "type": self.catalogue.of_parameter(own, owner),
                "optional": True,
            }
            if own.kind == own.VAR_POSITIONAL:
                found += [entry] * 2
            elif own.kind == own.VAR_KEYWORD:
                found.append(
                    {
                        **entry,
                        "name": "a",
                        "type": self.catalogue.of_hint(own.annotation, owner),
                        "named": True,
                        "keyword": True,
                    }
                )
            else:
                ways = {
                    "named": own.kind != own.POSITIONAL_ONLY,
                    "keyword": own.kind == own.KEYWORD_ONLY,
                }
                found.append({**entry, "optional": own.default is not own.empty, **ways})
        return found

    def add(
        self,
        name: str,
        owner: int,
        role: str,
        template: str,
        function: Any,
        protocol: str | None = None,
    ) -> None:
        parameters = self.parameters(function, role not in ("create", "static")) if function else []
        if "$*" not in template:
            count = len(set(re.findall(r"\$\d", template)))
            parameters = [
                {**own, "optional": False}
                for own in [*parameters, *[{"name": "other", "type": ANY}] * 2][:count]
            ]
        if (
            name == "__getitem__"
            or name in ("__setitem__", "__delitem__")
            and is_own(self.catalogue.keys[owner], "index")
        ):
            key = parameters[0]["type"]
            parameters[0]["type"] = (
                {**key, "likely": [{"kind": "integer"}, {"kind": "slice"}, ANY]}
                if key["kind"] == "any"
                else key
            )
        hint = getattr(function, "__annotations__", {}).get("return", Any)
        declarers = [
            base
            for base in self.catalogue.keys[owner].__mro__
            if name in vars(base).get("__annotations__", ())
        ]
        known = len(self.catalogue.keys)
        if role == "read" and not function and declarers:
            result = self.catalogue.of_hint(declarers[0].__annotations__[name], declarers[0])
        else:
            result = self.catalogue.of_hint(hint, function)
        # What is only returned is not needed, unless it is one of a few names.
        if any(not isinstance(kind, enum.EnumMeta) for kind in self.catalogue.keys[known:]):
            del self.catalogue.keys[known:], self.catalogue.entries[known:]
            result = ANY
        if inspect.iscoroutinefunction(function):
            template = f"asyncio.run({template})"
        for module in re.findall(r"(?<![\w.])(asyncio|copy|pickle)\.", template):
            self.catalogue.module(module)
        operation = Operation(name, owner, role, template, parameters, result)
        is_void = result == NULL or operation.is_statement()
        operation.json.update(
            result=None if is_void else result,
            protocol=protocol,
            observer=bool(re.match(OBSERVING, name)),
        )
        operation.json["signature"] += " =" * (role == "write")
        self.operations.append(operation)

    def add_operations(self, owner: int, kind: type) -> None:
        if not inspect.isabstract(kind):
            self.add(kind.__name__, owner, "create", "$class($*)", kind)
        for name in sorted({*dir(kind), *attributes(kind)}):
            member, special = inspect.getattr_static(kind, name, None), SPECIAL.get(name[2:-2])
            if (
                name.startswith("__")
                and special
                and is_own(kind, name)
                and (owner == 0 or name == "__hash__")
            ):
                # To iterate an iterator is to use it up, and the order of sets is inclusion, whatever their equality.
                is_exempt = (
                    is_own(kind, "__next__")
                    if name == "__iter__"
                    else special[1] == "at-most" and issubclass(kind, abc.Set)
                )
                # A library's copy knows nothing of the class, and may be meant to be shallow.
                is_exempt = is_exempt or (name == "__copy__" and is_from_library(kind, name))
                self.add(
                    name,
                    owner,
                    "method",
                    special[0],
                    getattr(kind, name),
                    None if is_exempt else special[1],
                )
            elif name == "__call__" and is_own(kind, name):
                self.add(name, owner, "method", "$self($*)", getattr(kind, name))
            elif name.startswith("_") or isinstance(member, type):
                continue
            elif (described := describe_member(kind, name)["kind"]) == "property":
                self.add(name, owner, "read", f"$self.{name}", getattr(member, "fget", None))
                if getattr(member, "fset", None):
                    self.add(name, owner, "write", f"$self.{name} = $1", member.fset)
            else:
                function, is_static = getattr(kind, name), described == "static"
                self.add(
                    name,
                    owner,
                    described,
                    f"{'$class' if is_static else '$self'}.{name}($*)",
                    function,
                )
                is_copy = (
                    name in ("copy", "clone") and not is_static and not is_from_library(kind, name)
                )
                if is_copy and "$1" not in self.operations[-1].json["call"]:
                    self.operations[-1].json["protocol"] = "copy"

    def codes(self) -> Iterator[CodeType]:
        pending = [
            own.__code__ for own in functions_of(self.catalogue.subject) if hasattr(own, "__code__")
        ]
        for code in pending:
            pending += [own for own in code.co_consts if isinstance(own, CodeType)]
            yield code

    def files(self) -> set[str]:
        """Those whose branches count: of the class, and of its ancestors outside the standard library."""
        subject = self.catalogue.subject
        bases = [base for base in subject.__mro__ if base is subject or not is_standard(base)]
        return {getattr(sys.modules.get(base.__module__), "__file__", None) or "" for base in bases}

    def packages(self) -> list[str]:
        """The top-level packages of the classes that are built."""
        built = {self.catalogue.keys[operation.json["owner"]] for operation in self.operations}
        return sorted({kind.__module__.partition(".")[0] for kind in built})

    def is_unordered(self) -> bool:
        subject = self.catalogue.subject
        return issubclass(subject, abc.Set) and not issubclass(subject, abc.Reversible)

    def answer(self) -> Json:
        home, files = vars(sys.modules.get(self.catalogue.subject.__module__, sys)), self.files()
        values: list[Any] = []
        for code in (own for own in self.codes() if own.co_filename in files):
            named = [
                home.get(name, inspect.getattr_static(self.catalogue.subject, name, None))
                for name in code.co_names
            ]
            for value in (*code.co_consts, *named):
                values += (
                    sorted(value, key=repr)[:20] if type(value) in (tuple, frozenset) else [value]
                )
        mined: dict[type, list[Any]] = {
            kind: list(dict.fromkeys(own for own in values if type(own) is kind))
            for kind in (int, float, str)
        }
        return {
            "types": self.catalogue.entries,
            "operations": [operation.json for operation in self.operations],
            "integers": [own for own in mined[int] if abs(own) < 2**53],
            "floats": [own for own in mined[float] if abs(own) < 2**53],
            # A sentence is a message, and no value.
            "strings": [own for own in mined[str] if own.count(" ") < 2 and own.isprintable()],
            "notes": {"imports": sorted(set(self.catalogue.imports)), "packages": self.packages()},
        }
