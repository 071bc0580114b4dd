"""The explored class, and the types that its operations have turned out to need.

The objects of a type are either made by calls, or taken from its *constants*, which are pieces of
source. Each method that adds a type gives it in the protocol's terms, as `{"kind": ..}`.
"""

from __future__ import annotations

import enum
import inspect
import sys
import sysconfig
from typing import Any

Json = Any

ANY: Json = {"kind": "any"}
NULL: Json = {"kind": "null"}

# Each class brings the classes of its own parameters, and takes calls away from the explored one.
MOST_TYPES = 16
# The functions to pass, by their number of parameters. None has an effect, and none gives None.
FUNCTIONS = [
    ["lambda: 0", "list"],
    ["lambda x: x", "lambda x: 1", "lambda x: -x", "lambda x: x % 2", "str", "len"],
    ["lambda a, b: a", "lambda a, b: a + b", "max"],
]
# For the standard library's classes of values, the arguments that make a few of each.
STANDARD_VALUES = {
    "decimal.Decimal": ['"0"', '"1"', '"1.0"', '"2.50"', '"-1"', '"100"'],
    "fractions.Fraction": ["0", "1", "1, 2", "-3, 4"],
    "datetime.date": ["2000, 1, 1", "2000, 1, 2", "2004, 2, 29"],
    "datetime.datetime": ["2000, 1, 1", "2000, 1, 1, 12", "2004, 2, 29"],
    "datetime.time": ["0", "9, 30", "23, 59"],
    "datetime.timedelta": ["0", "seconds=1", "hours=1", "days=2", "-1"],
    "uuid.UUID": ["int=1", "int=2", "int=3"],
    "pathlib.Path": ['"a"', '"b.txt"'],
}


def is_standard(kind: type) -> bool:
    """Is the class built in, or from the standard library?"""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if file is None:
        return True
    return bool(file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file)


def shortest_module(module: str, name: str, value: Any) -> str:
    """The outermost of a module and its packages that has this value by this name."""
    parts = module.split(".")
    for count in range(1, len(parts) + 1):
        candidate = ".".join(parts[:count])
        if getattr(sys.modules.get(candidate), name, None) is value:
            return candidate
    return module


class Catalogue:
    def __init__(self, subject: type) -> None:
        # The explored class, which has position 0.
        self.subject = subject
        # What each type is known by: a class, a `Literal`, or a function's number of parameters.
        self.keys: list[Any] = []
        # Each type as the answer to `survey` has it.
        self.entries: list[Json] = []
        # The lines that a test needs, and the globals that they would give it.
        self.imports: list[str] = []
        self.scope: dict[str, Any] = {}
        self.of_class(subject)

    def add(self, key: Any, name: str, constants: list[str]) -> Json:
        if key not in self.keys:
            self.keys.append(key)
            self.entries.append({"name": name, "constants": constants})
        return {"kind": "object", "type": self.keys.index(key)}

    def constant(self, owner: int, position: int) -> str:
        return str(self.entries[owner]["constants"][position])

    def import_module(self, name: str) -> None:
        self.scope[name.partition(".")[0]] = __import__(name)
        self.imports.append(f"import {name}")

    def source(self, kind: type) -> str:
        """The name of a class in a test. This brings it into scope."""
        outer_name = kind.__qualname__.partition(".")[0]
        outer_class = getattr(sys.modules.get(kind.__module__), outer_name, kind)
        module = shortest_module(kind.__module__, outer_name, outer_class)

        is_name_taken = self.scope.setdefault(outer_name, outer_class) is not outer_class
        if is_name_taken:
            self.import_module(module)
            return f"{module}.{kind.__qualname__}"

        if module != "builtins":
            self.imports.append(f"from {module} import {outer_name}")
        return kind.__qualname__

    def of_functions(self, parameter_count: int) -> Json:
        if parameter_count >= len(FUNCTIONS):
            return ANY
        return self.add(parameter_count, f"function{parameter_count}", FUNCTIONS[parameter_count])

    def of_class(self, kind: type) -> Json:
        """The type for a class and its subclasses, or `any` if exploring cannot make one."""
        name = f"{kind.__module__}.{kind.__qualname__}"
        if kind in self.keys:
            return self.add(kind, name, [])
        if isinstance(kind, enum.EnumMeta):
            members = [f"{self.source(kind)}.{member}" for member in kind.__members__]
            return self.add(kind, name, members)
        if kind is self.subject:
            return self.add(kind, name, [])
        if name in STANDARD_VALUES:
            self.import_module(kind.__module__)
            values = [f"{name}({arguments})" for arguments in STANDARD_VALUES[name]]
            return self.add(kind, name, values)

        # A test cannot name a class that is local to a function.
        is_local = "<" in name
        if is_standard(kind) or is_local or len(self.keys) >= MOST_TYPES:
            return ANY

        heirs = [heir for heir in map(self.of_class, type.__subclasses__(kind)) if heir != ANY]
        is_abstract = inspect.isabstract(kind) or getattr(kind, "_is_protocol", False)
        options = heirs if is_abstract else [self.add(kind, name, []), *heirs]
        if not options:
            return ANY
        return options[0] if len(options) == 1 else {"kind": "one", "of": options}
