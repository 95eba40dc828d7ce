"""Single draws that take every branch, from which the stand-ins for generators are built."""

import math
from collections.abc import Callable
from functools import lru_cache
from operator import index
from typing import Any, NoReturn

import numpy as np

from tabgym.derivation.chance import tree
from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.chance.paths import NEGLIGIBLE, PathSearch
from tabgym.derivation.chance.real_numbers import RandomReal, Variable
from tabgym.derivation.chance.tree import Draw
from tabgym.derivation.users_line import users_line
from tabgym.errors import NoModelError

_CERTAIN = (1.0,)
# Finding a draw is quicker than making one, and the same object is quick to compare.
_draw = lru_cache(maxsize=1024)(Draw)


class DrawStream(Opaque):
    """One stream of draws.

    Args:
        current: Gives the search under way.
        stream: Its number, which is negative for a global generator.
        why_not: Why a replay cannot make this stream's draws, if it cannot.

    Attributes:
        first_line: Where the environment first drew from it.
    """

    def __init__(
        self, current: Callable[[], PathSearch | None], stream: int, why_not: str | None
    ) -> None:
        self.current, self.stream, self.why_not = current, stream, why_not
        self.first_line: str | None = None

    def search(self) -> PathSearch:
        """The search under way, which notes that this stream was drawn from."""
        search = self.current()
        if search is None:
            raise NoModelError(f"a random draw is made outside reset and step, at {users_line()}")
        if self.stream not in search.tree.streams:
            search.tree.streams.add(self.stream)
            self.first_line = self.first_line or users_line()
            if self.why_not is not None:
                search.tree.why_not = search.tree.why_not or f"{self.why_not}, at {self.first_line}"
        return search

    def unknown(self, name: str) -> NoReturn:
        """Refuse a method that has no stand-in."""
        self.search().refuse(f"the random generator's {name} cannot be followed exactly")

    def below(self, count: int, kind: int = tree.INTEGER) -> int:
        """A whole number from 0 up to `count`."""
        search = self.search()
        if count <= 0:
            raise ValueError("there is nothing to draw from: low >= high")
        if count == 1:
            return 0
        search.require_few(count)
        return search.branch(_draw(kind, (count,)), _even(count))

    def shuffle(self, items: Any, kind: int = tree.MASKED) -> None:
        """Shuffle a sequence in place, from its end, as NumPy and Python do."""
        self.search().require_few(math.factorial(min(len(items), 20)))
        for i in range(len(items) - 1, 0, -1):
            j = self.below(i + 1, kind)
            if isinstance(items, np.ndarray):
                items[[i, j]] = items[[j, i]]
            else:
                items[i], items[j] = items[j], items[i]

    def weighted(self, chances: Any) -> int:
        """An index, by where a uniform draw falls among the running sums."""
        running = np.cumsum(chances, dtype=float)
        return self.random().variable.count_reached((running / running[-1]).tolist())

    def count(self, kind: int, *parameters: Any) -> int:
        """A binomial, Poisson or geometric draw."""
        search, numbers = self.search(), tuple(map(float, parameters))
        least, most = _support(kind, numbers)
        search.require_few(most - least)
        return least + search.branch(Draw(kind, numbers, least), *_masses(kind, numbers))

    def binomial(self, n: Any, p: Any) -> int:
        """The number of successes in n trials."""
        return self.count(tree.BINOMIAL, index(n), p)

    def random(self) -> RandomReal:
        """A uniform number from 0 up to 1."""
        return self._real(tree.RANDOM, (), None)

    def uniform(self, low: Any, high: Any) -> Any:
        """A uniform number from `low` up to `high`."""
        low, high = _real_number(low), _real_number(high)
        return self.random() if (low, high) == (0, 1) else self.random().moved(low, high - low)

    def normal(self, mean: Any, sd: Any) -> Any:
        """A Gaussian number."""
        mean, sd = _real_number(mean), _scale(sd)
        noise = self._real(tree.NORMAL, (), (0.0, 1.0))
        return noise.moved(mean, sd) if sd else mean

    def exponential(self, scale: Any) -> Any:
        """An exponential number with this mean."""
        return _scale(scale) * self._real(tree.EXPONENTIAL, (), (1.0, 1.0))

    def gamma(self, shape: Any, scale: Any) -> Any:
        """A number from the gamma distribution."""
        shape = _scale(shape)
        return _scale(scale) * self._real(tree.GAMMA, (shape,), (shape, shape))

    def beta(self, a: Any, b: Any) -> Any:
        """A number from the beta distribution."""
        a, b = float(a), float(b)
        if not (a > 0 and b > 0):
            raise ValueError("a and b must be positive")
        return self._real(tree.BETA, (a, b), (a / (a + b), a * b / (a + b) ** 2 / (a + b + 1)))

    def _real(
        self, kind: int, parameters: tuple[float, ...], moments: tuple[float, float] | None
    ) -> RandomReal:
        search = self.search()
        variable = Variable(search, moments)
        search.branch(_draw(kind, parameters, search.registers), _CERTAIN)
        search.registers += 1
        return RandomReal(variable, variable)


def _real_number(value: Any) -> Any:
    return value if type(value) is RandomReal else float(value)


def _scale(value: Any) -> float:
    if not float(value) >= 0:
        raise ValueError("scale < 0")
    return float(value)


@lru_cache(maxsize=64)
def _even(count: int) -> tuple[float, ...]:
    return (1 / count,) * count


@lru_cache(maxsize=4096)
def _support(kind: int, parameters: tuple[float, ...]) -> tuple[int, int]:
    """Bounds outside which the probability is negligible."""
    last = parameters[-1]
    if not (min(parameters) >= 0 and 0 <= last <= (1e18 if kind == tree.POISSON else 1)):
        raise ValueError(f"a distribution's parameters are out of range: {parameters}")
    if kind == tree.GEOMETRIC:
        if last == 0:
            raise ValueError("p <= 0")
        return 1, 1 if last == 1 else math.ceil(math.log(NEGLIGIBLE) / math.log1p(-last))
    mean = math.prod(parameters)
    reach = 10 * math.sqrt(mean) + 30  # By Bernstein's inequality.
    most = parameters[0] if kind == tree.BINOMIAL else math.inf
    return max(0, int(mean - reach)), int(min(most, mean + reach))


@lru_cache(maxsize=4096)
def _masses(kind: int, parameters: tuple[float, ...]) -> tuple[list[float], float]:
    """The probability of each value within the bounds, and of all that are neglected."""
    # Not scipy.stats, which is slow to load and draws random numbers while it does.
    from scipy import special

    (least, most), last = _support(kind, parameters), parameters[-1]
    k = np.arange(least, most + 1)
    if kind == tree.POISSON:
        logs = special.xlogy(k, last) - special.gammaln(k + 1) - last
        outside = special.pdtrc(most, last) + (least and special.pdtr(least - 1, last))
    elif kind == tree.BINOMIAL:
        n = int(parameters[0])
        ways = -math.log1p(n) - special.betaln(n - k + 1, k + 1)
        logs = ways + special.xlogy(k, last) + special.xlog1py(n - k, -last)
        outside = special.bdtrc(most, n, last) + (least and special.bdtr(least - 1, n, last))
    else:
        logs, outside = special.xlog1py(k - 1, -last) + math.log(last), (1 - last) ** most
    masses = np.exp(logs)
    rare = masses < NEGLIGIBLE
    tail = float(outside + masses[rare].sum())
    masses[rare] = 0.0
    return (masses * ((1 - tail) / masses.sum())).tolist(), tail
