"""When two values count as equal, and which of several equally good actions to take."""

from itertools import product
from typing import Any

import numpy as np

from tabgym.compiler import unchecked
from tabgym.mdp.reachability import distances
from tabgym.support.aliases import Array, Bools, Floats, Ints

# Values that differ by less than this share of the terms behind them differ only by rounding.
TIE = 1e-12
# In a table of where each pair last led. A next state is held as that state plus FIRST_STATE.
UNKNOWN, ENDING, FIRST_STATE = range(3)


@unchecked
def is_clear(lead: Any, size: Any) -> Any:
    """Whether one value's `lead` over another is more than rounding, among terms of this size."""
    return lead > TIE * size


def likeliest_actions(probabilities: Floats) -> Bools:
    """Flag the actions that tie for the most probability in each state, if it has any."""
    top = probabilities.max(axis=1, keepdims=True)
    return np.asarray((probabilities == top) & (top > 0))


def arriving_policy(best: Bools, led_to: Array) -> Ints:
    """One of each state's `best` actions: the first, unless only another is known to arrive.

    Without discounting, a step that goes nowhere ties with one that leads to the goal. A policy
    that draws among the ties arrives in the end, but one that always takes the first may never.
    """
    policy: Ints = best.argmax(axis=1)
    if not (best.sum(axis=1) > 1).any():
        return policy
    is_first, is_settled = np.arange(best.shape[1]) == policy[:, None], np.zeros(len(best), bool)
    # An action that has not been tried may be a way out too, but a known one is better.
    for ways_out, allowed in product(([ENDING], [ENDING, UNKNOWN]), (is_first, best)):
        steps = _steps_to(ways_out, is_settled, allowed, led_to)
        arrives = np.isfinite(steps.min(axis=1)) & ~is_settled
        policy[arrives] = steps.argmin(axis=1)[arrives]
        is_settled |= arrives
    return policy


def _steps_to(ways_out: list[int], is_settled: Bools, allowed: Bools, led_to: Array) -> Array:
    """For each allowed pair, the steps that follow it before a way out or a settled state."""
    from scipy.sparse import csr_array

    before, _ = moves = np.nonzero(allowed & (led_to >= FIRST_STATE))
    after = led_to[moves] - FIRST_STATE
    backwards = csr_array((np.ones(len(before)), (after, before)), (len(allowed),) * 2)
    leaves = allowed & np.isin(led_to, ways_out)
    steps = np.where(leaves, 0, np.inf)
    steps[moves] = distances(backwards, is_settled | leaves.any(axis=1))[after] + 1
    return steps
