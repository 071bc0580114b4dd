"""Compiles a piece of the binding's source into a function, and waits for what that returns.

The source is Python statements with the placeholders `$class`, `$self`, `$1`, `$2` and so on. `$$`
stands for a dollar sign.
"""

from __future__ import annotations

import ast
import importlib
import inspect
import re
from collections.abc import Callable
from typing import Any

# The file name of compiled snippets, by which a traceback tells them from the program.
FILE = "<binding>"
PLACEHOLDER = re.compile(r"\$(\$|class|self|\d+)")


def parse_body(source: str) -> list[ast.stmt]:
    """The statements of a snippet, with `_self` for `$self` and so on, ending in a `return`."""
    source = PLACEHOLDER.sub(lambda found: "$" if found[1] == "$" else f"_{found[1]}", source)
    # With an empty first line, `cleandoc` takes the same margin off every line of the source.
    body = ast.parse(inspect.cleandoc("\n" + source), FILE).body or [ast.Pass()]

    last = body[-1]
    if isinstance(last, ast.Expr):
        body[-1] = ast.copy_location(ast.Return(last.value), last)
    return body


def is_asynchronous(body: list[ast.stmt]) -> bool:
    for statement in body:
        for node in ast.walk(statement):
            if isinstance(node, (ast.Await, ast.AsyncFor, ast.AsyncWith)):
                return True
            if isinstance(node, ast.comprehension) and node.is_async:
                return True
    return False


def compile_function(
    body: list[ast.stmt], parameters: list[str], scope: dict[str, Any]
) -> Callable[..., Any]:
    """A function with this body, whose globals are `scope`."""
    keyword = "async def" if is_asynchronous(body) else "def"
    module = ast.parse(f"{keyword} call({', '.join(parameters)}): pass", FILE)
    function = module.body[0]
    assert isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef))
    function.body = body

    made: dict[str, Callable[..., Any]] = {}
    exec(compile(ast.fix_missing_locations(module), FILE, "exec"), scope, made)  # noqa: S102
    return made["call"]


def compile_snippet(source: str, count: int, scope: dict[str, Any]) -> Callable[..., Any]:
    """A function of the class, the receiver and `count` arguments that runs a snippet.

    It returns the value of the last statement, if that is an expression.
    """
    body = parse_body(source)
    parameters = ["_class", "_self", *(f"_{number}" for number in range(1, count + 1))]
    call = compile_function(body, parameters, scope)

    # What one snippet assigns, another may use. So the variables that the compiler has found are
    # declared global, and the snippet is compiled again.
    variables = call.__code__.co_varnames + call.__code__.co_cellvars
    assigned = [name for name in variables if name not in parameters]
    if not assigned:
        return call
    return compile_function([ast.Global(assigned), *body], parameters, scope)


class Waiter:
    """Runs awaitables on one event loop, which starts when it is first needed."""

    def __init__(self) -> None:
        self.loop: Any = None

    def start(self) -> None:
        if self.loop is None:
            # This is imported late, since it is slow to load and most programs do without it.
            asyncio = importlib.import_module("asyncio")
            self.loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self.loop)

    def run(self, awaitable: Any) -> Any:
        """Waits for an awaitable, and gives its result."""

        async def wait() -> Any:
            return await awaitable

        self.start()
        return self.loop.run_until_complete(wait())

    def inside_loop(self, call: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps a call so that it is made while the loop runs.

        Even the plain methods of an asynchronous class may need a running loop.
        """

        async def running(*arguments: Any) -> Any:
            return call(*arguments)

        return lambda *arguments: self.run(running(*arguments))

    def collect(self, iterable: Any, most: int) -> list[Any]:
        """The items of an asynchronous iterable. It stops at one more than `most`."""

        async def items() -> list[Any]:
            found = []
            async for item in iterable:
                found.append(item)
                if len(found) > most:
                    break
            return found

        return list(self.run(items()))
