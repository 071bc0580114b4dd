"""Makes the copies of a Python module that differ from it in one small way."""

from __future__ import annotations

import ast
import copy
from collections import Counter
from collections.abc import Iterator

ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
OPPOSITES = ((ast.In, ast.NotIn), (ast.Add, ast.Sub), (ast.Mult, ast.Add), (ast.Mod, ast.FloorDiv), (ast.And, ast.Or))


def rivals(operator: ast.AST) -> list[ast.AST]:
    families = [family for family in (ORDERINGS, *OPPOSITES) if isinstance(operator, family)]
    return [kind() for family in families[:1] for kind in family if not isinstance(operator, kind)]


def altered(node: ast.AST, **fields: object) -> ast.AST:
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def replacements(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Compare):
        has_text = any(isinstance(part, ast.Constant) and isinstance(part.value, str) for part in node.comparators)
        for at, operator in enumerate(node.ops):
            # Nobody orders the names of states by mistake.
            for rival in rivals(operator):
                if not has_text or isinstance(rival, (ast.Eq, ast.NotEq)):
                    yield altered(node, ops=[*node.ops[:at], rival, *node.ops[at + 1 :]])
    if isinstance(node, (ast.BinOp, ast.AugAssign, ast.BoolOp)):
        yield from (altered(node, op=rival) for rival in rivals(node.op))
    if isinstance(node, ast.BoolOp):
        for at in range(len(node.values)):
            yield altered(node, values=node.values[:at] + node.values[at + 1 :])
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        values = [not node.value] if isinstance(node.value, bool) else [node.value - 1, node.value + 1]
        yield from map(ast.Constant, values)
    is_effect = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    if is_effect or isinstance(node, (ast.Assign, ast.AugAssign, ast.Delete, ast.Raise, ast.Return)):
        yield ast.Pass()


def variants(node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST, ast.AST]]:
    """Each changed copy of a node, with the innermost statement or condition before and after the change."""
    yield from ((other, node, other) for other in replacements(node))
    for field, held in ast.iter_fields(node):
        children = held if isinstance(held, list) else [held]
        for at, child in enumerate(children):
            if not isinstance(child, ast.AST) or field in ("annotation", "returns"):
                continue
            for other, before, after in variants(child):
                changed = [*children[:at], other, *children[at + 1 :]] if isinstance(held, list) else other
                whole = altered(node, **{field: changed})
                yield (whole, before, after) if "body" in node._fields else (whole, node, whole)


def mutants(source: str) -> dict[str, str]:
    """The source of each mutant, by a name such as `push: size += 1 => size += 2`."""
    module = ast.parse(source)
    functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
    found, repeats = {}, Counter[str]()
    for mutant, before, after in variants(module):
        owner = next((function.name for function in functions if before in ast.walk(function)), "module")
        name = f"{owner}: {ast.unparse(before)} => {ast.unparse(after)}".replace("self._", "")
        repeats[name] += 1
        found[name if repeats[name] == 1 else f"{name} ({repeats[name]})"] = ast.unparse(mutant)
    return found
