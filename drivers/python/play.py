"""Makes the calls of an exploration, and says what each did and which branches it was the first to take."""

from __future__ import annotations

import contextlib
import dis
import gc
import itertools
import json
import re
import sys
from collections import abc
from collections.abc import Callable
from types import FrameType
from typing import Any

from busy import has_busy_thread, stays_busy
from calls import line_of
from collaborators import Collaborators
from isolation import Isolation
from lookup import locate
from raising import importable, place, shown
from survey import Operation, Survey
from views import MOST, OPAQUE, literal, look, prints_address, view

Json = Any

MEMORY = 4 << 30
LONGEST_LITERAL = 300
DEREFERENCE = r"'NoneType' object (has no|is not|does not)|of type 'NoneType' has no len|non-iterable NoneType"
COLLECTIONS: dict[str, Callable[[list[Any]], Any]] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "map": dict,
    "slice": lambda ends: slice(*ends),
}


def fault(error: BaseException, operation: Operation, subject: type) -> str:
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    code = last.tb_frame.f_code if last else None
    is_meant = bool(last and code and dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS")
    message = shown(error, str)
    # The hash that a dataclass is given fails for a field that has none, as that of a tuple does.
    is_generated = bool(code and code.co_filename == "<string>")
    # Compiled code does not show its `raise`.
    is_own = type(error) is not TypeError or bool(
        re.search(rf"unhashable.*\b{re.escape(subject.__name__)}\b", message)
    )
    is_unhashable = operation.json["protocol"] == "hash" and (is_meant or is_generated or is_own)
    if isinstance(error, (RecursionError, MemoryError)):
        return "resource"
    if isinstance(error, NotImplementedError) or (isinstance(error, TypeError) and is_unhashable):
        return "unsupported"
    if (
        not is_meant
        and isinstance(error, (AttributeError, TypeError))
        and re.search(DEREFERENCE, message)
    ):
        return "null"
    if isinstance(error, NameError) or (
        isinstance(error, AttributeError)
        and not is_meant
        and message.startswith(f"'{subject.__name__}' object has no attribute")
    ):
        return "slip"
    is_form = isinstance(error, ValueError) and re.search(
        "format|literal|unpack|convert|sequence element", message
    )
    return (
        "type"
        if isinstance(error, TypeError)
        or (not is_meant and (isinstance(error, AttributeError) or is_form))
        else "other"
    )


def is_importable(kind: type) -> bool:
    with contextlib.suppress(Exception):
        return locate(f"{kind.__module__}.{kind.__qualname__}") is kind
    return False


class Player:
    def __init__(self, subject: Any, invariants: list[str], path: list[str]) -> None:
        survey = Survey(subject, invariants)
        self.survey, self.path, self.files = survey, path, survey.files()
        self.subject, self.scope = survey.catalogue.subject, survey.catalogue.scope
        kinds = zip(survey.catalogue.keys, survey.catalogue.entries)
        self.types = {kind: at for at, (kind, entry) in enumerate(kinds) if not entry["constants"]}
        self.slots: dict[int, Any] = {}
        self.collaborators = Collaborators()
        self.isolation: Isolation | None = Isolation(survey.packages())
        self.end_of_test = contextlib.ExitStack()
        self.branches: set[tuple[str, int, int]] = set()
        with contextlib.suppress(ImportError, ValueError, OSError):
            import resource

            # An invented size should end in MemoryError, and not take the machine with it.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))

    def trace(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        file, before, add = frame.f_code.co_filename, -frame.f_lineno, self.branches.add

        def line(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal before
            now = frame.f_lineno if event == "line" else 0
            if event != "exception":
                add((file, before, now))
                before = now
            return line

        return line if file in self.files else None

    def constant(self, argument: Json) -> str:
        owner, at = argument["constant"]
        return str(self.survey.catalogue.entries[owner]["constants"][at])

    def value(self, argument: Json) -> Any:
        if isinstance(argument, list):
            return [self.value(own) for own in argument]
        if not isinstance(argument, dict):
            return argument
        ((kind, content),) = argument.items()
        if kind == "slot":
            return self.slots[content]
        if kind == "constant":
            # Inside a function, as in a test, since that decides whether a lambda has a name to be pickled by.
            return eval(f"(lambda: {self.constant(argument)})()", self.scope)
        if kind in COLLECTIONS:
            return COLLECTIONS[kind](self.value(content))
        return content.encode() if kind == "bytes" else float(content)

    def source(self, argument: Json, names: list[str]) -> str:
        if not isinstance(argument, dict):
            return (
                json.dumps(argument, ensure_ascii=False)
                if isinstance(argument, str)
                else repr(argument)
            )
        ((kind, content),) = argument.items()
        if kind == "map":
            return (
                "{"
                + ", ".join(
                    f"{self.source(key, names)}: {self.source(own, names)}" for key, own in content
                )
                + "}"
            )
        if kind in COLLECTIONS:
            items = ", ".join(self.source(own, names) for own in content)
            forms = {"list": "[{}]", "slice": "slice({})", "set": "{{{}}}" if content else "set()"}
            return forms.get(kind, "({},)" if len(content) == 1 else "({})").format(items)
        return (
            names[content]
            if kind == "slot"
            else self.constant(argument)
            if kind == "constant"
            else repr(self.value(argument))
        )

    def raised(self, error: BaseException, operation: Operation, is_spelt: bool) -> Json:
        kinds = type(error).__mro__
        return {
            "type": kinds[0].__name__,
            "bases": [own.__name__ for own in kinds[1:] if own not in Exception.__mro__],
            "message": shown(error, str),
            "place": place(error, self.path),
            "kind": fault(error, operation, self.subject),
            "source": importable(next(filter(is_importable, kinds))) if is_spelt else None,
        }

    def expectation(self, source: str, result: Any) -> Json:
        """Two expressions for a test to compare."""
        if result in self.collaborators:
            return {}
        expected = literal(result)
        if (
            expected is None
            and type(result) not in self.types
            and isinstance(result, abc.Collection)
        ):
            is_sequence = (
                not isinstance(result, (str, set, frozenset, abc.Mapping)) and len(result) <= MOST
            )
            expected = literal(list(result)) if is_sequence else None
            source, expected = (
                (f"list({source})", expected) if expected else (f"len({source})", str(len(result)))
            )
            expected = None if isinstance(result, str) else expected
        elif (
            expected is None
            and not prints_address(type(result))
            and not self.collaborators.would_print(result)
        ):
            source, expected = f"repr({source})", literal(repr(result))
        return (
            {"actual": source, "expected": expected}
            if expected and len(expected) <= LONGEST_LITERAL
            else {}
        )

    def calls_collaborator(self, operation: Operation, receiver: Any, arguments: list[Any]) -> bool:
        # Python asks the left operand first.
        is_reflected = (
            operation.template.startswith("$1 ") and operation.json["name"] != "__contains__"
        )
        return receiver in self.collaborators or (
            is_reflected and arguments[0] in self.collaborators
        )

    def note_collaborator(self, operation: Operation, result: Any) -> bool:
        """Returns whether the result is of a call that builds an argument."""
        is_built = operation.json["owner"] != 0 and operation.json["role"] in ("create", "static")
        is_new = is_built and all(held is not result for held in self.slots.values())
        if is_new and type(result) in self.types and self.subject not in type(result).__mro__:
            self.collaborators.add(result)
        return is_built

    def call(self, call: Json, names: list[str] | None, is_made: bool) -> Json:
        position, receiver, arguments, slot = call
        operation = self.survey.operations[position]
        given = [not (isinstance(own, dict) and "omitted" in own) for own in arguments]
        arguments, keywords = list(itertools.compress(arguments, given)), operation.keywords(given)
        answer: Json = {}
        if names:
            spelt = list(zip(keywords, (self.source(own, names) for own in arguments)))
            source = operation.filled(
                operation.template, names[receiver or 0], spelt, operation.class_source
            )
            answer = {"source": source, "statement": operation.is_statement()}
        self.slots.pop(slot, None)
        try:
            function = operation.function(keywords, self.scope)
            values = [None if receiver is None else self.slots[receiver], *self.value(arguments)]
        except (KeyError, TypeError, SyntaxError):
            is_made = False
        if not is_made or self.calls_collaborator(operation, values[0], values[1:]):
            return {**answer, "absent": True}
        known = len(self.branches)
        sys.settrace(self.trace)
        try:
            result = function(*values)
            is_built = self.note_collaborator(operation, result)
            if type(result) not in self.types and isinstance(result, abc.Iterator):
                if names:
                    answer["source"] = source = re.sub(
                        r"^list\(iter\((\w+)\)\)$", r"list(\1)", f"list({source})"
                    )
                result = list(itertools.islice(result, MOST + 1))
                if names and len(result) > MOST:
                    answer["source"] = source = f"list(zip({source[5:-1]}, range({MOST + 1})))"
            is_object = type(result) in self.types and type(result).__module__ != "builtins"
            # Which of the objects that it was given a call returns shows only in what that holds.
            is_given = is_object and any(own is result for own in self.slots.values())
            answer["view"] = (
                OPAQUE
                if is_object and not is_given
                else view(result, self.subject, self.collaborators)
            )
        except BaseException as error:  # noqa: BLE001 - even SystemExit is an outcome to report
            sys.settrace(None)
            return {
                **answer,
                "raised": self.raised(error, operation, bool(names)),
                "reached": len(self.branches) - known,
            }
        sys.settrace(None)
        self.slots[slot] = result
        if (
            operation.json["protocol"] == "items"
            and self.survey.is_unordered()
            and isinstance(answer["view"], list)
        ):
            answer["view"] = {"set": sorted(answer["view"], key=json.dumps)}
        # A collaborator from an earlier sequence is no object to go on with.
        if type(result) in self.types and (
            is_built or is_given or result not in self.collaborators
        ):
            same = next(at for at, own in self.slots.items() if own is result)
            answer.update(type=self.types[type(result)], same=None if same == slot else same)
        if names:
            with contextlib.suppress(Exception):
                answer["text"] = (
                    "an object"
                    if is_object
                    else shown(self.collaborators.masked(result)).replace("\n", " ")
                )
                answer.update(
                    {}
                    if operation.is_statement() or "type" in answer
                    else self.expectation(source, result)
                )
        return {**answer, "reached": len(self.branches) - known}

    def begin_sequence(self, is_spelt: bool) -> None:
        """A sequence that is spelt may become a test, so it is isolated as that test would be."""
        self.slots = {}
        self.end_of_test.close()
        self.collaborators.release_unused()
        if not is_spelt:
            # After a search, what is spelt is a failure, which may need the state that it was found in.
            self.isolation = None
        if self.isolation:
            # The finalizers of the last test's objects run now. What is left need never be looked at again.
            gc.collect()
            gc.freeze()
            self.end_of_test.enter_context(self.isolation.one_test())

    def play(self, request: Json, send: Callable[[bytes], object]) -> None:
        calls = request["calls"]
        first = calls[0][3] if calls else 0
        if request["fresh"]:
            self.begin_sequence(bool(request.get("names")))
        self.slots = {at: own for at, own in self.slots.items() if at < first}
        for at, call in enumerate(calls):
            send(
                line_of(
                    self.call(
                        call, request.get("names"), not request.get("unmade") or at + 1 < len(calls)
                    )
                )
            )
        states = [
            look(self.slots[at], self.collaborators) if at in self.slots else None
            for at in request["look"]
        ]
        # Until a test has ended, its timers can still be cancelled.
        is_busy = bool(self.isolation) and (
            has_busy_thread(counts_timers=False) if calls else stays_busy()
        )
        send(line_of({"states": states, "busy": is_busy}))
