"""Linear programming for the discounted and the total reward, and its occupancy measure."""

from fractions import Fraction

import exact
import numpy as np
import pytest

import tabgym
from tabgym import MDP
from tabgym.planning import LinearProgramming


def programme(mdp, gamma=None, **options):
    return tabgym.solve(mdp, gamma, method="linear-programming", **options)


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize("seed", range(12))
def test_random_models_agree_with_fractions_in_any_units(seed, gamma):
    policies = set()
    for scale in (1e-12, 1, 1e12):
        mdp = exact.awkward_mdp(seed, scale, rare=0.01, ending=0.25 if gamma < 1 else 0.7)
        best = exact.optimum(mdp, gamma)
        if not np.isfinite(exact.floats(best)).all():
            mdp = exact.awkward_mdp(seed, scale, signs=(0, 1), ending=1)
            best = exact.optimum(mdp, gamma)
        solution = programme(mdp, gamma)
        errors = [abs(Fraction(v) - right) for v, right in zip(solution.v, best, strict=True)]
        assert max(errors) <= min(solution.error_bound, 1e-9 * scale)
        assert LinearProgramming(mdp, gamma).least_values() == pytest.approx(
            solution.v, abs=1e-6 * scale
        )
        paid = mdp.reward != 0
        earned = solution.occupancy[paid] @ mdp.reward[paid]
        assert earned == pytest.approx(float(best[0]), abs=1e-9 * scale)
        policies.add(tuple(solution.policy))
    assert len(policies) == 1


def test_occupancy_by_hand():
    # State 0 is left for good with chance 1/2. State 2 is never reached.
    leave = [(0.5, 0, 1, False), (0.5, 1, 1, False)]
    stay = {s: [(1, s, 0, False)] for s in range(3)}
    mdp = MDP.from_dict({0: {0: stay[0], 1: leave}, 1: {0: stay[1]}, 2: {0: stay[2]}})
    assert programme(mdp, 0.5).occupancy == pytest.approx(np.array([[0, 4], [2, 0], [0, 0]]) / 3)
    assert programme(mdp, 1).occupancy.tolist() == [[0, 2], [np.inf, 0], [0, 0]]
    assert programme(mdp, criterion="average").occupancy.tolist() == [[0, 0], [1, 0], [0, 0]]
    assert tabgym.solve(mdp).occupancy is None
