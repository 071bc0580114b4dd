"""Finds what the dotted names in a binding stand for, importing modules as it needs."""

from __future__ import annotations

import builtins
import importlib
import importlib.machinery
import inspect
import sys
from collections.abc import Iterable
from typing import Any


class SetUpError(Exception):
    """A request cannot be carried out.

    If a name was not found, `known` has the names that do exist, for a hint.
    """

    def __init__(self, message: str, known: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.known = sorted(known)


def qualified(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def parts(dotted: str) -> list[str]:
    """The names in `package.module.Class`, which may also be written `package.module:Class`."""
    names = dotted.replace(":", ".").split(".")
    is_path = "/" in dotted or "\\" in dotted
    names_file = names[1:2] == ["py"] and ":" in dotted
    if not all(names) or is_path or names_file:
        raise SetUpError(f"`{dotted}` is not a dotted name")
    return names


def import_if_present(module_name: str) -> None:
    """Imports a module if it exists. An import that fails inside the module is still an error."""
    try:
        importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if error.name != module_name:
            raise


def locate_in_module(dotted: str) -> tuple[str | None, Any]:
    """The name of the last module on the way to a dotted name, and what the name stands for.

    A built-in has no module.
    """
    first, *rest = parts(dotted)
    if not rest and hasattr(builtins, first):
        return None, getattr(builtins, first)

    found: Any = importlib.import_module(first)
    found_name = first
    module_name = None
    for name in rest:
        if inspect.ismodule(found):
            module_name = found_name
            # A package has an attribute for a submodule only once that has been imported.
            if hasattr(found, "__path__") and not hasattr(found, name):
                import_if_present(f"{found_name}.{name}")

        if not hasattr(found, name):
            raise SetUpError(f"`{found_name}` has no `{name}`", dir(found))
        found = getattr(found, name)
        found_name = f"{found_name}.{name}"
    return module_name, found


def locate(dotted: str) -> Any:
    return locate_in_module(dotted)[1]


def prefer_project(dotted: str, path: list[str]) -> None:
    """Forgets a loaded module that has the name of one in the project's `path`.

    A project's `queue.py` can then be imported, though the driver has loaded the standard one.
    """
    name = parts(dotted)[0]
    in_project = importlib.machinery.PathFinder.find_spec(name, path)
    if not in_project or not in_project.origin or name not in sys.modules:
        return
    if getattr(sys.modules[name], "__file__", "") != in_project.origin:
        del sys.modules[name]
