"""What the agents that plan at decision time share."""

from typing import Any, ClassVar, Unpack

import numpy as np

from tabgym.agents.bases.action_valued import ActionValued
from tabgym.agents.bases.agent import AgentOptions
from tabgym.agents.bases.discounted import Discounted, DiscountOptions
from tabgym.agents.bases.masked_table import MaskedTable
from tabgym.agents.parts.sample_model import SampleModel
from tabgym.agents.reports.learner import Formula
from tabgym.agents.settings import checked
from tabgym.envs.factory import Problem, opened
from tabgym.errors import NoModelError
from tabgym.mdp import MDP
from tabgym.policies.tables import probability_table
from tabgym.spaces.description import require_same_spaces
from tabgym.support import checks
from tabgym.support.aliases import Floats, Ints, Space
from tabgym.support.rng import Purpose

MAX_SIMULATIONS, MAX_DEPTH = 1_000_000, 10_000


class SearchOptions(DiscountOptions, total=False):
    """The keywords of `Searcher`."""

    model: Problem | None
    simulations: int
    depth: int
    rollout_policy: Any


class Searcher(Discounted, MaskedTable, ActionValued):
    """Before each action it simulates from the present state, and then takes the best by `q`.

    A subclass supplies `search`. `Rollout` describes the keywords.

    Attributes:
        _tries: The number of simulated returns from each pair.
    """

    saved_state: ClassVar[tuple[str, ...]] = ("_tries", "_sample_model", "_planning_rng")
    _saved_as_state = ("model",)
    per_state: ClassVar[tuple[str, ...]] = ("_tries",)
    _streams = Discounted._streams | {"_planning_rng": Purpose.PLANNING}
    _planning_rng: np.random.Generator
    update_formula = Formula("G", "1/N", "Its values come from simulations, not from real steps.")

    simulations = checked(checks.integer, 1, MAX_SIMULATIONS)
    depth = checked(checks.integer, 1, MAX_DEPTH)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        model: Problem | None = None,
        simulations: int = 10,
        depth: int = 100,
        rollout_policy: Any = None,
        gamma: float = 0.99,
        **options: Unpack[AgentOptions],
    ) -> None:
        self.simulations = simulations
        self.depth = depth
        super().__init__(observation_space, action_space, gamma=gamma, **options)
        self._use_table(np.zeros((self.n_states, self.n_actions)))
        self._tries: Ints = np.zeros((self.n_states, self.n_actions), np.int64)
        self.rollout_policy = rollout_policy
        self._sample_model = SampleModel()
        if model is not None:
            self.plan_on(model)

    def plan_on(self, model: Problem) -> None:
        """Simulate another problem from now on, and forget what earlier searches found.

        Args:
            model: An environment, an id or an MDP, with the agent's spaces.
        """
        with opened(model) as env:
            require_same_spaces(self, env, "model")
            mdp = MDP.from_env(env)
        if mdp.has_hidden_state:
            raise NoModelError(
                f"{type(self).__name__} must know which state to simulate from, but observations "
                "hide some of it: add that to the observation, or train an agent that learns"
            )
        rows = np.array([self._state_of(mdp.states.decode(shown)) for shown in mdp.observed])
        actions = [mdp.actions.encode(self._action_index.decode(a)) for a in range(self.n_actions)]
        self._sample_model.copy(mdp, rows, np.array(actions))
        self.legal[rows[mdp.live]] = mdp.legal[mdp.live][:, actions]
        self.q[:] = self._tries[:] = 0
        self._follow_masks()

    @property
    def q(self) -> Floats:
        """The mean of the simulated returns from each pair, with -inf for a masked action."""
        return self._q

    @q.setter
    def q(self, table: Floats) -> None:
        self._q = np.array(np.nan_to_num(table, neginf=0), float, order="C")
        self._follow_masks()

    def adapt_to_gamma(self) -> None:
        """Start each mean afresh. A value stands until the pair's next simulation replaces it."""
        self._tries[:] = 0

    @property
    def model(self) -> SampleModel:
        """Its copy of the model. `plan_on` changes it."""
        return self._sample_model

    @property
    def rollout_policy(self) -> Floats | None:
        """The probabilities that rollouts follow; None if they are uniform."""
        return self._rollout_table if len(self._rollout_table) else None

    @rollout_policy.setter
    def rollout_policy(self, policy: Any) -> None:
        if policy is not None and self.max_states:
            raise ValueError(
                "rollout_policy needs a table of fixed size: leave out max_states, and declare a "
                "space that can be listed"
            )
        self._rollout_table: Floats = (
            np.zeros((0, 0))
            if policy is None
            else probability_table(policy, self.legal.shape, "rollout_policy")
        )

    def _search(self, state: int) -> None:
        """Improve `q` in this state by simulation."""
        raise NotImplementedError

    def _rollout(self, state: int) -> float:
        """The return of following the rollout policy on the model, for at most `depth` steps."""
        total, discount, rng = 0.0, 1.0, self._planning_rng
        for _ in range(self.depth):
            if len(self._rollout_table):
                action = self._masking.sampled_action(self._rollout_table, state, rng)
            else:
                action = self._masking.random_action(state, rng)
            reward, state, terminated = self._sample_model.step(state, action, rng)
            total += discount * reward
            discount *= self.gamma
            if terminated:
                break
        return total

    def _average_in(self, state: int, action: int, simulated_return: float) -> None:
        """Count a return, and keep the pair's value at the mean."""
        self._tries[state, action] += 1
        error = simulated_return - self.q[state, action]
        self.q[state, action] += error / self._tries[state, action]

    def pick_action(self, state: int) -> int:
        if self._sample_model.is_empty():
            raise ValueError("this agent plans on a model: build it with model=env, or an MDP")
        if not self._sample_model.knows(state):
            raise ValueError("the model has no action in this state: pass the right one as model=")
        self._search(state)
        return self._masking.best_action(self.q, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """A real step tells it nothing that the model does not."""
