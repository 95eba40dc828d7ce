"""Binary features for the linear agents (Sutton & Barto, §9.3 and §9.5.4)."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from tabgym.compiler import Compilable
from tabgym.compiler.direct.calling import Direct
from tabgym.spaces.continuous import UNBOUNDED
from tabgym.spaces.description import ARRAY_SPACES, bounds
from tabgym.support import checks
from tabgym.support.aliases import Floats, Ints, Space

__all__ = ["StateAggregation", "TileCoding"]

MAX_FEATURES = 10_000_000
USUAL_TILES, USUAL_TILING_SIZE = 8, 20_000


class TileCoding(Compilable):
    """Several grids over a space, each shifted a little. The tiles that hold a point are active.

    Successive grids are shifted by 1, 3, 5, … units along successive dimensions, as Sutton & Barto
    advise (§9.5.4). A dimension without finite bounds is squeezed by x / (1 + |x|), which suits
    values of about 1. A value beyond the bounds counts as the nearest one within them.

    Args:
        space: A Box or a discrete space, or a Tuple or Dict of them.
        tilings: The number of grids.
        tiles: How many tiles span each dimension: one number, or one for each. The default is 8, or
            fewer if there are more than four dimensions.
        low: Lower bounds to use in place of the space's: one number, or one for each dimension.
        high: Upper bounds, in the same way.

    Attributes:
        size: The number of features.
    """

    def __init__(
        self,
        space: Space,
        tilings: int = 8,
        tiles: int | Sequence[int] | None = None,
        *,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
    ) -> None:
        self.tilings = checks.integer("tilings", tilings, 1, 1024)
        self._set_bounds(space, low, high)
        dimensions = len(self.start)
        if tiles is None:
            tiles = max(1, min(USUAL_TILES, int(USUAL_TILING_SIZE ** (1 / dimensions)) - 1))
        counts = [checks.integer("tiles", n, 1) for n in _each("tiles", tiles, dimensions).tolist()]
        # A shifted grid needs one more tile to cover the space.
        widths = [count + (tilings > 1) for count in counts]
        self.size = self.tilings * math.prod(widths)
        if self.size > MAX_FEATURES:
            raise ValueError(
                f"tiling {dimensions} dimensions so finely needs more than {MAX_FEATURES:,} "
                "features, which is the limit: use fewer tiles, tilings or dimensions"
            )
        grids = np.arange(self.tilings)
        self.tiles, self.last_tile = np.array(counts), np.array(widths) - 1
        self.shifts = np.outer(grids, 2 * np.arange(dimensions) + 1) % tilings / tilings
        self.strides = np.array([math.prod(widths[i + 1 :]) for i in range(dimensions)])
        self.firsts = grids * math.prod(widths)

    def active(self, obs: Any) -> Ints:
        """Return the indices of the features that are 1 for an observation, one for each tiling."""
        point, found = self._point(obs), np.empty(self.tilings, np.int64)
        _finding_tiles(len(point)).run(self, point, found)
        return found

    def _point(self, obs: Any) -> Floats:
        point = _coordinates(obs)
        if len(point) != len(self.start) or not all(map(math.isfinite, point.tolist())):
            raise ValueError(f"these features need {len(self.start)} finite numbers, not {obs!r}")
        return point

    def _find_tiles(self, point: Floats, found: Ints) -> None:
        share = (self._squeezed(point) - self.start) / self.span
        position = np.minimum(np.maximum(share, 0), 1) * self.tiles + self.shifts
        tile = np.minimum(position.astype(np.int64), self.last_tile)
        found[:] = self.firsts + tile @ self.strides

    def _set_bounds(self, space: Space, low: Any, high: Any) -> None:
        least, most = _extent(space)
        least = least if low is None else _each("low", low, len(least)).astype(float)
        most = most if high is None else _each("high", high, len(most)).astype(float)
        if not (least <= most).all():
            raise ValueError(f"low must not be above high, as {least} is above {most}")
        has_low, has_high = least > -UNBOUNDED, most < UNBOUNDED
        self.origin = np.where(has_low, least, np.where(has_high, most, 0))
        self.is_open = ~(has_low & has_high)
        self.start = self._squeezed(np.maximum(least, -UNBOUNDED))
        span = self._squeezed(np.minimum(most, UNBOUNDED)) - self.start
        self.span = np.where(span > 0, span, 1)

    def _squeezed(self, point: Floats) -> Floats:
        offset = point - self.origin
        squeezed: Floats = offset / (1 + self.is_open * np.abs(offset))
        return squeezed


class StateAggregation(TileCoding):
    """One grid, so that neighbouring states share a value (Sutton & Barto, §9.3).

    Args:
        space: A Box or a discrete space, or a Tuple or Dict of them.
        groups: How many equal groups span each dimension: one number, or one for each.
        low: Lower bounds to use in place of the space's: one number, or one for each dimension.
        high: Upper bounds, in the same way.
    """

    def __init__(
        self,
        space: Space,
        groups: int | Sequence[int] = 10,
        *,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
    ) -> None:
        for count in np.ravel(groups).tolist():
            checks.integer("groups", count, 1)
        super().__init__(space, 1, groups, low=low, high=high)


@cache
def _finding_tiles(dimensions: int) -> Direct:
    """One serves every coding of so many dimensions, which is all that machine code builds in."""
    return Direct(TileCoding._find_tiles, TileCoding)


def _each(name: str, given: Any, dimensions: int) -> Any:
    values = np.ravel(given)
    if len(values) not in (1, dimensions):
        raise ValueError(f"{name} takes one number or {dimensions}, not {given!r}")
    return np.resize(values, dimensions)


def _by_key(parts: Mapping[Any, Any]) -> list[Any]:
    return [parts[key] for key in sorted(parts, key=str)]


def _coordinates(obs: Any) -> Floats:
    if type(obs) is np.ndarray:
        return obs.astype(float).ravel()
    if isinstance(obs, Mapping):
        obs = _by_key(obs)
    if isinstance(obs, (tuple, list)):
        return np.concatenate([_coordinates(part) for part in obs])
    return np.asarray(obs, float).ravel()


def _extent(space: Any) -> tuple[Floats, Floats]:
    """The bounds of each coordinate. A whole number stands in the middle of a unit interval."""
    if isinstance(space, (spaces.Tuple, spaces.Dict)):
        parts = _by_key(space.spaces) if isinstance(space, spaces.Dict) else space.spaces
        lows, highs = zip(*map(_extent, parts), strict=True)
        return np.concatenate(lows), np.concatenate(highs)
    if isinstance(space, spaces.Discrete):
        return np.array([space.start - 0.5]), np.array([space.start - 0.5 + space.n])
    if not isinstance(space, ARRAY_SPACES):
        raise TypeError(f"expected a space of numbers such as env.observation_space, not {space!r}")
    low, high = bounds(space)
    margin = 0.0 if low.dtype.kind == "f" else 0.5
    return _coordinates(low) - margin, _coordinates(high) + margin
