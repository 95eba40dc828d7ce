import math
from typing import Unpack

from tabgym.agents.exploration.replanning import Replanning, ReplanningOptions
from tabgym.agents.parts.objective import Objective
from tabgym.agents.parts.uncertainty import BoundedCounts
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Floats, Space


class UCBVI(Replanning):
    """Upper confidence bound value iteration (Azar, Osband & Munos, 2017).

    It behaves by the optimal values of its counted model, with a bonus of √(8 L Var / N) + 14 H L /
    3N on each reward. `q` and the greedy policy leave the bonus out.

    That is the paper's Bernstein bonus without its third term, which would dominate any practical
    run. The paper knows the rewards, so here their variance is added to that of the next value. Nor
    does a plan stay below the last one, since so small a bonus may fail for a while.

    Args:
        gamma: The discount γ. By default it is 0.99, or 1 with a horizon. It may be 1 only with a
            horizon.
        horizon: The number of steps in which to seek the best return, as the paper does. The policy
            then depends on the time step.
        bonus: L. The paper's is ln(5SAT / δ), about 20, with which it explores far longer.
        **options: `max_reward` (1) is the most that a step is hoped to pay, until one pays more.
            Without a horizon, `sweeps` (50) is the most sweeps of value iteration in a plan, and a
            plan waits if it would pass an average of `planning_steps` (200) backups a step. It also
            takes `seed` and `max_states`.
    """

    _counts: BoundedCounts

    bonus = checked(checks.number, 0, then=Replanning._plan_again)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        gamma: float | None = None,
        horizon: int | None = None,
        bonus: float = 0.1,
        **options: Unpack[ReplanningOptions],
    ) -> None:
        self._objective, self.bonus = Objective(gamma, horizon), bonus
        super().__init__(observation_space, action_space, **options)
        self._counts = BoundedCounts(self.n_states, self.n_actions)

    def _hoped_value(self, state: int, action: int, time: int, v: Floats) -> float:
        counts, gamma = self._counts, self._objective.discount
        n = counts.tries[state, action]
        if n == 0:
            return self._ceiling(time)
        variance = counts.reward_squares[state, action] / n
        variance += gamma * gamma * counts.variance(state, action, v)
        bonus = math.sqrt(8 * self.bonus * variance / n)
        bonus += 14 * self._value_range(time) * self.bonus / (3 * n)
        return float(min(self._believed_value(state, action, time, v) + bonus, self._ceiling(time)))
