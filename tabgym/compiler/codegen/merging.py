"""Where paths through the code meet, make one value of those that arrive.

A template is a value in which the parts that differ between the paths are `Varying`.
"""

from collections.abc import Iterator as Yields
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from llvmlite import ir

from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.conversions import held_as, widest
from tabgym.compiler.codegen.values import (
    BIT,
    IR,
    NONE,
    REFUSED,
    UNSET,
    Array,
    Generator,
    Items,
    Iterator,
    Maybe,
    Method,
    Number,
    Range,
    Slice,
    Tuple,
    Unusable,
    Value,
)

_COMPOSITE = (Number, Array, Items, Tuple, Range, Generator, Method, Maybe)


@dataclass(frozen=True)
class Varying:
    """In a template, an LLVM value of this type that depends on the path taken."""

    type: IR


# The template that adds nothing when joined with another.
NO_NEWS = Unusable("nothing has been learned about this value")


def joined(x: Value, y: Value) -> Value:
    """The template that both values fit."""
    if x == y or NO_NEWS in (x, y):
        return y if x == NO_NEWS else x
    if REFUSED in (x, y):
        return REFUSED
    for absent in (UNSET, NONE):
        if any(v == absent or (isinstance(v, Maybe) and v.absent == absent) for v in (x, y)):
            present = [_inner(v, absent) for v in (x, y) if v != absent]
            return Maybe(loosened(joined(present[0], present[-1])), Varying(BIT), absent)
    if isinstance(x, Unusable) or isinstance(y, Unusable):
        return x if isinstance(x, Unusable) else y
    return _alike_joined(x, y) or Unusable(
        f"a value is {x.describe()} on one path and {y.describe()} on another"
        if x.describe() != y.describe()
        else f"compiled code cannot choose between {x.describe()} and another while it runs"
    )


def news(before: Value, after: Value) -> Value:
    """The parts of a template that have changed, which is all that another attempt can use."""
    if isinstance(before, Tuple) and isinstance(after, Tuple):
        return replace(after, items=tuple(map(news, before.items, after.items)))
    return NO_NEWS if before == after else after


def _alike_joined(x: Value, y: Value) -> Value | None:
    if isinstance(x, Number) and isinstance(y, Number):
        kind = widest(x.value.type, y.value.type)
        flags = (_leaf(getattr(x, n), getattr(y, n)) for n in ("numpy", "whole", "boolean"))
        return replace(Number(Varying(kind), *flags), narrow=x.narrow or y.narrow)
    if isinstance(x, Array) and isinstance(y, Array) and x.describe() == y.describe():
        layout = _leaf(x.data, y.data), _leaf(x.shape, y.shape), _leaf(x.strides, y.strides)
        rights = x.writeable and y.writeable, x.contiguous and y.contiguous
        return Array(x.dtype, *layout, x.owners | y.owners, *rights)
    if isinstance(x, Tuple) and isinstance(y, Tuple):
        alike = (len(x.items), x.is_list) == (len(y.items), y.is_list)
        return replace(x, items=tuple(map(joined, x.items, y.items))) if alike else None
    if isinstance(x, Range) and isinstance(y, Range):
        return Range(_leaf(x.start, y.start), _leaf(x.step, y.step), _leaf(x.length, y.length))
    if isinstance(x, Generator) and isinstance(y, Generator):
        return Generator(_leaf(x.address, y.address), x.is_pcg64 and y.is_pcg64)
    return None


def _leaf(x: Any, y: Any) -> Any:
    if isinstance(x, tuple):
        return tuple(map(_leaf, x, y))
    return x if x == y else Varying(BIT if isinstance(x, bool) else x.type)


def _inner(value: Value, absent: Value) -> Value:
    return value.value if isinstance(value, Maybe) and value.absent == absent else value


def loosened(value: Any) -> Any:
    """A template for any value of the same kind, whatever instructions computed it."""
    if isinstance(value, ir.Instruction):
        return Varying(value.type)
    if isinstance(value, Number) and isinstance(value.value, ir.Constant):
        value = replace(value, value=Varying(value.value.type))
    if isinstance(value, (Iterator, Slice)):
        return Unusable(f"{value.describe()} is made on only one path")
    return _mapped(value, loosened)


def _mapped(value: Any, change: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(change, value))
    if isinstance(value, _COMPOSITE):
        return replace(value, **{f.name: change(getattr(value, f.name)) for f in fields(value)})
    return value


def parts_of(value: Any) -> Yields[Any]:
    """A value and everything inside it."""
    yield value
    if isinstance(value, _COMPOSITE):
        value = tuple(getattr(value, f.name) for f in fields(value))
    if isinstance(value, tuple):
        for part in value:
            yield from parts_of(part)


class Junction:
    """A block where paths meet, in which `value` stands for whichever value arrived."""

    def __init__(self, code: Code, template: Value) -> None:
        self._code, self.template, self.block = code, template, code.block()
        self._phi = ir.IRBuilder(self.block).phi
        self.value: Value = self._with_phis(template)

    def enter(self, value: Value) -> None:
        """Jump here from the present place with a value that fits the template."""
        incoming = list(self._pairs(self.template, self.value, value))
        for phi, arriving in incoming:
            phi.add_incoming(arriving, self._code.b.block)
        self._code.b.branch(self.block)

    def _with_phis(self, template: Any) -> Any:
        if isinstance(template, Varying):
            return self._phi(template.type)
        return _mapped(template, self._with_phis)

    def _pairs(self, template: Any, phis: Any, value: Any) -> Yields[tuple[IR, IR]]:
        """Each phi with what `value` gives it. A value of None is absent, and gives zeros."""
        if isinstance(template, Varying):
            yield phis, template.type(None) if value is None else self._code.bit(value)
        elif isinstance(template, tuple):
            for position, part in enumerate(template):
                yield from self._pairs(part, phis[position], value and value[position])
        elif isinstance(template, _COMPOSITE):
            value = value and self._shaped_like(template, value)
            for name in (f.name for f in fields(template)):
                arriving = value and getattr(value, name)
                yield from self._pairs(getattr(template, name), getattr(phis, name), arriving)

    def _shaped_like(self, template: Value, value: Any) -> Any:
        if isinstance(template, Number):
            return replace(value, value=held_as(self._code, value, template.value.type))
        if isinstance(template, Maybe) and _inner(value, template.absent) is value:
            present = value != template.absent
            return Maybe(value if present else None, present, template.absent)  # type: ignore[arg-type]
        return value


def merged(code: Code, paths: Sequence[tuple[IR, Value]]) -> Value:
    """Bring paths, each an open block and a value, together, and go on from there."""
    block, template = paths[0]
    if len(paths) == 1:
        code.b.position_at_end(block)
        return template
    for _, value in paths[1:]:
        template = joined(template, value)
    junction = Junction(code, template)
    for block, value in paths:
        code.b.position_at_end(block)
        junction.enter(value)
    code.b.position_at_end(junction.block)
    return junction.value
