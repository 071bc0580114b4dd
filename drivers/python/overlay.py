"""Loads the program with other source for some of its files, in a process that can be thrown away."""

from __future__ import annotations

import functools
import importlib.machinery
import os
import sys
import warnings
from types import CodeType
from typing import Any

# The status with which a forked driver hands the channel back.
UNLOADED = 75


def compiled(files: list[Any]) -> dict[str, CodeType]:
    """By the real path of each file."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {
            os.path.realpath(own["file"]): compile(
                own["source"].encode("latin-1" if own["raw"] else "utf-8"),
                own["file"],
                "exec",
                dont_inherit=True,
            )
            for own in files
        }


def install(codes: dict[str, CodeType]) -> None:
    loader: Any = importlib.machinery.SourceFileLoader
    usual, names = loader.get_code, {os.path.basename(path) for path in codes}

    @functools.wraps(usual)
    def get_code(self: Any, name: str) -> Any:
        is_named = os.path.basename(self.path) in names or os.path.islink(self.path)
        return (is_named and codes.get(os.path.realpath(self.path))) or usual(self, name)

    loader.get_code = get_code


def fork() -> bool:
    """Returns true in the child. The parent waits until that has unloaded, and ends with it if it ends otherwise."""
    sys.stdout.flush()
    child = os.fork()
    if child:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != UNLOADED:
            os._exit(status if status >= 0 else 128 - status)
    return not child
