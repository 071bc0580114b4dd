"""What a value looks like from outside, as a view or as a literal, and from inside, as a digest."""

from __future__ import annotations

import collections
import enum
import itertools
import json
import math
import numbers
import re
import types
from collections import abc
from typing import Any

from collaborators import Collaborators
from hints import is_standard

Json = Any

MOST = 100
PARTS = 2_000
OPAQUE = {"object": True}
ADDRESS = re.compile(r"0x[0-9a-fA-F]{8,}|(?<!\d)\d{13,15}(?!\d)")
NAMED = (
    type,
    types.FunctionType,
    types.BuiltinFunctionType,
    types.ModuleType,
    types.MethodType,
    enum.Enum,
)
BASES = (collections.OrderedDict, dict, list, tuple, collections.deque, set, frozenset)


def prints_address(kind: Any) -> bool:
    return kind.__repr__ is object.__repr__


def fields(value: Any) -> dict[str, Any]:
    """Its attributes, read without running its code."""
    found = {}
    for base in type(value).__mro__[:-1]:
        for name, member in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(member, types.MemberDescriptorType):
                try:
                    found[name] = member.__get__(value)
                except AttributeError:
                    continue
    return (
        {**found, **object.__getattribute__(value, "__dict__")}
        if type(value).__dictoffset__
        else found
    )


def text(value: str) -> str:
    return ADDRESS.sub("0x", value[: 10 * PARTS]).encode(errors="backslashreplace").decode()


def view(value: Any, subject: type, collaborators: Collaborators, depth: int = 0) -> Json:
    def each(items: Any) -> list[Json]:
        return [
            view(item, subject, collaborators, depth + 1)
            for item in itertools.islice(items, MOST + 1)
        ]

    def public_fields() -> Json:
        public = {
            name: field for name, field in sorted(fields(value).items()) if not name.startswith("_")
        }
        return {"fields": dict(zip(public, each(public.values())))} if public else OPAQUE

    if value is None or value is True or value is False:
        return value
    if type(value) is int:
        return value if abs(value) <= 2**53 else {"number": hex(value)[:PARTS]}
    if value in collaborators:
        return OPAQUE if depth > 3 else public_fields()
    if (isinstance(value, subject) and subject.__module__ != "builtins") or depth > 3:
        return OPAQUE
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, str):
        return text(value)
    if isinstance(value, numbers.Number):
        return {"number": str(value)}
    if isinstance(value, (bytes, bytearray)):
        return {"fields": {"bytes": value[:PARTS].hex()}}
    if isinstance(value, abc.Collection):
        items = each(value.items() if isinstance(value, abc.Mapping) else value)
        if len(items) > MOST:
            return OPAQUE if isinstance(value, (set, frozenset)) else {"many": items[:MOST]}
        kind = (
            "map"
            if isinstance(value, abc.Mapping)
            else "set"
            if isinstance(value, (set, frozenset))
            else None
        )
        return {kind: sorted(items, key=json.dumps)} if kind else items
    if isinstance(value, NAMED) or is_standard(type(value)):
        return (
            {"fields": {"text": str(value)}}
            if type(value).__module__ in ("datetime", "uuid")
            else OPAQUE
        )
    return public_fields()


def literal(value: Any, depth: int = 0) -> str | None:
    """Source that is equal to a value, if it needs no name."""
    kind = type(value)
    if kind is str:
        return (
            None
            if ADDRESS.search(value)
            else json.dumps(value)
            if value.isascii()
            else ascii(value)
        )
    if value is None or kind in (bool, bytes) or (kind is int and abs(value) < 10**80):
        return repr(value)
    if kind is float:
        return repr(value) if math.isfinite(value) else None
    if kind not in (list, tuple, set, frozenset, dict) or depth > 3 or len(value) > MOST:
        return None
    parts = [
        literal(own, depth + 1)
        for own in (itertools.chain(*value.items()) if kind is dict else value)
    ]
    known = [own for own in parts if own is not None]
    if len(known) < len(parts):
        return None
    if kind is dict:
        return (
            "{"
            + ", ".join(sorted(f"{key}: {own}" for key, own in zip(known[::2], known[1::2])))
            + "}"
        )
    if kind is list:
        return f"[{', '.join(known)}]"
    if kind is tuple:
        return f"({', '.join(known)}{',' * (len(known) == 1)})"
    members = "{" + ", ".join(sorted(known)) + "}" if known else ""
    return members if kind is set and known else f"{kind.__name__}({members})"


def quiet_repr(value: Any, collaborators: Collaborators) -> str:
    """Its text, as far as that can be had without running the code of a collaborator."""
    if value in collaborators:
        builtin: Any = next(base for base in type(value).__mro__ if base.__module__ == "builtins")
        return str(builtin.__repr__(value)) if builtin in (int, float, str, bytes) else ""
    return repr(collaborators.masked(value))


def look(root: Any, collaborators: Collaborators) -> Json:
    parts: list[Any] = []
    seen: dict[int, Any] = {}
    pending, nan, size, is_hidden = [root], False, 0, False
    while pending and len(parts) + size <= PARTS:
        value = pending.pop()
        kind = type(value)
        if value is None or kind is bool or kind is int:
            size += value.bit_length() // 16 if kind is int else 0
            parts.append(value if size <= PARTS else 0)
        elif kind is str or kind is float or kind is bytes:
            nan, size = nan or value != value, size + (0 if kind is float else len(value) // 16)  # noqa: PLR0124
            parts.append(value)
        elif id(value) in seen:
            parts.append(seen[id(value)][:1])
        elif value not in collaborators and isinstance(value, NAMED):
            parts.append(
                getattr(getattr(value, "__code__", None), "co_code", None)
                or getattr(value, "__name__", None)
                or getattr(value, "name", "")
            )
        else:
            seen[id(value)] = (len(seen), value)
            base: Any = (
                kind
                if kind in BASES
                else next((own for own in BASES if issubclass(kind, own)), None)
            )
            parts.append(kind.__name__)
            if base:
                items = base.items(value) if issubclass(base, dict) else base.__iter__(value)
                items = itertools.islice(
                    itertools.chain.from_iterable(items) if issubclass(base, dict) else items, PARTS
                )
                pending += items
                parts.append(
                    (
                        base.__len__(value),
                        getattr(value, "maxlen", 0) if base is collections.deque else 0,
                    )
                )
            elif not all(
                own.__dictoffset__ or "__slots__" in vars(own) for own in kind.__mro__[:-1]
            ):
                # What compiled code holds shows only in its text.
                is_hidden = is_hidden or (value is root and prints_address(kind))
                try:
                    parts.append(text(quiet_repr(value, collaborators)))
                except Exception:  # noqa: BLE001 - the program's own __repr__ may raise anything
                    is_hidden = True
                nan, size = (
                    nan or bool(re.search(r"(?i)\bnan\b", str(parts[-1]))),
                    size + len(str(parts[-1])) // 4,
                )
            # A logger leads to every other one.
            if kind is not base and (
                value is root or kind.__module__.partition(".")[0] not in ("logging", "asyncio")
            ):
                own_fields = fields(value)
                parts += own_fields
                pending += own_fields.values()
    return {
        "digest": None if is_hidden else str(hash(repr(parts))),
        "nan": nan,
        "large": bool(pending) or size > PARTS,
    }
