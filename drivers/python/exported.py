"""The helpers of exported pytest files. A test file gets a copy of each helper that it uses.

The exporter cuts this file at each pair of blank lines, and follows uses only backwards. So each
helper comes after those that it needs. Any word of a helper counts as a use, even in a docstring.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import pytest


class Matching:
    """Equal to whatever passes a test."""

    def __init__(self, text: str, test: Any) -> None:
        self.text = text
        self.test = test

    def __eq__(self, other: object) -> bool:
        with contextlib.suppress(TypeError, ValueError, AttributeError, LookupError, OverflowError):
            return bool(self.test(other))
        return False

    def __repr__(self) -> str:
        return self.text


def same(expected: object) -> Matching:
    """Equal only to this very object."""
    return Matching(repr(expected), lambda actual: actual is expected)


def near(digits: str, tolerance: float) -> Matching:
    """Equal to a number within the tolerance, which is absolute up to 1 and relative above."""
    allowed = tolerance * max(1, abs(float(digits)))
    # Adding 0 rejects a string, which would otherwise be parsed as a number.
    return Matching(digits, lambda actual: abs(Fraction(actual + 0) - Fraction(digits)) <= allowed)


def named(name: str) -> Matching:
    """A constant, as a string or as a member of an enumeration, in any letter case."""

    def folded(text: str) -> str:
        return text.replace("-", "").replace("_", "").replace(" ", "").lower()

    def names(value: Any) -> Any:
        members = getattr(type(value), "__members__", {})
        return [alias for alias, member in members.items() if member is value] or [value]

    return Matching(name, lambda actual: folded(name) in map(folded, names(actual)))


def in_order(*items: object) -> Matching:
    """Equal to any iterable of these items. It stops even if the iterable is endless."""

    def test(actual: Any) -> bool:
        return list(items) == list(itertools.islice(actual, len(items) + 1))

    return Matching(repr(list(items)), test)


def in_any_order(*items: object) -> Matching:
    def test(actual: Any) -> bool:
        unmatched = list(itertools.islice(actual, len(items) + 1))
        for item in items:
            unmatched.remove(item)
        return not unmatched

    return Matching(f"{list(items)} in any order", test)


def bag_of(*items: object) -> Matching:
    """Equal to these items in any order, or to a mapping from them to their counts."""

    def elements(bag: Any) -> Any:
        if isinstance(bag, Mapping) and all(type(count) is int for count in bag.values()):
            return [item for item, count in bag.items() for _ in range(count)]
        return bag

    return Matching(
        f"{list(items)} in any order", lambda actual: in_any_order(*items) == elements(actual)
    )


def components(*parts: object) -> Matching:
    """A tuple, any other iterable of that length, or a dataclass."""

    def values(whole: Any) -> Any:
        fields = getattr(whole, "__match_args__", None)
        if not fields:
            fields = getattr(whole, "__dataclass_fields__", None)
        return [getattr(whole, name) for name in fields] if fields else whole

    return Matching(repr(parts), lambda actual: in_order(*parts) == values(actual))


def entries(*pairs: Any) -> Matching:
    """Equal to a mapping, or an iterable of pairs, with these keys and values in any order."""
    expected = in_any_order(*(components(*pair) for pair in pairs))

    def test(actual: Any) -> bool:
        return bool(expected == (actual.items() if hasattr(actual, "items") else actual))

    return Matching(repr(expected), test)


def record(fields: Any) -> Matching:
    """Anything with these attributes or keys, or their values in order."""

    def values(whole: Any) -> Any:
        if not isinstance(whole, Mapping) and all(hasattr(whole, field) for field in fields):
            return [getattr(whole, field) for field in fields]
        return [whole[field] for field in fields] if hasattr(whole, "keys") else whole

    return Matching(repr(fields), lambda actual: in_order(*fields.values()) == values(actual))


def field(whole: Any, name: str, position: int) -> Any:
    """A part of a record, which is an object, a mapping or a tuple."""
    if hasattr(whole, "keys"):
        return whole[name]
    if hasattr(whole, name) and type(whole) not in (tuple, list):
        return getattr(whole, name)
    return whole[position]


class Stub:
    """Stands in for a collaborator, and answers its calls from a table.

    Each row has a state, a method, the arguments, the next state, and the result or the class of
    the exception to raise.
    """

    def __init__(self, rows: Any, waits: bool = False) -> None:
        self._rows = rows
        self._waits = waits
        self._state = 0

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)

        def call(*arguments: object, **keywords: object) -> Any:
            given = [*arguments, *keywords.values()]
            for state, method, expected, next_state, answer in self._rows:
                if state == self._state and expected == given and named(method) == name:
                    self._state = next_state
                    if isinstance(answer, type) and issubclass(answer, BaseException):
                        # The constructor is skipped, since its parameters are unknown.
                        raise answer.__new__(answer)
                    return answer
            pytest.skip(f"the stub has no answer to {name}{arguments}: export the tests again")

        async def wait(*arguments: object, **keywords: object) -> Any:
            return call(*arguments, **keywords)

        return wait if self._waits else call
