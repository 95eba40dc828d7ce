"""The values and policy of an agent, a solution or advice, laid out for an environment."""

from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.agents.reports.learner import Learned
from tabgym.layout.description import Layout
from tabgym.layout.finding import is_by_observation, layout_of, numbered_layout
from tabgym.mdp import Model
from tabgym.mdp.env import labelled_model
from tabgym.planning import Solution
from tabgym.planning.bellman import q_from_v
from tabgym.policies.decisions import Decisions
from tabgym.policies.following import Matching
from tabgym.spaces import GrowingIndex, index_of, same_space

# Past this many, matching a problem's states with those of other decisions takes too long.
MOST_MATCHED_STATES = 200_000


def layout_for(subject: Any, env: Env, model: Model | None = None) -> Layout | None:
    """How the rows of its tables are laid out; None if the observations cannot be listed."""
    if isinstance(getattr(subject, "_state_index", None), GrowingIndex):
        return numbered_layout(env, subject.n_states, "observation, in the order first seen")
    try:
        index_of(env.observation_space)
    except (TypeError, ValueError):
        return None
    return layout_of(env, model)


class DecidedValues:
    """The values and actions of a solution or advice, with a row for each observation."""

    def __init__(self, decisions: Decisions, env: Env) -> None:
        self._decisions: Any = decisions
        self._env, self._theirs = env, labelled_model(env)
        self._own = decisions.mdp if isinstance(decisions, Solution) else None
        self._last: tuple[int, Learned] | None = None

    def at(self, time: int = 0) -> Learned:
        """Those of this time step, which matters only with a horizon."""
        time = min(time, (self._decisions.horizon or 1) - 1)
        if self._last is None or self._last[0] != time:
            self._last = time, self._work_out(time)
        return self._last[1]

    def _work_out(self, time: int) -> Learned:
        decisions, own = self._decisions, self._own
        if own and not is_by_observation(own):
            return Learned()
        v = decisions.values_at(time) if time else decisions.v
        actions = np.arange(index_of(self._env.action_space).size)
        if own and _numbers_alike(own, self._env, self._theirs):
            q = q_from_v(own, decisions.values_at(time + 1), decisions.gamma) if time else None
            q = np.where(own.legal, decisions.q if q is None else q, np.nan)
            policy = np.atleast_2d(decisions.policy)[time]
            return Learned(v, q, np.asarray(policy[:, None] == actions, float))
        states = index_of(self._env.observation_space)
        if states.size > MOST_MATCHED_STATES:
            return Learned()
        matching = Matching(decisions, self._env, self._theirs)
        matched, chosen = np.full(states.size, np.nan), np.full(states.size, -1)
        for index in range(states.size):
            if len(meant := matching.choices(obs := states.decode(index))):
                matched[index], chosen[index] = v[meant[0]], matching.action(obs, time)
        return Learned(matched, None, np.asarray(chosen[:, None] == actions, float))


def _numbers_alike(own: Model, env: Env, theirs: Model | None) -> bool:
    labels = own.state_labels, own.action_labels
    return (
        same_space(own.observation_space, env.observation_space)
        and same_space(own.action_space, env.action_space)
        and (theirs is None or labels == (theirs.state_labels, theirs.action_labels))
    )
