"""Choose a policy that departs from the usual action only where enough rows support it."""

import numpy as np

from tabgym.advice.evidence import Evidence
from tabgym.advice.valuing import Valuation
from tabgym.planning.chains.equations import Equations
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Floats, Ints

# An action that is rare in a state needs this many rows there before it can be advised.
ENOUGH_ROWS = 10
# A departure is charged this many of the standard errors that it adds.
CAUTION = 2.0


def cautious_payoff(evidence: Evidence, logged: Valuation) -> Floats:
    """Each pair's mean reward, less a charge for being rarer than the state's usual action.

    It is -inf for a pair that has too few rows to be advised.
    """
    counts, squares = evidence.counts, logged.spread.squares
    most = counts.max(axis=1, keepdims=True)
    # A few rows can agree by luck, so each pair borrows from the spread of its action elsewhere.
    pooled = squares.sum(axis=0) / (counts - 1).clip(0).sum(axis=0).clip(1)
    deviation = np.sqrt((squares + ENOUGH_ROWS * pooled) / (counts + ENOUGH_ROWS - 1))
    rows, most_rows = counts.clip(1), most.clip(1)
    added_error = deviation * (rows**-0.5 - most_rows**-0.5)
    # A few rows can also miss a rare disaster, so each pair is charged as if one of its rows had
    # fallen as far below the mean as any row of that action did.
    added_risk = logged.spread.drop.max(axis=0) * (1 / rows - 1 / most_rows)
    # Leaving the log must never be attractive, so it counts as the worst state in it.
    payoff = evidence.payoff(logged.v[evidence.visits > 0].min())
    payoff -= CAUTION * added_error + added_risk
    is_about_as_usual = (2 * counts > most) | (counts == most)
    return np.where(is_about_as_usual | (counts >= ENOUGH_ROWS), payoff, -np.inf)


def improve(evidence: Evidence, payoff: Floats, policy: Ints) -> tuple[Ints, Equations]:
    """Run policy iteration from `policy`, and return the best policy with its equations."""
    states = np.arange(len(policy))
    while True:
        equations = evidence.equations(evidence.table_of(policy))
        v = equations.solve(payoff[states, policy])
        q = payoff + evidence.onward(v)
        best, rounding = q.max(axis=1), 10 * TIE * np.abs(v).max()
        improves = best > q[states, policy] + 2 * rounding
        if not improves.any():
            return policy, equations
        most_tried_of_best = np.where(q >= best[:, None] - rounding, evidence.counts, -1).argmax(1)
        policy = np.where(improves, most_tried_of_best, policy)
