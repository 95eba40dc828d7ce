"""A proof of how far computed gains can be from the true ones, rounding included.

For any h, no policy gains more than the largest r + P h − h among the pairs that it keeps taking,
or less than the smallest. Where gains differ, the chance of reaching each must be bounded too.
"""

import numpy as np

from tabgym.planning.chains.equations import solve_chain
from tabgym.planning.criteria.average.long_run import LongRun
from tabgym.planning.criteria.average.process import Process
from tabgym.planning.precision import EPS
from tabgym.support.aliases import Bools, Floats, Ints

MOST_ROUNDS = 200


def gain_error(choices: Process, long_run: LongRun) -> float:
    """Bound how much more `choices` can gain than was computed, and how much less the policy."""
    return float(np.max([_excess(choices, long_run, 1), _excess(long_run.chain, long_run, -1)]))


def _excess(process: Process, long_run: LongRun, sign: int) -> float:
    """The most by which any policy of `process` beats the gains, with rewards times `sign`."""
    gain, lasting, on_the_way = sign * long_run.gain, process.legal, 0.0
    if not long_run.has_one_gain:
        label, lasting = process.end_components()
        top = np.full(label.max() + 1, -np.inf)
        np.maximum.at(top, label, gain)
        lift = _lift(process, label, process.legal & ~lasting, top[label])
        on_the_way = (top[label] - gain + lift).max()
    advantage, size = long_run.advantage(process)
    residual = (sign * advantage + process.rounding * size)[lasting]
    surplus = (sign * process.reward - (gain * process.duration)[:, None])[lasting]
    # A restart, which takes no time, can follow every step.
    return float(on_the_way + 2 * _least_maximum(residual, surplus))


def _least_maximum(residual: Floats, surplus: Floats) -> float:
    """The largest residual of (1 − ε) h, for the ε that makes it least.

    Far up a long queue the bias is huge and so is its rounding, but a tiny ε outweighs that.
    """
    least, slope = np.maximum(residual.max(), 0), surplus - residual
    for tilt in (EPS, -EPS):
        reached = np.inf
        while abs(tilt) < 1 and least > 0 and (top := (residual + tilt * slope).max()) <= reached:
            least, reached, tilt = min(least, max(top, 0)), top, tilt * 16
    return float(least)


def _lift(process: Process, label: Ints, leaving: Bools, gain: Floats) -> Floats:
    """A small w ≥ 0 such that no pair raises the expected gain + w, or inf if none is found.

    Like `gain`, w is constant on each end component. It is the most that rounding errors can add up
    to on the way between components, which policy iteration finds and each round checks.
    """
    from scipy.sparse import eye_array

    merge = eye_array(label.max() + 1, format="csr")[label]
    pairs = np.flatnonzero(leaving)
    source, p = label[pairs // leaving.shape[1]], process.p[pairs] @ merge
    moves = p.tocoo()
    moving = np.bincount(moves.row, moves.data * (moves.col != source[moves.row]), len(pairs))
    margin = EPS * np.abs(gain).max() * moving

    def most_rise(x: Floats) -> Floats:
        rise, size = process.drift(x)
        return np.asarray((rise + process.rounding * size)[leaving])

    rise, w, chosen = most_rise(gain), np.zeros(merge.shape[1]), np.full(merge.shape[1], -1)
    for _ in range(MOST_ROUNDS):
        slack = rise + most_rise(w[label]) + margin / 2
        if not len(failing := np.flatnonzero(~(slack <= 0))):
            return w[label]
        failing = failing[slack[failing].argsort()[::-1]]
        components, worst = np.unique(source[failing], return_index=True)
        chosen[components] = failing[worst]
        moved = chosen >= 0
        rows = chosen[moved]
        exits = p[rows] @ (~moved).astype(float)
        w[moved] = np.maximum(solve_chain(p[rows][:, moved], exits, (rise + margin)[rows]), 0)
    return np.full(len(label), np.inf)
