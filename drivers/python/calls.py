"""Makes a definition into a function that performs one call, and gives the line that reports it.

A run makes tens of thousands of calls, so the commonest results take the shortest way.
"""

from __future__ import annotations

import inspect
import itertools
import json
import types
from collections.abc import Callable, Iterator
from typing import Any

from raising import shown
from shapes import EXACT, MOST_ITEMS, Handles, Unfit, decoder, encoder
from snippets import Waiter

Json = Any
Perform = Callable[[Any, list[Json]], bytes]

NOTHING = b'{"value":null}\n'
# Values that cannot be awaited, called or iterated asynchronously.
PLAIN = frozenset({type(None), bool, int, float, str, list, tuple, dict, set})

as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def line_of(answer: Json) -> bytes:
    return as_json(answer).encode() + b"\n"


def are_small_integers(value: Any) -> bool:
    """Such a list prints as its own wire form."""
    is_plain = type(value) is list and len(value) <= MOST_ITEMS and {*map(type, value)} <= {int}
    return is_plain and (not value or -EXACT <= min(value) <= max(value) <= EXACT)


def reporter(definition: Json, handles: Handles, waiter: Waiter) -> Callable[[Any, Any], bytes]:
    """For the handle of a call and what it returned, the line."""
    shape, sentinels, creates = (
        definition["result"],
        definition["sentinels"],
        definition["role"] == "create",
    )
    encode = encoder(shape, handles) if shape else None
    # An object that can be awaited, such as a future, may itself be what is made or handed out.
    is_object = creates or (shape and shape["shape"] in ("object", "captured"))
    must_wait = inspect.iscoroutine if is_object else inspect.isawaitable
    is_bare = "(" not in definition["source"] and not is_object
    is_collection = shape and shape["shape"] in ("list", "set", "bag", "map")

    def report(handle: Any, result: Any) -> bytes:
        if type(result) not in PLAIN:
            while must_wait(result):
                result = waiter.run(result)
            if is_bare and (
                inspect.isroutine(result) or isinstance(result, types.MethodWrapperType)
            ):
                raise TypeError("it names a method without calling it")
            if is_collection and hasattr(result, "__aiter__"):
                result = waiter.collect(result, MOST_ITEMS)
            elif is_collection and isinstance(result, Iterator) and not hasattr(result, "items"):
                # It can be read only once, and a failure has to show the items.
                result = [*itertools.islice(result, MOST_ITEMS + 1)]
        for at, sentinel in enumerate(sentinels):
            if type(result) is type(sentinel) and result == sentinel:
                return b'{"sentinel":%d}\n' % at
        if creates:
            handles[handle] = result
        try:
            return b'{"value":%s}\n' % as_json(encode(result)).encode() if encode else NOTHING
        except Unfit:
            return line_of({"unfit": shown(result)})

    return report


def performer(
    definition: Json, call: Callable[..., Any], owner: Any, handles: Handles, waiter: Waiter
) -> Perform:
    """`call` takes the class, the object and the arguments."""
    decoders = [decoder(shape, handles) for shape in definition["parameters"]]
    report, receiver, shape = (
        reporter(definition, handles, waiter),
        handles.get,
        definition["result"],
    )
    is_usual = definition["role"] == "call" and not definition["sentinels"]
    counts, is_silent = is_usual and shape and shape["shape"] == "integer", is_usual and not shape
    lists = is_usual and shape and shape["shape"] == "list" and shape["item"]["shape"] == "integer"

    def perform(handle: Any, arguments: list[Json]) -> bytes:
        if not arguments:
            result = call(owner, receiver(handle))
        elif len(arguments) == 1:
            result = call(owner, receiver(handle), decoders[0](arguments[0]))
        else:
            result = call(
                owner,
                receiver(handle),
                *[decode(each) for decode, each in zip(decoders, arguments)],
            )
        if counts and type(result) is int and -EXACT <= result <= EXACT:
            return b'{"value":%d}\n' % result
        if lists and are_small_integers(result):
            return b'{"value":%a}\n' % (result,)
        return NOTHING if is_silent and result is None else report(handle, result)

    return perform
