"""What an operator, attribute, subscript or call means for the values involved.

Only the combinations listed here compile. Every other one is refused.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from tabgym.compiler import inputs, library
from tabgym.compiler.codegen import arithmetic, arrays, sequences
from tabgym.compiler.codegen.code import Code, MakeError
from tabgym.compiler.codegen.conversions import as_bit
from tabgym.compiler.codegen.values import (
    INT,
    NONE,
    Array,
    Flag,
    Generator,
    Items,
    Maybe,
    Method,
    Number,
    Part,
    Primitive,
    Refusal,
    Static,
    Tuple,
    Unusable,
    Value,
    boolean,
    constant,
    integer,
    number,
)
from tabgym.compiler.library import picking
from tabgym.compiler.translation.objects import Objects

Inline = Callable[[Static, Sequence[Value], Mapping[str, Value]], Value]
_NEW_TABLE = "compiled code cannot replace or compare tables: assign to the elements with [:]"
_OPERATOR_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "truediv"}


class NeverReturns(Exception):
    """Compiled code stops here on every path, so nothing after it needs translating."""


class Operations:
    """Writes the code for one operation at a time. `inline` writes that of a Python function."""

    def __init__(self, code: Code, objects: Objects, inline: Inline) -> None:
        self.code, self.objects, self._inline = code, objects, inline
        code.call = self.call

    def stop(self, error: MakeError | None = None) -> NeverReturns:
        """Give up here, and return the exception that ends the translation of this path."""
        self.code.stop(error)
        return NeverReturns()

    def usable(self, value: Value) -> Value:
        """The value as an operand. Where it turns out to be None, Python plays the step."""
        while isinstance(value, Maybe):
            self.code.require(value.present)
            value = value.value
        if isinstance(value, Unusable):
            raise Refusal(value.reason)
        return value

    # Operators.

    def truth(self, value: Value) -> Flag:
        """bool(value)."""
        match self.usable(value):
            case Number() as x:
                return as_bit(self.code, x)
            case Tuple(items) | Static(None | str() as items):
                return bool(items)
            case other:
                raise Refusal(f"the truth of {other.describe()} is not compiled")

    def unary(self, symbol: str, value: Value) -> Value:
        """<symbol> value."""
        apply = partial(arithmetic.unary, self.code, symbol)
        return arrays.elementwise(self.code, apply, [self.usable(value)])

    def binary(self, symbol: str, left: Value, right: Value) -> Value:
        """left <symbol> right."""
        left, right = self.usable(left), self.usable(right)
        if symbol in ("==", "!=") and _is_text(left) and _is_text(right):
            return boolean((left == right) == (symbol == "=="))
        if NONE in (left, right) and symbol not in ("==", "!="):
            raise self.stop()
        if isinstance(left, Part) and symbol in _OPERATOR_NAMES:
            return self.special(left, f"__{_OPERATOR_NAMES[symbol]}__", right)
        if isinstance(left, Number) and isinstance(right, Part) and symbol in _OPERATOR_NAMES:
            return self.special(right, f"__r{_OPERATOR_NAMES[symbol]}__", left)
        if symbol == "**" and (power := _constant_power(left, right)):
            return power
        if symbol == "@":
            return self.call(Static(np.matmul), [left, right])
        if not all(isinstance(x, (Number, Array)) for x in (left, right)):
            raise Refusal(f"{left.describe()} {symbol} {right.describe()} is not compiled")
        if symbol == "**" and Array in (type(left), type(right)):
            if not (isinstance(right, Number) and repr(right.known()) == "2"):
                raise Refusal("the only power of an array that is compiled is ** 2")
            symbol, right = "*", left
        apply = partial(arithmetic.binary, self.code, symbol)
        return arrays.elementwise(self.code, apply, [left, right])

    def in_place(self, symbol: str, left: Value, right: Value) -> Value:
        """left <symbol>= right, which changes an array's own elements."""
        left = self.usable(left)
        if isinstance(left, Part) or symbol == "@":
            raise Refusal(f"{symbol}= on {left.describe()} is not compiled")
        result = self.binary(symbol, left, right)
        if not (isinstance(left, Array) and isinstance(result, Array)):
            return result
        if result.dtype != left.dtype:
            raise Refusal(f"{symbol}= gives {result.dtype}, which {left.describe()} cannot hold")
        arrays.assign(self.code, left, result)
        return left

    def is_same(self, left: Value, right: Value) -> Flag:
        """left is right."""
        if left is right and isinstance(left, Array):
            return True
        if NONE not in (left, right):
            is_table = Array in (type(self.usable(left)), type(self.usable(right)))
            raise Refusal(_NEW_TABLE if is_table else "`is` is compiled only beside None")
        other = left if right == NONE else right
        if isinstance(other, Maybe):
            return self.code.negated(other.present)
        return self.usable(other) == NONE

    def contains(self, sought: Value, container: Value) -> Flag:
        """sought in container."""
        sought, container = self.usable(sought), self.usable(container)
        if isinstance(container, Static) and type(container.value) is frozenset:
            container = constant(tuple(sorted(container.value, key=repr)))
        if not isinstance(container, Tuple):
            raise Refusal(f"`in` is compiled for tuples, not for {container.describe()}")
        # Python finds a NaN if it is the very same object.
        self.code.require(self.truth(self.binary("==", sought, sought)))
        found: Flag = False
        for item in container.items:
            found = self.code.either(found, self.truth(self.binary("==", item, sought)))
        return found

    # Subscripts. With `from_the_end`, an index that turns out negative counts backwards.

    def item(self, container: Value, index: Value, from_the_end: bool) -> Value:
        """container[index]."""
        container, index = self.usable(container), self.usable(index)
        if isinstance(container, Part):
            return self.special(container, "__getitem__", index)
        if isinstance(container, Array) and picking.are_arrays(self._indices(index)):
            return picking.taken(self.code, container, self._indices(index))
        if isinstance(container, Array):
            return arrays.item(self.code, container, self._indices(index), from_the_end)
        return sequences.item(self.code, container, index, from_the_end)

    def set_item(self, container: Value, index: Value, value: Value, from_the_end: bool) -> None:
        """container[index] = value."""
        container, index, value = self.usable(container), self.usable(index), self.usable(value)
        if isinstance(container, Part):
            self.special(container, "__setitem__", index, value)
            return
        if isinstance(container, Items) and container.numpy:
            container, index = container.row, number(index)
        if not isinstance(container, Array):
            raise Refusal(
                f"compiled code changes the items of arrays, not of {container.describe()}"
            )
        if picking.are_arrays(indices := self._indices(index)):
            picking.assign(self.code, container, indices, value, adds=False)
        else:
            arrays.assign(
                self.code, arrays.view(self.code, container, indices, from_the_end), value
            )

    def _indices(self, index: Value) -> list[Value]:
        is_several = isinstance(index, Tuple) and not index.is_list
        return [self.usable(x) for x in index.items] if is_several else [index]  # type: ignore[attr-defined]

    # Attributes.

    def attribute(self, owner: Value, name: str) -> Value:
        """owner.name."""
        match owner := self.usable(owner):
            case Part():
                return self._bound(self.objects.attribute(owner, name), owner)
            case Array() if name in library.ARRAY_ATTRIBUTES:
                return library.ARRAY_ATTRIBUTES[name](self.code, owner)
            case Array() if name in library.ARRAY_METHODS:
                return Method(Static(library.ARRAY_METHODS[name]), owner)
            case Generator() if name in library.GENERATOR_METHODS:
                return Method(Static(library.GENERATOR_METHODS[name]), owner)
            case Static(np.ufunc() as ufunc) if (ufunc, name) in library.UFUNC_METHODS:
                return Static(library.UFUNC_METHODS[ufunc, name])
            case Static(ModuleType() | type() as namespace, None):
                return constant(getattr(namespace, name))
            case Static(ModuleType() | type() as namespace, int(source)):
                is_constant = namespace in (math, np)
                describe = inputs.described_exactly if is_constant else inputs.described
                label = f"{namespace.__name__}.{name}"
                return self.objects.read(source, inputs.named_in, name, label, describe)
        raise Refusal(f"{name} of {owner.describe()} is not compiled")

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        """owner.name = value."""
        if not isinstance(owner := self.usable(owner), Part):
            raise Refusal(f"assigning to {name} of {owner.describe()} is not compiled")
        match self.objects.attribute(owner, name):
            case Static(property(), int(source)) if not owner.after:
                self.call(self.objects.read(source, getattr, "fset", "a setter"), [owner, value])
            case held:
                value, check = (
                    self.usable(value),
                    self.objects.read(owner.source, inputs.check_of, name, name),
                )
                if isinstance(check, Static) and check.value:
                    if getattr(value, "boolean", None) is not getattr(held, "boolean", False):
                        raise Refusal(f"the setting {name} may be given another kind of value")
                    value = self.call(check, [held, value])
                self.objects.assign(owner, name, value)

    def _bound(self, member: Value, part: Part) -> Value:
        owner = replace(part, after=None)
        match member:
            case Static(FunctionType()):
                return Method(member, owner)
            case Static(property(), int(source)):
                return self.call(self.objects.read(source, getattr, "fget", "a getter"), [owner])
            case Static(staticmethod(), int(source)):
                return self.objects.read(source, getattr, "__func__", "a static method")
            case Static(classmethod()):
                raise Refusal("a class method is not compiled")
        return member

    def special(self, part: Part, name: str, *arguments: Value) -> Value:
        """Call a method such as `__getitem__`, which Python looks for only in the class."""
        label = f"{part.cls.__name__}.{name}"
        member = self.objects.read(part.source, inputs.member_after, (part.after, name), label)
        return self.call(self._bound(member, part), arguments)

    # Calls.

    def call(
        self, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value] = {}
    ) -> Value:
        """callee(*arguments, **keywords), from the library or else written out in place."""
        callee = self.usable(callee)
        if isinstance(callee, Method):
            return self.call(callee.function, [callee.owner, *arguments], keywords)
        if not isinstance(callee, Static):
            raise Refusal(f"calling {callee.describe()} is not compiled")
        function = library.FUNCTIONS.get(
            callee.value, callee.value if callee.source is None else None
        )
        if function is None and _is_plain_python(callee.value):
            return self._inline(callee, arguments, keywords)
        arguments = [self.usable(value) for value in arguments]
        keywords = {name: self.usable(value) for name, value in keywords.items()}
        if callee.value is len and [type(x) for x in arguments] == [Part] and not keywords:
            return self._length(arguments[0])
        if isinstance(callee.value, type) and issubclass(callee.value, Exception):
            return _error(callee.value, arguments)
        if not isinstance(function, (Primitive, FunctionType)):
            raise Refusal(f"{_name_of(callee.value)}() is not compiled")
        return self._call_library(_name_of(callee.value), function, arguments, keywords)

    def _call_library(
        self, name: str, function: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Value:
        emit = partial(function.emit, self.code) if isinstance(function, Primitive) else function
        try:
            inspect.signature(emit).bind(*arguments, **keywords)
        except TypeError as error:
            raise Refusal(f"{name}() is not compiled with these arguments: {error}") from None
        if isinstance(function, Primitive):
            return function.emit(self.code, *arguments, **keywords)
        self.code.relied_on.setdefault(function.__name__, self.code.place())
        return self._inline(Static(function), arguments, keywords)

    def _length(self, part: Any) -> Value:
        length = arrays.position(self.code, self.special(part, "__len__"), INT(2**62), False)
        return integer(length)


def _is_plain_python(function: Any) -> bool:
    return type(function) is FunctionType and not str(function.__module__).startswith("numpy")


def _is_text(value: Value) -> bool:
    return isinstance(value, Static) and isinstance(value.value, str | None)


def _constant_power(base: Value, exponent: Value) -> Value | None:
    """Python works out small constant powers when it compiles, but leaves such as 2**63."""
    known = [x.known() if isinstance(x, Number) else None for x in (base, exponent)]
    if all(type(x) is int for x in known) and 0 <= known[1] <= 128:  # type: ignore[operator]
        return constant(known[0] ** known[1])  # type: ignore[operator]
    return None


def _error(cls: type[Exception], arguments: Sequence[Value]) -> Value:
    if not all(map(_is_text, arguments)):
        raise Refusal("an exception is compiled only with a constant message")
    return Static(partial(cls, *(x.value for x in arguments)))  # type: ignore[attr-defined]


def _name_of(function: Any) -> str:
    methods = (name for name, port in library.ARRAY_METHODS.items() if port is function)
    return next(methods, getattr(function, "__name__", type(function).__name__))
