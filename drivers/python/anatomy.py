"""Takes a class apart without running it: its functions, its attributes and its literals."""

from __future__ import annotations

import dis
import inspect
import re
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from catalogue import is_standard

Json = Any

# A larger number would lose digits in JSON.
LARGEST_NUMBER = 2**53
# So many items are taken from a constant tuple or set, so that a table crowds out nothing.
MOST_TABLE_ITEMS = 20


class DocumentedParameter(NamedTuple):
    name: str
    is_optional: bool


def defines(kind: type, name: str) -> bool:
    """Does the class have a member from anywhere but `object`? One that is None is turned off."""
    is_declared = any(vars(base).get(name) is not None for base in kind.__mro__[:-1])
    return is_declared and getattr(kind, name, None) is not None


def is_from_library(kind: type, name: str) -> bool:
    """Does the class have a member only by inheriting from another package?"""
    declarer = next((base for base in kind.__mro__ if name in vars(base)), kind)
    package = declarer.__module__.partition(".")[0]
    is_package = hasattr(sys.modules.get(package), "__path__")
    return is_package and not is_standard(declarer) and package != kind.__module__.partition(".")[0]


def codes_of(kind: type) -> Iterator[CodeType]:
    """The code of the methods and properties of a class and its ancestors."""
    for base in kind.__mro__[:-1]:
        for member in vars(base).values():
            wrapped = [getattr(member, part, None) for part in ("__func__", "fget", "fset", "func")]
            for candidate in (member, *wrapped):
                if not inspect.isfunction(candidate):
                    continue
                function = inspect.unwrap(candidate)
                if hasattr(function, "__code__"):
                    yield function.__code__


def attributes(kind: type) -> list[str]:
    """The attributes that the class declares, or that its methods assign to `self`."""
    found = [name for base in kind.__mro__ for name in vars(base).get("__annotations__", ())]
    for code in codes_of(kind):
        instructions = list(dis.get_instructions(code))
        for previous, instruction in zip(instructions, instructions[1:]):
            loaded = previous.argval
            # From Python 3.13 on, one instruction can load two variables.
            if isinstance(loaded, tuple) and loaded:
                loaded = loaded[-1]
            if instruction.opname == "STORE_ATTR" and loaded == "self":
                found.append(instruction.argval)
    return found


def documented_parameters(function: Any) -> list[DocumentedParameter]:
    """The parameters of compiled code, if its help has one line such as `D.pop(k[, d])`.

    Otherwise it is taken to have three optional ones.
    """
    name = re.escape(getattr(function, "__name__", ""))
    forms = re.findall(rf"^(?:\w+\.)?{name}\(([^()]*)\)", function.__doc__ or "", re.MULTILINE)
    if len(forms) != 1:
        return [DocumentedParameter(f"argument{number}", True) for number in (1, 2, 3)]

    parameters = []
    for found in re.finditer(r"(?:^|,)[\s\[]*(\w+)", forms[0]):
        # A `[` just after the name belongs to the next parameter, and a `=` there to this one.
        so_far = forms[0][: found.end() + 1].rstrip("[")
        parameters.append(DocumentedParameter(found[1], bool(re.search(r"[\[=]", so_far))))
    return parameters


def literals_of(kind: type, files: set[str]) -> Json:
    """The numbers and strings in the part of a class's code that lies in `files`.

    The constants of its module and of the class that this code names count too.
    """
    codes = list(codes_of(kind))
    # The loop also takes the inner functions that it adds.
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]

    module_variables = vars(sys.modules.get(kind.__module__, sys))
    values: list[Any] = []
    for code in codes:
        if code.co_filename not in files:
            continue
        named = [
            module_variables.get(name, inspect.getattr_static(kind, name, None))
            for name in code.co_names
        ]
        for value in (*code.co_consts, *named):
            if type(value) in (tuple, frozenset):
                values += sorted(value, key=repr)[:MOST_TABLE_ITEMS]
            else:
                values.append(value)

    def distinct(wanted: type) -> list[Any]:
        return list(dict.fromkeys(value for value in values if type(value) is wanted))

    return {
        "integers": [number for number in distinct(int) if abs(number) < LARGEST_NUMBER],
        "floats": [number for number in distinct(float) if abs(number) < LARGEST_NUMBER],
        # A sentence is a message, and no value.
        "strings": [text for text in distinct(str) if text.count(" ") < 2 and text.isprintable()],
    }
