"""Reports an exception: which of the binding's names it has, where it came from, and whose mistake
it is. A *misuse* is a mistake of the binding's own source, which a compiler would have reported.
"""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable
from types import CodeType
from typing import Any

import snippets
from lookup import SetUpError, locate, qualified

Json = Any

# The folder of the driver's own files.
HOME = os.path.join(os.path.dirname(__file__), "")
# A message or a value is cut off after about three lines of a report.
LONGEST_TEXT = 300
# The interpreter's words for a call with the wrong arguments, and for a wrong use of an operator.
WRONG_ARGUMENTS = (
    r"\b(takes|expected|missing|required|multiple values for|unexpected keyword|invalid keyword)\b"
    r".*\barguments?\b"
)
WRONG_OPERATOR = (
    r"is not (callable|subscriptable|iterable)|has no len|support item|can't be used in 'await"
)


def shown(value: object, show: Callable[[object], str] = repr) -> str:
    """A value as text for people: short, well formed, and the same in every run."""
    try:
        text = show(value).encode(errors="backslashreplace").decode()
    except Exception:  # noqa: BLE001 - the program's own __repr__ may raise anything
        return f"<{type(value).__name__}>"

    # An address would make two runs differ.
    if " at 0x" in text:
        text = re.sub(r" at 0x[0-9a-fA-F]+>", ">", text)
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "..."


def has_name(kind: type, name: str) -> bool:
    """Is this the class's dotted name, or the end of that?"""
    return f".{qualified(kind)}".endswith(f".{name}")


def exception_class(name: str, packages: set[str]) -> type[BaseException]:
    """The exception class of a name, which may leave out the module, or be an alias.

    Of several classes with the name, one in `packages` is preferred.
    """
    kinds = [BaseException]
    # The loop also takes the classes that it adds.
    for kind in kinds:
        kinds.extend(type.__subclasses__(kind))

    def is_foreign(kind: type) -> bool:
        return str(kind.__module__).split(".")[0] not in packages

    for kind in sorted(kinds, key=is_foreign):
        if has_name(kind, name):
            return kind

    try:
        found = locate(name)
    except (ImportError, SetUpError):
        found = None
    if not (isinstance(found, type) and issubclass(found, BaseException)):
        raise SetUpError(
            f"the program has no exception `{name}`", {kind.__name__ for kind in kinds}
        )
    return found


def is_instance(error: BaseException, name: str, kind: type) -> bool:
    """Is the error of the class, or of another with its name? Two modules may each have one."""
    return isinstance(error, kind) or any(has_name(base, name) for base in type(error).__mro__)


def importable(kind: type) -> str:
    """The name by which an exported test finds a class, as `module:Class` unless it is built in."""
    if kind.__module__ == "builtins":
        return kind.__name__
    return f"{kind.__module__}:{kind.__qualname__}"


def lines_of(error: BaseException) -> list[tuple[CodeType, int]]:
    """Where an exception has come through, outermost first."""
    lines = []
    step = error.__traceback__
    while step:
        lines.append((step.tb_frame.f_code, step.tb_lineno))
        step = step.tb_next
    return lines


def place(error: BaseException, path: list[str]) -> Json:
    """The innermost line in the project's own files, or failing that in any file."""
    if isinstance(error, SyntaxError) and error.filename == snippets.FILE:
        return None
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        return {"file": shown(error.filename, str), "line": error.lineno or 1}

    lines = [(code.co_filename, line) for code, line in lines_of(error)]
    lines = [(file, line) for file, line in lines if not file.startswith(("<", HOME))]
    folders = tuple(os.path.join(folder, "") for folder in path)
    project_lines = [
        (file, line)
        for file, line in lines
        if file.startswith(folders) and "site-packages" not in file
    ]

    if not project_lines and (not lines or isinstance(error, ImportError)):
        return None
    file, line = (project_lines or lines)[-1]
    return {"file": shown(file, str), "line": line or 1}


def frames(error: BaseException) -> list[Json]:
    """The traceback, outermost first, without the frames of the driver and the binding."""
    return [
        {
            "file": shown(code.co_filename, str),
            "line": line or 1,
            "function": shown(code.co_name, str),
        }
        for code, line in lines_of(error)
        if not code.co_filename.startswith((snippets.FILE, HOME))
    ]


def is_misuse(error: BaseException) -> bool:
    """Did the definition's own source go wrong, before it reached the program's code?"""
    codes = [code for code, _ in lines_of(error)]
    message = shown(error, str)
    if not codes or "NoneType" in message:
        return False

    if all(code.co_filename.startswith(HOME) for code in codes):
        # An argument could not be built.
        return isinstance(error, TypeError)

    if isinstance(error, TypeError) and re.search(WRONG_ARGUMENTS, message):
        # A decorator's wrapper only passes its arguments on.
        while len(codes) > 1 and codes[-1].co_flags & inspect.CO_VARARGS and codes[-1].co_freevars:
            codes.pop()
        return codes[-1].co_filename == snippets.FILE

    if codes[-1].co_filename != snippets.FILE:
        return False
    is_operator = isinstance(error, TypeError) and re.search(WRONG_OPERATOR, message) is not None
    return is_operator or isinstance(error, (NameError, AttributeError))
