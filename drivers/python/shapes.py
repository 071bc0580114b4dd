"""Converts between the program's values and their wire form, as a shape directs."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Callable, Mapping
from typing import Any

from lookup import SetUpError, locate

FIRST_HANDLE = 1 << 20
EXACT = 1 << 53
MOST_ITEMS = 100_000
# More than the specification keeps.
PLACES = 24

Json = Any
Shape = dict[str, Any]
Convert = Callable[[Any], Any]


class Unfit(Exception):
    """A result does not have its shape."""


class Handles(dict[int, Any]):
    """The objects and captured values of one test."""

    def find(self, value: Any, same: Callable[[Any], bool]) -> int:
        """The handle of a value, which gets a new one if it is the same as none."""
        for handle, known in self.items():
            if same(known):
                return handle
        handle = FIRST_HANDLE + len(self)
        self[handle] = value
        return handle


def fit(condition: object) -> None:
    if not condition:
        raise Unfit


def folded(name: str) -> str:
    return name.replace("-", "").replace("_", "").replace(" ", "").lower()


def members_of(shape: Shape) -> dict[str, Any]:
    """The member of an enumeration for each name of a shape."""
    kind = locate(shape["enum"])
    if not isinstance(kind, enum.EnumMeta):
        raise SetUpError(f"`{shape['enum']}` is no enumeration")
    declared: Mapping[str, Any] = kind.__members__
    members = {folded(name): member for name, member in declared.items()}
    for name in shape["names"]:
        if folded(name) not in members:
            raise SetUpError(f"`{shape['enum']}` has no member for `{name}`")
    return {name: members[folded(name)] for name in shape["names"]}


def decoder(shape: Shape, handles: Handles, hashed: bool = False) -> Convert:
    """Makes an argument from its wire form. With `hashed`, it is to be a key or a member of a set."""
    kind = shape["shape"]
    if hashed and (kind == "map" or (shape.get("fields") and not shape.get("type"))):
        raise SetUpError("a `dict` cannot be a key or a member of a set")
    if kind == "integer":
        return lambda wire: int(wire, 16) if isinstance(wire, str) else wire
    if kind == "decimal":
        number: Convert = locate(shape["type"])
        return number
    if kind in ("object", "captured"):
        return handles.__getitem__
    if kind == "name" and shape.get("enum"):
        return members_of(shape).__getitem__
    if kind in ("list", "bag", "set", "option"):
        item = decoder(shape["item"], handles, hashed or kind == "set")
        if kind == "option":
            return lambda wire: item(wire[0]) if wire else None
        make: Convert = (
            (frozenset if hashed else set) if kind == "set" else (tuple if hashed else list)
        )
        return lambda wire: make(map(item, wire))
    if kind == "map":
        key, value = decoder(shape["key"], handles, True), decoder(shape["value"], handles)
        return lambda wire: {key(k): value(v) for k, v in wire}
    if kind in ("tuple", "record"):
        parts = [decoder(part, handles, hashed) for part in shape["items"]]
        fields, build = shape.get("fields"), locate(shape["type"]) if shape.get("type") else None

        def record(wire: Json) -> Any:
            values = [part(each) for part, each in zip(parts, wire)]
            if fields:
                return (build or dict)(**dict(zip(fields, values)))
            return build(*values) if build else tuple(values)

        return record
    if kind in ("boolean", "character", "string", "name", "unit"):
        return lambda wire: wire
    raise SetUpError(f"the driver has no shape `{kind}`")


def integer(value: Any) -> Json:
    try:
        number = int(value)
    except (TypeError, ValueError, OverflowError):
        raise Unfit from None
    fit(number == value)
    return number if -EXACT <= number <= EXACT else hex(number)


def fraction(value: Any) -> str:
    fit(hasattr(value, "__float__") and not isinstance(value, bool))
    try:
        top, bottom = (
            value if hasattr(value, "as_integer_ratio") else float(value)
        ).as_integer_ratio()
    except (ValueError, OverflowError):
        raise Unfit from None
    return (
        repr(float(value))
        if isinstance(value, float)
        else f"{top * 10**PLACES // bottom}e-{PLACES}"
    )


def text(value: Any) -> str:
    fit(
        isinstance(value, str)
        and (value.isascii() or not any("\ud800" <= each <= "\udfff" for each in value))
    )
    return str.__str__(value)


def items_of(value: Any) -> list[Any]:
    fit(hasattr(value, "__iter__") or hasattr(value, "__getitem__"))
    items = list(itertools.islice(value, MOST_ITEMS + 1))
    fit(len(items) <= MOST_ITEMS)
    return items


def elements_of(bag: Any) -> list[Any]:
    """The items of a bag, which may be a mapping to their counts."""
    if isinstance(bag, Mapping) and all(type(count) is int for count in bag.values()):
        bag = (item for item, count in bag.items() for _ in range(count))
    return items_of(bag)


def parts_of(value: Any, fields: list[str], count: int) -> list[Any]:
    """The components of a tuple or record."""
    fields = fields or list(
        getattr(value, "__match_args__", None) or getattr(value, "__dataclass_fields__", ())
    )
    is_plain = type(value) in (tuple, list) or isinstance(value, Mapping)
    if fields and not is_plain and all(hasattr(value, field) for field in fields):
        parts = [getattr(value, field) for field in fields]
    elif fields and hasattr(value, "keys"):
        fit(set(fields) <= set(value.keys()))
        parts = [value[field] for field in fields]
    else:
        fit(not isinstance(value, (str, Mapping)))
        parts = items_of(value)
    fit(len(parts) == count)
    return parts


def encoder(shape: Shape, handles: Handles) -> Convert:
    """Makes the wire form of a result, or raises Unfit."""
    kind = shape["shape"]
    inner = [encoder(shape[key], handles) for key in ("item", "key", "value") if key in shape]
    inner += [encoder(part, handles) for part in shape.get("items", ())]
    # By member, so that an alias has the name that the specification gives it.
    names = (
        {member: name for name, member in members_of(shape).items()} if shape.get("enum") else {}
    )

    def boolean(value: Any) -> Json:
        fit(value is True or value is False or integer(value) in (0, 1))
        return bool(value)

    def components(value: Any) -> Json:
        return [
            part(each)
            for part, each in zip(inner, parts_of(value, shape.get("fields", []), len(inner)))
        ]

    def reference(value: Any) -> Json:
        fit(type(value) not in (type(None), bool, int, float, str))
        return handles.find(value, lambda known: known is value)

    def captured(value: Any) -> Json:
        fit(value is not None)
        return handles.find(value, lambda known: type(known) is type(value) and known == value)

    def sequence(value: Any) -> Json:
        return [*map(inner[0], (elements_of if kind == "bag" else items_of)(value))]

    encoders: dict[str, Convert] = {
        "integer": lambda value: (
            value if type(value) is int and -EXACT <= value <= EXACT else integer(value)
        ),
        "boolean": boolean,
        "decimal": fraction,
        "character": text,
        "string": text,
        "unit": lambda _: None,
        "name": lambda value: text(
            names.get(value, value.name) if isinstance(value, enum.Enum) else value
        ),
        "option": lambda value: [] if value is None else [inner[0](value)],
        "list": sequence,
        "set": sequence,
        "bag": sequence,
        "map": lambda value: [
            components(pair)
            for pair in items_of(value.items() if hasattr(value, "items") else value)
        ],
        "tuple": components,
        "record": components,
        "object": reference,
        "captured": captured,
    }
    if kind not in encoders:
        raise SetUpError(f"the driver has no shape `{kind}`")
    return encoders[kind]
