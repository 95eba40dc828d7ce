"""Real random numbers that are never revealed, only compared, rounded or passed on as a reward."""

import math
import operator
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from tabgym.derivation.chance import fusing
from tabgym.derivation.chance.fusing import fused_add, unrounded_product
from tabgym.derivation.chance.variables import Operator, Steps, Variable, cut_of, cuts_of

_NUMBERS = (int, float, np.integer, np.floating, np.bool_)
_ADVICE = "it can only be scaled and shifted, and then compared, rounded or given as the reward"


class RandomReal:
    """An affine function of real draws, kept as the arithmetic that made it.

    Attributes:
        formula: A Variable, a number, or a tuple of an operator and two formulas.
        variable: One of the draws in it.
    """

    __slots__ = ("formula", "variable")

    def __init__(self, formula: Any, variable: Variable) -> None:
        self.formula, self.variable = formula, variable

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # Code that asks `isinstance(x, float)` must go the way that it does with a real draw.
        return float

    @property
    def mean(self) -> float:
        """The expected value."""
        constant, weights = _affine(self.formula)
        return constant + sum(w * v.mean_and_variance()[0] for v, w in weights.items())

    @property
    def sd(self) -> float:
        """The standard deviation."""
        weights = _affine(self.formula)[1]
        return math.sqrt(sum(w * w * v.mean_and_variance()[1] for v, w in weights.items()))

    def moved(self, shift: Any, scale: Any) -> Any:
        """shift + scale × this, rounded as NumPy's own distributions round it."""
        if not fusing.NUMPY_FUSES or type(scale) is RandomReal:
            return shift + scale * self
        return self._combine(unrounded_product, scale, True)._combine(fused_add, shift, True)

    def refuse(self, use: str = "used as a plain number") -> NoReturn:
        """End the derivation, naming the line that needs the number itself."""
        self.variable.walker.refuse(f"a continuous random number is {use}", _ADVICE)

    def _require_fresh(self) -> None:
        walker = self.variable.walker
        if self.variable.leaf is not walker.leaf or self.variable.walk.walker is not walker:
            self.refuse("kept from one step to the next")

    def _combine(self, op: Operator, other: Any, reflected: bool = False) -> Any:
        kind = type(other)
        if kind is np.ndarray:
            results = [self._combine(op, x, reflected) for x in other.flat]
            return np.array(results, object).reshape(other.shape)[()]
        if kind is not RandomReal and not issubclass(kind, _NUMBERS):
            return NotImplemented
        self._require_fresh()
        if kind is RandomReal:
            other._require_fresh()
        if op is operator.mul and kind is RandomReal:
            self.refuse("multiplied by another")
        if op is operator.truediv and (reflected or kind is RandomReal):
            self.refuse("divided by")
        if kind in (np.float32, np.float16, np.longdouble):
            self.variable.walk.cannot_replay(f"noise is worked out in {kind.__name__}")
        operand = other.formula if kind is RandomReal else other
        pair = (operand, self.formula) if reflected else (self.formula, operand)
        return RandomReal((op, *pair), self.variable)

    def _single(self, use: str) -> tuple[Variable, Steps]:
        """Its only draw, and the arithmetic done to that."""
        self._require_fresh()
        steps, formula = [], self.formula
        while type(formula) is tuple:
            op, left, right = formula
            reflected = type(right) in (tuple, Variable)
            if reflected and type(left) in (tuple, Variable):
                self.refuse(f"mixed with another and {use}")
            formula, number = (right, left) if reflected else (left, right)
            steps.append((op, number, type(number), reflected))
        return formula, tuple(steps[::-1])

    def _compare(self, op: Operator, other: Any) -> Any:
        kind = type(other)
        if other is self:
            return op(0, 0)
        if kind is RandomReal:
            self.refuse("compared with another")
        if kind is not np.ndarray and not issubclass(kind, _NUMBERS):
            return NotImplemented
        variable, steps = self._single("compared")
        if kind is not np.ndarray:
            cut, above = cut_of(variable.law, steps, op, other)
            return bool(variable.count_reached((cut,))) == above
        numbers = other.astype(float) if other.dtype.hasobject else other
        cuts, ranks, above = cuts_of(variable.law, steps, op, numbers.dtype, numbers.tobytes())
        return ((ranks < variable.count_reached(cuts)) == above).reshape(other.shape)[()]

    def _rounded(self, rounding: Operator, given: Any = None, unit: float = 1.0) -> Any:
        """The result of `rounding(self, given)`, which is a multiple of about `unit`."""
        variable, steps = self._single("rounded")
        return variable.rounded((*steps, (rounding, given, type(given), False)), unit)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options:
            if ufunc in _UNARY:
                return _UNARY[ufunc](self)
            reflected = inputs[0] is not self
            other = inputs[0 if reflected else -1]
            if ufunc in _ARITHMETIC:
                return self._combine(_ARITHMETIC[ufunc], other, reflected)
            if ufunc in _COMPARISONS:
                return np.asarray(self._compare(_COMPARISONS[ufunc][reflected], other))[()]
            if ufunc in (np.maximum, np.minimum) and not np.ndim(other):
                return (max if ufunc is np.maximum else min)(self, other)
        return self.refuse(f"given to np.{ufunc.__name__}")

    def __add__(self, other: Any) -> Any:
        return self._combine(operator.add, other)

    def __radd__(self, other: Any) -> Any:
        return self._combine(operator.add, other, True)

    def __sub__(self, other: Any) -> Any:
        return self._combine(operator.sub, other)

    def __rsub__(self, other: Any) -> Any:
        return self._combine(operator.sub, other, True)

    def __mul__(self, other: Any) -> Any:
        return self._combine(operator.mul, other)

    def __rmul__(self, other: Any) -> Any:
        return self._combine(operator.mul, other, True)

    def __truediv__(self, other: Any) -> Any:
        return self._combine(operator.truediv, other)

    def __neg__(self) -> Any:
        return self * -1.0

    def __lt__(self, other: Any) -> Any:
        variable = self.formula
        is_bare = type(variable) is Variable and variable.law is None
        if is_bare and type(other) is float and other == other:
            # This is `random() < p`, by far the commonest comparison.
            self._require_fresh()
            return not variable.count_reached((other,))
        return self._compare(operator.lt, other)

    def __le__(self, other: Any) -> Any:
        return self._compare(operator.le, other)

    def __gt__(self, other: Any) -> Any:
        return self._compare(operator.gt, other)

    def __ge__(self, other: Any) -> Any:
        return self._compare(operator.ge, other)

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __int__(self) -> int:
        return int(self._rounded(_calling, int))

    def __floor__(self) -> Any:
        return self._rounded(_calling, math.floor)

    def __ceil__(self) -> Any:
        return self._rounded(_calling, math.ceil)

    def __round__(self, digits: int | None = None) -> Any:
        return self._rounded(round, digits, 10.0 ** -(digits or 0))

    def __floordiv__(self, other: Any) -> Any:
        is_number = issubclass(type(other), _NUMBERS)
        return self._rounded(operator.floordiv, other) if is_number else self.refuse("divided by")

    def round(self, decimals: int = 0, out: None = None) -> Any:
        """What `np.round` calls."""
        return self._rounded(np.round, decimals, 10.0**-decimals)

    def clip(self, min: Any = None, max: Any = None, out: None = None) -> Any:
        """What `np.clip` calls."""
        if min is not None and self < min:
            return np.float64(min)
        return np.float64(max) if max is not None and self > max else self

    def rint(self) -> Any:
        """What `np.rint` and `np.round` call for each item of an array."""
        return self.round()

    def __float__(self) -> float:
        self.variable.walker.wants_float = sys._getframe(1).f_code
        self.refuse()

    def _same(self, *_: Any) -> "RandomReal":
        return self

    def _plain(self, *_: Any) -> NoReturn:
        self.refuse()

    def _kept(self, *_: Any) -> NoReturn:
        self.refuse("kept as state or shown in an observation")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.float64, name):
            raise AttributeError(name)
        self.refuse()

    def __format__(self, _: str) -> str:
        return "<a random number>" if self.variable.walk.is_passive() else self.refuse("made text")

    def __repr__(self) -> str:
        return format(self)

    __trunc__ = __int__
    __pos__ = __copy__ = __deepcopy__ = item = _same
    __bool__ = __eq__ = __ne__ = __pow__ = __rpow__ = __mod__ = __rmod__ = _plain
    __rfloordiv__ = __rtruediv__ = __divmod__ = __rdivmod__ = _plain
    __hash__ = __reduce_ex__ = _kept


def _calling(value: float, function: Callable[[float], Any]) -> Any:
    return function(value)


_UNARY: dict[Any, Callable[[RandomReal], Any]] = {
    np.negative: operator.neg,
    np.absolute: abs,
    np.rint: RandomReal.rint,
    np.floor: lambda real: np.float64(math.floor(real)),
    np.ceil: lambda real: np.float64(math.ceil(real)),
    np.trunc: lambda real: np.float64(int(real)),
}
_ARITHMETIC: dict[Any, Operator] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
}
_COMPARISONS: dict[Any, tuple[Operator, Operator]] = {
    np.less: (operator.lt, operator.gt),
    np.less_equal: (operator.le, operator.ge),
    np.greater: (operator.gt, operator.lt),
    np.greater_equal: (operator.ge, operator.le),
}


def split_reward(reward: Any) -> tuple[float, float]:
    """The mean and standard deviation of any reward. Its noise is noted for the replay."""
    if type(reward) is np.ndarray and reward.dtype == object:
        reward = reward.item()
    if type(reward) is not RandomReal:
        return float(reward), 0.0
    reward.variable.walker.note_noise(reward.formula)
    return float(reward.mean), reward.sd


def _affine(formula: Any) -> tuple[float, dict[Variable, float]]:
    """A formula's constant, and the weight of each draw."""
    if type(formula) is Variable:
        return 0.0, {formula: 1.0}
    if type(formula) is not tuple:
        return float(formula), {}
    op, (a, left), (b, right) = formula[0], _affine(formula[1]), _affine(formula[2])
    op = operator.add if op is fused_add else operator.mul if op is unrounded_product else op
    if op in (operator.add, operator.sub):
        return op(a, b), {v: op(left.get(v, 0.0), right.get(v, 0.0)) for v in left | right}
    return op(a, b), {v: op(w, b if left else a) for v, w in (left or right).items()}
