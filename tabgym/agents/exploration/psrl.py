from typing import Unpack

import numpy as np

from tabgym.agents.exploration.replanning import Replanning, ReplanningOptions
from tabgym.agents.parts.counts import END
from tabgym.agents.parts.objective import Objective
from tabgym.agents.parts.uncertainty import PosteriorCounts
from tabgym.support.aliases import Floats, Space
from tabgym.support.rng import Purpose, below


class PSRL(Replanning):
    """Posterior sampling for reinforcement learning (Osband, Russo & Van Roy, 2013).

    It draws a model from the posterior, and behaves by the best policy for it until the next draw.
    With a horizon it draws for every episode, as the paper does. Without one it draws when a count
    has doubled or a draw has outlasted the one before (Ouyang et al., 2017). `q` and the greedy
    policy come from the counts themselves.

    The priors are Dirichlet and normal-gamma, as in the paper. To stay sparse, each draw gives all
    of the Dirichlet prior's weight to one outcome: an ending, or any of the states seen so far.

    Args:
        gamma: The discount γ. By default it is 0.99, or 1 with a horizon. It may be 1 only with a
            horizon.
        horizon: The number of steps in which to seek the best return, as the paper does. The policy
            then depends on the time step.
        **options: `max_reward`, `sweeps`, `planning_steps`, `seed` and `max_states`, as for
            `UCBVI`.
    """

    saved_state = ("_planning_rng",)
    _streams = Replanning._streams | {"_planning_rng": Purpose.PLANNING}
    _planning_rng: np.random.Generator
    _counts: PosteriorCounts

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        gamma: float | None = None,
        horizon: int | None = None,
        **options: Unpack[ReplanningOptions],
    ) -> None:
        self._objective = Objective(gamma, horizon)
        super().__init__(observation_space, action_space, **options)
        self._counts = PosteriorCounts(self.n_states, self.n_actions)

    def _prepare_pair(self, state: int, action: int) -> None:
        rng = self._planning_rng
        place = below(rng, self._hoped.n_included + 1)
        stray = END if place == self._hoped.n_included else self._hoped.states[place]
        self._counts.draw_transitions(state, action, stray, rng)
        self._counts.draw_reward(state, action, self._low, self._high, rng)

    def _hoped_value(self, state: int, action: int, time: int, v: Floats) -> float:
        ahead = self._counts.drawn_expected(state, action, v)
        return float(self._counts.drawn_reward[state, action] + self._objective.discount * ahead)
