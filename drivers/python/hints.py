"""What a parameter takes, in the terms of the protocol: from its annotation, or else from its default and its name."""

from __future__ import annotations

import builtins
import enum
import inspect
import re
import sys
import sysconfig
import types
import typing
from collections import abc
from typing import Any

Json = Any

ANY: Json = {"kind": "any"}
NULL: Json = {"kind": "null"}
MOST_TYPES = 16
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
# By their number of parameters. None has an effect, and none gives None.
FUNCTIONS = [
    ["lambda: 0", "list"],
    ["lambda x: x", "lambda x: 1", "lambda x: -x", "lambda x: x % 2", "str", "len"],
    ["lambda a, b: a", "lambda a, b: a + b", "max"],
]
CONSTANTS = {
    "decimal.Decimal": [
        f'decimal.Decimal("{digits}")' for digits in ("0", "1", "1.0", "2.50", "-1", "100")
    ],
    "fractions.Fraction": [f"fractions.Fraction({parts})" for parts in ("0", "1", "1, 2", "-3, 4")],
    "datetime.date": [
        f"datetime.date({day})" for day in ("2000, 1, 1", "2000, 1, 2", "2004, 2, 29")
    ],
    "datetime.datetime": [
        f"datetime.datetime({day})" for day in ("2000, 1, 1", "2000, 1, 1, 12", "2004, 2, 29")
    ],
    "datetime.time": [f"datetime.time({time})" for time in ("0", "9, 30", "23, 59")],
    "datetime.timedelta": [
        f"datetime.timedelta({span})" for span in ("0", "seconds=1", "hours=1", "days=2", "-1")
    ],
    "uuid.UUID": [f"uuid.UUID(int={number})" for number in (1, 2, 3)],
    "pathlib.Path": [f'pathlib.Path("{name}")' for name in ("a", "b.txt")],
}


def is_standard(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return file is None or (
        file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file
    )


def evaluated(hint: Any, owner: Any, subject: type) -> Any:
    """What a quoted or postponed annotation stands for. One that only a type checker can read says nothing."""
    text = getattr(hint, "__forward_arg__", hint)
    if not isinstance(text, str):
        return hint
    home = vars(sys.modules.get(getattr(owner, "__module__", None) or "", sys))
    try:
        found = eval(text, {**vars(typing), subject.__name__: subject, **home})
    except Exception:  # noqa: BLE001 - any expression may stand there
        return Any
    return evaluated(found, owner, subject) if found != text else Any


class Catalogue:
    """The class, and the types that have turned out to be needed."""

    def __init__(self, subject: type) -> None:
        self.keys: list[Any] = []
        self.entries: list[Json] = []
        self.imports: list[str] = []
        self.scope: dict[str, Any] = {}
        self.subject = subject
        self.of_class(subject)

    def add(self, key: Any, name: str, constants: list[str]) -> Json:
        if key not in self.keys:
            self.keys.append(key)
            self.entries.append({"name": name, "constants": constants})
        return {"kind": "object", "type": self.keys.index(key)}

    def module(self, name: str) -> None:
        self.scope[name.partition(".")[0]] = __import__(name)
        self.imports.append(f"import {name}")

    def source(self, kind: type) -> str:
        """The name of a class in a test, which is imported from the shortest module that has it."""
        outer, parts = kind.__qualname__.partition(".")[0], kind.__module__.split(".")
        value = getattr(sys.modules.get(kind.__module__), outer, kind)
        modules = (".".join(parts[: count + 1]) for count in range(len(parts)))
        module = next(
            (own for own in modules if getattr(sys.modules.get(own), outer, None) is value),
            kind.__module__,
        )
        if self.scope.setdefault(outer, value) is not value:
            self.module(module)
            return f"{module}.{kind.__qualname__}"
        self.imports.extend([f"from {module} import {outer}"] * (module != "builtins"))
        return kind.__qualname__

    def functions(self, count: int) -> Json:
        return (
            self.add(count, f"function{count}", FUNCTIONS[count]) if count < len(FUNCTIONS) else ANY
        )

    def of_class(self, kind: type) -> Json:
        name = f"{kind.__module__}.{kind.__qualname__}"
        if kind in self.keys:
            return self.add(kind, name, [])
        if isinstance(kind, enum.EnumMeta):
            return self.add(
                kind, name, [f"{self.source(kind)}.{member}" for member in kind.__members__]
            )
        if kind is self.subject:
            return self.add(kind, name, [])
        if name in CONSTANTS:
            self.module(kind.__module__)
            return self.add(kind, name, CONSTANTS[name])
        if is_standard(kind) or "<" in name or len(self.keys) >= MOST_TYPES:
            return ANY
        heirs = [own for own in map(self.of_class, type.__subclasses__(kind)) if own != ANY]
        is_abstract = inspect.isabstract(kind) or getattr(kind, "_is_protocol", False)
        options = heirs if is_abstract else [self.add(kind, name, []), *heirs]
        return (
            options[0] if len(options) == 1 else {"kind": "one", "of": options} if options else ANY
        )

    def of_hint(self, hint: Any, owner: Any, depth: int = 0) -> Json:
        hint = evaluated(hint, owner, self.subject)
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)

        def part(at: int) -> Json:
            return self.of_hint(arguments[at], owner, depth + 1) if at < len(arguments) else ANY

        if hint is None:
            return NULL
        if depth > 4 or hint is inspect.Parameter.empty or hint is Any:
            return ANY
        if origin in (typing.Union, getattr(types, "UnionType", typing.Union)):
            return {"kind": "one", "of": [part(at) for at in range(len(arguments))]}
        if origin is typing.Literal:
            return self.add(
                hint, "literal", [repr(own) for own in arguments if type(own) in SCALARS]
            )
        if origin is typing.Annotated:
            return part(0)
        if hint is getattr(typing, "Self", self.subject) or origin is self.subject:
            return self.of_class(self.subject)
        if (
            isinstance(hint, typing.TypeVar)
            or hasattr(hint, "__supertype__")
            or hasattr(hint, "__value__")
        ):
            inner = next(
                filter(
                    None,
                    (
                        getattr(hint, own, None)
                        for own in ("__bound__", "__supertype__", "__value__")
                    ),
                ),
                Any,
            )
            return self.of_hint(inner, owner, depth + 1)
        if origin is abc.Callable:
            return self.functions(
                len(arguments[0]) if arguments and isinstance(arguments[0], list) else 1
            )
        if not isinstance(origin, type):
            return ANY
        if origin in SCALARS:
            return {"kind": SCALARS[origin]}
        if origin is tuple and arguments and arguments[-1] is not ...:
            return {"kind": "tuple", "items": [part(at) for at in range(len(arguments))]}
        if origin is tuple:
            return {
                "kind": "one",
                "of": [{"kind": "tuple", "items": [part(0)] * count} for count in range(4)],
            }
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            return {"kind": "map", "key": part(0), "value": part(1)}
        if origin in (set, abc.Set, abc.MutableSet):
            return {"kind": "set", "item": part(0)}
        if origin in (
            list,
            abc.Iterable,
            abc.Collection,
            abc.Sequence,
            abc.MutableSequence,
            abc.Container,
        ):
            return {"kind": "list", "item": part(0)}
        return self.of_class(origin)

    def likely(self, name: str, default: Any) -> list[Json]:
        """Guesses for a parameter with no annotation."""
        items, own = {"kind": "list", "item": ANY}, self.of_class(self.subject)
        mapping = {"kind": "map", "key": ANY, "value": ANY}
        pairs = {"kind": "list", "item": {"kind": "tuple", "items": [ANY, ANY]}}
        found = [{"kind": SCALARS[type(default)]}] if type(default) in SCALARS else []
        words = name.lower().strip("_")
        if callable(default) or re.search(
            r"func|^fn$|^f$|callback|predicate|factory|getsizeof|^on_|^cmp$", words
        ):
            return [*found, *map(self.functions, range(len(FUNCTIONS)))]
        if words == "key" and default is None:
            return [*found, self.functions(1)]
        if re.search(r"^others?$|^rhs$|^that$", words):
            return [*found, own, items, mapping]
        if isinstance(default, (tuple, list, dict)) or re.search(
            r"iter|seq|^data$|mapping|^args?$|^e$|[^su]s$", words
        ):
            return [*found, items, pairs, mapping]
        if re.search(
            r"index|idx|^[in]$|pos|size|count|num|len|capacity|start|stop|limit|amount|max|min",
            words,
        ):
            return [*found, {"kind": "integer"}]
        if re.search(r"name|text|str|prefix|suffix|label|sep|pattern|word", words):
            return [*found, {"kind": "string"}]
        return found

    def of_parameter(self, parameter: inspect.Parameter, owner: Any) -> Json:
        declared = self.of_hint(parameter.annotation, owner)
        if declared != ANY:
            return (
                {"kind": "one", "of": [declared, NULL]} if parameter.default is None else declared
            )
        default = ... if parameter.default is parameter.empty else parameter.default
        return {
            "kind": "any",
            "likely": [
                *self.likely(parameter.name, default),
                *self.mentioned(parameter.name, owner),
            ],
        }

    def guessed(self, name: str) -> Json:
        return {"kind": "any", "likely": self.likely(name, ...)}

    def mentioned(self, name: str, function: Any) -> list[Json]:
        """The classes that a parameter is named after, and those that its function asks whether something is."""
        code, home = getattr(function, "__code__", None), getattr(function, "__globals__", {})
        asked = code.co_names if code and "isinstance" in code.co_names else ()
        stem = name.replace("_", "").lower()
        named = [
            (own, kind)
            for own, kind in home.items()
            if own.lower() in (stem, stem[:-1]) and isinstance(kind, type)
        ]
        found = [
            self.of_hint(kind, function)
            if own.lower() == stem
            else {"kind": "list", "item": self.of_hint(kind, function)}
            for own, kind in named
        ]
        kinds = (home.get(own, getattr(builtins, own, None)) for own in asked)
        found += [
            self.of_hint(kind, function)
            for kind in kinds
            if isinstance(kind, type) and not issubclass(kind, BaseException)
        ]
        return [own for own in found if own != ANY]
