"""The helpers of exported tests. A test file gets a copy of each that it uses, so each comes after those it needs."""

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
        self.text, self.test = text, test

    def __eq__(self, other: object) -> bool:
        with contextlib.suppress(TypeError, ValueError, AttributeError, LookupError, OverflowError):
            return bool(self.test(other))
        return False

    def __repr__(self) -> str:
        return self.text


def same(expected: object) -> Matching:
    return Matching(repr(expected), lambda actual: actual is expected)


def near(digits: str, tolerance: float) -> Matching:
    allowed = tolerance * max(1, abs(float(digits)))
    return Matching(digits, lambda actual: abs(Fraction(actual + 0) - Fraction(digits)) <= allowed)


def named(name: str) -> Matching:
    """A constant, as a string or as a member of an enumeration, in any letter case."""

    def folded(text: str) -> str:
        return text.replace("-", "").replace("_", "").replace(" ", "").lower()

    def names(value: Any) -> Any:
        members = getattr(type(value), "__members__", {})
        return [own for own, member in members.items() if member is value] or [value]

    return Matching(name, lambda actual: folded(name) in map(folded, names(actual)))


def in_order(*items: object) -> Matching:
    return Matching(
        repr(list(items)),
        lambda actual: list(items) == list(itertools.islice(actual, len(items) + 1)),
    )


def in_any_order(*items: object) -> Matching:
    def test(actual: Any) -> bool:
        left = list(itertools.islice(actual, len(items) + 1))
        for item in items:
            left.remove(item)
        return not left

    return Matching(f"{list(items)} in any order", test)


def bag_of(*items: object) -> Matching:
    def elements(bag: Any) -> Any:
        counts = isinstance(bag, Mapping) and all(type(count) is int for count in bag.values())
        return [item for item, count in bag.items() for _ in range(count)] if counts else bag

    return Matching(
        f"{list(items)} in any order", lambda actual: in_any_order(*items) == elements(actual)
    )


def components(*parts: object) -> Matching:
    """A tuple, any other iterable of that length, or a dataclass."""

    def values(whole: Any) -> Any:
        fields = getattr(whole, "__match_args__", None) or getattr(
            whole, "__dataclass_fields__", None
        )
        return [getattr(whole, field) for field in fields] if fields else whole

    return Matching(repr(parts), lambda actual: in_order(*parts) == values(actual))


def entries(*pairs: Any) -> Matching:
    expected = in_any_order(*(components(*pair) for pair in pairs))
    return Matching(
        repr(expected),
        lambda actual: expected == (actual.items() if hasattr(actual, "items") else actual),
    )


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
    return (
        getattr(whole, name)
        if hasattr(whole, name) and type(whole) not in (tuple, list)
        else whole[position]
    )


class Stub:
    """Answers from rows of: state, method, arguments, next state, and the result or the exception to raise."""

    def __init__(self, rows: Any, waits: bool = False) -> None:
        self._rows, self._waits, self._state = rows, waits, 0

    def __getattr__(self, name: str) -> Any:
        def call(*arguments: object, **keywords: object) -> Any:
            for state, method, expected, after, answer in self._rows:
                if (state, expected) == (self._state, [*arguments, *keywords.values()]) and named(
                    method
                ) == name:
                    self._state = after
                    if isinstance(answer, type) and issubclass(answer, BaseException):
                        raise answer.__new__(answer)
                    return answer
            pytest.skip(f"the stub has no answer to {name}{arguments}: export the tests again")

        async def wait(*arguments: object, **keywords: object) -> Any:
            return call(*arguments, **keywords)

        if name.startswith("_"):
            raise AttributeError(name)
        return wait if self._waits else call
