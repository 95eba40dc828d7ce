"""The probabilities of draws. SciPy's statistics are slow to load, so the commonest do without."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tabgym.derivation.chance import tree

NEGLIGIBLE = 1e-17
# Beyond this, arithmetic on a draw might overflow.
_HUGE = 1e150


class Law(NamedTuple):
    """A distribution of `scipy.stats`, by its name and its parameters there."""

    name: str
    parameters: tuple[float, ...] = ()


@lru_cache(maxsize=256)
def frozen(law: Law) -> Any:
    """SciPy's object for a law. Its parameters must be valid."""
    from scipy import stats

    found = getattr(stats, law.name)(*law.parameters)
    if math.isnan(found.support()[0]):
        raise ValueError(f"a distribution's parameters are out of range: {law.parameters}")
    return found


@lru_cache(maxsize=256)
def support(law: Law) -> tuple[float, float]:
    """The least and greatest values of a continuous law."""
    low, high = np.clip(frozen(law).support(), -_HUGE, _HUGE).tolist()
    return low, high


@np.errstate(all="ignore")
def masses_between(law: Law, edges: list[float]) -> Any:
    """The probability between each edge and the next, with small ones as precise as large ones."""
    below, above = frozen(law).cdf(edges), frozen(law).sf(edges)
    return np.where(below[:-1] < 0.5, np.diff(below), -np.diff(above))


@lru_cache(maxsize=1024)
@np.errstate(all="ignore")
def likely_part(law: Law, low: float, high: float) -> tuple[float, float]:
    """A range without its negligible tails."""
    tail = NEGLIGIBLE * masses_between(law, [low, high])[0]
    least, most = support(law)
    is_open = least == -_HUGE, most == _HUGE
    return (
        max(low, float(frozen(law).ppf(tail))) if is_open[0] else low,
        min(high, float(frozen(law).isf(tail))) if is_open[1] else high,
    )


@lru_cache(maxsize=1024)
@np.errstate(all="ignore")
def moments(law: Law, low: float, high: float) -> tuple[float, float]:
    """The mean and variance of a draw that lies in a range."""
    whole = tuple(map(float, frozen(law).stats()))
    if (low, high) == support(law) or (_HUGE in (-low, high) and not math.isfinite(sum(whole))):
        return whole[0], whole[1]
    # Tanh-sinh quadrature over the quantiles, which crowds its points towards both ends.
    steps = np.linspace(-5, 5, 321)
    left, right = (1 / (1 + np.exp(sign * np.pi * np.sinh(steps))) for sign in (-1, 1))
    mass = masses_between(law, [low, high])[0]
    below, above = frozen(law).cdf(low) + mass * left, frozen(law).sf(high) + mass * right
    values = np.where(below < 0.5, frozen(law).ppf(below), frozen(law).isf(above)).clip(low, high)
    weights = left * right * np.cosh(steps)
    mean = np.average(values, weights=weights)
    return float(mean), float(np.average((values - mean) ** 2, weights=weights))


@lru_cache(maxsize=4096)
def whole_support(kind: int | str, parameters: tuple[float, ...]) -> tuple[int, int]:
    """The bounds of a whole number, outside which the probability is negligible.

    Its kind is one that a replay can draw, or else the name of a law.
    """
    if isinstance(kind, str):
        found = frozen(Law(kind, parameters))
        least, most = found.support()
        reach = 16
        while least + reach < most and reach < 2**22 and found.sf(least + reach) > NEGLIGIBLE:
            reach *= 2
        return int(least), int(min(most, least + reach))
    last = parameters[-1]
    if not (min(parameters) >= 0 and 0 <= last <= (1e18 if kind == tree.POISSON else 1)):
        raise ValueError(f"a distribution's parameters are out of range: {parameters}")
    if kind == tree.GEOMETRIC:
        if last == 0:
            raise ValueError("p <= 0")
        return 1, 1 if last == 1 else math.ceil(math.log(NEGLIGIBLE) / math.log1p(-last))
    mean = math.prod(parameters)
    spread = 10 * math.sqrt(mean) + 30  # By Bernstein's inequality.
    most = parameters[0] if kind == tree.BINOMIAL else math.inf
    return max(0, int(mean - spread)), int(min(most, mean + spread))


@lru_cache(maxsize=4096)
@np.errstate(all="ignore")
def whole_masses(kind: int | str, parameters: tuple[float, ...]) -> tuple[list[float], float]:
    """The probability of each value within the bounds, and of all that are neglected."""
    from scipy import special

    (least, most), last = whole_support(kind, parameters), parameters[-1]
    k = np.arange(least, most + 1)
    if isinstance(kind, str):
        logs, outside = (
            frozen(Law(kind, parameters)).logpmf(k),
            frozen(Law(kind, parameters)).sf(most),
        )
    elif kind == tree.POISSON:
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
