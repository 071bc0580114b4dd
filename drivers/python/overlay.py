"""Imports the program with other source for some of its files, such as a mutant.

The files on the disk stay as they are. Imports cannot be undone, so each version runs in a forked
process that is thrown away.
"""

from __future__ import annotations

import functools
import importlib.machinery
import os
import sys
import warnings
from types import CodeType
from typing import Any

# The exit status with which a forked driver hands the channel back to its parent.
UNLOADED = 75


def compiled(files: list[Any]) -> dict[str, CodeType]:
    """Compiles the files of a `load` request. The result is keyed by their real paths."""
    codes = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for file in files:
            # In raw source each character stands for one byte.
            source = file["source"].encode("latin-1" if file["raw"] else "utf-8")
            code = compile(source, file["file"], "exec", dont_inherit=True)
            codes[os.path.realpath(file["file"])] = code
    return codes


def install(codes: dict[str, CodeType]) -> None:
    """Makes every later import of one of these files run the given code."""
    loader: Any = importlib.machinery.SourceFileLoader
    usual_get_code = loader.get_code
    file_names = {os.path.basename(path) for path in codes}

    @functools.wraps(usual_get_code)
    def get_code(self: Any, name: str) -> Any:
        # Resolving a path is slow, so that is done only for a file that could be a match.
        if os.path.basename(self.path) in file_names or os.path.islink(self.path):
            code = codes.get(os.path.realpath(self.path))
            if code:
                return code
        return usual_get_code(self, name)

    loader.get_code = get_code


def fork() -> bool:
    """Forks, and returns True in the child.

    The parent returns False once the child has unloaded. If the child ends in any other way, the
    parent ends too, so that pertinent sees the crash.
    """
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        return True

    _, wait_status = os.waitpid(child, 0)
    status = os.waitstatus_to_exitcode(wait_status)
    if status != UNLOADED:
        # A negative status stands for a signal, which is passed on as a shell would give it.
        os._exit(status if status >= 0 else 128 - status)
    return False
