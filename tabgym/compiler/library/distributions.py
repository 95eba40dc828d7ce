"""The methods of NumPy's Generator, as plain Python that is compiled in their place."""

import math
from operator import index
from typing import Any

import numpy as np

from tabgym.compiler.library.draws import (
    binomial_draw,
    half_word_draw,
    integer_draw,
    one_below,
    poisson_draw,
    real_draw,
    uniform_draw,
)
from tabgym.compiler.library.primitives import each, is_number, refuse, require, row


def random(rng: Any, /, size: Any = None) -> Any:
    """Generator.random."""
    return uniform_draw(rng) if size is None else each(uniform_draw, size, rng)


def integers(
    rng: Any, /, low: Any, high: Any = None, size: Any = None, *, endpoint: Any = False
) -> Any:
    """Generator.integers."""
    if high is None:
        low, high = 0, low
    return each(_integer, size, rng, low, high if endpoint else one_below(high))


def _integer(rng: Any, least: int, most: int) -> Any:
    require(least <= most)
    if not 0 <= least < most < 2**31:
        return integer_draw(rng, least, most)
    # The usual case is worth having without a call: Lemire's method, as NumPy does it.
    count = index(most) - index(least) + 1
    product = half_word_draw(rng) * count
    while product & 0xFFFFFFFF < 2**32 % count:
        product = half_word_draw(rng) * count
    return np.int64(index(least) + (product >> 32))


def uniform(rng: Any, /, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    """Generator.uniform."""
    return each(_uniform, size, rng, low, high)


def _uniform(rng: Any, low: float, high: float) -> Any:
    width = float(high) - float(low)
    _require_scale(width)
    return real_draw("uniform", rng, low, width)


def normal(rng: Any, /, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    """Generator.normal."""
    return each(_normal, size, rng, loc, scale)


def standard_normal(rng: Any, /, size: Any = None) -> Any:
    """Generator.standard_normal."""
    return each(_standard_normal, size, rng)


def _normal(rng: Any, loc: float, scale: float) -> Any:
    _require_scale(scale)
    return real_draw("normal", rng, loc, scale)


def _standard_normal(rng: Any) -> Any:
    return real_draw("standard_normal", rng)


def exponential(rng: Any, /, scale: Any = 1.0, size: Any = None) -> Any:
    """Generator.exponential."""
    return each(_exponential, size, rng, scale)


def _exponential(rng: Any, scale: float) -> Any:
    _require_scale(scale)
    return real_draw("exponential", rng, scale)


def gamma(rng: Any, /, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    """Generator.gamma."""
    return each(_gamma, size, rng, shape, scale)


def standard_gamma(rng: Any, /, shape: Any, size: Any = None) -> Any:
    """Generator.standard_gamma."""
    return each(_gamma, size, rng, shape, 1.0)


def _gamma(rng: Any, shape: float, scale: float) -> Any:
    _require_scale(shape)
    _require_scale(scale)
    return real_draw("gamma", rng, shape, scale)


def beta(rng: Any, /, a: Any, b: Any, size: Any = None) -> Any:
    """Generator.beta."""
    return each(_beta, size, rng, a, b)


def _beta(rng: Any, a: float, b: float) -> Any:
    require(0 < a < math.inf and 0 < b < math.inf)
    return real_draw("beta", rng, a, b)


def binomial(rng: Any, /, n: Any, p: Any, size: Any = None) -> Any:
    """Generator.binomial."""
    return each(_binomial, size, rng, n, p)


def _binomial(rng: Any, n: int, p: float) -> Any:
    require(n >= 0 and 0 <= p <= 1)
    return binomial_draw(rng, n, p)


def poisson(rng: Any, /, lam: Any = 1.0, size: Any = None) -> Any:
    """Generator.poisson."""
    return each(_poisson, size, rng, lam)


def _poisson(rng: Any, mean: float) -> Any:
    require(0 <= float(mean) < 1e18)
    return poisson_draw(rng, mean)


def _require_scale(scale: float) -> None:
    """NumPy refuses -0.0 too."""
    require(math.copysign(1.0, scale) > 0 and math.isfinite(scale))


def dirichlet(rng: Any, /, alpha: Any) -> Any:
    """Gamma draws scaled to sum to 1 or, where all of those might be 0, pieces of a stick."""
    weights = row(alpha) * 1.0
    require(weights.min() >= 0 and 0 < weights.max() < math.inf)
    if weights.max() < 0.1:
        return _broken_stick(rng, weights)
    shares, total = gamma(rng, weights), 0.0
    for share in shares:
        total += share
    return shares * (1.0 / total)


def _broken_stick(rng: Any, weights: Any) -> Any:
    shares, from_here, left = np.zeros(len(weights)), weights[::-1].cumsum()[::-1], 1.0
    for place in range(len(weights) - 1):
        fraction = real_draw("beta", rng, weights[place], from_here[place + 1])
        shares[place] = left * fraction
        left *= 1.0 - fraction
        if from_here[place + 1] == 0:
            break
    shares[-1] = left
    return shares


def choice(rng: Any, /, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    """Generator.choice, with replacement only."""
    if not replace:
        refuse("choice without replacement is not compiled")
    count = a if is_number(a) else len(row(a))
    require(count > 0)
    if p is None:
        places = integers(rng, count, size=size)
    else:
        require(len(row(p)) == count)
        places = each(_place_of, size, _running_chances(row(p)), random(rng, size))
    if is_number(a):
        return int(places) if size is None else places
    return row(a)[places]


def _running_chances(chances: Any) -> Any:
    running = (chances * 1.0).cumsum()
    # NumPy allows a sum that is out by 1.49e-8, and adds up more carefully than this.
    require(chances.min() >= 0 and abs(running[-1] - 1) < 1e-8)
    return running / running[-1]


def _place_of(running: Any, uniform: float) -> int:
    place = 0
    for reached in running:
        place += bool(reached <= uniform)
    return place


METHODS = {
    port.__name__: port
    for port in (
        *(random, integers, uniform, normal, standard_normal, exponential, gamma),
        *(standard_gamma, beta, binomial, poisson, dirichlet, choice),
    )
}
