"""Reports an exception of an explored call, and says what kind of mistake it speaks of.

The kinds are those of docs/protocol.md. They are told from the exception's class, from the
interpreter's wording, and from whether a `raise` statement raised it.
"""

from __future__ import annotations

import contextlib
import dis
import re
from types import TracebackType
from typing import Any

from lookup import locate
from operations import Operation
from raising import importable, place, shown

Json = Any

DEREFERENCE = (
    r"'NoneType' object (has no|is not|does not)"
    r"|of type 'NoneType' has no len"
    r"|non-iterable NoneType"
)
# The words of a ValueError for a value of the wrong form, as from `int("a")`.
WRONG_FORM = "format|literal|unpack|convert|sequence element"


def report_exception(
    error: BaseException, operation: Operation, subject: type, path: list[str], is_described: bool
) -> Json:
    """The value of the key `raised`. `subject` is the explored class."""
    classes = type(error).__mro__
    return {
        "type": classes[0].__name__,
        "bases": [base.__name__ for base in classes[1:] if base not in Exception.__mro__],
        "message": shown(error, str),
        "place": place(error, path),
        "kind": kind_of(error, operation, subject),
        "source": importable(next(filter(is_importable, classes))) if is_described else None,
    }


def is_importable(kind: type) -> bool:
    with contextlib.suppress(Exception):
        return locate(f"{kind.__module__}.{kind.__qualname__}") is kind
    return False


def kind_of(error: BaseException, operation: Operation, subject: type) -> str:
    message = shown(error, str)
    if isinstance(error, (RecursionError, MemoryError)):
        return "resource"
    if isinstance(error, NotImplementedError):
        return "unsupported"
    if operation.json["protocol"] == "hash" and says_unhashable(error, message, subject):
        return "unsupported"

    is_accident = not is_raised_on_purpose(error)
    is_missing_attribute = is_accident and isinstance(error, AttributeError)
    is_wrong_type = is_accident and isinstance(error, TypeError)
    if (is_missing_attribute or is_wrong_type) and re.search(DEREFERENCE, message):
        return "null"

    is_about_subject = message.startswith(f"'{subject.__name__}' object has no attribute")
    if isinstance(error, NameError) or (is_missing_attribute and is_about_subject):
        return "slip"

    is_wrong_form = is_accident and isinstance(error, ValueError) and re.search(WRONG_FORM, message)
    if isinstance(error, TypeError) or is_missing_attribute or is_wrong_form:
        return "type"
    return "other"


def innermost_step(error: BaseException) -> TracebackType | None:
    step = error.__traceback__
    while step and step.tb_next:
        step = step.tb_next
    return step


def is_raised_on_purpose(error: BaseException) -> bool:
    """Did a `raise` statement raise it, and not the interpreter or compiled code?"""
    step = innermost_step(error)
    if step is None:
        return False
    return dis.opname[step.tb_frame.f_code.co_code[step.tb_lasti]] == "RAISE_VARARGS"


def says_unhashable(error: BaseException, message: str, subject: type) -> bool:
    """Does an exception from `hash` say that the object is not meant to have a hash?"""
    if not isinstance(error, TypeError):
        return False
    if is_raised_on_purpose(error):
        return True

    # The hash that a dataclass is given fails for a field that has none, as that of a tuple does.
    step = innermost_step(error)
    if step and step.tb_frame.f_code.co_filename == "<string>":
        return True

    # Compiled code does not show its `raise`, but may have a class or words of its own.
    names_subject = re.search(rf"unhashable.*\b{re.escape(subject.__name__)}\b", message)
    return type(error) is not TypeError or bool(names_subject)
