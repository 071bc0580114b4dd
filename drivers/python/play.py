"""Answers the request `play`: makes the calls of an exploration, and says what each did.

The result of every call is kept under a handle, by which later calls use it. A *described* call is
one that pertinent will write as source, so its answer also has a template of the call, and its
arguments and result as data. docs/protocol.md has the messages.
"""

from __future__ import annotations

import contextlib
import gc
import itertools
import json
import sys
from collections import abc
from collections.abc import Callable
from types import FrameType
from typing import Any

import shaped
from busy import has_busy_thread, stays_busy
from calls import line_of
from collaborators import Collaborators
from digests import state_of
from faults import report_exception
from isolation import Isolation
from operations import Operation
from raising import shown
from shapes import Handles
from survey import Survey
from views import MOST_ITEMS, OPAQUE, prints_address, view

Json = Any

# An invented size should end in MemoryError, and not take the machine with it.
MOST_BYTES = 4 << 30


def limit_memory() -> None:
    # Not every system has the module, or lets a process set this limit.
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))


def read_iterator(iterator: abc.Iterator[Any], description: Json | None) -> list[Any]:
    """Takes the first items, and one more if there are more.

    The source in the description gets the same step, since reading can raise.
    """
    if description:
        if description["source"] == "iter($self)":
            description["source"] = "$self"
        iterable = description["source"]
        description["source"] = f"list({iterable})"

    items = list(itertools.islice(iterator, MOST_ITEMS + 1))

    if description and len(items) > MOST_ITEMS:
        # The iterator may have no end.
        description["source"] = f"list(zip({iterable}, range({MOST_ITEMS + 1})))"
    return items


class Player:
    """Holds the surveyed class and the objects of the sequence in hand."""

    def __init__(self, subject: Any, invariants: list[str], path: list[str]) -> None:
        self.survey = Survey(subject, invariants)
        self.path = path
        self.traced_files = self.survey.files()

        catalogue = self.survey.catalogue
        self.subject = catalogue.subject
        # The position in the survey of each class whose objects are made by calls.
        self.type_positions = {
            kind: position
            for position, (kind, entry) in enumerate(zip(catalogue.keys, catalogue.entries))
            if not entry["constants"]
        }

        self.handles = Handles()
        self.collaborators = Collaborators()
        # It becomes None for good once this process has taken part in a search.
        self.isolation: Isolation | None = Isolation(self.survey.packages())
        self.end_of_test = contextlib.ExitStack()
        # Each step from line to line that a call has taken. A function's entry is its first line
        # negated, and its exit is 0.
        self.branches: set[tuple[str, int, int]] = set()
        limit_memory()

    def play(self, request: Json, send: Callable[[bytes], object]) -> None:
        """Sends a line for each call of the request, then one with the states of some objects."""
        calls, is_described = request["calls"], request["describe"]
        if request["fresh"]:
            self.begin_sequence(is_described)

        first = request["first"] if calls else 0
        for handle in [handle for handle in self.handles if handle >= first]:
            del self.handles[handle]

        for index, call in enumerate(calls):
            is_made = not request["unmade"] or index + 1 < len(calls)
            send(line_of(self.answer(call, first + index, is_described, is_made)))

        states = [
            state_of(self.handles[handle], self.collaborators) if handle in self.handles else None
            for handle in request["look"]
        ]
        send(line_of({"states": states, "busy": self.is_busy(is_between_tests=not calls)}))

    def begin_sequence(self, is_described: bool) -> None:
        """A described sequence may become a test, so it is isolated as that test would be."""
        self.handles = Handles()
        self.end_of_test.close()
        self.collaborators.release_unused()

        if not is_described:
            # What is described after a search is a failure, which may need the state that it was
            # found in.
            self.isolation = None
        if self.isolation:
            # The finalizers of the last test's objects run now. What is left need never be looked
            # at again.
            gc.collect()
            gc.freeze()
            self.end_of_test.enter_context(self.isolation.one_test())

    def is_busy(self, is_between_tests: bool) -> bool:
        """Has an isolated test left a thread with work in hand?"""
        if not self.isolation:
            return False
        if is_between_tests:
            return stays_busy()
        # Until a test has ended, its timers can still be cancelled.
        return has_busy_thread(counts_timers=False)

    def answer(self, call: Json, handle: int, is_described: bool, is_made: bool) -> Json:
        """Makes one call, whose result is to be kept under `handle`, and says what it did."""
        position, receiver_handle, wire_arguments = call
        operation = self.survey.operations[position]
        catalogue = self.survey.catalogue

        given = [not shaped.is_omitted(argument) for argument in wire_arguments]
        wire_arguments = list(itertools.compress(wire_arguments, given))
        keywords = operation.keywords(given)

        answer: Json = {}
        if is_described:
            described = [shaped.as_built(argument, catalogue) for argument in wire_arguments]
            answer["description"] = operation.describe_call(keywords, described)

        try:
            function = operation.function(keywords, catalogue.scope)
            receiver = None if receiver_handle is None else self.handles[receiver_handle]
            arguments = [shaped.build(wire, self.handles, catalogue) for wire in wire_arguments]
        except (KeyError, TypeError, SyntaxError):
            return {**answer, "error": "its receiver or an argument cannot be had"}
        if not is_made:
            return {**answer, "error": "it was only to be described"}
        if self.calls_collaborator(operation, receiver, arguments):
            return {**answer, "error": "it would call a collaborator"}

        known_branches = len(self.branches)
        answer.update(
            self.perform(
                operation, function, [receiver, *arguments], handle, answer.get("description")
            )
        )
        answer["reached"] = len(self.branches) - known_branches
        return answer

    def calls_collaborator(self, operation: Operation, receiver: Any, arguments: list[Any]) -> bool:
        if receiver in self.collaborators:
            return True
        # Python asks the left operand first.
        return operation.is_reflected() and arguments[0] in self.collaborators

    def perform(
        self,
        operation: Operation,
        function: Callable[..., Any],
        operands: list[Any],
        handle: int,
        description: Json | None,
    ) -> Json:
        """Calls the function, and reads and keeps its result. It completes the description."""
        # Reading a result may run the program's code too, so that is traced and may raise.
        sys.settrace(self.trace)
        try:
            result = function(*operands)
            self.note_collaborator(operation, result)
            if type(result) not in self.type_positions and isinstance(result, abc.Iterator):
                result = read_iterator(result, description)

            is_object = self.is_object(result)
            was_held = is_object and self.first_handle(result) is not None
            # Which of its operands a call has returned shows only in what that object holds.
            if is_object and not was_held:
                result_view: Json = OPAQUE
            else:
                result_view = view(result, self.subject, self.collaborators)
        except BaseException as error:  # noqa: BLE001 - even SystemExit is an outcome to report
            sys.settrace(None)
            raised = report_exception(error, operation, self.subject, self.path, bool(description))
            return {"raised": raised}
        sys.settrace(None)

        self.handles[handle] = result
        is_iteration = operation.json["protocol"] == "items" and isinstance(result_view, list)
        if is_iteration and self.survey.is_unordered():
            result_view = {"set": sorted(result_view, key=json.dumps)}
        answer: Json = {"value": result_view}

        # A collaborator from an earlier sequence is no object to go on with.
        is_left_over = (
            result in self.collaborators and not operation.builds_argument() and not was_held
        )
        if type(result) in self.type_positions and not is_left_over:
            first_handle = self.first_handle(result)
            answer["type"] = self.type_positions[type(result)]
            answer["same"] = None if first_handle == handle else first_handle

        if description:
            # The program's own `__repr__`, `__len__` or `__iter__` may raise anything.
            with contextlib.suppress(Exception):
                description["text"] = self.text_of(result)
                if not operation.is_statement() and "type" not in answer:
                    description.update(self.comparison(description["source"], result))
        return answer

    def trace(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        """The function for `sys.settrace`, which notes the branches of the class's own files."""
        file = frame.f_code.co_filename
        previous_line = -frame.f_lineno
        add_branch = self.branches.add

        def trace_lines(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal previous_line
            line = frame.f_lineno if event == "line" else 0
            if event != "exception":
                add_branch((file, previous_line, line))
                previous_line = line
            return trace_lines

        return trace_lines if file in self.traced_files else None

    def is_object(self, value: Any) -> bool:
        """Is the value of a surveyed class, other than a built-in one such as `list`?"""
        return type(value) in self.type_positions and type(value).__module__ != "builtins"

    def first_handle(self, value: Any) -> int | None:
        for handle, held in self.handles.items():
            if held is value:
                return handle
        return None

    def note_collaborator(self, operation: Operation, result: Any) -> None:
        """Remembers the result if it is a new object of another class, built to be an argument."""
        if not operation.builds_argument() or self.first_handle(result) is not None:
            return
        if type(result) in self.type_positions and self.subject not in type(result).__mro__:
            self.collaborators.add(result)

    def text_of(self, result: Any) -> str:
        """The result as Python prints it, on one line."""
        if self.is_object(result):
            return "an object"
        return shown(self.collaborators.masked(result)).replace("\n", " ")

    def comparison(self, source: str, result: Any) -> Json:
        """What a test can compare: `actual`, which reads the call, and the `result` of that.

        The first choice is the value itself, then a collection's items or length, then the `repr`.
        It is empty if none of those will do.
        """
        if result in self.collaborators:
            return {}
        if data := shaped.of_result(result):
            return {"actual": source, "result": data}

        if type(result) not in self.type_positions and isinstance(result, abc.Collection):
            is_sequence = not isinstance(result, (str, set, frozenset, abc.Mapping))
            if is_sequence and len(result) <= MOST_ITEMS and (data := shaped.of_result([*result])):
                return {"actual": f"list({source})", "result": data}
            if isinstance(result, str):
                return {}
            return {"actual": f"len({source})", "result": shaped.of_result(len(result))}

        if prints_address(type(result)) or self.collaborators.would_print(result):
            return {}
        data = shaped.of_result(repr(result))
        return {"actual": f"repr({source})", "result": data} if data else {}
