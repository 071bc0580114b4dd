"""Converts between the program's values and their wire form, which is their JSON in the protocol.

A shape says what form a value has, such as a list of integers (see docs/protocol.md). `decoder` and
`encoder` read a shape once, and give a function that converts many values. An encoder accepts any
value that behaves as the shape asks, whatever its class.
"""

from __future__ import annotations

import enum
import itertools
from collections.abc import Callable, Mapping
from typing import Any

from lookup import SetUpError, locate

# The first handle that the driver chooses. Those below it are for pertinent to choose.
FIRST_HANDLE = 1 << 20
# A larger integer crosses as a hexadecimal string, since many JSON readers would round it.
EXACT = 1 << 53
# The most items that are read from a result. No test expects so many, and an iterator that never
# ends must not fill the memory.
MOST_ITEMS = 100_000
# The decimal places to which an exact fraction is sent. The specification keeps only 18.
PLACES = 24

Json = Any
Shape = dict[str, Any]
Convert = Callable[[Any], Any]


class Unfit(Exception):
    """A result does not have its shape."""


class Handles(dict[int, Any]):
    """The objects and captured values of one test, by the numbers that pertinent knows them by.

    A captured value is one that only the program can make, such as a generated id.
    """

    def find(self, value: Any, same: Callable[[Any], bool]) -> int:
        """The handle of the first known value that is the `same`, or else a new one for `value`."""
        for handle, known in self.items():
            if same(known):
                return handle
        handle = FIRST_HANDLE + len(self)
        self[handle] = value
        return handle


def require(condition: object) -> None:
    """Rejects the result that is being encoded, unless a condition holds."""
    if not condition:
        raise Unfit


def folded(name: str) -> str:
    """A name without its case and separators."""
    return name.replace("-", "").replace("_", "").replace(" ", "").lower()


def inner_shapes(shape: Shape) -> list[Shape]:
    """The shapes of the item, of the key and the value, or of the components."""
    named = [shape[key] for key in ("item", "key", "value") if key in shape]
    return [*named, *shape.get("items", ())]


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


def record_decoder(shape: Shape, handles: Handles, hashed: bool) -> Convert:
    """Makes a tuple or a record: of the shape's type if it has one, else a `dict` or a `tuple`."""
    decoders = [decoder(part, handles, hashed) for part in shape["items"]]
    fields = shape.get("fields")
    build = locate(shape["type"]) if shape.get("type") else None

    def decode_record(wire: Json) -> Any:
        values = [decode(part) for decode, part in zip(decoders, wire)]
        if fields:
            return (build or dict)(**dict(zip(fields, values)))
        return build(*values) if build else tuple(values)

    return decode_record


def collection_decoder(shape: Shape, handles: Handles, hashed: bool) -> Convert:
    """Makes a list, a bag or a set."""
    is_set = shape["shape"] == "set"
    decode_item = decoder(shape["item"], handles, hashed or is_set)

    collect: Convert
    if is_set:
        collect = frozenset if hashed else set
    else:
        collect = tuple if hashed else list
    return lambda wire: collect(map(decode_item, wire))


def decoder(shape: Shape, handles: Handles, hashed: bool = False) -> Convert:
    """A function that makes an argument from its wire form.

    With `hashed`, the argument is to be a key or a member of a set, and so must be immutable.
    """
    kind = shape["shape"]
    becomes_dict = kind == "map" or (shape.get("fields") and not shape.get("type"))
    if hashed and becomes_dict:
        raise SetUpError("a `dict` cannot be a key or a member of a set")

    if kind == "integer":
        return lambda wire: int(wire, 16) if isinstance(wire, str) else wire
    if kind == "decimal":
        number_type: Convert = locate(shape["type"])
        return number_type
    if kind in ("object", "captured"):
        return handles.__getitem__
    if kind == "name" and shape.get("enum"):
        return members_of(shape).__getitem__
    if kind in ("boolean", "character", "string", "name", "unit"):
        return lambda wire: wire

    if kind in ("list", "bag", "set"):
        return collection_decoder(shape, handles, hashed)
    if kind in ("tuple", "record"):
        return record_decoder(shape, handles, hashed)
    if kind == "option":
        decode_item = decoder(shape["item"], handles, hashed)
        return lambda wire: decode_item(wire[0]) if wire else None
    if kind == "map":
        decode_key = decoder(shape["key"], handles, hashed=True)
        decode_value = decoder(shape["value"], handles)
        return lambda wire: {decode_key(key): decode_value(value) for key, value in wire}
    raise SetUpError(f"the driver has no shape `{kind}`")


def integer(value: Any) -> Json:
    """The wire form of anything that is equal to an integer, such as `2.0`."""
    try:
        number = int(value)
    except (TypeError, ValueError, OverflowError):
        raise Unfit from None
    require(number == value)
    return number if -EXACT <= number <= EXACT else hex(number)


def quick_integer(value: Any) -> Json:
    """As `integer`, with a short way for the usual case."""
    if type(value) is int and -EXACT <= value <= EXACT:
        return value
    return integer(value)


def boolean(value: Any) -> bool:
    require(value is True or value is False or integer(value) in (0, 1))
    return bool(value)


def fraction(value: Any) -> str:
    """The wire form of a decimal. An exact number does not go through `float`."""
    require(hasattr(value, "__float__") and not isinstance(value, bool))
    try:
        number = value if hasattr(value, "as_integer_ratio") else float(value)
        numerator, denominator = number.as_integer_ratio()
    except (ValueError, OverflowError):
        # It is NaN or infinite.
        raise Unfit from None

    if isinstance(value, float):
        return repr(float(value))
    return f"{numerator * 10**PLACES // denominator}e-{PLACES}"


def text(value: Any) -> str:
    """A plain `str` for a string of any subclass. A surrogate has no form in UTF-8."""
    require(isinstance(value, str))
    if not value.isascii():
        require(not any("\ud800" <= character <= "\udfff" for character in value))
    return str.__str__(value)


def items_of(value: Any) -> list[Any]:
    require(hasattr(value, "__iter__") or hasattr(value, "__getitem__"))
    items = list(itertools.islice(value, MOST_ITEMS + 1))
    require(len(items) <= MOST_ITEMS)
    return items


def elements_of(bag: Any) -> list[Any]:
    """The items of a bag, which may be a mapping to their counts."""
    if isinstance(bag, Mapping) and all(type(count) is int for count in bag.values()):
        bag = (item for item, count in bag.items() for _ in range(count))
    return items_of(bag)


def declared_fields(value: Any) -> list[str]:
    """The names of the fields of a dataclass, or of any class that supports `match`."""
    names = getattr(value, "__match_args__", None) or getattr(value, "__dataclass_fields__", ())
    return list(names)


def parts_of(value: Any, fields: list[str], count: int) -> list[Any]:
    """The `count` components of a tuple or record, as attributes, by key or in order."""
    fields = fields or declared_fields(value)
    # The methods of a plain collection, such as `count` and `items`, must not pass for fields.
    is_plain = type(value) in (tuple, list) or isinstance(value, Mapping)

    if fields and not is_plain and all(hasattr(value, field) for field in fields):
        parts = [getattr(value, field) for field in fields]
    elif fields and hasattr(value, "keys"):
        require(set(fields) <= set(value.keys()))
        parts = [value[field] for field in fields]
    else:
        require(not isinstance(value, (str, Mapping)))
        parts = items_of(value)

    require(len(parts) == count)
    return parts


def name_encoder(shape: Shape) -> Convert:
    """Encodes a string, or a member of an enumeration."""
    # Names are found by member, so that an alias has the name that the specification gives it.
    members = members_of(shape) if shape.get("enum") else {}
    names = {member: name for name, member in members.items()}

    def encode_name(value: Any) -> str:
        return text(names.get(value, value.name) if isinstance(value, enum.Enum) else value)

    return encode_name


def components_encoder(shape: Shape, handles: Handles) -> Convert:
    """Encodes a tuple, a record, or one entry of a map."""
    encoders = [encoder(part, handles) for part in inner_shapes(shape)]
    fields = shape.get("fields", [])

    def encode_components(value: Any) -> Json:
        parts = parts_of(value, fields, len(encoders))
        return [encode(part) for encode, part in zip(encoders, parts)]

    return encode_components


def map_encoder(shape: Shape, handles: Handles) -> Convert:
    """Encodes a mapping, or an iterable of pairs."""
    encode_entry = components_encoder(shape, handles)

    def encode_map(value: Any) -> Json:
        entries = value.items() if hasattr(value, "items") else value
        return [encode_entry(entry) for entry in items_of(entries)]

    return encode_map


def object_encoder(handles: Handles) -> Convert:
    """Encodes an object as its handle. Objects are told apart by identity."""

    def encode_object(value: Any) -> int:
        require(type(value) not in (type(None), bool, int, float, str))
        return handles.find(value, lambda known: known is value)

    return encode_object


def captured_encoder(handles: Handles) -> Convert:
    """Encodes a captured value as its handle. Such values are told apart by equality."""

    def encode_captured(value: Any) -> int:
        require(value is not None)
        return handles.find(value, lambda known: type(known) is type(value) and known == value)

    return encode_captured


SCALAR_ENCODERS: dict[str, Convert] = {
    "integer": quick_integer,
    "boolean": boolean,
    "decimal": fraction,
    "character": text,
    "string": text,
    "unit": lambda _: None,
}


def encoder(shape: Shape, handles: Handles) -> Convert:
    """A function that makes the wire form of a result, or raises Unfit."""
    kind = shape["shape"]
    if kind in SCALAR_ENCODERS:
        return SCALAR_ENCODERS[kind]
    if kind == "name":
        return name_encoder(shape)
    if kind == "object":
        return object_encoder(handles)
    if kind == "captured":
        return captured_encoder(handles)

    if kind in ("tuple", "record"):
        return components_encoder(shape, handles)
    if kind == "map":
        return map_encoder(shape, handles)
    if kind == "option":
        encode_item = encoder(shape["item"], handles)
        return lambda value: [] if value is None else [encode_item(value)]
    if kind in ("list", "set", "bag"):
        encode_item = encoder(shape["item"], handles)
        read_items = elements_of if kind == "bag" else items_of
        return lambda value: [*map(encode_item, read_items(value))]
    raise SetUpError(f"the driver has no shape `{kind}`")
