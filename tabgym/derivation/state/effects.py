"""Work out from its source all that a piece of code can do, or find that this cannot be told."""

import ast
import builtins
import inspect
import json
import linecache
import logging
import math
import statistics
import warnings
from collections import Counter
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from tabgym.compiler.introspection.bytecode import steps_of
from tabgym.derivation.state.namespaces import MISSING, Field
from tabgym.derivation.state.stand_ins import Clock, Unread
from tabgym.derivation.state.untouchable import Sink, Untouchable

_BUILTINS = """abs all any bool dict enumerate float format int len list max min print range repr
    round set sorted str sum tuple zip"""
_NUMPY = """abs argmax argmin array asarray average clip count_nonzero max maximum mean median min
    minimum percentile round sqrt std sum var"""
_HARMLESS = {
    *(id(getattr(builtins, name)) for name in _BUILTINS.split()),
    *(id(getattr(np, name)) for name in _NUMPY.split()),
    *(id(getattr(statistics, name)) for name in ("fmean", "mean", "median", "pstdev", "stdev")),
    *map(id, (*vars(math).values(), warnings.warn, json.dump, json.dumps)),
}
_LOGGING = {"debug", "info", "warning", "error", "critical", "log"}
_READING = {"copy", "count", "format", "get", "items", "join", "keys", "most_common", "values"}
_READING |= {"max", "mean", "min", "std", "sum", "tolist"}
# Files lead nowhere while an environment is explored.
_READING |= {"flush", "write", "writerow"}
_WRITING = {"add", "append", "appendleft", "clear", "extend", "insert", "pop", "popleft"}
_WRITING |= {"setdefault", "sort", "update"}
_SIMPLE = (
    ast.If,
    ast.For,
    ast.Assign,
    ast.AugAssign,
    ast.AnnAssign,
    ast.Expr,
    ast.Pass,
    ast.Delete,
)
_MAX_DEPTH = 4


class Unclear(Exception):
    """The code may do more than print, log and write to variables and attributes."""


class Local(NamedTuple):
    """A local variable, or the part of it that these keys lead to."""

    name: str
    path: tuple[Any, ...] = ()


Effects = set[Field | Local]


@lru_cache(maxsize=16)
def _parsed(source: str) -> ast.AST:
    try:
        return ast.parse(source)
    except SyntaxError:
        raise Unclear from None


def definition_of(code: CodeType, scope: dict[str, Any]) -> ast.FunctionDef:
    """The source of a function, or raise Unclear."""
    for node in ast.walk(_parsed("".join(linecache.getlines(code.co_filename, scope)))):
        if isinstance(node, ast.FunctionDef):
            line = (node.decorator_list[0] if node.decorator_list else node).lineno
            if (node.name, line) == (code.co_name, code.co_firstlineno) and _is_of(node, code):
                return node
    raise Unclear


def _is_of(definition: ast.FunctionDef, code: CodeType) -> bool:
    """Whether each name of the code stands where it says, as it may not in an edited file."""
    written = {
        (
            node.attr if isinstance(node, ast.Attribute) else node.id,
            node.end_lineno,
            node.end_col_offset,
        )
        for node in ast.walk(definition)
        if isinstance(node, (ast.Attribute, ast.Name))
    }
    places = list(code.co_positions())
    # A test runner rewrites assertions.
    asserts = [x for x in ast.walk(definition) if isinstance(x, ast.Assert)]
    return all(
        (step.argument, *places[step.offset // 2][1::2]) in written
        for step in steps_of(code)
        if step.kind in ("attribute", "set_attribute", "load_global")
        if "__" not in step.argument
        if not any(x.lineno <= step.line <= (x.end_lineno or 0) for x in asserts)
    )


class EffectReader:
    """Reads the code of one function.

    Args:
        code: The function's code.
        scope: The function's globals.
        owner: Its first argument, which in a method is `self`.
        depth: How many calls lie between it and the function that is running.
    """

    def __init__(self, code: CodeType, scope: dict[str, Any], owner: Any, depth: int = 0) -> None:
        self.definition = definition_of(code, scope)
        self._code, self._scope, self._owner, self._depth = code, scope, owner, depth
        self.parents = {
            child: node
            for node in ast.walk(self.definition)
            for child in ast.iter_child_nodes(node)
        }
        self._locals = {*code.co_varnames, *code.co_cellvars}

    def effects(self, node: ast.AST) -> Effects:
        """All that a statement or an expression may write to, or raise Unclear."""
        found: Effects = set()
        match node:
            case ast.Name(name, ast.Store()) if name in self._locals:
                return {Local(name)}
            case ast.Subscript(ast.Name(name), ast.Constant(str(key)), ast.Store()) if self.is_own(
                name
            ):
                return {Local(name, (key,))}
            case ast.Name(ctx=ctx) | ast.Attribute(ctx=ctx) | ast.Subscript(ctx=ctx) if (
                type(ctx) is not ast.Load
            ):
                found = {self._field(node)}
            case ast.Attribute(value):
                if isinstance(member := self._meaning(node), property):
                    found = self._of_function(
                        self._reader_of(member.fget, self._meaning(value)), {}
                    )
            case ast.Call(_, _, keywords):
                if any(keyword.arg in ("out", "key", None) for keyword in keywords):
                    raise Unclear
                found = self._of_call(node)
            case ast.comprehension(_, source, conditions):
                return set().union(*map(self.effects, (source, *conditions)))
            case ast.AugAssign(ast.Name()) | ast.Lambda() | ast.Yield() | ast.YieldFrom():
                # Adding to a variable may change an object that has other names.
                raise Unclear
            case ast.stmt() if not isinstance(node, _SIMPLE):
                # A function that is called may return, but the one that is running must go on.
                if not (self._depth and isinstance(node, ast.Return)):
                    raise Unclear
        return found.union(*map(self.effects, ast.iter_child_nodes(node)))

    def is_own(self, name: str) -> bool:
        """Whether a variable is local, and is never made another name for something."""
        return name in self._locals and all(
            isinstance(node.value, (ast.Dict, ast.Call))
            for node in ast.walk(self.definition)
            if isinstance(node, (ast.Assign, ast.AnnAssign, ast.NamedExpr))
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
            if isinstance(target, ast.Name) and target.id == name
        )

    def callee(self, call: ast.Call) -> "EffectReader":
        """The reader of the Python function that a call runs, or raise Unclear."""
        function, owner = self._meaning(call.func), MISSING
        if isinstance(call.func, ast.Attribute):
            holder = self._meaning(call.func.value)
            if inspect.getattr_static(type(holder), call.func.attr, None) is function:
                owner = holder
        return self._reader_of(function, owner)

    def parameters(self, call: ast.Call) -> dict[str, ast.expr]:
        """What a call of this function gives each parameter, as far as that is plain."""
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return {}
        is_method = isinstance(call.func, ast.Attribute) and self._owner is not MISSING
        names = self._code.co_varnames[is_method : self._code.co_argcount]
        by_name = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        return dict(zip(names, call.args, strict=False)) | by_name

    def _of_call(self, call: ast.Call) -> Effects:
        function = call.func
        meaning = self._meaning(function)
        if id(meaning) in _HARMLESS:
            return set()
        if isinstance(function, ast.Attribute):
            owner, name = self._meaning(function.value), function.attr
            if name in _LOGGING and (owner is logging or issubclass(type(owner), logging.Logger)):
                return set()
            is_built_in = type(meaning) is not FunctionType or type(owner) in (Counter, Sink)
            if is_built_in and not issubclass(type(owner), ModuleType):
                return self._of_built_in_method(call, function)
        reader = self.callee(call)
        return self._of_function(reader, reader.parameters(call))

    def _of_built_in_method(self, call: ast.Call, method: ast.Attribute) -> Effects:
        match method, call.args:
            case ast.Attribute(ast.Name(name), "update"), [] | [ast.Dict()] if self.is_own(name):
                keys = [getattr(key, "value", None) for x in call.args for key in x.keys]  # type: ignore[attr-defined]
                if all(type(key) is str for key in keys):
                    return {Local(name, (x,)) for x in (*keys, *(k.arg for k in call.keywords))}
        if method.attr in _WRITING:
            return {self._field(method.value)}
        if method.attr in _READING:
            return set()
        raise Unclear

    def _reader_of(self, function: Any, owner: Any) -> "EffectReader":
        if type(function) is not FunctionType or self._depth == _MAX_DEPTH:
            raise Unclear
        return EffectReader(function.__code__, function.__globals__, owner, self._depth + 1)

    def _of_function(self, reader: "EffectReader", given: dict[str, ast.expr]) -> Effects:
        found: Effects = set()
        for effect in set().union(*map(reader.effects, reader.definition.body)):
            if isinstance(effect, Field):
                found.add(effect)
            elif effect.path and reader.is_parameter(effect.name):
                found.add(Local(self.variable(given.get(effect.name)), effect.path))
        return found

    def is_parameter(self, name: str) -> bool:
        """Whether a variable begins as what the caller gave."""
        return (
            name in self._code.co_varnames[: self._code.co_argcount + self._code.co_kwonlyargcount]
        )

    def variable(self, node: ast.expr | None) -> str:
        """The name of the variable that an expression is, if `is_own`, or else raise Unclear."""
        if isinstance(node, ast.Name) and self.is_own(node.id):
            return node.id
        raise Unclear

    def _field(self, target: ast.AST) -> Field:
        """The attribute that a target such as `self.visits[s][a]` is part of."""
        while isinstance(target, ast.Subscript):
            target = target.value
        if isinstance(target, ast.Attribute):
            owner = self._meaning(target.value)
            if owner is not MISSING and not issubclass(type(owner), (type, property)):
                return Field(type(owner), target.attr)
        raise Unclear

    def _meaning(self, node: ast.AST) -> Any:
        """What a dotted name refers to, found without running any code, or else MISSING."""
        code, found = self._code, MISSING
        match node:
            case ast.Name(name) if code.co_argcount and name == code.co_varnames[0]:
                found = self._owner
            case ast.Name(name) if name not in (*self._locals, *code.co_freevars):
                found = self._scope.get(name, vars(builtins).get(name, MISSING))
            case ast.Attribute(value, name) if (owner := self._meaning(value)) is not MISSING:
                found = inspect.getattr_static(owner, name, MISSING)
        # Even asking a stand-in for its class counts as looking at it.
        return MISSING if type(found) in (Unread, Clock, Untouchable) else found
