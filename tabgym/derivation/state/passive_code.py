"""Recognise code that only reports a value or keeps a record of it, and decides nothing."""

import ast
from contextlib import suppress
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple

from tabgym.compiler.introspection.bytecode import handlers_of, steps_of
from tabgym.derivation.state.effects import EffectReader, Effects, Local, Unclear
from tabgym.derivation.state.namespaces import MISSING, Field
from tabgym.spaces.masks import KEY

# These come between an environment's frames. Any other module of ours has called the environment.
_PACKAGE = "tabgym.derivation"
_GO_BETWEENS = {f"{_PACKAGE}.state.{name}" for name in ("namespaces", "roles", "stand_ins")}
_GO_BETWEENS |= {f"{_PACKAGE}.chance.real_numbers", "tabgym.adapters.adapted"}

# The keys that lead to a part of a value. A tuple's items are counted from its end.
_Path = tuple[Any, ...]


class PassiveCode:
    """Knows the places in an environment's code that decide nothing, so any value would do."""

    def __init__(self) -> None:
        self._writes: dict[Any, frozenset[Field] | None] = {}
        self._adds: dict[Any, bool] = {}

    def writes(self, frame: FrameType) -> frozenset[Field] | None:
        """The fields that a value seen now can affect, if it can affect nothing else."""
        frames, place = _stack(frame)
        if place not in self._writes:
            self._writes[place] = None if any(map(_is_trying, frames)) else _writes_of(frames)
        return self._writes[place]

    def only_adds(self, frame: FrameType) -> bool:
        """Whether the code is in no `try` and reads an item only to add to it. Bytecode tells."""
        frames, place = _stack(frame)
        if place not in self._adds:
            self._adds[place] = not any(map(_is_trying, frames)) and all(
                map(_reads_no_item, frames[:1])
            )
        return self._adds[place]


def _stack(frame: FrameType | None) -> tuple[list[FrameType], Any]:
    """The environment's frames, innermost first, and a key for where they stand."""
    frames, place = [], []
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if module not in _GO_BETWEENS:
            if module.startswith(_PACKAGE):
                break
            frames.append(frame)
            place += [frame.f_code, frame.f_lasti, type(_owner(frame))]
        frame = frame.f_back
    return frames, tuple(place)


def _owner(frame: FrameType) -> Any:
    code = frame.f_code
    return frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else MISSING


def only_updates(frame: FrameType) -> bool:
    """Whether all that it does with the value that it is getting is to call its `update`."""
    following = next(step for step in steps_of(frame.f_code) if step.offset > frame.f_lasti)
    return bool(following.argument == "update")


def _reads_no_item(frame: FrameType) -> bool:
    """Whether it is setting an item, doing arithmetic, or in the midst of `x[i] += 1`."""
    steps = steps_of(frame.f_code)
    at = max(i for i, step in enumerate(steps) if step.offset <= frame.f_lasti)
    is_augmented = [step[:2] for step in steps[at - 2 : at]] == [("copy", 2)] * 2
    return is_augmented or steps[at].kind in ("set_item", "binary", "in_place")


def _is_trying(frame: FrameType) -> bool:
    """Whether an error here might be caught. Only source tells that from a `with`."""
    if not any(frame.f_lasti in covered for covered, _ in handlers_of(frame.f_code)):
        return False
    with suppress(Unclear):
        reader, node = _position(frame)
        while node is not reader.definition:
            node = reader.parents[node]
            managers = [ast.unparse(item) for item in getattr(node, "items", ())]
            if getattr(node, "handlers", None) or any("suppress" in x for x in managers):
                return True
        return False
    return frame.f_code.co_name != "<genexpr>"


def _position(frame: FrameType) -> tuple[EffectReader, ast.AST]:
    """The reader of a frame's function, and the expression or statement that is running."""
    reader = EffectReader(frame.f_code, frame.f_globals, _owner(frame))
    span: Any = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    if None in span:
        raise Unclear
    line, end_line, column, end_column = span
    around = [
        node
        for node in reader.parents
        if isinstance(node, (ast.expr, ast.stmt))
        and (node.lineno, node.col_offset) <= (line, column)
        and (end_line, end_column) <= (node.end_lineno, node.end_col_offset)
    ]
    if not around:
        raise Unclear
    return reader, around[-1]


def _writes_of(frames: list[FrameType]) -> frozenset[Field] | None:
    # A function decides nothing if the statement that calls it decides nothing.
    for depth, frame in enumerate(frames):
        with suppress(Unclear):
            flow, (reader, node) = _Flow(), _position(frame)
            flow.follow(_Call(reader, tuple(frames[depth:])), node, ())
            return frozenset(flow.fields)
    return None


class _Call(NamedTuple):
    """A function's code, with the frames from its own outwards, or the call that would run it."""

    reader: EffectReader
    frames: tuple[FrameType, ...] = ()
    made_at: "tuple[_Call, ast.Call] | None" = None

    def caller(self) -> "tuple[_Call, ast.Call] | None":
        """The function that calls it and the call itself, or None if the search does."""
        if len(self.frames) < 2:
            return self.made_at
        reader, node = _position(self.frames[1])
        if not isinstance(node, ast.Call):
            raise Unclear
        # It may have been called by something in between, such as `map`.
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        if (
            name != self.reader.definition.name
            and reader.callee(node).definition is not self.reader.definition
        ):
            raise Unclear
        return _Call(reader, self.frames[1:]), node


class _Flow:
    """Follows a value through variables, dicts and calls, and raises Unclear if it decides.

    Attributes:
        fields: The attributes that it has reached.
    """

    def __init__(self) -> None:
        self.fields: set[Field] = set()
        self._seen: set[Any] = set()

    def follow(self, call: _Call, node: Any, path: _Path) -> None:
        """Follow what depends on a part of an expression's value, or on a whole statement."""
        if not path:
            self._affect(
                call, call.reader.effects(node) if isinstance(node, (ast.expr, ast.stmt)) else set()
            )
        if isinstance(node, ast.stmt):
            return
        match parent := call.reader.parents[node]:
            case ast.Assign(targets, value) if value is node:
                for target in targets:
                    self._assign(call, target, path)
            case ast.AnnAssign(target, _, value) if value is node:
                self._assign(call, target, path)
            case ast.Return():
                self._return(call, path)
            case ast.Expr():
                pass
            case ast.keyword(str(key)) if (
                updated := _updated(call.reader.parents[parent])
            ) is not None:
                self._affect(call, {Local(call.reader.variable(updated), (key, *path))})
            case _ if (built := _built_with(call, node, parent)) is not None:
                self.follow(call, built[0], built[1] + path)
            case _ if path:
                self._follow_holder(call, node, parent, path)
            case _:
                self.follow(call, parent, ())

    def _follow_holder(self, call: _Call, node: ast.AST, parent: Any, path: _Path) -> None:
        """Follow a use of a dict or a tuple, of which one part is affected."""
        outer = call.reader.parents.get(parent)
        match parent, outer:
            case ast.Subscript(ctx=ast.Store()), _ if not isinstance(outer, ast.AugAssign):
                pass
            case ast.Subscript(_, ast.Constant(str(key))), _:
                if key == path[0]:
                    self.follow(
                        call, outer if isinstance(parent.ctx, ast.Store) else parent, path[1:]
                    )
            case ast.Attribute(_, "get"), ast.Call(_, [ast.Constant(key), *_]) if key != path[0]:
                pass
            case ast.Compare(ast.Constant(key), [ast.In() | ast.NotIn()]), _ if key != path[0]:
                pass
            case ast.Attribute(_, "update"), ast.Call():
                pass
            case ast.Attribute(_, "copy"), ast.Call():
                self.follow(call, outer, path)
            case _ if (receiver := _updated(parent)) is not None:
                self._affect(call, {Local(call.reader.variable(receiver), path)})
            case (ast.Call(), _) | (ast.keyword(), ast.Call()):
                self._pass_on(call, node, parent if isinstance(parent, ast.Call) else outer, path)  # type: ignore[arg-type]
            case _:
                self.follow(call, parent, ())

    def _pass_on(self, call: _Call, argument: ast.AST, site: ast.Call, path: _Path) -> None:
        try:
            callee = _Call(call.reader.callee(site), made_at=(call, site))
            (name,) = (
                x for x, given in callee.reader.parameters(site).items() if given is argument
            )
        except (Unclear, ValueError):
            self.follow(call, site, ())
        else:
            self._affect(callee, {Local(name, path)})

    def _assign(self, call: _Call, target: ast.expr, path: _Path) -> None:
        if isinstance(target, ast.Tuple) and path and type(path[0]) is int:
            last = target.elts[path[0] :]
            if not any(isinstance(each, ast.Starred) for each in last):
                self._assign(call, last[0], path[1:])
                return
        effects = call.reader.effects(target)
        if isinstance(target, (ast.Name, ast.Subscript)):
            effects = {Local(x.name, x.path + path) if isinstance(x, Local) else x for x in effects}
        self._affect(call, effects)

    def _return(self, call: _Call, path: _Path) -> None:
        if caller := call.caller():
            self.follow(*caller, path)
        elif len(path) < 2 or path[0] != -1 or path[1] in (KEY, "TimeLimit.truncated"):
            # Of all that `reset` and `step` return, only the rest of `info` is of no account.
            raise Unclear

    def _affect(self, call: _Call, effects: Effects) -> None:
        reader = call.reader
        for effect in effects:
            if isinstance(effect, Field):
                self.fields.add(effect)
            elif (
                key := (reader.definition, call.made_at and call.made_at[1], effect)
            ) not in self._seen:
                self._seen.add(key)
                if len(effect.path) > 8:
                    raise Unclear
                for node in reader.parents:
                    if (
                        isinstance(node, ast.Name)
                        and node.id == effect.name
                        and type(node.ctx) is ast.Load
                    ):
                        self.follow(call, node, effect.path)
                if effect.path and reader.is_parameter(effect.name):
                    self._affect_argument(call, effect)

    def _affect_argument(self, call: _Call, effect: Local) -> None:
        if (caller := call.caller()) is None:
            raise Unclear
        given = call.reader.parameters(caller[1]).get(effect.name)
        self._affect(caller[0], {Local(caller[0].reader.variable(given), effect.path)})


def _built_with(call: _Call, node: ast.AST, parent: ast.AST) -> tuple[ast.AST, _Path] | None:
    """The new dict or tuple that an expression is an item of, and the way to it there."""
    match parent, call.reader.parents.get(parent):
        case ast.Dict(keys, values), _ if node in values:
            key = keys[values.index(node)]
            if key is None or (isinstance(key, ast.Constant) and type(key.value) is str):
                return parent, (key.value,) if isinstance(key, ast.Constant) else ()
        case ast.Tuple(items, ast.Load()), _:
            last = items[items.index(node) :]  # type: ignore[arg-type]
            if not any(isinstance(item, ast.Starred) for item in last):
                return parent, (-len(last),)
        case ast.keyword(str(key)), ast.Call(ast.Name("dict")) as made:
            return made, (key,)
    return None


def _updated(node: ast.AST) -> ast.expr | None:
    """The `x` of a call `x.update(...)`, if that is a variable."""
    match node:
        case ast.Call(ast.Attribute(ast.Name() as variable, "update")):
            return variable
    return None
