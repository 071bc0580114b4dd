"""The JSON of each command fits docs/output.schema.json, and has no key that the schema lacks."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from jsonschema import Draft202012Validator, validate

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("PERTINENT", ROOT / "target/debug/pertinent")
SCHEMA = json.loads((ROOT / "docs/output.schema.json").read_text())
HEIR = "Class Heir; Inherit Parcel; Subtype heir < parcel; End;"
CHILD = """from parcel import Parcel
class Light(Parcel):
    def __init__(self): self.label = ""
def pack(parcel: Parcel): parcel.add(1); parcel.add(2)
"""
SUITE = "<p.create> T, true\n;;@ purpose seal\n<p.add(1)> T, true\n"


def closed(schema):
    """The schema with no other keys allowed in any object."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return {**inner, "additionalProperties": False} if "required" in schema and "type" in schema else inner


class SchemaTest(unittest.TestCase):
    def check(self, kind, verdict, *arguments, bound=True):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(ROOT / "examples/shipping", folder, dirs_exist_ok=True)
            Path(folder, "heir.coopn").write_text(HEIR)
            Path(folder, "old.hml").write_text(SUITE)
            Path(folder, "light.py").write_text(CHILD)
            if not bound:
                Path(folder, "pertinent.toml").unlink()
            command = [BINARY, *arguments, "--format", "json"]
            output = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)
        Draft202012Validator(SCHEMA).validate(output)
        self.assertEqual(output.pop("verdict"), verdict)
        strict = {"$defs": closed(SCHEMA["$defs"])}
        for diagnostic in output.pop("diagnostics"):
            Draft202012Validator({**strict, "$ref": "#/$defs/diagnostic"}).validate(diagnostic)
        Draft202012Validator({**strict, "$ref": f"#/$defs/{kind}"} if kind else {"const": {}}).validate(output)

    def test_check(self):
        self.check("check", "pass", "check")
        self.check("check", "error", "check", "missing.coopn")

    def test_eval(self):
        self.check("eval", "pass", "eval", "1 + 1")
        self.check("eval", "pass", "eval", "<p.create> T")
        self.check(None, "undecided", "eval", "head (tail ([1]))")

    def test_select(self):
        self.check("select", "pass", "select", "--max-calls", "100")
        self.check("select", "pass", "select", "--where", "nb-events(f) = 2", "--boundaries")
        self.check("select", "pass", "select", "--cover", "states")

    def test_test(self):
        self.check("test", "fail", "test", "--max-calls", "300")
        self.check("test", "pass", "test", "--cover", "axioms")
        self.check(None, "error", "test", "--no-such-flag")

    def test_reactive(self):
        vending = str(ROOT / "examples/vending/vending.aut")
        self.check("reactive_test", "pass", "test", vending, "--purpose", "!welcome")

    def test_inheritance(self):
        self.check("diff", "pass", "diff", "Parcel", "Heir")
        self.check("select", "pass", "select", "--focus", "Heir", "--parent", "Parcel", "--max-calls", "200")

    def test_data_types(self):
        self.check("select", "pass", "select", str(ROOT / "examples/persistent-vector"), "--cover", "axioms")

    def test_purposes(self):
        self.check("select", "fail", "select", "--purpose", "seal", "--purpose", "seal . seal")
        self.check("purposes", "pass", "purposes")
        self.check("suite", "pass", "suite", "verify", "old.hml", "--repair")
        self.check("suite", "pass", "suite", "find", "old.hml", "--purpose", "create")

    def test_export(self):
        self.check("export", "pass", "export", "--max-calls", "100", "-o", "test_parcel.py")
        self.check("export", "fail", "export", "--max-calls", "100", "-o", "test_parcel.py", "--check")

    def test_exploring(self):
        flags = ["--language", "python", "--max-calls", "300"]
        self.check("explore", "fail", "explore", "parcel.Parcel", *flags, "--invariant", "False", "-o", "test_it.py")
        self.check("init", "pass", "init", "collections.deque", *flags, bound=False)

    def test_pictures(self):
        self.check("graph", "pass", "graph")
        self.check("graph", "pass", "graph", "--focus", "Parcel", "-o", "states.aut")
        self.check("completions", "pass", "completions", "zsh")

    def test_structure(self):
        self.check("mutate", "fail", "mutate", "--cover", "axioms", "--operators", "ROR")
        self.check("mutate", "pass", "mutate", "--list")
        self.check("analyze", "fail", "analyze")
        self.check("structural_coverage", "pass", "coverage", "--cover", "axioms", "--source", ".")


@unittest.skipUnless(shutil.which("npm") or os.environ.get("SKIP_NOTHING"), "the schema comes from npm")
class MutationReportTest(unittest.TestCase):
    def test_it_fits_the_schema_of_mutation_testing_elements(self):
        with tempfile.TemporaryDirectory() as folder:
            install = ["npm", "install", "--silent", "--prefix", folder, "mutation-testing-report-schema@3.9.0"]
            subprocess.run(install, check=True)
            schema = json.loads(next(Path(folder).rglob("mutation-testing-report-schema.json")).read_text())
            project = shutil.copytree(ROOT / "examples/shipping", Path(folder, "project"))
            subprocess.run(
                [BINARY, "mutate", "--cover", "axioms", "--report", "r.json"],
                cwd=project,
                capture_output=True,
                check=False,
            )
            report = json.loads((project / "r.json").read_text())
        validate(report, schema)
        file = report["files"]["parcel.py"]
        self.assertEqual({own["status"] for own in file["mutants"]}, {"Killed", "Survived"})
        start, end = next(own["location"].values() for own in file["mutants"] if own["mutatorName"] == "ROR")
        self.assertIn(
            file["source"].splitlines()[start["line"] - 1][start["column"] - 1 : end["column"] - 1], "<= >= =="
        )
