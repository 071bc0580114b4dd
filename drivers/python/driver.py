"""Performs calls on Python code for pertinent, and reports what happened. It never judges.

The protocol is in docs/protocol.md. Only the standard library is used, from Python 3.9 on.
"""

from __future__ import annotations

import ast
import dis
import enum
import importlib
import importlib.machinery
import inspect
import itertools
import json
import os
import signal
import sys
import threading

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from time import sleep
from typing import Any

PROTOCOL = 1
CAPABILITIES = ["describe", "objects", "captured"]
FIRST_HANDLE = 1 << 20
EXACT = 1 << 53
MOST_ITEMS = 100_000
BINDING = "<binding>"

Json = Any
Shape = dict[str, Any]
Convert = Callable[[Any], Any]


class Unfit(Exception):
    """A result does not have its shape."""


class Missing(Exception):
    """A name is not there. The arguments are a message and the names that are."""


def fit(condition: object) -> None:
    if not condition:
        raise Unfit


def shown(value: object, show: Callable[[object], str] = repr) -> str:
    try:
        text = show(value).encode(errors="backslashreplace").decode()
    except Exception:  # noqa: BLE001 - the program's own __repr__ may raise anything
        return f"<{type(value).__name__}>"
    return text if len(text) <= 300 else text[:300] + "..."


def qualified(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def folded(name: str) -> str:
    return name.replace("-", "").replace("_", "").replace(" ", "").lower()


def locate(path: str) -> Any:
    """What a dotted name stands for, with its modules imported on the way."""
    first, *rest = path.replace(":", ".").split(".")
    builtins = importlib.import_module("builtins")
    if not rest and hasattr(builtins, first):
        return getattr(builtins, first)
    found: Any = importlib.import_module(first)
    for name in rest:
        if inspect.ismodule(found) and hasattr(found, "__path__") and not hasattr(found, name):
            try:
                importlib.import_module(f"{found.__name__}.{name}")
            except ModuleNotFoundError as error:
                if error.name != f"{found.__name__}.{name}":
                    raise
        if not hasattr(found, name):
            raise Missing(f"`{getattr(found, '__name__', first)}` has no `{name}`", dir(found))
        found = getattr(found, name)
    return found


def signature(function: Any, bound: bool) -> Json:
    """The parameters of a callable, less `self` unless it is bound already."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    variadic = any(each.kind == each.VAR_POSITIONAL for each in parameters)
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    home = vars(sys.modules.get(getattr(function, "__module__", None) or "", sys))

    def describe(parameter: inspect.Parameter) -> Json:
        hint = parameter.annotation
        hint = home.get(hint) if isinstance(hint, str) else hint
        return {
            "name": parameter.name,
            "required": parameter.default is parameter.empty,
            "keyword": parameter.kind == parameter.KEYWORD_ONLY,
            "enum": qualified(hint) if isinstance(hint, enum.EnumMeta) else None,
        }

    return {"parameters": [describe(each) for each in named[0 if bound else 1 :]], "variadic": variadic}


def assigned_attributes(kind: type) -> Iterator[str]:
    """The attributes that the class declares, or that its methods assign."""
    for base in kind.__mro__:
        yield from getattr(base, "__annotations__", ())
        for member in vars(base).values():
            code = getattr(inspect.unwrap(member), "__code__", None) if inspect.isfunction(member) else None
            steps = dis.get_instructions(code) if code else ()
            yield from (step.argval for step in steps if step.opname == "STORE_ATTR")


def describe(subject: Any) -> Json:
    is_class, is_factory = isinstance(subject, type), inspect.isroutine(subject)
    made = getattr(subject, "__annotations__", {}).get("return") if is_factory else subject
    made = getattr(subject, "__globals__", {}).get(made) if is_factory and isinstance(made, str) else made
    if is_factory and not isinstance(made, type):
        return {"instance": False, "constructor": signature(subject, True), "members": {}, "open": True}
    of_class = isinstance(made, type)
    members: dict[str, Json] = {}
    for name in itertools.chain(assigned_attributes(made if of_class else type(made)), dir(made)):
        member = inspect.getattr_static(made, name, None)
        is_static = isinstance(member, (staticmethod, classmethod))
        if is_static or (callable(member) and not isinstance(member, type)) or hasattr(member, "func"):
            value = getattr(made, name, None) if callable(member) or is_static or of_class else None
            if callable(value):
                kind = "static" if is_static else "method"
                members[name] = {"kind": kind, "signature": signature(value, is_static or not of_class)}
                continue
        members[name] = {"kind": "property", "signature": None}
    is_instance = not is_class and not is_factory
    return {
        "instance": is_instance,
        "constructor": None if is_instance else signature(subject, True),
        "members": members,
        "open": "__getattr__" in members,
    }


def find_exception(name: str) -> None:
    """Makes sure that a name stands for an exception class, and records the name if it is an alias."""
    kinds, seen = [BaseException], set()
    while kinds:
        kind = kinds.pop()
        if f".{qualified(kind)}".endswith(f".{name}"):
            return
        seen.add(kind.__name__)
        kinds.extend(type.__subclasses__(kind))
    try:
        found = locate(name)
    except (ImportError, Missing, ValueError):
        found = None
    if not (isinstance(found, type) and issubclass(found, BaseException)):
        raise Missing(f"the program has no exception `{name}`", sorted(seen))
    ALIASES[name] = found


# Exceptions that are known by another name than their own, such as one that a package exports.
ALIASES: dict[str, type] = {}


def raised(error: BaseException) -> Json:
    frames = []
    step = error.__traceback__
    while step:
        frames.append((step.tb_frame.f_code.co_filename, step.tb_lineno))
        step = step.tb_next
    file, line = frames[-1]
    message = shown(error, str)
    arity = isinstance(error, TypeError) and any(
        words in message for words in ("positional argument", "keyword argument", "is not callable", "() takes")
    )
    types = [qualified(kind) for kind in type(error).__mro__]
    return {
        "types": types + [name for name, kind in ALIASES.items() if isinstance(error, kind)],
        "message": message,
        "place": None if file.startswith("<") else f"{shown(file, str).removeprefix(FOLDER)}:{line}",
        "misuse": file == BINDING and (arity or isinstance(error, (NameError, AttributeError))),
    }


FOLDER = os.getcwd() + os.sep


def integer(value: Any) -> Json:
    try:
        number = int(value)
    except (TypeError, ValueError, OverflowError):
        raise Unfit from None
    fit(number == value)
    return number if -EXACT <= number <= EXACT else hex(number)


def items_of(value: Any) -> list[Any]:
    fit(hasattr(value, "__iter__") or hasattr(value, "__getitem__"))
    items = list(itertools.islice(value, MOST_ITEMS + 1))
    fit(len(items) <= MOST_ITEMS)
    return items


def parts_of(value: Any, fields: list[str], count: int) -> list[Any]:
    """The components of a tuple or record."""
    fields = fields or list(getattr(value, "__dataclass_fields__", ()))
    if fields and all(hasattr(value, field) for field in fields) and not isinstance(value, Mapping):
        parts = [getattr(value, field) for field in fields]
    elif fields and hasattr(value, "keys"):
        fit(set(fields) <= set(value.keys()))
        parts = [value[field] for field in fields]
    else:
        fit(not isinstance(value, (str, Mapping)))
        parts = items_of(value)
    fit(len(parts) == count)
    return parts


class Driver:
    def __init__(self) -> None:
        self.imported: dict[str, Any] = {}
        # The globals of every definition, and so where `setup` keeps its variables.
        self.scope: dict[str, Any] = {}
        self.definitions: list[Callable[[Any, list[Json]], Json]] = []
        self.handles: dict[int, Any] = {}
        self.path: list[str] = []
        self.loop: Any = None

    def prefer_project(self, dotted: str) -> None:
        """Lets a module of the project have a name that the driver has loaded from the standard library."""
        name = dotted.replace(":", ".").split(".")[0]
        own = importlib.machinery.PathFinder.find_spec(name, self.path) if name else None
        if own and own.origin and name in sys.modules and getattr(sys.modules[name], "__file__", "") != own.origin:
            del sys.modules[name]

    def handle_for(self, value: Any, same: Callable[[Any], bool]) -> int:
        for handle, known in self.handles.items():
            if same(known):
                return handle
        handle = FIRST_HANDLE + len(self.handles)
        self.handles[handle] = value
        return handle

    def decoder(self, shape: Shape, hashed: bool = False) -> Convert:
        """Makes an argument from its wire form. With `hashed`, it is to be a key or a member of a set."""
        kind = shape["shape"]
        if kind == "integer":
            return lambda wire: int(wire, 16) if isinstance(wire, str) else wire
        if kind in ("object", "captured"):
            return lambda wire: self.handles[wire]
        if kind == "name" and shape["enum"]:
            members = {folded(name): member for name, member in locate(shape["enum"]).__members__.items()}
            for name in shape["names"]:
                if folded(name) not in members:
                    raise Missing(f"`{shape['enum']}` has no member for `{name}`", [])
            return lambda wire: members[folded(wire)]
        if kind in ("list", "bag", "set", "option"):
            item = self.decoder(shape["item"], hashed or kind == "set")
            if kind == "option":
                return lambda wire: item(wire[0]) if wire else None
            make: Convert = (frozenset if hashed else set) if kind == "set" else (tuple if hashed else list)
            return lambda wire: make(map(item, wire))
        if kind == "map":
            key, value = self.decoder(shape["key"], True), self.decoder(shape["value"])
            return lambda wire: {key(k): value(v) for k, v in wire}
        if kind in ("tuple", "record"):
            parts = [self.decoder(part, hashed) for part in shape["items"]]
            fields, build = shape.get("fields"), locate(shape["type"]) if shape.get("type") else None

            def record(wire: Json) -> Any:
                values = [part(each) for part, each in zip(parts, wire)]
                if fields:
                    return (build or dict)(**dict(zip(fields, values)))
                return build(*values) if build else tuple(values)

            return record
        return lambda wire: wire

    def encoder(self, shape: Shape) -> Convert:
        """Makes the wire form of a result, or raises Unfit."""
        kind = shape["shape"]
        if kind == "integer":
            return lambda value: value if type(value) is int and -EXACT <= value <= EXACT else integer(value)
        if kind == "name":
            self.decoder(shape)
        inner = [self.encoder(shape[key]) for key in ("item", "key", "value") if key in shape]
        inner += [self.encoder(part) for part in shape.get("items", ())]

        def encode(value: Any) -> Json:
            if kind == "boolean":
                fit(value is True or value is False or (not isinstance(value, str) and integer(value) in (0, 1)))
                return bool(value)
            if kind in ("string", "name"):
                text = value.name if kind == "name" and isinstance(value, enum.Enum) else value
                fit(isinstance(text, str) and not any("\ud800" <= each <= "\udfff" for each in text))
                return "".join(text)
            if kind == "option":
                return [] if value is None else [inner[0](value)]
            if kind == "map":
                pairs = value.items() if hasattr(value, "items") else value
                return [[part(each) for part, each in zip(inner, parts_of(pair, [], 2))] for pair in items_of(pairs)]
            if kind in ("tuple", "record"):
                return [part(each) for part, each in zip(inner, parts_of(value, shape.get("fields", []), len(inner)))]
            if kind in ("list", "set", "bag"):
                counted = kind == "bag" and isinstance(value, Counter)
                return [inner[0](each) for each in items_of(value.elements() if counted else value)]
            if kind == "object":
                fit(not isinstance(value, (type(None), int, float, str)))
                return self.handle_for(value, lambda known: known is value)
            if kind == "captured":
                return self.handle_for(value, lambda known: type(known) is type(value) and known == value)
            return None

        return encode

    def compile(self, source: str, count: int) -> Callable[..., Any]:
        """A function that runs the statements, and returns the value of the last if it is an expression."""
        body = ast.parse(inspect.cleandoc("\n" + source), BINDING).body or [ast.Pass()]
        last = body[-1]
        if isinstance(last, ast.Expr):
            body[-1] = ast.copy_location(ast.Return(last.value), last)
        names = ["_class", "_self", *(f"_{at + 1}" for at in range(count))]
        module = ast.parse(f"def call({', '.join(names)}): pass", BINDING)
        function = module.body[0]
        assert isinstance(function, ast.FunctionDef)
        made: dict[str, Any] = {}
        function.body = body
        exec(compile(ast.fix_missing_locations(module), BINDING, "exec"), self.scope, made)  # noqa: S102
        # What one definition assigns, another may use, so its variables are global.
        code = made["call"].__code__
        assigned = [name for name in code.co_varnames + code.co_cellvars if name not in names]
        if assigned:
            function.body = [ast.Global(assigned), *body]
            exec(compile(ast.fix_missing_locations(module), BINDING, "exec"), self.scope, made)  # noqa: S102
        call: Callable[..., Any] = made["call"]
        return call

    def awaited(self, value: Any) -> Any:
        self.loop = self.loop or importlib.import_module("asyncio").new_event_loop()
        return self.loop.run_until_complete(value)

    def define(self, request: Json) -> None:
        owner = self.load(request["implementation"]) if request["implementation"] else None
        call = self.compile(request["source"], len(request["parameters"]))
        decoders = [self.decoder(shape) for shape in request["parameters"]]
        encode = self.encoder(request["result"]) if request["result"] else None
        creates, sentinels, handles = request["creates"], request["sentinels"], self.handles

        def perform(handle: Any, arguments: list[Json]) -> Json:
            result = call(owner, handles.get(handle), *[decode(each) for decode, each in zip(decoders, arguments)])
            if inspect.iscoroutine(result):
                result = self.awaited(result)
            for at, sentinel in enumerate(sentinels):
                if type(result) is type(sentinel) and result == sentinel:
                    return {"sentinel": at}
            if creates:
                handles[handle] = result
            try:
                return {"value": encode(result) if encode else None}
            except Unfit:
                return {"unfit": shown(result)}

        self.definitions.append(perform)

    def load(self, dotted: str) -> Any:
        """What a dotted name stands for. Its top module comes into scope, as `import` would bring it."""
        self.prefer_project(dotted)
        found = locate(dotted)
        top = dotted.replace(":", ".").split(".")[0]
        self.scope[top] = self.imported[top] = locate(top)
        return found

    def answers(self, request: Json) -> Iterator[Json]:
        kind = request["request"]
        if kind == "run":
            if request["fresh"]:
                self.handles.clear()
                self.scope.clear()
                self.scope.update(self.imported, __builtins__=__builtins__)
            for definition, handle, arguments in request["calls"]:
                try:
                    outcome = self.definitions[definition](handle, arguments)
                except BaseException as error:  # noqa: BLE001 - even SystemExit is an outcome to report
                    outcome = {"raised": raised(error)}
                yield outcome
        elif kind == "hello":
            self.path = request["path"]
            sys.path[:0] = self.path
            yield {"protocol": PROTOCOL, "capabilities": CAPABILITIES}
        elif kind == "describe":
            yield describe(self.load(request["implementation"]))
        else:
            if kind == "import":
                self.load(request["module"])
            elif kind == "find_exception":
                find_exception(request["name"])
            elif kind == "define":
                self.define(request)
            else:
                raise Missing(f"the driver has no request `{kind}`", [])
            yield {}


def exit_with_parent() -> None:
    """A call that hangs never reads the end of the channel, so this thread watches for pertinent to go."""
    parent = os.getppid()
    while os.getppid() == parent:
        sleep(0.2)
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(os.getpgrp(), signal.SIGKILL)
    os._exit(1)


def main() -> None:
    # The channel moves to new descriptors. The program reads nothing, and all that it prints is standard error.
    requests, channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    driver, encode = Driver(), json.JSONEncoder(separators=(",", ":")).encode

    def send(answer: Json) -> None:
        channel.write(encode(answer).encode() + b"\n")
        channel.flush()

    channel.write(b"\n")
    for line in requests:
        try:
            for answer in driver.answers(json.loads(line)):
                send(answer)
        except Missing as error:
            send({"error": error.args[0], "known": error.args[1]})
        except BaseException as error:  # noqa: BLE001 - importing runs the program's own code
            details = raised(error)
            place = f" ({details['place']})" if details["place"] and not isinstance(error, ImportError) else ""
            send({"error": f"{type(error).__name__}: {details['message']}{place}"})


if __name__ == "__main__":
    main()
