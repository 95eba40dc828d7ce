"""What the compiler knows about a Python value. The parts known only when running are LLVM's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from llvmlite import ir

BIT, BYTE, INT32, INT = (ir.IntType(bits) for bits in (1, 8, 32, 64))
FLOAT, POINTER = ir.DoubleType(), ir.PointerType()
IR = Any  # A value in LLVM's intermediate representation.
Flag = bool | IR  # A fact known while compiling, or one bit known when running.


class Refusal(Exception):
    """Says why a piece of code has no compiled form. With no reason, that was said before."""


class Value:
    """A value in the code that is being compiled."""

    def describe(self) -> str:
        """What a refusal calls this value."""
        return f"a {type(self).__name__.lower()}"


@dataclass(frozen=True)
class Number(Value):
    """A bool, int or float, of Python's or of NumPy's.

    The flags are its Python type, which may differ from one step to the next: after `total = 0`
    and `total += 0.5` in a loop, `total` is held as a float and `whole` says when it is an int.
    `narrow` marks an element of a 32-bit array, whose arithmetic is not compiled.
    """

    value: IR
    numpy: Flag = False
    whole: Flag = False
    boolean: Flag = False
    narrow: bool = False

    def known(self) -> Any:
        """The Python number, if this is a constant; otherwise None."""
        is_constant = isinstance(self.value, ir.Constant) and self.numpy is False
        return self.value.constant if is_constant else None

    def describe(self) -> str:
        return {BIT: "a bool", INT: "an int"}.get(self.value.type, "a float")


def boolean(value: Flag, numpy: Flag = False) -> Number:
    """A bool, which is NumPy's if `numpy` holds."""
    return Number(BIT(value) if isinstance(value, bool) else value, numpy, True, True)


def integer(value: int | IR, numpy: Flag = False) -> Number:
    """An int, which is NumPy's if `numpy` holds."""
    return Number(INT(value) if isinstance(value, int) else value, numpy, True)


def real(value: float | IR, numpy: Flag = False) -> Number:
    """A float, which is NumPy's if `numpy` holds."""
    return Number(FLOAT(value) if isinstance(value, float) else value, numpy)


@dataclass(frozen=True)
class Array(Value):
    """A view of memory, with strides in elements. `owners` are the inputs that it may belong to."""

    dtype: str
    data: IR
    shape: tuple[IR, ...]
    strides: tuple[IR, ...]
    owners: frozenset[int]
    writeable: bool = True
    contiguous: bool = True

    def describe(self) -> str:
        return f"a {len(self.shape)}-dimensional {self.dtype} array"


# The owner of the arrays that compiled code makes for itself.
SCRATCH = -1


@dataclass(frozen=True)
class Items(Value):
    """A row that can only be indexed and looped over: `array.flat`, or one made a list."""

    row: Array
    numpy: bool

    def describe(self) -> str:
        return "an array's flat iterator"


@dataclass(frozen=True)
class Tuple(Value):
    """A tuple, or a list that is never changed."""

    items: tuple[Value, ...]
    is_list: bool = False

    def describe(self) -> str:
        return "a list" if self.is_list else "a tuple"


@dataclass(frozen=True)
class Range(Value):
    """A range, with its length in place of its stop."""

    start: IR
    step: IR
    length: IR


@dataclass(frozen=True)
class Slice(Value):
    """start:stop:step, in which a missing part is NONE."""

    start: Value
    stop: Value
    step: Value


@dataclass(frozen=True, eq=False)
class Iterator(Value):
    """`advance(done)` writes the code for `next`, which jumps to the block `done` at the end."""

    advance: Callable[[IR], Value]

    def describe(self) -> str:
        return "an iterator"


@dataclass(frozen=True)
class Generator(Value):
    """The address of a NumPy bit generator. `is_pcg64` lets compiled code step it directly."""

    address: IR
    is_pcg64: bool

    def describe(self) -> str:
        return "a random generator"


@dataclass(frozen=True)
class Part(Value):
    """A Compilable, by its number among the inputs. `after` makes it `super(after, part)`."""

    source: int
    cls: type
    after: type | None = None

    def describe(self) -> str:
        return f"a {self.cls.__name__}"


@dataclass(frozen=True, eq=False)
class Static(Value):
    """An object that exists only while compiling: None, a string, function, class or module."""

    value: Any
    source: int | None = field(default=None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and (other.value, other.source) == (
            self.value,
            self.source,
        )

    def describe(self) -> str:
        if type(self.value) is int:
            return "an integer beyond 64 bits"
        if self.value is None or self.value is Ellipsis:
            return str(self.value)
        return getattr(self.value, "__name__", f"a {type(self.value).__name__}")


@dataclass(frozen=True)
class Method(Value):
    """A function that is bound to its first argument."""

    function: Static
    owner: Value


@dataclass(frozen=True)
class Maybe(Value):
    """A value if `present`, and otherwise `absent`, which is NONE or UNSET."""

    value: Value
    present: Flag
    absent: Value


@dataclass(frozen=True)
class Unusable(Value):
    """A value that is refused for `reason` if it is ever used. No reason: it has been already."""

    reason: str = ""


@dataclass(frozen=True, eq=False)
class Primitive:
    """A function that only compiled code can call: `emit(code, *values)` writes its body."""

    emit: Callable[..., Value]

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError("only compiled code can call a primitive")


NONE, REFUSED = Static(None), Unusable()
UNSET = Unusable("a variable is read before it is set")


def constant(value: Any) -> Value:
    """The Value of something written in the code."""
    if type(value) is bool:
        return boolean(value)
    if type(value) is int and -(2**63) <= value < 2**63:
        return integer(value)
    if type(value) is float:
        return real(value)
    if type(value) is tuple:
        return Tuple(tuple(map(constant, value)))
    if type(value) is slice:
        return Slice(constant(value.start), constant(value.stop), constant(value.step))
    return Static(value)


def number(value: Value) -> Number:
    """Refuse anything but a number."""
    if isinstance(value, Unusable):
        raise Refusal(value.reason)
    if not isinstance(value, Number):
        raise Refusal(f"{value.describe()} stands where compiled code needs a number")
    return value


def array(value: Value) -> Array:
    """Refuse anything but an array."""
    if not isinstance(value, Array):
        raise Refusal(f"{value.describe()} stands where compiled code needs an array")
    return value
