"""Performs calls on Python code for pertinent, and reports what happened. It never judges.

This module reads the requests of docs/protocol.md, and answers each. A definition is a numbered
piece of the binding's source, and a handle is the number by which pertinent refers to an object.

The driver uses only the standard library, from Python 3.9 on.
"""

from __future__ import annotations

import atexit
import builtins
import contextlib
import faulthandler
import inspect
import io
import json
import os
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO

import overlay
from calls import NOTHING, Perform, line_of, performer
from lookup import SetUpError, locate, locate_in_module, parts, prefer_project
from natives import callee, natives
from raising import (
    exception_class,
    frames,
    importable,
    is_instance,
    is_misuse,
    lines_of,
    place,
    shown,
)
from reflection import describe
from shapes import Handles
from snippets import Waiter, compile_snippet
from stubs import StubFactory

if TYPE_CHECKING:
    from play import Player

PROTOCOL = 1
CAN_UNLOAD = hasattr(os, "fork")

Json = Any


def leave(status: int) -> None:
    """Runs the program's exit handlers and ends the process."""
    # `sys.exit` would wait for any threads that the program has left running.
    atexit._run_exitfuncs()
    os._exit(status)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        # The program may have closed a stream, or put anything in its place.
        with contextlib.suppress(Exception):
            if stream:
                stream.flush()


class Driver:
    """The state that lasts from one request to the next."""

    def __init__(self, ask: Callable[[Json], Json], player_class: type[Player] | None) -> None:
        """`ask` sends a line to pertinent, and gives the line that comes back.

        `player_class` is None unless pertinent is going to explore.
        """
        # The folders of the project's code.
        self.path: list[str] = []
        # The top modules that have been loaded, by name.
        self.imported: dict[str, Any] = {}
        # The globals of every definition, and so where `setup` keeps its variables.
        self.scope: dict[str, Any] = {"__builtins__": builtins}
        self.definitions: list[Perform] = []
        # The classes of the exceptions that may stand for a refusal, by the binding's names.
        self.exceptions: dict[str, type[BaseException]] = {}
        # The answers for the exceptions that have been raised so far.
        self.raised_lines: dict[tuple[Any, ...], bytes] = {}

        self.handles = Handles()
        self.stubs = StubFactory(ask, self.handles, self.exceptions)
        self.waiter = Waiter()
        self.player_class = player_class
        self.player: Player | None = None
        # Whether this is a child process that runs another version of the source.
        self.is_forked = False

    def load(self, dotted: str) -> Any:
        """What a dotted name stands for. Its top module comes into scope, as by `import`."""
        prefer_project(dotted, self.path)
        found = locate(dotted)
        top = parts(dotted)[0]
        self.scope[top] = self.imported[top] = locate(top)
        return found

    def problem(self, error: BaseException) -> Json:
        """The protocol's error for an exception that has stopped a request."""
        if isinstance(error, SetUpError):
            return {"error": str(error), "known": error.known}
        message = error.msg if isinstance(error, SyntaxError) else shown(error, str)
        return {"error": f"{type(error).__name__}: {message}", "place": place(error, self.path)}

    def performer(self, definition: Json, owner: Any, asynchronous: bool) -> Perform:
        """Compiles a definition. `owner` is the class that `$class` stands for."""
        if definition["role"] == "stub":
            make = self.stubs.maker(definition, owner)

            def perform(handle: Any, _: list[Json]) -> bytes:
                self.handles[handle] = make(handle)
                return NOTHING

            return perform

        call = compile_snippet(definition["source"], len(definition["parameters"]), self.scope)
        if asynchronous and not inspect.iscoroutinefunction(call):
            call = self.waiter.inside_loop(call)
        return performer(definition, call, owner, self.handles, self.waiter)

    def define(self, request: Json) -> Json:
        """Compiles all the definitions, and finds the classes of the exceptions."""
        self.definitions.clear()
        self.exceptions.clear()
        sources = (definition["source"] for definition in request["definitions"])
        asynchronous = any(re.search(r"\bawait\b", source) for source in sources)

        problems = []
        types = []
        for position, definition in enumerate(request["definitions"]):
            try:
                name = definition["implementation"]
                owner = self.load(name) if name else None
                # This comes first, since it writes the type of each decimal into its shape.
                types.append(natives(definition, callee(definition["source"], owner), owner))
                self.definitions.append(self.performer(definition, owner, asynchronous))
            except Exception as error:  # noqa: BLE001 - importing runs the program's code
                problems.append({"definition": position, **self.problem(error)})

        for position, name in enumerate(request["exceptions"]):
            try:
                self.exceptions[name] = exception_class(name, set(self.imported))
            except Exception as error:  # noqa: BLE001 - importing runs the program's code
                problems.append({"exception": position, **self.problem(error)})

        flush_output()
        return {
            "problems": problems,
            "natives": types,
            "exceptions": [importable(kind) for kind in self.exceptions.values()],
        }

    def run(self, request: Json, send: Callable[[bytes], object]) -> None:
        """Makes a batch of calls, and answers each before the next."""
        if request["fresh"]:
            self.handles.clear()
            self.scope.clear()
            self.scope.update(self.imported, __builtins__=builtins)

        # A watched run replays a failure, whose report shows what the program has printed.
        is_watched = bool(request.get("watch"))
        if is_watched:
            faulthandler.enable(2, all_threads=False)

        definitions = self.definitions
        stubs = self.stubs
        for definition, handle, arguments in request["calls"]:
            try:
                line = definitions[definition](handle, arguments)
            except BaseException as error:  # noqa: BLE001 - even SystemExit is an outcome
                line = self.raised(error, is_watched)
            if stubs.lacking:
                line = line_of(stubs.take_complaint())
            if is_watched:
                flush_output()
            send(line)

    def raised(self, error: BaseException, is_watched: bool) -> bytes:
        """The answer to a call that has raised an exception."""
        # A refusal comes from the same line with the same words many times, so answers are kept.
        message = shown(error, str)
        origin = (type(error), message, is_watched, *lines_of(error))
        if origin in self.raised_lines:
            return self.raised_lines[origin]

        matches = [name for name, kind in self.exceptions.items() if is_instance(error, name, kind)]
        raised = {
            "type": type(error).__name__,
            "matches": matches,
            "message": message,
            "place": place(error, self.path),
            "misuse": is_misuse(error),
        }
        if is_watched:
            raised["traceback"] = frames(error)
        self.raised_lines[origin] = line_of({"raised": raised})
        return self.raised_lines[origin]

    def replace_source(self, files: list[Json]) -> Json:
        """Answers `load`: from now on, some files are imported with other source.

        A child process takes over the channel. The parent waits in `overlay.fork` until the child
        has been asked to `unload`, so what the parent returns from here answers that request.
        """
        try:
            codes = overlay.compiled(files)
        except SyntaxError as error:
            line = (error.text or "").strip()
            return {"uncompiled": f"{error.filename}:{error.lineno}: {error.msg}: {line}"}

        if CAN_UNLOAD:
            self.is_forked = overlay.fork()
            if not self.is_forked:
                return {}
        overlay.install(codes)
        return {}

    def hello(self, request: Json) -> Json:
        self.path = [os.path.normpath(folder) for folder in request["path"]]
        sys.path[:0] = self.path

        capabilities = ["describe", "objects", "captured", "stubs", "load"]
        if CAN_UNLOAD:
            capabilities.append("unload")
        if self.player_class:
            capabilities.append("explore")
        return {"protocol": PROTOCOL, "capabilities": capabilities}

    def answer(self, request: Json) -> Json:
        """Carries out a request that has exactly one answer."""
        kind = request["request"]
        if kind == "hello":
            return self.hello(request)
        if kind == "load":
            return self.replace_source(request["files"])
        if kind == "unload":
            if self.is_forked:
                leave(overlay.UNLOADED)
            return {}
        if kind == "import":
            self.load(request["module"])
            return {}
        if kind == "describe":
            name = request["implementation"]
            return {**describe(self.load(name)), "module": locate_in_module(name)[0]}
        if kind == "define":
            return self.define(request)
        if kind == "survey" and self.player_class:
            self.player = self.player_class(
                self.load(request["implementation"]), request["invariants"], self.path
            )
            return self.player.survey.answer()
        raise SetUpError(f"the driver has no request `{kind}`")

    def serve(self, line: bytes, send: Callable[[bytes], object]) -> None:
        """Carries out the request on a line. `run` and `play` send an answer for each call."""
        try:
            request = json.loads(line)
            answer = None if request["request"] in ("run", "play") else self.answer(request)
        except BaseException as error:  # noqa: BLE001 - importing runs the program's code
            answer = self.problem(error)

        if answer is not None:
            send(line_of(answer))
        elif self.player:
            self.player.play(request, send)
        else:
            self.run(request, send)


def serve(requests: BinaryIO, player_class: type[Player] | None) -> None:
    """Answers requests until they end, then ends the process."""
    # The channel moves to a new descriptor. The program reads nothing, and all that it prints is
    # standard error.
    channel = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)

    def send(line: bytes) -> None:
        written = os.write(channel, line)
        while written < len(line):
            written += os.write(channel, line[written:])

    def ask(question: Json) -> Json:
        send(line_of(question))
        return json.loads(requests.readline())

    driver = Driver(ask, player_class)
    # This ends any line that a start-up script has begun.
    send(b"\n")

    for line in requests:
        driver.serve(line, send)
    leave(0)
