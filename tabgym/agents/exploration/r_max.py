"""R-Max (Brafman & Tennenholtz, 2002), in the discounted form of Strehl, Li & Littman (2009)."""

from typing import ClassVar, Unpack

import numpy as np

from tabgym.agents.base import ALL, AgentOptions, Space
from tabgym.agents.discounted import Discounted
from tabgym.agents.protocol import Formula, Learned
from tabgym.parts.counts import Counts
from tabgym.parts.optimistic_plan import OptimisticPlan
from tabgym.parts.policies import epsilon_greedy
from tabgym.support import checks
from tabgym.support.arrays import Bools, Floats, Ints

TOLERANCE = 1e-8
# The unknown is worth r_max / (1 − γ), which must be finite.
HIGHEST_DISCOUNT = 0.999


class RMax(Discounted):
    """R-Max (Brafman & Tennenholtz, 2002), in the discounted form of Strehl, Li & Littman (2009).

    It takes a pair to pay the highest reward for ever, until it has been tried `m` times. Those
    tries are then its model of the pair for good, and it acts greedily on that model.

    Args:
        gamma: The discount γ, from 0 to 1. It plans with at most 0.999.
        m: The number of tries that make a pair known. The papers' guarantees need far more than the
            default.
        r_max: A positive bound on mean rewards. The papers are given a true one. Here a known pair
            that pays more raises it.
        **options: The keywords of `Agent`, which are `seed` and `max_states`.
    """

    saved_settings: ClassVar[tuple[str, ...]] = ("m", "r_max")
    saved_state: ClassVar[tuple[str, ...]] = ("counts", "plan", "bound")
    off_policy = True
    update_formula = Formula(waiting="The step is counted. It plans when a pair becomes known.")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        gamma: float = 0.99,
        m: int = 30,
        r_max: float = 1.0,
        **options: Unpack[AgentOptions],
    ) -> None:
        self._m = checks.integer("m", m, 1)
        self._r_max = self.bound = checks.number("r_max", r_max)
        if r_max <= 0:
            raise ValueError(f"r_max must be positive, not {r_max}; any bound will do for costs")
        super().__init__(observation_space, action_space, gamma=gamma, **options)
        self.counts = Counts(self.n_states, self.n_actions)
        v_max = self.bound / (1 - self.discount)
        self.plan = OptimisticPlan(self.n_states, self.n_actions, v_max, TOLERANCE)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self.plan.known[state, action]:
            return
        self.counts.record(state, action, reward, next_state, terminated)
        if self.counts.tries[state, action] == self._m:
            mean = float(self.counts.mean_reward[state, action])
            self.plan.know(state, action, mean)
            if mean > self.bound:
                self.bound = mean
                self.plan.value_unknown_at(mean / (1 - self.discount))
            self.plan.solve(self.counts, self.masking, self.discount, negligible=self.bound)

    def adapt_to_gamma(self) -> None:
        self.plan.value_unknown_at(self.bound / (1 - self.discount))
        self.plan.solve(self.counts, self.masking, self.discount, negligible=self.bound)

    def pick_action(self, state: int) -> int:
        return self.masking.best_action(self.plan.q, state, self.rng)

    def pick_greedy_action(self, state: int) -> int:
        return self.masking.best_action(self.plan.q, state, self.greedy_rng)

    def greedy_probabilities(self, legal: Bools, rows: Ints | slice = ALL) -> Floats:
        return epsilon_greedy(self.plan.q[rows], 0.0, legal)

    def estimate(self, state: int, action: int) -> float:
        return float(self.plan.q[state, action])

    def learned_values(self) -> Learned:
        q = np.where(self.legal, self.plan.q, np.nan)
        return super().learned_values()._replace(v=np.fmax.reduce(q, axis=1), q=q)

    @property
    def q(self) -> Floats:
        """The optimistic action values."""
        return self.plan.q

    @property
    def discount(self) -> float:
        """The discount that it plans with."""
        return min(self.gamma, HIGHEST_DISCOUNT)

    @property
    def m(self) -> int:
        """The tries that make a pair known."""
        return self._m

    @property
    def r_max(self) -> float:
        """The bound on rewards that it was given. `bound` is the one in use."""
        return self._r_max
