"""Makes a definition into a function that performs one call, and gives the line that reports it.

A definition is a piece of the binding's source, with the shapes of its parameters and result (see
docs/protocol.md). A handle is the number by which pertinent refers to an object. A sentinel is a
result by which the program refuses a call.

A run makes tens of thousands of calls. So all that depends only on the definition is worked out
once, and the commonest results are written without going through `json`.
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
# Takes the handle and the arguments of a call, makes the call, and gives the line of its answer.
Perform = Callable[[Any, list[Json]], bytes]

NOTHING = b'{"value":null}\n'
# The types whose values cannot be awaited, called or iterated asynchronously.
PLAIN = frozenset({type(None), bool, int, float, str, list, tuple, dict, set})

as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def line_of(answer: Json) -> bytes:
    return as_json(answer).encode() + b"\n"


def are_small_integers(value: Any) -> bool:
    """Whether a value is a list of integers whose `repr` is also its form in the protocol."""
    if type(value) is not list or len(value) > MOST_ITEMS:
        return False
    if not value:
        return True
    return {*map(type, value)} == {int} and -EXACT <= min(value) and max(value) <= EXACT


def result_kind(definition: Json) -> str | None:
    """The name of the shape of a definition's result, or None if the result is ignored."""
    shape = definition["result"]
    return shape["shape"] if shape else None


def resolver(definition: Json, waiter: Waiter) -> Callable[[Any], Any]:
    """A function that waits for a result, and makes it fit to be read more than once."""
    kind = result_kind(definition)
    is_object = definition["role"] == "create" or kind in ("object", "captured")
    is_collection = kind in ("list", "set", "bag", "map")
    lacks_call = "(" not in definition["source"] and not is_object
    # An object that can be awaited, such as a future, may itself be what is made or handed out.
    must_wait = inspect.iscoroutine if is_object else inspect.isawaitable

    def resolve(result: Any) -> Any:
        while must_wait(result):
            result = waiter.run(result)

        if lacks_call and (
            inspect.isroutine(result) or isinstance(result, types.MethodWrapperType)
        ):
            raise TypeError("it names a method without calling it")
        if not is_collection:
            return result

        if hasattr(result, "__aiter__"):
            return waiter.collect(result, MOST_ITEMS)
        if isinstance(result, Iterator) and not hasattr(result, "items"):
            # An iterator can be read only once, and a failure has to show the items.
            return [*itertools.islice(result, MOST_ITEMS + 1)]
        return result

    return resolve


def reporter(definition: Json, handles: Handles, waiter: Waiter) -> Callable[[Any, Any], bytes]:
    """A function from the handle of a call and what the call returned to the line of its answer."""
    encode = encoder(definition["result"], handles) if definition["result"] else None
    resolve = resolver(definition, waiter)
    sentinels = definition["sentinels"]
    creates = definition["role"] == "create"

    def report(handle: Any, result: Any) -> bytes:
        if type(result) not in PLAIN:
            result = resolve(result)

        for position, sentinel in enumerate(sentinels):
            # The types must match too, since `False == 0`.
            if type(result) is type(sentinel) and result == sentinel:
                return b'{"sentinel":%d}\n' % position

        if creates:
            handles[handle] = result
        if encode is None:
            return NOTHING
        try:
            return b'{"value":%s}\n' % as_json(encode(result)).encode()
        except Unfit:
            return line_of({"unfit": shown(result)})

    return report


def performer(
    definition: Json, call: Callable[..., Any], owner: Any, handles: Handles, waiter: Waiter
) -> Perform:
    """A function that performs a definition.

    `call` is its compiled source, which takes the class `owner`, the receiver and the arguments.
    """
    decoders = [decoder(shape, handles) for shape in definition["parameters"]]
    report = reporter(definition, handles, waiter)
    receiver = handles.get

    # These three kinds of result have a short way to their line.
    kind = result_kind(definition)
    is_plain_call = definition["role"] == "call" and not definition["sentinels"]
    gives_nothing = is_plain_call and kind is None
    gives_integer = is_plain_call and kind == "integer"
    gives_integers = (
        is_plain_call and kind == "list" and definition["result"]["item"]["shape"] == "integer"
    )

    def perform(handle: Any, arguments: list[Json]) -> bytes:
        if not arguments:
            result = call(owner, receiver(handle))
        elif len(arguments) == 1:
            result = call(owner, receiver(handle), decoders[0](arguments[0]))
        else:
            values = [decode(wire) for decode, wire in zip(decoders, arguments)]
            result = call(owner, receiver(handle), *values)

        if gives_integer and type(result) is int and -EXACT <= result <= EXACT:
            return b'{"value":%d}\n' % result
        if gives_integers and are_small_integers(result):
            return b'{"value":%a}\n' % (result,)
        if gives_nothing and result is None:
            return NOTHING
        return report(handle, result)

    return perform
