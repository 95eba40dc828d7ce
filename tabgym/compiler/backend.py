"""Teach Numba to treat a `Mirror` as the object it came from, and compile with a safe cache.

An object is one pointer, and its attributes are loads and stores at fixed offsets from it.
"""

import contextlib
import hashlib
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from types import CellType, FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import errors, imputils
from numba.core.typing import templates
from numba.extending import NativeValue, models, register_model, unbox

from tabgym.compiler.memory import TrustedArray, array_at, load, store
from tabgym.compiler.mirror import ArrayKind, Layout
from tabgym.compiler.parts import flat_view, row_of
from tabgym.compiler.passes import Pipeline
from tabgym.compiler.pcg64 import Generator
from tabgym.compiler.survey import CONSTANTS, outer_values
from tabgym.errors import NotCompilableError

_WORD = ir.IntType(64)
_NUMBERS = {"?7x": types.boolean, "q": types.int64, "d": types.float64}
# Read on import, so that it describes the compiler that is running.
_OWN_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


class Mirrored(types.Type):
    """The Numba type of a mirrored object. It holds only a name, as it is pickled in the cache."""


# For each type: its layout, and the compilation that it belongs to.
_known: dict[str, tuple[Layout, "_Compilation"]] = {}


class _Compilation:
    """The Numba functions and types for one version of the code."""

    def __init__(self, tag: str, checked: bool) -> None:
        self.tag, self.checked = tag, checked
        self.functions: dict[FunctionType, Any] = {}
        self.typing: list[FunctionType] = []

    def type_of(self, kind: Any) -> Any:
        if kind == "generator":
            kind = Layout(Generator, Generator.FIELDS)
        if isinstance(kind, Layout):
            name = f"{kind.cls.__name__}_{_hash(self.tag, kind)}"
            _known[name] = (kind, self)
            return Mirrored(name)
        if isinstance(kind, int):
            return types.IntegerLiteral(kind)
        if isinstance(kind, ArrayKind):
            dtype, ndim, writeable, _ = kind
            array_type = types.Array if self.checked else TrustedArray
            return array_type(numba.from_dtype(np.dtype(dtype)), ndim, "C", not writeable)
        return _NUMBERS.get(kind) or numba.from_dtype(np.dtype(kind))

    def inlined(self, function: FunctionType) -> Any:
        function = _COMPILED_FORMS.get(function, function)
        if function not in self.functions:
            if function in self.typing:
                raise NotCompilableError(f"{function.__qualname__} is recursive")
            self.typing.append(function)
            self.functions[function] = self.jit(function, forceinline=True, no_cpython_wrapper=True)
            self.typing.pop()
        return self.functions[function]

    def jit(self, function: FunctionType, **options: bool) -> Any:
        """Wrap a copy of `function` that sees compiled versions of the functions it calls."""
        outer = {
            name: self.inlined(value) if isinstance(value, FunctionType) else value
            for name, value in outer_values(function).items()
        }
        code = function.__code__
        cells = tuple(CellType(outer[name]) for name in code.co_freevars)
        # Numba's int() keeps an unsigned type, whose arithmetic is not Python's.
        names = {"int": np.int64} | function.__globals__ | outer
        # Loading from the cache imports this module, and a user's file may not be importable.
        names["__name__"] = __name__
        copy = FunctionType(code, names, None, function.__defaults__, cells)
        # Cache files are named after this, so no two versions of the code share one.
        copy.__qualname__ = f"{function.__name__}_{self.tag}"
        return numba.njit(
            boundscheck=self.checked,
            error_model="numpy",  # Values read from arrays divide by zero as NumPy's do.
            no_cfunc_wrapper=True,
            pipeline_class=Pipeline,
            **options,
        )(copy)


def compile_function(
    function: FunctionType, digest: str, checked: bool, kinds: tuple[Any, ...]
) -> Callable[..., Any]:
    """Compile `function`, or load it from disk. Mirrored arguments are passed as addresses."""
    compilation = _Compilation(_hash(_OWN_SOURCE, digest, checked, kinds), checked)
    dispatcher = compilation.jit(function, nogil=True)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile every time.
        dispatcher.enable_caching()
    try:
        code: Callable[..., Any] = dispatcher.compile(tuple(map(compilation.type_of, kinds)))
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        raise NotCompilableError(_first_cause(str(error))) from error
    return code


def _row_view(table: Any, index: int) -> Any:
    return table[index]


def _raveled(table: Any) -> Any:
    return table.ravel()


_COMPILED_FORMS: dict[Any, Any] = {row_of: _row_view, flat_view: _raveled}


def _hash(*facts: Any) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def _first_cause(message: str) -> str:
    """Reduce Numba's report to its innermost complaint and the line that it is about."""
    plain = re.sub(r"\x1b\[[0-9;]*m|_[0-9a-f]{20}", "", message)
    lines = [line.strip() for line in plain.splitlines()]
    cause = next(line for line in lines if line and not line.startswith("Failed in"))
    place = re.search(r'File "(.+?)", line (\d+)', plain)
    return f"{cause} ({place[1]}, line {place[2]})" if place else cause


@register_model(Mirrored)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, mirrored: Mirrored) -> None:
        super().__init__(manager, mirrored, _WORD.as_pointer())


@unbox(Mirrored)
def _unbox(mirrored: Mirrored, address: Any, c: Any) -> Any:
    return NativeValue(c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer()))


def _field(mirrored: Mirrored, name: str) -> tuple[int, Any, int] | None:
    """The offset, Numba type and built-in width of an instance attribute."""
    layout, compilation = _known[mirrored.name]
    for field, offset, kind in layout.fields:
        if field == name:
            if isinstance(kind, str) and kind.startswith("a "):
                raise errors.TypingError(f"self.{name} is {kind}")
            return offset, compilation.type_of(kind), getattr(kind, "width", 0)
    return None


def _member(mirrored: Mirrored, name: str) -> Any:
    return inspect.getattr_static(_known[mirrored.name][0].cls, name, None)


class _Method(types.BoundFunction):
    """A method call, which compiles to a call of the plain function with the object first."""

    def __init__(self, owner: Mirrored, function: FunctionType) -> None:
        compilation = _known[owner.name][1]
        callee = self.callee = types.Dispatcher(compilation.inlined(function))

        def generic(template: Any, arguments: Any, keywords: Any) -> Any:
            if function in compilation.typing:
                raise errors.TypingError(f"{function.__qualname__} is recursive")
            compilation.typing.append(function)
            try:
                given = (owner, *map(types.unliteral, arguments))
                return callee.get_call_type(template.context, given, keywords).as_method()
            finally:
                compilation.typing.pop()

        members = {"key": function, "generic": generic}
        super().__init__(type("Call", (templates.AbstractTemplate,), members), owner)

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        # The base class retries with literal types, which multiplies the time to report an error.
        return self.template(context).generic(arguments, keywords)

    def get_impl_key(self, signature: Any) -> Any:
        return self.callee.get_impl_key(signature)


@register_model(_Method)
def _method_is_its_owner(manager: Any, method: _Method) -> Any:
    return manager[method.this]


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = Mirrored

    def generic_resolve(self, mirrored: Mirrored, name: str) -> Any:
        if field := _field(mirrored, name):
            return types.unliteral(field[1])
        member = _member(mirrored, name)
        if isinstance(member, FunctionType):
            return _Method(mirrored, member)
        if isinstance(member, CONSTANTS):
            return numba.typeof(member)
        if isinstance(member, property):
            hint = "; use step_size or move_toward" * (name == "alpha")
            raise errors.TypingError(f"self.{name} is a property, which is not compiled{hint}")
        raise errors.TypingError(
            f"compiled code finds no number, array or plain method {name!r} on {mirrored}"
        )


def _slot(context: Any, builder: Any, block: Any, offset: int, kind: Any) -> Any:
    word = builder.gep(block, [_WORD(offset)], inbounds=True)
    return builder.bitcast(word, context.get_data_type(kind).as_pointer())


def _region(mirrored: Mirrored, name: str) -> str:
    return f"{_known[mirrored.name][0].cls.__name__}.{name}"


@imputils.lower_getattr_generic(Mirrored)
def _get(context: Any, builder: Any, mirrored: Mirrored, block: Any, name: str) -> Any:
    field = _field(mirrored, name)
    if field is None:
        constant = _member(mirrored, name)
        return context.get_constant(numba.typeof(constant), constant)
    offset, kind, width = field
    if isinstance(kind, types.IntegerLiteral):
        return _WORD(kind.literal_value)
    if isinstance(kind, Mirrored):
        return builder.gep(block, [_WORD(offset)], inbounds=True)
    if not isinstance(kind, types.Array):
        slot = _slot(context, builder, block, offset, kind)
        return load(context, builder, kind, slot, _region(mirrored, name))

    def fixed(position: int, word_type: Any) -> Any:
        word = builder.load(_slot(context, builder, block, offset + position, word_type))
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    shape = [fixed(1 + axis, types.int64) for axis in range(kind.ndim)]
    if width:
        shape[-1] = _WORD(width)
    return array_at(context, builder, kind, fixed(0, types.CPointer(kind.dtype)), shape)


@imputils.lower_setattr_generic(Mirrored)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    mirrored, given = signature.args
    offset, kind, _ = _field(mirrored, name) or (0, None, 0)
    if kind not in _NUMBERS.values():
        raise errors.TypingError(f"compiled code assigns only to numbers set in __init__: {name}")
    value = context.cast(builder, arguments[1], given, kind)
    slot = _slot(context, builder, arguments[0], offset, kind)
    store(context, builder, kind, value, slot, _region(mirrored, name))
