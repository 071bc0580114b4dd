"""Turns the source of a definition into a function, and waits for what it returns."""

from __future__ import annotations

import ast
import importlib
import inspect
import re
from collections.abc import Callable
from typing import Any

FILE = "<binding>"
PLACEHOLDER = re.compile(r"\$(\$|class|self|\d+)")


def compile_snippet(source: str, count: int, scope: dict[str, Any]) -> Callable[..., Any]:
    """A function of the class, the object and `count` parameters that returns its last expression, if any."""
    source = PLACEHOLDER.sub(lambda found: "$" if found[1] == "$" else f"_{found[1]}", source)
    body = ast.parse(inspect.cleandoc("\n" + source), FILE).body or [ast.Pass()]
    last = body[-1]
    if isinstance(last, ast.Expr):
        body[-1] = ast.copy_location(ast.Return(last.value), last)
    names = ["_class", "_self", *(f"_{at + 1}" for at in range(count))]

    def function_of(statements: list[ast.stmt], keyword: str) -> Callable[..., Any]:
        module = ast.parse(f"{keyword} call({', '.join(names)}): pass", FILE)
        function = module.body[0]
        assert isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef))
        function.body = statements
        made: dict[str, Callable[..., Any]] = {}
        exec(compile(ast.fix_missing_locations(module), FILE, "exec"), scope, made)  # noqa: S102
        return made["call"]

    waits = any(
        isinstance(node, (ast.Await, ast.AsyncFor, ast.AsyncWith))
        or getattr(node, "is_async", False)
        for statement in body
        for node in ast.walk(statement)
    )
    keyword = "async def" if waits else "def"
    call = function_of(body, keyword)
    # What one definition assigns, another may use, so its variables are global.
    assigned = [
        name for name in call.__code__.co_varnames + call.__code__.co_cellvars if name not in names
    ]
    return function_of([ast.Global(assigned), *body], keyword) if assigned else call


class Waiter:
    """Runs awaitables on one event loop, which starts when it is first needed."""

    def __init__(self) -> None:
        self.loop: Any = None

    def start(self) -> None:
        if self.loop is None:
            asyncio = importlib.import_module("asyncio")
            self.loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self.loop)

    def run(self, awaitable: Any) -> Any:
        async def wait() -> Any:
            return await awaitable

        self.start()
        return self.loop.run_until_complete(wait())

    def inside_loop(self, call: Callable[..., Any]) -> Callable[..., Any]:
        """The same call, made while the loop runs, as the plain methods of an asynchronous class expect."""

        async def running(*arguments: Any) -> Any:
            return call(*arguments)

        return lambda *arguments: self.run(running(*arguments))

    def collect(self, iterable: Any, most: int) -> list[Any]:
        async def items() -> list[Any]:
            found = []
            async for item in iterable:
                found.append(item)
                if len(found) > most:
                    break
            return found

        return list(self.run(items()))
