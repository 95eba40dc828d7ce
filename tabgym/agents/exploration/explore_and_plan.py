"""Explore with no regard for reward, then solve the model that was seen."""

from typing import ClassVar, Unpack

import numpy as np

from tabgym.agents.base import ALL, AgentOptions, Space
from tabgym.agents.discounted import Discounted
from tabgym.agents.exploration.best_guess import BestGuess
from tabgym.agents.protocol import Formula, Learned
from tabgym.parts.counts import Counts
from tabgym.parts.optimistic_plan import OptimisticPlan
from tabgym.parts.policies import epsilon_greedy
from tabgym.support.arrays import Bools, Floats, Ints

# An untried pair is worth twice as much as any other can be: 1 / (1 − 0.98) = 50.
CURIOSITY_DISCOUNT, UNTRIED_VALUE = 0.98, 100.0
# A pair that has always done the same leaves less to learn, so each of its tries counts this much.
STEADY_WEIGHT = 10
# It replans whenever its steps have grown by 2%, which is 116 times for each tenfold growth.
REPLAN_GROWTH, TOLERANCE = 1.02, 1e-3


class ExploreAndPlan(Discounted):
    """Finds the best policy from a simulator, with no setting to tune.

    While it trains it seeks a reward of 1 / N(s, a), so it goes wherever it has been least, and its
    training returns mean nothing. Its greedy policy is the optimal one of its counted model, among
    the actions that it has tried.

    This is reward-free exploration with the 1 / N bonus of Ménard et al. (2021). It has a discount
    in place of their horizon and constants, and a smaller bonus for pairs that seem not to be
    random.

    Args:
        gamma: The discount of the problem. It plays no part in exploring, so it may be changed
            after training.
        **options: The keywords of `Agent`, which are `seed` and `max_states`.
    """

    saved_state: ClassVar[tuple[str, ...]] = ("counts", "curiosity", "replan_at")
    off_policy = True
    update_formula = Formula(waiting="The step is counted. Values come from solving the counts.")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        gamma: float = 0.99,
        **options: Unpack[AgentOptions],
    ) -> None:
        super().__init__(observation_space, action_space, gamma=gamma, **options)
        self.counts = Counts(self.n_states, self.n_actions)
        self.curiosity = OptimisticPlan(self.n_states, self.n_actions, UNTRIED_VALUE, TOLERANCE)
        self.replan_at = 0.0
        self.guess = BestGuess()

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.counts.record(state, action, reward, next_state, terminated)
        weight = 1 if self.counts.has_varied(state, action) else STEADY_WEIGHT
        self.curiosity.know(state, action, 1 / (weight * self.counts.tries[state, action]))
        self.curiosity.back_up(self.counts, self.masking, CURIOSITY_DISCOUNT, state)
        if self.steps >= self.replan_at:
            self.curiosity.solve(self.counts, self.masking, CURIOSITY_DISCOUNT)
            self.replan_at = REPLAN_GROWTH * self.steps

    def pick_action(self, state: int) -> int:
        return self.masking.best_action(self.curiosity.q, state, self.rng)

    def prepare_greedy(self) -> None:
        self.guess.refresh(self.counts, self.legal, self.gamma, self.steps)

    def pick_greedy_action(self, state: int) -> int:
        return self.masking.best_action(self.guess.ranking, state, self.greedy_rng)

    def greedy_probabilities(self, legal: Bools, rows: Ints | slice = ALL) -> Floats:
        self.prepare_greedy()
        return epsilon_greedy(self.guess.ranking[rows], 0.0, legal)

    def estimate(self, state: int, action: int) -> float:
        return float(self.counts.mean_reward[state, action])

    @property
    def q(self) -> Floats:
        """The optimal action values of its model. They are NaN for untried or illegal actions."""
        self.prepare_greedy()
        return self.guess.q()

    @property
    def v(self) -> Floats:
        """The optimal state values of its model. They are 0 where it has never acted."""
        return np.asarray(np.nan_to_num(np.fmax.reduce(self.q, axis=1)))

    def learned_values(self) -> Learned:
        return super().learned_values()._replace(v=self.v, q=self.q)
