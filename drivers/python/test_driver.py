"""Tests the driver by speaking the protocol of docs/protocol.md to it, in a separate process."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

DRIVER = "import os, driver; driver.serve(open(os.dup(0), 'rb'), player_class=None)"
INTEGER = {"shape": "integer"}
CAPTURED = {"shape": "captured"}
OBJECT = {"shape": "object"}
FIRST_HANDLE = 1 << 20

PROGRAM = """
from __future__ import annotations
import dataclasses, enum, uuid

class Size(enum.Enum):
    SMALL = 1

@dataclasses.dataclass
class Label:
    text: str
    size: Size

class Unknown(KeyError):
    pass

Alias = Unknown

class Store:
    def __init__(self):
        self.items = {}

    def add(self, item, *, labels: list[Label] | None = None):
        key = uuid.uuid4()
        self.items[key] = item
        return key

    def get(self, key):
        if key not in self.items:
            raise Unknown("no such key")
        return self.items[key]

    def keys(self):
        return [uuid.UUID(str(key)) for key in self.items]
"""


def definition(source, parameters=(), result=None, role="call", sentinels=()):
    return {
        "role": role,
        "source": source,
        "implementation": "store.Store",
        "parameters": parameters,
        "result": result,
        "sentinels": sentinels,
    }


def define(*definitions, exceptions=()):
    """A request that defines the constructor as number 0, and these from number 1."""
    definitions = [definition("$class()", role="create"), *definitions]
    return {"request": "define", "definitions": definitions, "exceptions": exceptions}


def run(*calls, fresh=True):
    """A request to make calls, each of which is `[definition, handle, arguments]`."""
    return {"request": "run", "fresh": fresh, "calls": calls}


def exchange(*requests):
    """The driver's answers, from that to `hello` on."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "store.py").write_text(PROGRAM)
        lines = [{"request": "hello", "protocol": 1, "path": [folder]}, *requests]
        done = subprocess.run(
            [sys.executable, "-B", "-c", DRIVER],
            cwd=Path(__file__).parent,
            input="".join(json.dumps(line) + "\n" for line in lines),
            capture_output=True,
            text=True,
            timeout=60,
            check=True,
        )
    return [json.loads(line) for line in done.stdout.splitlines() if line]


def outcomes(definitions, *calls):
    """The answers to some calls on a new object, whose handle is 0."""
    # The first three answer `hello`, `define` and the constructor.
    return exchange(definitions, run([0, 0, []], *calls))[3:]


class Protocol(unittest.TestCase):
    def test_hello_gives_the_version_and_capabilities(self):
        capabilities = ["describe", "objects", "captured", "stubs", "load", "unload"]
        self.assertEqual(exchange(), [{"protocol": 1, "capabilities": capabilities}])

    def test_a_captured_value_is_recognised_by_equality_and_passed_back(self):
        definitions = define(
            definition("$self.add($1)", [INTEGER], CAPTURED),
            definition("$self.keys()", result={"shape": "list", "item": CAPTURED}),
            definition("$self.get($1)", [CAPTURED], INTEGER),
        )
        first, second, keys = outcomes(definitions, [1, 0, [5]], [1, 0, [6]], [2, 0, []])
        self.assertGreaterEqual(first["value"], FIRST_HANDLE)
        self.assertNotEqual(first, second)
        self.assertEqual(keys["value"], [first["value"], second["value"]])
        *_, got = outcomes(definitions, [1, 0, [5]], [1, 0, [6]], [3, 0, [second["value"]]])
        self.assertEqual(got, {"value": 6})

    def test_an_object_is_recognised_by_identity(self):
        definitions = define(definition("$self", result=OBJECT), definition("[]", result=OBJECT))
        itself, first, second = outcomes(definitions, [1, 0, []], [2, 0, []], [2, 0, []])
        self.assertEqual(itself, {"value": 0})
        self.assertNotEqual(first, second)

    def test_large_integers_cross_as_hexadecimal(self):
        definitions = define(definition("$1 * 2", [INTEGER], INTEGER))
        answers = outcomes(definitions, [1, 0, [2**52]], [1, 0, [2**53]], [1, 0, [hex(-(2**70))]])
        self.assertEqual(
            answers, [{"value": 2**53}, {"value": hex(2**54)}, {"value": hex(-(2**71))}]
        )

    def test_a_sentinel_is_matched_by_type_and_other_shapes_are_unfit(self):
        definitions = define(
            definition("[False, 0, '$$0'][$1]", [INTEGER], INTEGER, sentinels=[None, False])
        )
        answers = outcomes(definitions, [1, 0, [0]], [1, 0, [1]], [1, 0, [2]])
        self.assertEqual(answers, [{"sentinel": 1}, {"value": 0}, {"unfit": "'$0'"}])

    def test_an_exception_lists_the_names_that_it_matches(self):
        names = ["LookupError", "ValueError", "store.Alias"]
        definitions = define(
            definition("$self.get(1)"), definition("$self.get()"), exceptions=names
        )
        refused, misused = (
            answer["raised"] for answer in outcomes(definitions, [1, 0, []], [2, 0, []])
        )
        self.assertEqual(
            (refused["type"], refused["matches"]), ("Unknown", ["LookupError", "store.Alias"])
        )
        self.assertEqual(Path(refused["place"]["file"]).name, "store.py")
        self.assertIn("raise Unknown", PROGRAM.splitlines()[refused["place"]["line"] - 1])
        self.assertEqual((refused["misuse"], misused["misuse"]), (False, True))

    def test_the_variables_of_set_up_last_for_one_test(self):
        definitions = define(
            definition("seed = 4", role="setup"), definition("seed", result=INTEGER)
        )
        *_, kept, lost = exchange(
            definitions, run([1, None, []]), run([2, None, []], fresh=False), run([2, None, []])
        )
        self.assertEqual((kept, lost["raised"]["type"]), ({"value": 4}, "NameError"))

    def test_problems_say_which_definition_or_exception_is_wrong(self):
        definitions = define(
            definition("1 +"), definition("1", result={"shape": "matrix"}), exceptions=["Nope"]
        )
        problems = exchange(definitions)[1]["problems"]
        positions = [(problem.get("definition"), problem.get("exception")) for problem in problems]
        self.assertEqual(positions, [(1, None), (2, None), (None, 0)])
        self.assertIn("Unknown", problems[2]["known"])

    def test_a_description_has_members_parameters_and_declared_types(self):
        description = exchange({"request": "describe", "implementation": "store.Store"})[1]
        self.assertEqual(
            (description["module"], description["members"]["items"]["kind"]), ("store", "property")
        )
        self.assertEqual(
            description["members"]["add"]["signature"]["parameters"],
            [
                {"name": "item", "required": True, "keyword": False},
                {"name": "labels", "required": False, "keyword": True},
            ],
        )
        self.assertEqual(
            description["types"],
            {
                "store.Label": {"kind": "record", "names": ["text", "size"]},
                "store.Size": {"kind": "enum", "names": ["SMALL"]},
            },
        )

    def test_an_unknown_request_is_an_error_and_the_driver_goes_on(self):
        _, error, answer = exchange(
            {"request": "dance"}, {"request": "import", "module": "decimal"}
        )
        self.assertIn("dance", error["error"])
        self.assertEqual(answer, {})


if __name__ == "__main__":
    unittest.main()
