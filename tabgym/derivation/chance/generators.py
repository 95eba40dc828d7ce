"""Generators whose draws take every branch. NumPy's draw in the order that NumPy does."""

import inspect
import math
import random
from collections.abc import Callable
from operator import index
from typing import Any

import numpy as np

from tabgym.derivation.chance import tree
from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.chance.source import DrawStream
from tabgym.derivation.users_line import users_line
from tabgym.errors import NoModelError

_WHOLE = (int, np.int64)
_ARRAYS = (np.ndarray, list, tuple)


def _each(draw: Callable[..., Any], size: Any, dtype: Any, *parameters: Any) -> Any:
    """One draw, or an array of them if there is a size or a parameter is an array."""
    if size is None and not any(issubclass(type(x), _ARRAYS) for x in parameters):
        return draw(*parameters)
    shape = np.broadcast_shapes(*map(np.shape, parameters)) if size is None else size
    results = np.empty(shape, dtype)
    columns = [np.broadcast_to(x, results.shape).ravel().tolist() for x in parameters]
    for place in range(results.size):
        results.flat[place] = draw(*(column[place] for column in columns))
    return results[()] if size is None else results


class _Copied(Opaque):
    """A copy of a generator would repeat its draws, where a model takes each to be fresh."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise NoModelError(
            f"{users_line()} draws from a copy of a generator, which repeats the numbers of the "
            "original; give the copy the original generator"
        )

    def __reduce__(self) -> str:
        return "_COPIED"


_COPIED = _Copied()


class StandIn(Opaque):
    """The base of the stand-ins."""

    _source: DrawStream

    def __deepcopy__(self, _: Any = None) -> _Copied:
        return _COPIED

    __copy__ = __deepcopy__

    def __repr__(self) -> str:
        return f"<stream {self._source.stream} of random draws>"

    __str__ = __repr__


class _NumPyMethods(StandIn):
    """What a Generator and a RandomState have in common."""

    def random(self, size: Any = None, dtype: Any = float) -> Any:
        if dtype is not float and np.dtype(dtype) != float:
            self._source.unknown(f"random with dtype {np.dtype(dtype)}")
        return self._source.random() if size is None else _each(self._source.random, size, object)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return _each(self._source.uniform, size, object, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return _each(self._source.normal, size, object, loc, scale)

    def standard_normal(self, size: Any = None) -> Any:
        return self.normal(size=size)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return _each(self._source.exponential, size, object, scale)

    def standard_exponential(self, size: Any = None) -> Any:
        return self.exponential(size=size)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return _each(self._source.gamma, size, object, shape, scale)

    def standard_gamma(self, shape: Any, size: Any = None) -> Any:
        return self.gamma(shape, size=size)

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        return _each(self._source.beta, size, object, a, b)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return _each(self._source.binomial, size, np.int64, n, p)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        if size is None and type(lam) in (int, float):
            return self._source.count(tree.POISSON, lam)
        return self._counts(tree.POISSON, size, lam)

    def geometric(self, p: Any, size: Any = None) -> Any:
        return self._counts(tree.GEOMETRIC, size, p)

    def negative_binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return self._counts("nbinom", size, n, p)

    def hypergeometric(self, ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
        def draw(good: int, bad: int, taken: int) -> int:
            return self._source.count("hypergeom", good + bad, good, taken) if good + bad else 0

        return _each(draw, size, np.int64, ngood, nbad, nsample)

    def logseries(self, p: Any, size: Any = None) -> Any:
        return self._counts("logser", size, p)

    def zipf(self, a: Any, size: Any = None) -> Any:
        return self._counts("zipf", size, a)

    def _counts(self, kind: int | str, size: Any, *parameters: Any) -> Any:
        return _each(
            lambda *x: self._source.count(kind, *map(float, x)), size, np.int64, *parameters
        )

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        if size is not None or np.ndim(n) or np.ndim(pvals) != 1:
            self._source.unknown("multinomial of many rows")
        counts, left, rest = np.zeros(len(pvals), np.int64), index(n), 1.0
        for place, chance in enumerate(map(float, pvals[:-1])):
            counts[place] = self._source.binomial(left, min(chance / rest, 1.0))
            left, rest = left - int(counts[place]), rest - chance
            if left == 0:
                break
        counts[-1] = left
        return counts

    def shuffle(self, x: Any, axis: int = 0) -> None:
        self._source.shuffle(np.swapaxes(x, 0, axis) if axis else x)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        items = np.arange(x) if isinstance(x, int | np.integer) else np.array(x)
        self.shuffle(items, axis)
        return items

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        items = np.asarray(a)
        count = index(items.item()) if items.ndim == 0 else items.shape[axis]
        chances = None if p is None else _checked_chances(p, count)
        if not replace:
            wanted = 1 if size is None else int(np.prod(size))
            found = self._distinct(count, wanted, chances, shuffle)
            places = found[0] if size is None else np.array(found, np.int64).reshape(size)
        elif chances is None:
            places = _each(lambda: self._source.below(count), size, np.int64)
        else:
            places = _each(lambda: self._source.weighted(chances), size, np.int64)
        return places if items.ndim == 0 else items.take(places, axis)

    def _distinct(self, count: int, wanted: int, chances: Any, shuffle: bool) -> list[int]:
        if wanted > (count if chances is None else np.count_nonzero(chances)):
            raise ValueError(f"there are not {wanted} different items to choose from")
        found: list[int] = []
        if chances is not None:
            while len(found) < wanted:
                chances[found] = 0
                new = [self._source.weighted(chances) for _ in range(wanted - len(found))]
                found += dict.fromkeys(new)
            return found
        for last in range(count - wanted, count):  # Floyd's algorithm.
            drawn = self._source.below(last + 1)
            found.append(last if drawn in found else drawn)
        if shuffle:
            self._source.shuffle(found, tree.INTEGER)
        return found

    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool) -> Any:
        if size is None and dtype is np.int64 and type(low) in _WHOLE:
            if high is None:
                return dtype(self._source.below(int(low) + endpoint))
            if type(high) in _WHOLE:
                return dtype(low + self._source.below(int(high - low) + endpoint))

        def draw(least: Any, bound: Any) -> int:
            return int(least) + self._source.below(int(bound) - int(least) + endpoint)

        kind = np.dtype(dtype)
        if kind.itemsize < 4:
            self._source.walk.cannot_replay(f"integers are drawn as {kind}")
        drawn = _each(draw, size, kind, *((0, low) if high is None else (low, high)))
        if type(drawn) is np.ndarray:
            return drawn
        return dtype(drawn) if dtype in (int, bool) else kind.type(drawn)


# NumPy's other continuous draws. Each function takes NumPy's parameters, and gives SciPy's law.
_LAWS: dict[str, Callable[..., tuple[Any, ...]]] = {
    "chisquare": lambda df: ("chi2", df),
    "f": lambda dfnum, dfden: ("f", dfnum, dfden),
    "gumbel": lambda loc=0.0, scale=1.0: ("gumbel_r", loc, scale),
    "laplace": lambda loc=0.0, scale=1.0: ("laplace", loc, scale),
    "logistic": lambda loc=0.0, scale=1.0: ("logistic", loc, scale),
    "lognormal": lambda mean=0.0, sigma=1.0: ("lognorm", sigma, 0, math.exp(mean)),
    "noncentral_chisquare": lambda df, nonc: ("ncx2", df, nonc),
    "noncentral_f": lambda dfnum, dfden, nonc: ("ncf", dfnum, dfden, nonc),
    "pareto": lambda a: ("lomax", a),
    "power": lambda a: ("powerlaw", a),
    "rayleigh": lambda scale=1.0: ("rayleigh", 0, scale),
    "standard_cauchy": lambda: ("cauchy",),
    "standard_t": lambda df: ("t", df),
    "triangular": lambda left, mode, right: (
        "triang",
        (mode - left) / (right - left),
        left,
        right - left,
    ),
    "wald": lambda mean, scale: ("invgauss", mean / scale, 0, scale),
    "weibull": lambda a: ("weibull_min", a),
}


def _drawing(law_of: Callable[..., tuple[Any, ...]]) -> Callable[..., Any]:
    signature = inspect.signature(law_of)
    count = len(signature.parameters)

    def method(self: StandIn, *given: Any, size: Any = None, **named: Any) -> Any:
        parameters = signature.bind(*given[:count], **named)
        parameters.apply_defaults()
        size = given[count] if len(given) > count else size
        return _each(lambda *x: self._source.real(*law_of(*x)), size, object, *parameters.args)

    return method


for _name, _law_of in _LAWS.items():
    setattr(_NumPyMethods, _name, _drawing(_law_of))


def _checked_chances(p: Any, count: int) -> Any:
    chances = np.array(p, float)
    tolerance = math.sqrt(np.finfo(np.float32 if np.asarray(p).dtype == "f4" else float).eps)
    if chances.shape != (count,):
        raise ValueError("a and p must have same size")
    if not (chances.min() >= 0 and abs(chances.sum() - 1) <= tolerance):
        raise ValueError("Probabilities must be non-negative and sum to 1")
    return chances


def _refusing_the_rest(cls: Any) -> Any:
    """Make every public method of the real generator that has no stand-in refuse."""

    def refusal(name: str, is_method: bool) -> Any:
        def refuse(self: StandIn, *_: Any, **__: Any) -> None:
            self._source.unknown(name)

        return refuse if is_method else property(refuse)

    real = cls.__bases__[-1]
    for name in dir(real):
        if not name.startswith("_") and not any(name in vars(c) for c in (cls, cls.__bases__[0])):
            setattr(cls, name, refusal(name, callable(getattr(real, name))))
    return cls


@_refusing_the_rest
class BranchingGenerator(_NumPyMethods, np.random.Generator):  # type: ignore[misc]
    """Stands in for a `np.random.Generator`."""

    def __init__(self, source: DrawStream) -> None:
        np.random.Generator.__init__(self, np.random.PCG64(0))
        self._source = source

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        return self._integers(low, high, size, dtype, endpoint)

    def multivariate_hypergeometric(self, colors: Any, nsample: int) -> Any:  # type: ignore[override]
        counts, others = np.zeros(len(colors), np.int64), sum(colors)
        for place, count in enumerate(colors):
            others -= count
            counts[place] = self.hypergeometric(count, others, nsample - counts.sum())
        return counts


@_refusing_the_rest
class BranchingRandomState(_NumPyMethods, np.random.RandomState):
    """Stands in for a `np.random.RandomState`, and for the functions of `np.random`."""

    def __init__(self, source: DrawStream) -> None:
        np.random.RandomState.__init__(self, np.random.PCG64(0))
        self._source = source

    def seed(self, seed: Any = None) -> None:
        if seed is not None:
            self._source.unknown("seed, given a number each time,")

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self._integers(low, high, size, dtype, False)

    def rand(self, *shape: int) -> Any:
        return self.random(shape or None)

    def randn(self, *shape: int) -> Any:
        return self.normal(size=shape or None)

    def random_sample(self, size: Any = None) -> Any:
        return self.random(size)


class BranchingRandom(StandIn, random.Random):
    """Stands in for a `random.Random`, whose other methods are built on these."""

    def __new__(cls, _: DrawStream) -> "BranchingRandom":
        return super().__new__(cls)

    def __init__(self, source: DrawStream) -> None:
        self._source = source

    def seed(self, a: Any = None, version: int = 2) -> None:
        if a is not None:
            self._source.unknown("seed, given a number each time,")

    def random(self) -> Any:
        return self._source.random()

    def _randbelow(self, n: int) -> int:
        return self._source.below(n)

    def getrandbits(self, k: int, /) -> int:
        return self._source.below(2**k)

    def shuffle(self, x: Any) -> None:
        self._source.shuffle(x)

    def sample(self, population: Any, k: int, *, counts: Any = None) -> list[Any]:
        pool = population
        if counts is not None:
            pool = [x for x, count in zip(population, counts, strict=True) for _ in range(count)]
        if not 0 <= k <= len(pool):
            raise ValueError(f"a sample of {k} cannot be taken from {len(pool)} items")
        self._source.walker().require_few(math.perm(len(pool), min(k, 20)))
        left = list(pool)
        return [left.pop(self._source.below(len(left))) for _ in range(k)]

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> Any:
        return self._source.normal(mu, abs(sigma))

    normalvariate = gauss

    def expovariate(self, lambd: float = 1.0) -> Any:
        return self._source.exponential(1.0) / lambd

    def gammavariate(self, alpha: float, beta: float) -> Any:
        return self._source.gamma(alpha, beta)

    def betavariate(self, alpha: float, beta: float) -> Any:
        return self._source.beta(alpha, beta)

    def lognormvariate(self, mu: float, sigma: float) -> Any:
        return self._source.real(*_LAWS["lognormal"](mu, sigma))

    def paretovariate(self, alpha: float) -> Any:
        return self._source.real("pareto", alpha)

    def weibullvariate(self, alpha: float, beta: float) -> Any:
        return self._source.real("weibull_min", beta, 0, alpha)

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> Any:
        peak = (low + high) / 2 if mode is None else mode
        return self._source.real(*_LAWS["triangular"](min(low, high), peak, max(low, high)))

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        return self._source.binomial(n, p)

    def getstate(self) -> Any:
        self._source.unknown("getstate")

    def setstate(self, state: Any) -> None:
        self._source.unknown("setstate")
