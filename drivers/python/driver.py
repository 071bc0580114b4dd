"""Performs calls on Python code for pertinent, and reports what happened. It never judges.

The protocol is in docs/protocol.md. Only the standard library is used, from Python 3.9 on.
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
from stubs import Stage

if TYPE_CHECKING:
    from play import Player

PROTOCOL = 1
CAPABILITIES = [
    "describe",
    "objects",
    "captured",
    "stubs",
    "load",
    *["unload"] * hasattr(os, "fork"),
]

Json = Any


def leave(status: int) -> None:
    # The usual way out would wait for any threads that the program has left running.
    atexit._run_exitfuncs()
    os._exit(status)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        # The program may have closed a stream, or put anything in its place.
        with contextlib.suppress(Exception):
            if stream:
                stream.flush()


class Driver:
    def __init__(self, ask: Callable[[Json], Json], player_class: type[Player] | None) -> None:
        """`ask` sends a line to pertinent, and gives the line that comes back. Exploring needs `player_class`."""
        self.player_class = player_class
        self.path: list[str] = []
        self.imported: dict[str, Any] = {}
        # The globals of every definition, and so where `setup` keeps its variables.
        self.scope: dict[str, Any] = {"__builtins__": builtins}
        self.definitions: list[Perform] = []
        self.reports: dict[tuple[Any, ...], bytes] = {}
        self.handles = Handles()
        self.stage = Stage(ask, self.handles)
        self.exceptions = self.stage.exceptions
        self.waiter = Waiter()
        self.player: Player | None = None
        self.is_forked = False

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

    def performer(self, definition: Json, owner: Any, asynchronous: bool) -> Perform:
        if definition["role"] == "stub":
            make = self.stage.maker(definition, owner)

            def perform(handle: Any, _: list[Json]) -> bytes:
                self.handles[handle] = make(handle)
                return NOTHING

            return perform
        call = compile_snippet(definition["source"], len(definition["parameters"]), self.scope)
        if asynchronous and not inspect.iscoroutinefunction(call):
            call = self.waiter.inside_loop(call)
        return performer(definition, call, owner, self.handles, self.waiter)

    def define(self, request: Json) -> Json:
        problems, types = [], []
        self.definitions.clear()
        self.exceptions.clear()
        asynchronous = any(
            re.search(r"\bawait\b", definition["source"]) for definition in request["definitions"]
        )
        for at, definition in enumerate(request["definitions"]):
            try:
                owner = (
                    self.load(definition["implementation"])
                    if definition["implementation"]
                    else None
                )
                types.append(natives(definition, callee(definition["source"], owner), owner))
                self.definitions.append(self.performer(definition, owner, asynchronous))
            except Exception as error:  # noqa: BLE001 - importing runs the program's own code
                problems.append({"definition": at, **self.problem(error)})
        for at, name in enumerate(request["exceptions"]):
            try:
                self.exceptions[name] = exception_class(name, set(self.imported))
            except Exception as error:  # noqa: BLE001 - as above
                problems.append({"exception": at, **self.problem(error)})
        flush_output()
        return {
            "problems": problems,
            "natives": types,
            "exceptions": [*map(importable, self.exceptions.values())],
        }

    def run(self, request: Json, send: Callable[[bytes], object]) -> None:
        if request["fresh"]:
            self.handles.clear()
            self.scope.clear()
            self.scope.update(self.imported, __builtins__=builtins)
        definitions, stage, is_watched = self.definitions, self.stage, bool(request.get("watch"))
        if is_watched:
            faulthandler.enable(2, all_threads=False)
        for definition, handle, arguments in request["calls"]:
            try:
                line = definitions[definition](handle, arguments)
            except BaseException as error:  # noqa: BLE001 - even SystemExit is an outcome to report
                line = self.raised(error, is_watched)
            if stage.lacking:
                line = line_of(
                    {"raised": {"type": "", "matches": [], "message": stage.lacking, "stub": True}}
                )
                stage.lacking = None
            if is_watched:
                flush_output()
            send(line)

    def raised(self, error: BaseException, is_watched: bool) -> bytes:
        # A refusal comes from the same line with the same words, time and again.
        origin = (type(error), shown(error, str), is_watched, *lines_of(error))
        if origin not in self.reports:
            raised = {
                "type": type(error).__name__,
                "matches": [
                    name for name, kind in self.exceptions.items() if is_instance(error, name, kind)
                ],
                "message": origin[1],
                "place": place(error, self.path),
                "misuse": is_misuse(error),
            }
            if is_watched:
                raised["traceback"] = frames(error)
            self.reports[origin] = line_of({"raised": raised})
        return self.reports[origin]

    def replace(self, files: list[Json]) -> Json:
        """The process that forks here gives its answer later, to `unload`."""
        try:
            codes = overlay.compiled(files)
        except SyntaxError as error:
            return {
                "uncompiled": f"{error.filename}:{error.lineno}: {error.msg}: {(error.text or '').strip()}"
            }
        self.is_forked = "unload" in CAPABILITIES and overlay.fork()
        if self.is_forked or "unload" not in CAPABILITIES:
            overlay.install(codes)
        return {}

    def answer(self, request: Json) -> Json:
        kind = request["request"]
        if kind == "hello":
            self.path = [os.path.normpath(folder) for folder in request["path"]]
            sys.path[:0] = self.path
            return {
                "protocol": PROTOCOL,
                "capabilities": CAPABILITIES + ["explore"] * bool(self.player_class),
            }
        if kind == "load":
            return self.replace(request["files"])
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
        try:
            request = json.loads(line)
            answer = None if request["request"] in ("run", "play") else self.answer(request)
        except BaseException as error:  # noqa: BLE001 - importing runs the program's own code
            answer = self.problem(error)
        if answer is None and self.player:
            self.player.play(request, send)
        elif answer is None:
            self.run(request, send)
        else:
            send(line_of(answer))


def serve(requests: BinaryIO, player_class: type[Player] | None) -> None:
    """Answers requests until they end, then ends the process."""
    # The channel moves to a new descriptor. The program reads nothing, and all that it prints is standard error.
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
