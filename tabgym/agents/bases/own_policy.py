"""How the door for policies reads one of our agents."""

from typing import Any

import numpy as np

from tabgym.agents.bases.agent import Agent
from tabgym.mdp import Model
from tabgym.policies.asked import Asked
from tabgym.policies.base import NoAction, Policy
from tabgym.policies.door import Measure, as_policy, own_measure
from tabgym.policies.scene import Scene
from tabgym.spaces import GrowingIndex, ListedIndex, describe
from tabgym.spaces.description import require_same_spaces
from tabgym.support.aliases import Floats, Ints


class AgentPolicy(Policy):
    """The policy of `act(greedy=True)`, ties included, from the agent's tables."""

    is_rule = False

    def __init__(self, agent: Agent, scene: Scene) -> None:
        super().__init__(scene)
        self._agent, self.horizon = agent, agent.policy_horizon
        self.is_timed = bool(self.horizon)

    def choose(self, obs: Any, mask: Any, time: int) -> int:
        raise NoAction(
            f"in state {self.scene.label_of(obs)!r} the policy takes only actions that the mask "
            "forbids"
        )

    def read(self, time: int) -> Floats:
        agent, scene = self._agent, self.scene
        # States may share a row, as unseen ones do in a growing table, but not a mask.
        rows = rows_of(agent, scene.model) if scene.model else scene.observed
        legal = agent.legal[rows]
        actions = map(scene.actions.decode, range(scene.actions.size))
        columns = np.array(list(map(agent._action_index.encode, actions)))
        if scene.masks is not None:
            legal[:, columns] = scene.masks
        table = agent.greedy_probabilities_at(legal, rows, time)[:, columns]
        return np.asarray(table * scene.live[:, None])


class AskedAgent(Asked):
    """An agent that overrides `act`."""

    def _values(self) -> Floats | None:
        q, model = self._given.learned_values().q, self.scene.model
        return None if q is None else q[rows_of(self._given, model) if model else slice(None)]


@as_policy.register
def _agent_as_policy(agent: Agent, scene: Scene, horizon: int | None = None) -> Policy:
    require_same_spaces(agent, scene)
    if type(agent).act is Agent.act:
        return AgentPolicy(agent, scene)
    return AskedAgent(agent, scene, agent.policy_horizon)


@own_measure.register
def _agents_measure(agent: Agent) -> Measure:
    return Measure(agent.gamma, agent.policy_horizon)


def rows_of(agent: Any, model: Model) -> Ints:
    """The row of any agent's tables for each state of a model."""
    if not isinstance(agent, Agent) or (
        not isinstance(agent._state_index, GrowingIndex)
        and not isinstance(model.states, ListedIndex)
        and describe(agent.observation_space) == describe(model.observation_space)
    ):
        return model.observed
    shown, places = np.unique(model.observed, return_inverse=True)
    return np.array([agent.row_of(model.states.decode(i)) for i in shown])[places]
