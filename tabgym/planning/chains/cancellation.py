"""Recovering a policy's values where gains and losses cancel over very long episodes.

Shaped rewards do this: a lost agent gains and loses 10¹⁶ to end with 1, and rounding swamps it.
"""

import numpy as np

from tabgym.errors import ConvergenceError
from tabgym.mdp import MDP
from tabgym.planning.chains.equations import Equations
from tabgym.planning.chains.residual import precise_advantages
from tabgym.planning.precision import plus_product
from tabgym.support.aliases import Bools, Floats

# Gains and losses of up to this many times their total leave it enough digits.
HARMLESS = 1e4
# The error of a solution, as a share of what it would be if all its rewards had one sign.
SOLVING_ERROR = 1e-15
# The most error accepted, as a share of the value or of a typical reward.
ACCEPTED = 1e-7
MOST_ROUNDS = 10


def without_cancellation(
    mdp: MDP, table: Floats, gamma: float, equations: Equations, states: Bools, v: Floats
) -> Floats:
    """Refine `v[states]`, which solve `equations`, if cancellation has cost them digits.

    Raises:
        ConvergenceError: If the digits cannot be won back.
    """
    pair, chance, _, reward, _ = mdp.outcomes
    x = v[states]
    episodes_are_short = equations.exits.min() * HARMLESS >= 1
    if episodes_are_short or not mdp.has_mixed_signs:
        return x
    weights = table.ravel()[pair] * chance

    def total(amounts: Floats | Bools) -> Floats:
        """The values if each outcome paid its entry of `amounts`."""
        per_step = np.bincount(pair // mdp.n_actions, weights * amounts, mdp.n_states)
        return equations.solve(np.asarray(per_step[states], float))

    cancelled = np.minimum(total(np.maximum(reward, 0)), total(np.maximum(-reward, 0)))
    suspect = (cancelled / HARMLESS > np.abs(x)) | np.isinf(cancelled)
    if not suspect.any():
        return x
    with np.errstate(all="ignore"):
        typical = np.nan_to_num(cancelled / total(reward != 0))
        error, refined = SOLVING_ERROR * cancelled, np.zeros(mdp.n_states)
        for _ in range(MOST_ROUNDS):
            refined[states] = np.where(np.isfinite(x), x, 0)
            left = _residual(mdp, table, gamma, refined)[states]
            bound = SOLVING_ERROR * (equations.solve(np.abs(left)) + SOLVING_ERROR * cancelled)
            if not (is_better := bound < error / 2).any():
                break
            x = np.where(is_better, x + equations.solve(left), x)
            error = np.where(is_better, bound, error)
    lost = suspect & ~(np.isfinite(error) & (error <= ACCEPTED * np.maximum(np.abs(x), typical)))
    if lost.any():
        raise ConvergenceError(
            f"from {mdp.describe_state(np.flatnonzero(states)[lost.argmax()])} this policy's gains "
            "and losses cancel over episodes so long that rounding hides their total; "
            "use a smaller gamma, or a horizon"
        )
    return x


def _residual(mdp: MDP, table: Floats, gamma: float, v: Floats) -> Floats:
    """The expected r + γ v(s′) − v(s), in twice the precision of a float until it is returned."""
    advantage, rest = precise_advantages(mdp, gamma, v, np.zeros(len(v)))
    total, errors = np.zeros((2, len(v)))
    for action, chances in enumerate(table.T):
        total, errors = plus_product(total, errors, chances, advantage[:, action], rest[:, action])
    return np.asarray(total + errors)
