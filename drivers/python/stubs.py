"""Objects whose calls pertinent answers, from the specification of their class."""

from __future__ import annotations

import _thread
import inspect
from collections.abc import Callable
from typing import Any

from natives import function_of, natives
from shapes import Handles, Unfit, decoder, encoder

Json = Any


class Stage:
    """What all stubs share: the way to pertinent, and what has gone wrong with them in the call in hand."""

    def __init__(self, ask: Callable[[Json], Json], handles: Handles) -> None:
        self.ask, self.handles, self.lock = ask, handles, _thread.allocate_lock()
        self.exceptions: dict[str, type[BaseException]] = {}
        # The program may well catch the error that says so.
        self.lacking: str | None = None

    def lack(self, message: str) -> AttributeError:
        self.lacking = self.lacking or message
        return AttributeError(message)

    def exception(self, name: str | None, message: str) -> BaseException:
        kind = self.exceptions.get(name or "", RuntimeError)
        try:
            return kind(message)
        except TypeError:
            return kind.__new__(kind, message)

    def method(self, at: int, method: Json, interface: Any) -> Callable[[int], Any]:
        """For the handle of a stub, what its attribute for one method is."""
        declared = next(
            filter(
                None, (inspect.getattr_static(interface, name, None) for name in method["names"])
            ),
            None,
        )
        function = function_of(declared)
        awaited = natives(method, function, interface)["awaited"] or method["awaited"]
        encoders = [encoder(shape, self.handles) for shape in method["parameters"]]
        decode = decoder(method["result"], self.handles) if method["result"] else None

        def in_order(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
            if inspect.isfunction(function):
                bound = inspect.signature(function).bind(None, *arguments, **keywords)
                bound.apply_defaults()
                return list(bound.arguments.values())[1 : 1 + len(encoders)]
            if len(keywords) > 1:
                raise self.lack(
                    f"the order of the keywords of `{method['names'][0]}`; name its `implementation`"
                )
            return [*arguments, *keywords.values()]

        def call(handle: int, values: list[Any]) -> Any:
            if len(values) != len(encoders):
                raise self.lack(f"`{method['names'][0]}` with {len(values)} arguments")
            try:
                wire = [encode(value) for encode, value in zip(encoders, values)]
            except Unfit:
                wire = None
            with self.lock:
                answer = self.ask({"stub": {"handle": handle, "method": at, "arguments": wire}})
            if "message" in answer:
                raise self.exception(answer["raise"], answer["message"])
            return answer["literal"] if "literal" in answer else decode and decode(answer["value"])

        def attribute(handle: int) -> Any:
            def plain(*arguments: Any, **keywords: Any) -> Any:
                return call(handle, in_order(arguments, keywords))

            async def waited(*arguments: Any, **keywords: Any) -> Any:
                return plain(*arguments, **keywords)

            return plain() if isinstance(declared, property) else waited if awaited else plain

        return attribute

    def maker(self, definition: Json, interface: Any) -> Callable[[int], Any]:
        """Makes stubs, each for a handle. `interface` is the class that they pass for, or None."""
        stage, members = self, dict[str, Callable[[int], Any]]()
        for at, method in enumerate(definition["methods"]):
            members = {
                **dict.fromkeys(method["names"], self.method(at, method, interface)),
                **members,
            }

        def make(handle: int) -> Any:
            class Stub:
                def __getattribute__(self, name: str) -> Any:
                    if name in members:
                        return members[name](handle)
                    if name == "__class__" and isinstance(interface, type):
                        return interface
                    if name.startswith("_"):
                        return object.__getattribute__(self, name)
                    raise stage.lack(f"`{name}`")

            return Stub()

        return make
