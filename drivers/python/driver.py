"""Performs calls on Python code for pertinent, and reports what happened. It never judges.

The protocol is in docs/protocol.md. Only the standard library is used, from Python 3.9 on.
"""

from __future__ import annotations

import atexit
import builtins
import inspect
import io
import json
import os
import re
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from lookup import SetUpError, locate, locate_in_module, parts, prefer_project
from natives import callee, natives
from raising import exception_class, importable, is_instance, is_misuse, place, shown
from reflection import describe
from shapes import MOST_ITEMS, Handles, Unfit, decoder, encoder
from snippets import Waiter, compile_snippet
from stubs import Stage

PROTOCOL = 1
CAPABILITIES = ["describe", "objects", "captured", "stubs"]

Json = Any


class Driver:
    def __init__(self, ask: Callable[[Json], Json]) -> None:
        """`ask` sends a line to pertinent, and gives the line that comes back."""
        self.path: list[str] = []
        self.imported: dict[str, Any] = {}
        # The globals of every definition, and so where `setup` keeps its variables.
        self.scope: dict[str, Any] = {"__builtins__": builtins}
        self.definitions: list[Callable[[Any, list[Json]], Json]] = []
        self.handles = Handles()
        self.stage = Stage(ask, self.handles)
        self.exceptions = self.stage.exceptions
        self.waiter = Waiter()

    def load(self, dotted: str) -> Any:
        """What a dotted name stands for. Its top module comes into scope, as `import` would bring it."""
        prefer_project(dotted, self.path)
        found, top = locate(dotted), parts(dotted)[0]
        self.scope[top] = self.imported[top] = locate(top)
        return found

    def problem(self, error: BaseException) -> Json:
        if isinstance(error, SetUpError):
            return {"error": str(error), "known": error.known}
        message = error.msg if isinstance(error, SyntaxError) else shown(error, str)
        return {"error": f"{type(error).__name__}: {message}", "place": place(error, self.path)}

    def stub_maker(self, definition: Json, interface: Any) -> Callable[[Any, list[Json]], Json]:
        make = self.stage.maker(definition, interface)

        def perform(handle: Any, _: list[Json]) -> Json:
            self.handles[handle] = make(handle)
            return {"value": None}

        return perform

    def performer(self, definition: Json, owner: Any, asynchronous: bool) -> Callable[[Any, list[Json]], Json]:
        handles, waiter = self.handles, self.waiter
        call = compile_snippet(definition["source"], len(definition["parameters"]), self.scope)
        if asynchronous and not inspect.iscoroutinefunction(call):
            call = waiter.inside_loop(call)
        decoders = [decoder(shape, handles) for shape in definition["parameters"]]
        shape, sentinels = definition["result"], definition["sentinels"]
        encode = encoder(shape, handles) if shape else None
        creates = definition["role"] == "create"
        # An object that can be awaited, such as a future, may itself be what is made or handed out.
        is_object = creates or (shape and shape["shape"] in ("object", "captured"))
        must_wait = inspect.iscoroutine if is_object else inspect.isawaitable
        is_bare = "(" not in definition["source"] and not is_object
        is_collection = shape and shape["shape"] in ("list", "set", "bag", "map")

        def perform(handle: Any, arguments: list[Json]) -> Json:
            result = call(owner, handles.get(handle), *[decode(each) for decode, each in zip(decoders, arguments)])
            while must_wait(result):
                result = waiter.run(result)
            if is_bare and (inspect.isroutine(result) or isinstance(result, types.MethodWrapperType)):
                raise TypeError("it names a method without calling it")
            for at, sentinel in enumerate(sentinels):
                if type(result) is type(sentinel) and result == sentinel:
                    return {"sentinel": at}
            if creates:
                handles[handle] = result
            if is_collection and hasattr(result, "__aiter__"):
                result = waiter.collect(result, MOST_ITEMS)
            try:
                return {"value": encode(result) if encode else None}
            except Unfit:
                return {"unfit": shown(result)}

        return perform

    def define(self, request: Json) -> Json:
        problems, types = [], []
        self.definitions.clear()
        self.exceptions.clear()
        asynchronous = any(re.search(r"\bawait\b", definition["source"]) for definition in request["definitions"])
        for at, definition in enumerate(request["definitions"]):
            try:
                owner = self.load(definition["implementation"]) if definition["implementation"] else None
                types.append(natives(definition, callee(definition["source"], owner), owner))
                if definition["role"] == "stub":
                    self.definitions.append(self.stub_maker(definition, owner))
                else:
                    self.definitions.append(self.performer(definition, owner, asynchronous))
            except Exception as error:  # noqa: BLE001 - importing runs the program's own code
                problems.append({"definition": at, **self.problem(error)})
        for at, name in enumerate(request["exceptions"]):
            try:
                self.exceptions[name] = exception_class(name, set(self.imported))
            except Exception as error:  # noqa: BLE001 - as above
                problems.append({"exception": at, **self.problem(error)})
        return {"problems": problems, "natives": types, "exceptions": [*map(importable, self.exceptions.values())]}

    def run(self, request: Json) -> Iterator[Json]:
        if request["fresh"]:
            self.handles.clear()
            self.scope.clear()
            self.scope.update(self.imported, __builtins__=builtins)
        for definition, handle, arguments in request["calls"]:
            try:
                outcome = self.definitions[definition](handle, arguments)
            except BaseException as error:  # noqa: BLE001 - even SystemExit is an outcome to report
                raised = {
                    "type": type(error).__name__,
                    "matches": [name for name, kind in self.exceptions.items() if is_instance(error, name, kind)],
                    "message": shown(error, str),
                    "place": place(error, self.path),
                    "misuse": is_misuse(error),
                }
                outcome = {"raised": raised}
            if self.stage.lacking:
                outcome = {"raised": {"type": "", "matches": [], "message": self.stage.lacking, "stub": True}}
                self.stage.lacking = None
            yield outcome

    def answer(self, request: Json) -> Json:
        kind = request["request"]
        if kind == "hello":
            self.path = [os.path.normpath(folder) for folder in request["path"]]
            sys.path[:0] = self.path
            return {"protocol": PROTOCOL, "capabilities": CAPABILITIES}
        if kind == "import":
            self.load(request["module"])
            return {}
        if kind == "describe":
            name = request["implementation"]
            return {**describe(self.load(name)), "module": locate_in_module(name)[0]}
        if kind == "define":
            return self.define(request)
        raise SetUpError(f"the driver has no request `{kind}`")

    def answers(self, line: bytes) -> Iterator[Json]:
        try:
            request = json.loads(line)
            answers = self.run(request) if request["request"] == "run" else iter([self.answer(request)])
        except BaseException as error:  # noqa: BLE001 - importing runs the program's own code
            answers = iter([self.problem(error)])
        return answers


def serve(requests: BinaryIO) -> None:
    """Answers requests until they end, then ends the process."""
    # The channel moves to a new descriptor. The program reads nothing, and all that it prints is standard error.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    encode = json.JSONEncoder(separators=(",", ":")).encode

    def send(answer: Json) -> None:
        channel.write(encode(answer).encode() + b"\n")
        channel.flush()

    def ask(question: Json) -> Json:
        send(question)
        return json.loads(requests.readline())

    driver = Driver(ask)
    # This ends any line that a start-up script has begun.
    channel.write(b"\n")
    for line in requests:
        for answer in driver.answers(line):
            send(answer)
    # The usual way out would wait for any threads that the program has left running.
    atexit._run_exitfuncs()
    os._exit(0)
