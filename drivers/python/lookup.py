"""Finds what the names in a binding stand for."""

from __future__ import annotations

import builtins
import importlib
import importlib.machinery
import inspect
import sys
from collections.abc import Iterable
from typing import Any


class SetUpError(Exception):
    """A request cannot be carried out. Where a name was not found, `known` has the names that are there."""

    def __init__(self, message: str, known: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.known = sorted(known)


def qualified(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def parts(dotted: str) -> list[str]:
    names = dotted.replace(":", ".").split(".")
    if not all(names) or "/" in dotted or "\\" in dotted or names[1:2] == ["py"] and ":" in dotted:
        raise SetUpError(f"`{dotted}` is not a dotted name")
    return names


def locate_in_module(dotted: str) -> tuple[str | None, Any]:
    """The last module on the way to a dotted name, and what the name stands for. A built-in has no module."""
    first, *rest = parts(dotted)
    if not rest and hasattr(builtins, first):
        return None, getattr(builtins, first)
    found: Any = importlib.import_module(first)
    module, reached = None, first
    for name in rest:
        if inspect.ismodule(found):
            module = reached
            if hasattr(found, "__path__") and not hasattr(found, name):
                try:
                    importlib.import_module(f"{reached}.{name}")
                except ModuleNotFoundError as error:
                    if error.name != f"{reached}.{name}":
                        raise
        if not hasattr(found, name):
            raise SetUpError(f"`{reached}` has no `{name}`", dir(found))
        found, reached = getattr(found, name), f"{reached}.{name}"
    return module, found


def locate(dotted: str) -> Any:
    return locate_in_module(dotted)[1]


def prefer_project(dotted: str, path: list[str]) -> None:
    """Lets a module of the project have a name that the driver has loaded from the standard library."""
    name = parts(dotted)[0]
    own = importlib.machinery.PathFinder.find_spec(name, path)
    if (
        own
        and own.origin
        and name in sys.modules
        and getattr(sys.modules[name], "__file__", "") != own.origin
    ):
        del sys.modules[name]
