"""Real random numbers that are never revealed, only compared or passed on as a reward."""

import math
import operator
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from tabgym.derivation.chance import fusing
from tabgym.derivation.chance.fusing import fused_add, unrounded_product
from tabgym.derivation.chance.paths import PathSearch
from tabgym.derivation.chance.tree import COMPARE, Draw

# A uniform draw is a whole number of steps of 1 / GRID.
GRID = 2**53
_NUMBERS = (int, float, np.integer, np.floating, np.bool_)
_ADVICE = "it can only be scaled, shifted and given as the reward, or compared if it is uniform"

Operator = Callable[[Any, Any], Any]


class Variable:
    """One real draw. A uniform one is known to lie from `low` up to `high`."""

    __slots__ = ("high", "is_uniform", "leaf", "low", "moments", "register", "search")

    def __init__(self, search: PathSearch, moments: tuple[float, float] | None) -> None:
        self.search, self.leaf, self.register = search, search.leaf, search.registers
        self.moments, self.is_uniform = moments, moments is None
        self.low, self.high = 0.0, 1.0

    def mean_and_variance(self) -> tuple[float, float]:
        """Its moments, given all that comparisons have told."""
        return self.moments or ((self.low + self.high) / 2, (self.high - self.low) ** 2 / 12)

    def count_reached(self, cuts: list[float]) -> int:
        """Branch on how many of these ascending cuts the draw is at or above."""
        draw, edges, chances, passed = _division(self.low, self.high, tuple(cuts), self.register)
        if draw is None:
            return passed[0]
        child = self.search.branch(draw, chances)
        self.low, self.high = edges[child], edges[child + 1]
        return passed[child]


@lru_cache(maxsize=1024)
def _division(
    low: float, high: float, cuts: tuple[float, ...], register: int
) -> tuple[Draw | None, list[float], list[float], list[int]]:
    """The draw among the parts of a range, and their edges, chances and counts of cuts reached."""
    inside = tuple(cut for cut in cuts if low < cut < high)
    edges = [low, *inside, high]
    chances = [(upper - lower) / (high - low) for lower, upper in pairwise(edges)]
    passed = [bisect_right(cuts, edge) for edge in edges[:-1]]
    return Draw(COMPARE, inside, register) if inside else None, edges, chances, passed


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
        self.variable.search.refuse(f"a continuous random number is {use}", _ADVICE)

    def _require_fresh(self) -> None:
        if self.variable.leaf is not self.variable.search.leaf or self.variable.search.top is None:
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
            self.variable.search.cannot_replay(f"noise is worked out in {kind.__name__}")
        operand = other.formula if kind is RandomReal else other
        pair = (operand, self.formula) if reflected else (self.formula, operand)
        return RandomReal((op, *pair), self.variable)

    def _uniform(self, use: str) -> tuple[Variable, tuple[Any, ...]]:
        """Its only draw, which must be uniform, and the arithmetic done to that."""
        self._require_fresh()
        steps, formula = [], self.formula
        while type(formula) is tuple:
            op, left, right = formula
            reflected = type(right) in (tuple, Variable)
            if reflected and type(left) in (tuple, Variable):
                self.refuse(f"mixed with another and {use}")
            formula, number = (right, left) if reflected else (left, right)
            steps.append((op, number, type(number), reflected))
        if not formula.is_uniform:
            self.refuse(use)
        return formula, tuple(steps[::-1])

    def _compare(self, op: Operator, other: Any) -> Any:
        kind, variable = type(other), self.formula
        is_bare = type(variable) is Variable and variable.is_uniform
        if is_bare and op is operator.lt and kind is float and other == other:
            # This is `random() < p`, by far the commonest comparison.
            self._require_fresh()
            return not variable.count_reached([other])
        if other is self:
            return op(0, 0)
        if kind is RandomReal:
            self.refuse("compared with another")
        if kind is not np.ndarray and not issubclass(kind, _NUMBERS):
            return NotImplemented
        variable, steps = self._uniform("compared")
        if kind is not np.ndarray:
            cut, above = _cut(steps, op, other)
            return bool(variable.count_reached([cut])) == above
        numbers = other.ravel().tolist() if other.dtype == float else other.flat
        found = [_cut(steps, op, x) for x in numbers]
        variable.count_reached(sorted({cut for cut, _ in found}))
        return np.array([(cut <= variable.low) == up for cut, up in found]).reshape(other.shape)[()]

    def _whole(self, rounding: Callable[[Any], int]) -> int:
        variable, steps = self._uniform("rounded")
        ends = [rounding(_apply(steps, u)) for u in (0.0, 1 - 1 / GRID)]
        variable.search.require_few(abs(ends[1] - ends[0]))
        variable.count_reached(_whole_cuts(steps, rounding))
        return rounding(_apply(steps, math.ceil(variable.low * GRID) / GRID))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options:
            if ufunc is np.negative:
                return -self
            if ufunc in (np.floor, np.ceil):
                return np.float64(self._whole(math.floor if ufunc is np.floor else math.ceil))
            reflected = inputs[0] is not self
            other = inputs[0 if reflected else -1]
            if ufunc in _ARITHMETIC:
                return self._combine(_ARITHMETIC[ufunc], other, reflected)
            if ufunc in _COMPARISONS:
                return np.asarray(self._compare(_COMPARISONS[ufunc][reflected], other))[()]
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
        return self._compare(operator.lt, other)

    def __le__(self, other: Any) -> Any:
        return self._compare(operator.le, other)

    def __gt__(self, other: Any) -> Any:
        return self._compare(operator.gt, other)

    def __ge__(self, other: Any) -> Any:
        return self._compare(operator.ge, other)

    def __int__(self) -> int:
        return self._whole(int)

    def __floor__(self) -> int:
        return self._whole(math.floor)

    def __ceil__(self) -> int:
        return self._whole(math.ceil)

    def __round__(self, digits: int | None = None) -> int:
        return self._whole(round) if digits is None else self.refuse("rounded to some digits")

    def __float__(self) -> float:
        self.variable.search.wants_float = sys._getframe(1).f_code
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
        return repr(self)

    def __repr__(self) -> str:
        return "<a random number>"

    __pos__ = __copy__ = __deepcopy__ = item = _same
    __bool__ = __eq__ = __ne__ = __abs__ = __pow__ = __rpow__ = __mod__ = __rmod__ = _plain
    __floordiv__ = __rfloordiv__ = __rtruediv__ = __divmod__ = __rdivmod__ = __trunc__ = _plain
    __hash__ = __reduce_ex__ = _kept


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
    reward.variable.leaf.noise = reward.formula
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


def _apply(steps: tuple[Any, ...], value: Any) -> Any:
    for op, number, _, reflected in steps:
        value = op(number, value) if reflected else op(value, number)
    return value


def _first(holds: Callable[[float], Any]) -> float:
    """The least uniform draw from which a condition holds. Rounding keeps arithmetic monotonic."""
    return bisect_left(range(GRID), True, key=lambda k: bool(holds(k / GRID))) / GRID


@lru_cache(maxsize=4096, typed=True)
def _cut(steps: tuple[Any, ...], op: Operator, number: Any) -> tuple[float, bool]:
    """The draw at which a comparison changes, and its truth from there up."""
    if not steps and isinstance(number, float) and not math.isnan(number):
        # The number itself is the cut, so that probabilities are just as they were written.
        on_grid = 0 <= number < 1 and (number * GRID).is_integer()
        is_past = on_grid and number > 0 and op in (operator.le, operator.gt)
        cut = math.nextafter(number, 2) if is_past else float(number)
        return cut, op in (operator.gt, operator.ge)
    above = bool(op(_apply(steps, 1 - 1 / GRID), number))
    return _first(lambda u: op(_apply(steps, u), number) == above), above


@lru_cache(maxsize=256)
def _whole_cuts(steps: tuple[Any, ...], rounding: Callable[[Any], int]) -> list[float]:
    """The draws at which a rounded value changes."""
    first, last = (rounding(_apply(steps, u)) for u in (0.0, 1 - 1 / GRID))

    def cut(distance: int) -> float:
        return _first(lambda u: abs(rounding(_apply(steps, u)) - first) > distance)

    return sorted({cut(distance) for distance in range(abs(last - first))})
