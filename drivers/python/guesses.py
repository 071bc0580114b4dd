"""What a parameter takes: from its annotation, or else a guess from its default and its name.

A guess is the type `any` with some types that are `likely`. Exploring tries those first, and learns
from the exceptions which of them fit.
"""

from __future__ import annotations

import builtins
import inspect
import re
from typing import Any

from catalogue import ANY, FUNCTIONS, NULL, Catalogue
from hints import SCALARS, type_of_hint

Json = Any

NO_DEFAULT = ...

LIST = {"kind": "list", "item": ANY}
MAP = {"kind": "map", "key": ANY, "value": ANY}
PAIRS = {"kind": "list", "item": {"kind": "tuple", "items": [ANY, ANY]}}

FUNCTION_NAME = r"func|^fn$|^f$|callback|predicate|factory|getsizeof|^on_|^cmp$"
OPERAND_NAME = r"^others?$|^rhs$|^that$"
# The last alternative is a plural, but not a word such as `address` or `status`.
COLLECTION_NAME = r"iter|seq|^data$|mapping|^args?$|^e$|[^su]s$"
INTEGER_NAME = r"index|idx|^[in]$|pos|size|count|num|len|capacity|start|stop|limit|amount|max|min"
TEXT_NAME = r"name|text|str|prefix|suffix|label|sep|pattern|word"


def type_of_parameter(catalogue: Catalogue, parameter: inspect.Parameter, function: Any) -> Json:
    declared = type_of_hint(catalogue, parameter.annotation, function)
    if declared != ANY:
        return {"kind": "one", "of": [declared, NULL]} if parameter.default is None else declared

    default = NO_DEFAULT if parameter.default is parameter.empty else parameter.default
    likely = [{"kind": SCALARS[type(default)]}] if type(default) in SCALARS else []
    likely += suggested_types(catalogue, parameter.name, default)
    likely += mentioned_classes(catalogue, parameter.name, function)
    return {"kind": "any", "likely": likely}


def guessed_type(catalogue: Catalogue, name: str) -> Json:
    """The type of a parameter of which only the name is known."""
    return {"kind": "any", "likely": suggested_types(catalogue, name, NO_DEFAULT)}


def suggested_types(catalogue: Catalogue, name: str, default: Any) -> list[Json]:
    """The types that a parameter's name suggests, or a default that is no scalar."""
    words = name.lower().strip("_")
    if callable(default) or re.search(FUNCTION_NAME, words):
        return [catalogue.of_functions(count) for count in range(len(FUNCTIONS))]
    if words == "key" and default is None:
        # As in `sorted`.
        return [catalogue.of_functions(1)]
    if re.search(OPERAND_NAME, words):
        return [catalogue.of_class(catalogue.subject), LIST, MAP]
    if isinstance(default, (tuple, list, dict)) or re.search(COLLECTION_NAME, words):
        return [LIST, PAIRS, MAP]
    if re.search(INTEGER_NAME, words):
        return [{"kind": "integer"}]
    if re.search(TEXT_NAME, words):
        return [{"kind": "string"}]
    return []


def mentioned_classes(catalogue: Catalogue, name: str, function: Any) -> list[Json]:
    """The class that a parameter is named after, and those that its function may test for."""
    module_variables = getattr(function, "__globals__", {})
    stem = name.replace("_", "").lower()
    found = []

    for variable, kind in list(module_variables.items()):
        if variable.lower() == stem and isinstance(kind, type):
            found.append(type_of_hint(catalogue, kind, function))
        elif variable.lower() == stem[:-1] and isinstance(kind, type):
            # The parameter's name is a plural.
            found.append({"kind": "list", "item": type_of_hint(catalogue, kind, function)})

    code = getattr(function, "__code__", None)
    if code and "isinstance" in code.co_names:
        for variable in code.co_names:
            kind = module_variables.get(variable, getattr(builtins, variable, None))
            if isinstance(kind, type) and not issubclass(kind, BaseException):
                found.append(type_of_hint(catalogue, kind, function))

    return [candidate for candidate in found if candidate != ANY]
