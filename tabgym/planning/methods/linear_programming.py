"""The linear programme for the discounted or the total reward (Puterman, §6.9 and §7.2)."""

from dataclasses import replace

import numpy as np

from tabgym.mdp import MDP
from tabgym.planning.chains.chain import Chain
from tabgym.planning.chains.equations import solve_chain
from tabgym.planning.graphs.components import closed_classes
from tabgym.planning.methods.highs import minimise, own_state, unit_rewards
from tabgym.planning.methods.policy_iteration import PolicyIteration
from tabgym.planning.results.solution import Solution
from tabgym.policies.tables import one_hot
from tabgym.support.aliases import Floats, Ints


class LinearProgramming(PolicyIteration):
    """Minimise Σ v(s) subject to v ≥ r + γ P v, for every action.

    HiGHS is right only to about seven digits of the largest reward, so policy iteration takes over
    from its answer. That usually confirms the policy in one round.

    It takes the arguments of `Solver`. Its solution also has an `occupancy`.
    """

    name = "linear-programming"
    rule = "minimise Σ v(s), subject to v ≥ r + γ P v; then evaluate the greedy policy"

    def sweep(self) -> Floats:
        """The first step solves the programme. Every step evaluates and improves the policy."""
        if self.iterations == 0:
            self.next_policy = self.criterion.greedy_policy(self.least_values())
        return super().sweep()

    def least_values(self) -> Floats:
        """The solution of the programme."""
        mdp = self.mdp
        rows = own_state(mdp.legal) - self.gamma * mdp.continuing[mdp.legal.ravel()]
        reward, unit = unit_rewards(mdp.reward[mdp.legal])
        # At γ = 1, nothing else holds up the values of a loop that pays nothing.
        floor = self.criterion.pessimistic_values() / unit
        return np.asarray(unit * minimise(np.ones(mdp.n_states), rows, reward, floor)[0])

    def solve(self) -> Solution:
        """The solution, with the expected discounted count of each pair."""
        solution = super().solve()
        counts = occupancy(self.criterion.given_mdp, solution.policy, self.gamma)
        return replace(solution, occupancy=counts)


def occupancy(mdp: MDP, policy: Ints, gamma: float) -> Floats:
    """Σ γᵗ Pr(Sₜ = s, Aₜ = a) from the start: the dual solution. It is inf on endless loops."""
    chain = Chain(mdp, one_hot(mdp, policy))
    p, exits = gamma * chain.p, 1 - gamma + gamma * chain.ending
    endless, _ = closed_classes(p, exits > 0)
    exits[endless] = 1
    visits = solve_chain(p, exits, mdp.start, transposed=True)
    visits[endless[visits[endless] > 0]] = np.inf
    return np.where(chain.table > 0, visits[:, None], 0.0)
