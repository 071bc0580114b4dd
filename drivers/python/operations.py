"""One thing that exploring can call, such as a method, a constructor or an operator.

An operation is called through its *template*, which is source with `$self`, `$class`, and either
`$1`, `$2` and so on, or `$*` for all the arguments. The driver compiles the same template that it
describes to pertinent, so a test does just what the explored call did.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, Optional

Json = Any
# For each argument that is given, the name that it is passed by, or None if it goes by position.
Keywords = tuple[Optional[str], ...]

PLACEHOLDER = r"\$(\*|self|class|\d)"
PLAIN_DOLLAR = r"\$(?!\*|self|class|\d)"


def filled(
    template: str, receiver: str, owner: str, keywords: Keywords, arguments: Iterable[str]
) -> str:
    """The template with source in the place of each placeholder."""
    passed = list(zip(keywords, arguments))

    def replacement(placeholder: re.Match[str]) -> str:
        word = placeholder[1]
        if word == "*":
            return ", ".join(f"{name}={source}" if name else source for name, source in passed)
        if word.isdigit():
            _, source = passed[int(word) - 1]
            return source
        return receiver if word == "self" else owner

    return re.sub(PLACEHOLDER, replacement, template)


def is_lambda(argument: Json) -> bool:
    return bool(argument["shape"] == "name" and argument["value"].startswith("lambda"))


class Operation:
    def __init__(
        self, name: str, owner: int, role: str, template: str, parameters: list[Json]
    ) -> None:
        self.template = template
        self.parameters = parameters
        # What `$class` stands for. The survey sets it.
        self.class_source = ""
        self.compiled: dict[Keywords, Callable[..., Any]] = {}

        signature = "()" if role == "create" else f"{name} =" if role == "write" else name
        # The operation as the answer to `survey` has it. The survey adds the other keys.
        self.json: Json = {
            "name": name,
            "owner": owner,
            "role": role,
            "parameters": parameters,
            "signature": signature,
            "call": self.call_in_binding(),
        }

    def call_in_binding(self) -> str:
        """How a binding would call it, with only the parameters that are not optional."""
        required = [parameter for parameter in self.parameters if not parameter["optional"]]
        keywords = tuple(
            parameter["name"] if parameter.get("keyword") else None for parameter in required
        )
        placeholders = [f"${index + 1}" for index in range(len(required))]
        call = filled(self.template, "$self", "$class", keywords, placeholders)
        return re.sub(r"asyncio\.run\((.*)\)", r"await \1", call)

    def is_statement(self) -> bool:
        """Is it an assignment or a `del`, which has no value?"""
        return bool(re.match(r"del |\$self\S* = ", self.template))

    def is_reflected(self) -> bool:
        """Is it an operator whose left operand is the argument, as for `__radd__`?"""
        return self.template.startswith("$1 ") and self.json["name"] != "__contains__"

    def builds_argument(self) -> bool:
        """Is it a constructor or a static method of a class other than the explored one?"""
        return bool(self.json["owner"] != 0 and self.json["role"] in ("create", "static"))

    def keywords(self, given: list[bool]) -> Keywords:
        """`given` says of each parameter whether the call has an argument for it."""
        keywords = []
        for index, is_given in enumerate(given):
            if not is_given:
                continue
            # A reference class may have fewer parameters than the call has arguments.
            parameter = self.parameters[index] if index < len(self.parameters) else {}
            is_by_name = parameter.get("keyword") or not all(given[:index])
            keywords.append(parameter.get("name") if is_by_name else None)
        return tuple(keywords)

    def function(self, keywords: Keywords, scope: dict[str, Any]) -> Callable[..., Any]:
        """A function of the receiver and the given arguments that runs the template."""
        if keywords in self.compiled:
            return self.compiled[keywords]

        names = [f"_{index}" for index in range(len(keywords))]
        source = filled(self.template, "self", self.class_source, keywords, names)
        # An invariant may end in a comment, so the bracket is closed on the next line.
        body = source if self.is_statement() else f"return ({source}\n)"
        code = compile(f"def call({', '.join(['self', *names])}): {body}", "<binding>", "exec")

        defined: dict[str, Any] = {}
        exec(code, scope, defined)  # noqa: S102
        self.compiled[keywords] = defined["call"]
        return self.compiled[keywords]

    def describe_call(self, keywords: Keywords, arguments: list[Json]) -> Json:
        """The part of a call's description that is known before it is made."""
        placeholders = []
        for number, argument in enumerate(arguments, start=1):
            # As an operand, a lambda would take the rest of the expression for its body.
            needs_brackets = is_lambda(argument) and "$*" not in self.template
            placeholders.append(f"(${number})" if needs_brackets else f"${number}")

        template = re.sub(PLAIN_DOLLAR, "$$", self.template)
        return {
            "source": filled(template, "$self", self.class_source, keywords, placeholders),
            "arguments": arguments,
            "statement": self.is_statement(),
        }
