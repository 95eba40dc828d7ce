"""How far a chosen policy's true value may lie from its estimate.

To first order, the error is the sum over pairs of the pair's discounted number of uses times the
error in its mean of r + γ v(s′). Each allowance here is a part of that sum.
"""

import numpy as np

from tabgym.advice.choosing import improve
from tabgym.advice.evidence import Evidence
from tabgym.advice.valuing import Valuation
from tabgym.support.aliases import Floats, Ints

NORMAL_QUANTILE = 1.96
# Each pair is given this much of a row with the worst outcome logged, and of one with the best.
IMAGINED_ROWS = 0.2
# Luck is measured with this many draws of noise, or with one past this many states.
REDRAWS, MANY_STATES = 5, 1000


def estimate(
    evidence: Evidence, payoff: Floats, policy: Ints, advised: Valuation
) -> tuple[float, tuple[float, float]]:
    """Return the policy's value, less what luck in choosing it added, and a 95% interval."""
    starts, rows, spread = evidence.starts, evidence.counts.clip(1), advised.spread
    visits = advised.equations.solve(starts / starts.sum(), transposed=True)
    uses = visits[:, None] * advised.table
    variance = spread.squares / (rows - 1).clip(1) / rows
    start_variance = starts @ (advised.v - advised.value) ** 2 / max(starts.sum() - 1, 1)
    sampling = (uses**2 * variance).sum() + start_variance / starts.sum()
    leaves = evidence.gamma * (uses * evidence.leaving).sum()

    def margin(extreme: float, bound: float) -> float:
        """One side of the interval, from that side's extreme outcome and most extreme value."""
        one_row = uses * np.abs(extreme - spread.mean) / rows
        # Imagined rows have gamma-distributed weights, with these first three cumulants.
        mean, second, third = (IMAGINED_ROWS * (one_row**k).sum() for k in (1, 2, 3))
        second, third = second + sampling, 2 * third
        # The Cornish–Fisher term lengthens the tail where a few rare events decide the value.
        skew = (NORMAL_QUANTILE**2 - 1) / 6 * third / second if second else 0.0
        outside = leaves * abs(bound - advised.beyond)
        return float(mean + NORMAL_QUANTILE * np.sqrt(second) + skew + outside)

    least, most = _possible_values(evidence)
    luck = _luck(evidence, payoff, policy, np.sqrt(variance), spread.headroom)
    # Redrawing adds noise to noise, which can understate the luck by a factor of up to √2.
    low = advised.value - np.sqrt(2) * luck - margin(spread.worst, least)
    high = advised.value + margin(spread.best, most)
    value, low, high = np.clip([advised.value - luck, low, high], least, most).tolist()
    return value, (low, high)


def _luck(
    evidence: Evidence, payoff: Floats, policy: Ints, errors: Floats, headroom: Floats
) -> float:
    """How much choosing overrates a policy: add noise, choose again, and total the noise chosen."""
    rng, gains = np.random.default_rng(0), []
    # Draws are dealt by each pair's figures, so that what the pairs are called makes no difference.
    figures = np.reshape([errors, payoff, evidence.counts], (3, -1)).round(9)
    turn = np.lexsort(figures).argsort().reshape(errors.shape)
    # The noise of many states averages out within one draw.
    for _ in range(REDRAWS if len(policy) <= MANY_STATES else 1):
        # No resample of a pair's rows could beat the best of them.
        noise = (errors * rng.standard_normal(errors.size)[turn]).clip(-headroom, headroom)
        # Opposite draws cancel exactly wherever the choice is not in doubt.
        for signed in (noise, -noise):
            chosen, equations = improve(evidence, payoff + signed, policy)
            gain = equations.solve(signed[np.arange(len(chosen)), chosen])
            gains.append(np.average(gain, weights=evidence.starts))
    # The median ignores the odd draw that makes a pair with a few wild rows look splendid.
    return max(float(np.median(np.reshape(gains, (-1, 2)).mean(axis=1))), 0.0)


def _possible_values(evidence: Evidence) -> tuple[float, float]:
    """The least and the most that the logged rewards could add up to."""
    worst, best = evidence.reward_range
    least, most = worst / (1 - evidence.gamma), best / (1 - evidence.gamma)
    return (min(least, worst), max(most, best)) if evidence.ending.any() else (least, most)
