"""Single draws that take every branch, from which the stand-ins for generators are built."""

import math
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np

from tabgym.derivation.chance import tree
from tabgym.derivation.chance.laws import Law, moments, support, whole_masses, whole_support
from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.chance.paths import Walk, Walker
from tabgym.derivation.chance.real_numbers import RandomReal
from tabgym.derivation.chance.tree import Draw
from tabgym.derivation.chance.variables import Variable
from tabgym.derivation.users_line import users_line
from tabgym.errors import NoModelError

OWN_GENERATOR = "draw from self.np_random instead"
_CERTAIN = (1.0,)
_NORMAL, _EXPONENTIAL = Law("norm"), Law("expon")
# Finding a draw is quicker than making one, and the same object is quick to compare.
_draw = lru_cache(maxsize=1024)(Draw)


class DrawStream(Opaque):
    """One stream of draws.

    Args:
        walk: The exploration that it is part of.
        stream: Its number, which is negative for a global generator.
        name: Words for its generator, if that is of a kind that a replay cannot draw from.
    """

    def __init__(self, walk: Walk, stream: int, name: str | None) -> None:
        self.walk, self.stream, self._name, self._is_new = walk, stream, name, True

    def walker(self) -> Walker:
        """What answers draws now. It notes that this stream was drawn from."""
        if (walker := self.walk.walker) is None:
            raise NoModelError(f"a random draw is made outside reset and step, at {users_line()}")
        if self._is_new:
            self._is_new = False
            streams = self.walk.streams
            streams[self.stream] = line = users_line()
            if self._name or len(streams) > 1:
                name, line = (
                    (self._name, line)
                    if self._name
                    else ("a second generator", streams[max(streams)])
                )
                self.walk.cannot_replay(f"the environment draws from {name}", OWN_GENERATOR, line)
        return walker

    def unknown(self, name: str) -> NoReturn:
        """Refuse a method that has no stand-in."""
        self.walker().refuse(f"the random generator's {name} cannot be followed exactly")

    def below(self, count: int, kind: int = tree.INTEGER) -> int:
        """A whole number from 0 up to `count`."""
        walker = self.walker()
        if count <= 1:
            if count <= 0:
                raise ValueError("there is nothing to draw from: low >= high")
            return 0
        walker.require_few(count)
        return walker.branch(*_even(kind, count))

    def shuffle(self, items: Any, kind: int = tree.MASKED) -> None:
        """Shuffle a sequence in place, from its end, as NumPy and Python do."""
        self.walker().require_few(math.factorial(min(len(items), 20)))
        for i in range(len(items) - 1, 0, -1):
            j = self.below(i + 1, kind)
            if isinstance(items, np.ndarray):
                items[[i, j]] = items[[j, i]]
            else:
                items[i], items[j] = items[j], items[i]

    def weighted(self, chances: Any) -> int:
        """An index, by where a uniform draw falls among the running sums."""
        return self.random().variable.count_reached(_running_sums(chances.tobytes()))

    def count(self, kind: int | str, *parameters: float) -> int:
        """A whole number, of a kind that a replay can draw or else of the law with this name."""
        walker = self.walk.walker
        if walker is None or self._is_new:
            walker = self.walker()
        if (found := _whole(kind, parameters, walker.max_paths)) is None:
            walker.require_few(math.inf)
        elif type(kind) is str:
            self.walk.cannot_replay("the compiled engine does not make this kind of draw")
        draw, chances, tail = found  # type: ignore[misc]
        return draw.place + walker.branch(draw, chances, tail)

    def binomial(self, n: Any, p: Any) -> int:
        """The number of successes in n trials."""
        return self.count(tree.BINOMIAL, int(n), float(p))

    def random(self) -> RandomReal:
        """A uniform number from 0 up to 1."""
        return self._real(tree.RANDOM, None, None)

    def uniform(self, low: Any, high: Any) -> Any:
        """A uniform number from `low` up to `high`."""
        low, high = _real_number(low), _real_number(high)
        return self.random() if (low, high) == (0, 1) else self.random().moved(low, high - low)

    def normal(self, mean: Any, sd: Any) -> Any:
        """A Gaussian number."""
        mean, sd = _real_number(mean), _scale(sd)
        noise = self._real(tree.NORMAL, _NORMAL, (0.0, 1.0))
        return noise.moved(mean, sd) if sd else mean

    def exponential(self, scale: Any) -> Any:
        """An exponential number with this mean."""
        return _scale(scale) * self._real(tree.EXPONENTIAL, _EXPONENTIAL, (1.0, 1.0))

    def gamma(self, shape: Any, scale: Any) -> Any:
        """A number from the gamma distribution."""
        if not (shape := _scale(shape)):
            return 0.0
        return _scale(scale) * self._real(tree.GAMMA, Law("gamma", (shape,)), (shape, shape))

    def beta(self, a: Any, b: Any) -> Any:
        """A number from the beta distribution."""
        a, b = float(a), float(b)
        if not (a > 0 and b > 0):
            raise ValueError("a and b must be positive")
        known = a / (a + b), a * b / (a + b) ** 2 / (a + b + 1)
        return self._real(tree.BETA, Law("beta", (a, b)), known)

    def real(self, name: str, *parameters: Any) -> RandomReal:
        """A number from any continuous law."""
        law = Law(name, tuple(map(float, parameters)))
        self.walk.cannot_replay("the compiled engine does not make this kind of draw")
        return self._real(name, law, moments(law, *support(law)))

    def _real(self, kind: int | str, law: Law | None, known: Any) -> RandomReal:
        walker = self.walker()
        variable = Variable(self.walk, walker, law, known)
        walker.branch(_draw(kind, law.parameters if law else (), walker.registers), _CERTAIN)
        walker.registers += 1
        return RandomReal(variable, variable)


def _real_number(value: Any) -> Any:
    return value if type(value) is RandomReal else float(value)


def _scale(value: Any) -> float:
    if not float(value) >= 0:
        raise ValueError("scale < 0")
    return float(value)


@lru_cache(maxsize=256)
def _even(kind: int, count: int) -> tuple[Draw, tuple[float, ...]]:
    return Draw(kind, (count,)), (1 / count,) * count


@lru_cache(maxsize=1024)
def _running_sums(chances: bytes) -> tuple[float, ...]:
    running = np.frombuffer(chances).cumsum()
    return tuple((running / running[-1]).tolist())


@lru_cache(maxsize=4096)
def _whole(
    kind: int | str, parameters: tuple[float, ...], most_ways: int
) -> tuple[Draw, list[float], float] | None:
    """The draw of a whole number, its chances and its tail, unless it has too many ways."""
    least, most = whole_support(kind, parameters)
    if most - least > most_ways:
        return None
    return Draw(kind, parameters, least), *whole_masses(kind, parameters)
