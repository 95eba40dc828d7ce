"""What an agent has learned, as a table by label."""

from typing import Any

import numpy as np

from tabgym.envs.factory import Problem, opened
from tabgym.mdp import MDP
from tabgym.mdp.env import labelled_model
from tabgym.mdp.labels import Labels
from tabgym.spaces import GrowingIndex
from tabgym.spaces.description import require_same_spaces
from tabgym.support.aliases import DataFrame
from tabgym.support.frames import frame_of, with_parts


def agent_frame(agent: Any, problem: Problem | None) -> DataFrame:
    """Return a row for each state, with its greedy action, its value and its count of visits."""
    model = None if problem is None else _model_of(agent, problem)
    policy, learned = agent.policy, agent.learned_values()
    if model is None:
        if isinstance(agent._state_index, GrowingIndex):
            raise ValueError("a growing table keeps no observations: pass the problem to list them")
        rows = np.arange(agent._state_index.size)
        states = [agent._state_index.decode(row) for row in range(len(rows))]
        actions = [agent._action_index.decode(action) for action in policy[rows].tolist()]
    else:
        labels = Labels(model)
        # Of the states that look alike, the first stands for all.
        _, kept = np.unique(np.where(model.live, model.observed, -1), return_index=True)
        kept = kept[model.live[kept]]
        rows = np.array([agent.row_of(model.states.decode(int(i))) for i in model.observed[kept]])
        states = labels.of_states(kept)
        # In a state that it never saw, the agent has not been told which actions are legal.
        actions = [
            labels.actions[action] if model.legal[state, action] else None
            for state, action in zip(kept, policy[rows], strict=True)
        ]
    values = {} if learned.v is None else {"value": learned.v[rows]}
    visits = agent.visits[rows].sum(axis=1)
    return with_parts(frame_of(state=states, action=actions, **values, visits=visits))


def _model_of(agent: Any, problem: Problem) -> Any:
    with opened(problem) as env:
        require_same_spaces(agent, env, "problem")
        is_growing = isinstance(agent._state_index, GrowingIndex)
        return MDP.from_env(env) if is_growing else labelled_model(env)
