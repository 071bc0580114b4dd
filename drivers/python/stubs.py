"""Makes stubs: objects that stand in for a collaborator of the program.

A stub has no behaviour. It sends each call that it gets to pertinent, which answers from the
specification of the stub's class. A handle is the number by which pertinent knows a stub.
"""

from __future__ import annotations

import _thread
import inspect
from collections.abc import Callable
from typing import Any

from natives import function_of, natives
from shapes import Handles, Unfit, decoder, encoder

Json = Any


class StubFactory:
    """Makes stubs, and holds what they all share."""

    def __init__(
        self,
        ask: Callable[[Json], Json],
        handles: Handles,
        exceptions: dict[str, type[BaseException]],
    ) -> None:
        """`ask` sends a line to pertinent, and gives the line that comes back.

        `exceptions` has the classes that a stub may be told to raise, by the binding's names.
        """
        self.ask = ask
        self.handles = handles
        self.exceptions = exceptions
        # The program may call stubs from several threads, and there is only one channel.
        self.lock = _thread.allocate_lock()
        # The first thing that the program has asked of a stub in vain during the current call. It
        # is kept here because the program may well catch the error that says so.
        self.lacking: str | None = None

    def lack(self, message: str) -> AttributeError:
        """Notes that a stub lacks something, and gives the error to raise."""
        self.lacking = self.lacking or message
        return AttributeError(message)

    def take_complaint(self) -> Json:
        """The answer to a call in which a stub lacked something, which is then forgotten."""
        message = self.lacking
        self.lacking = None
        return {"raised": {"type": "", "matches": [], "message": message, "stub": True}}

    def exception(self, name: str | None, message: str) -> BaseException:
        kind = self.exceptions.get(name or "", RuntimeError)
        try:
            return kind(message)
        except TypeError:
            # The constructor wants other arguments, so it is skipped.
            return kind.__new__(kind, message)

    def maker(self, definition: Json, interface: Any) -> Callable[[int], Any]:
        """A function from a handle to a new stub, which passes for any given `interface`."""
        methods: dict[str, StubMethod] = {}
        for position, description in enumerate(definition["methods"]):
            method = StubMethod(self, position, description, interface)
            for name in description["names"]:
                methods.setdefault(name, method)
        lack = self.lack

        def make(handle: int) -> Any:
            class Stub:
                def __getattribute__(self, name: str) -> Any:
                    if name in methods:
                        return methods[name].attribute(handle)
                    # `isinstance` falls back on this attribute.
                    if name == "__class__" and isinstance(interface, type):
                        return interface
                    if name.startswith("_"):
                        return object.__getattribute__(self, name)
                    raise lack(f"`{name}`")

            return Stub()

        return make


def declared_member(interface: Any, names: list[str]) -> Any:
    """The member of an interface that has the first of some names, or None."""
    for name in names:
        member = inspect.getattr_static(interface, name, None)
        if member:
            return member
    return None


class StubMethod:
    """One method of all the stubs of a class."""

    def __init__(
        self, factory: StubFactory, position: int, description: Json, interface: Any
    ) -> None:
        self.factory = factory
        self.position = position
        self.name = description["names"][0]

        declared = declared_member(interface, description["names"])
        self.is_property = isinstance(declared, property)
        self.function = function_of(declared)
        # This comes before the converters, since it writes the type of each decimal into its shape.
        hinted = natives(description, self.function, interface)
        self.is_awaited = hinted["awaited"] or description["awaited"]

        handles = factory.handles
        self.encoders = [encoder(shape, handles) for shape in description["parameters"]]
        self.decode = decoder(description["result"], handles) if description["result"] else None

    def attribute(self, handle: int) -> Any:
        """What the program gets when it reads this method's name from a stub."""

        def plain(*arguments: Any, **keywords: Any) -> Any:
            return self.call(handle, self.in_order(arguments, keywords))

        async def waited(*arguments: Any, **keywords: Any) -> Any:
            return plain(*arguments, **keywords)

        if self.is_property:
            return plain()
        return waited if self.is_awaited else plain

    def in_order(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
        """The arguments of a call, in the order of the specification's parameters."""
        if inspect.isfunction(self.function):
            # None takes the place of `self`, and is left out again.
            bound = inspect.signature(self.function).bind(None, *arguments, **keywords)
            bound.apply_defaults()
            return list(bound.arguments.values())[1 : 1 + len(self.encoders)]

        if len(keywords) > 1:
            raise self.factory.lack(
                f"the order of the keywords of `{self.name}`; name its `implementation`"
            )
        return [*arguments, *keywords.values()]

    def call(self, handle: int, values: list[Any]) -> Any:
        """Asks pertinent about a call, and returns or raises what it says."""
        factory = self.factory
        if len(values) != len(self.encoders):
            raise factory.lack(f"`{self.name}` with {len(values)} arguments")

        try:
            wire = [encode(value) for encode, value in zip(self.encoders, values)]
        except Unfit:
            wire = None
        with factory.lock:
            answer = factory.ask(
                {"stub": {"handle": handle, "method": self.position, "arguments": wire}}
            )

        if "message" in answer:
            raise factory.exception(answer["raise"], answer["message"])
        if "literal" in answer:
            return answer["literal"]
        return self.decode(answer["value"]) if self.decode else None
