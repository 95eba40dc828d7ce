"""Recognise expressions that only report a value, in `info` or in print, and decide nothing."""

import ast
import dis
import linecache
from collections.abc import Iterable, Iterator
from itertools import islice
from types import CodeType, FrameType
from typing import Any


class Reports:
    """Knows the places in an environment's code where any value would do."""

    def __init__(self) -> None:
        self._codes: list[CodeType] = []
        self._known: dict[tuple[CodeType, int], bool] = {}

    def consider(self, things: Iterable[Any]) -> None:
        """Take the environment's code from among these, in case some of it reads `info`."""
        self._codes, self._known = [thing for thing in things if type(thing) is CodeType], {}

    def __contains__(self, frame: FrameType) -> bool:
        place = frame.f_code, frame.f_lasti
        if place not in self._known:
            self._known[place] = self._is_report(*place, frame.f_globals)
        return self._known[place]

    def _is_report(self, code: CodeType, offset: int, scope: dict[str, Any]) -> bool:
        line, end_line, column, end_column = next(islice(code.co_positions(), offset // 2, None))
        if line is None or end_line is None or column is None or end_column is None:
            return False
        try:
            tree = ast.parse("".join(linecache.getlines(code.co_filename, scope)))
        except SyntaxError:
            return False
        for key, value in _reported(tree):
            ends = value.end_lineno or 0, value.end_col_offset or 0
            if (value.lineno, value.col_offset) <= (line, column) and (
                end_line,
                end_column,
            ) <= ends:
                is_read = any(key in _keys_read(code) for code in self._codes)
                return key != "action_mask" and not is_read
        return False


def _reported(tree: ast.AST) -> Iterator[tuple[Any, ast.expr]]:
    """Each value that is printed or put in an `info`, with its key."""
    for node in ast.walk(tree):
        match node:
            case ast.Expr(ast.Call(ast.Name("print"), arguments)):
                yield from (("", argument) for argument in arguments)
            case ast.Assign([ast.Subscript(ast.Name("info"), ast.Constant(key))], value):
                yield key, value
            case ast.Assign([ast.Name("info")], value):
                yield from _entries(value)
            case ast.FunctionDef(name="step" | "reset"):
                for inner in ast.walk(node):
                    if isinstance(inner, ast.Return) and isinstance(inner.value, ast.Tuple):
                        yield from _entries(*inner.value.elts[-1:])
            case ast.FunctionDef(name, body=[*_, ast.Return(value)]) if name.endswith("info"):
                yield from _entries(value)


def _entries(node: ast.expr | None = None) -> Iterator[tuple[Any, ast.expr]]:
    if isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            if isinstance(key, ast.Constant):
                yield key.value, value


def _keys_read(code: CodeType) -> Iterator[Any]:
    """The constants that some code looks up, as in `info["key"]` and `info.get("key")`."""
    steps = list(dis.get_instructions(code))
    for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
        is_lookup = after.opname == "BINARY_SUBSCR" or after.argrepr == "[]"
        if step.opname == "LOAD_CONST" and (is_lookup or before.argrepr.startswith(("get", "pop"))):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _keys_read(constant)
