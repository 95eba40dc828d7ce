"""Work out from its source all that a piece of code can do, or find that this cannot be told."""

import ast
import builtins
import inspect
import linecache
import logging
import math
import warnings
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from tabgym.derivation.state.namespaces import MISSING, Field
from tabgym.derivation.state.stand_ins import Clock, Unread

_BUILTINS = """abs all any bool dict enumerate float format int len list max min print range repr
    round set sorted str sum tuple zip"""
_NUMPY = """abs argmax argmin array asarray average clip count_nonzero max maximum mean median min
    minimum percentile round sqrt std sum var"""
_HARMLESS = {
    *(id(getattr(builtins, name)) for name in _BUILTINS.split()),
    *(id(getattr(np, name)) for name in _NUMPY.split()),
    *map(id, (*vars(math).values(), warnings.warn)),
}
_LOGGING = {"debug", "info", "warning", "error", "critical", "log"}
_READING = {"copy", "count", "format", "get", "items", "join", "keys", "most_common", "values"}
_READING |= {"max", "mean", "min", "std", "sum", "tolist"}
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
    """The code may do more than print, log, fill in `info` and write to attributes."""


class Key(NamedTuple):
    """An entry of `info`."""

    name: Any


# What is written to. A string is the name of a local variable.
Effects = set[Field | Key | str]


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
            if (node.name, line) == (code.co_name, code.co_firstlineno):
                return node
    raise Unclear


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
        self._locals = {*code.co_varnames, *code.co_cellvars}

    def effects(self, node: ast.AST) -> Effects:
        """All that a statement or an expression may write to, or raise Unclear."""
        found: Effects = set()
        match node:
            case ast.Name(name, ast.Store()) if name in self._locals:
                return {name}
            case ast.Subscript(ast.Name("info"), ast.Constant(key), ast.Store()):
                return {Key(key)}
            case ast.Name(ctx=ctx) | ast.Attribute(ctx=ctx) | ast.Subscript(ctx=ctx) if (
                type(ctx) is not ast.Load
            ):
                found = {self._field(node)}
            case ast.Attribute(value):
                if isinstance(member := self._meaning(node), property):
                    found = self._of_function(member.fget, self._meaning(value))
            case ast.Call(function, _, keywords):
                if any(keyword.arg in ("out", "file", "key", None) for keyword in keywords):
                    raise Unclear
                found = self._of_call(function)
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

    def _of_call(self, function: ast.expr) -> Effects:
        meaning = self._meaning(function)
        if id(meaning) in _HARMLESS:
            return set()
        if not isinstance(function, ast.Attribute):
            return self._of_function(meaning, MISSING)
        owner, name = self._meaning(function.value), function.attr
        if name in _LOGGING and (owner is logging or issubclass(type(owner), logging.Logger)):
            return set()
        if inspect.ismodule(owner):
            raise Unclear
        if (
            type(meaning) is FunctionType
            and getattr(type(owner), "__module__", "") != "collections"
        ):
            is_method = inspect.getattr_static(type(owner), name, None) is meaning
            return self._of_function(meaning, owner if is_method else MISSING)
        if name in _WRITING:
            return {self._field(function.value)}
        if name in _READING:
            return set()
        raise Unclear

    def _of_function(self, function: Any, owner: Any) -> Effects:
        if type(function) is not FunctionType or self._depth == _MAX_DEPTH:
            raise Unclear
        reader = EffectReader(function.__code__, function.__globals__, owner, self._depth + 1)
        found = set().union(*map(reader.effects, reader.definition.body))
        return {effect for effect in found if not isinstance(effect, str)}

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
        return MISSING if type(found) in (Unread, Clock) else found
