"""The values and policy of an agent or any other policy, laid out for an environment."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.agents.reports.learner import Learned, as_learner
from tabgym.layout.description import Layout
from tabgym.layout.finding import layout_of, numbered_layout
from tabgym.mdp import Model
from tabgym.planning import Solution, evaluate_policy
from tabgym.planning.bellman import q_from_v
from tabgym.policies.action_values import GreedyPolicy
from tabgym.policies.base import Policy, UnknownPolicy
from tabgym.policies.door import as_drawn, owner_of
from tabgym.policies.matching import Matched
from tabgym.policies.scene import Scene
from tabgym.policies.tables import one_hot
from tabgym.spaces import GrowingIndex, index_of, same_space

# Past this many, asking a policy about each state takes too long.
MOST_ASKED_STATES = 200_000


def layout_for(subject: Any, env: Env, model: Model | None = None) -> Layout | None:
    """How the rows of its tables are laid out; None if the observations cannot be listed."""
    if isinstance(getattr(subject, "_state_index", None), GrowingIndex):
        return numbered_layout(env, subject.n_states, "observation, in the order first seen")
    try:
        index_of(env.observation_space)
    except (TypeError, ValueError):
        return None
    return layout_of(env, model)


class Shown:
    """The values and actions of a policy in any form, with a row for each observation.

    With `gamma`, the values are the exact ones of following it, and not any of its own.
    """

    def __init__(
        self, given: Any, env: Env, use_mask: bool = True, gamma: float | None = None
    ) -> None:
        self._given, self._env, self._use_mask, self._gamma = owner_of(given), env, use_mask, gamma
        self._last: tuple[int, Learned] | None = None

    @cached_property
    def policy(self) -> Policy:
        """The policy on the environment."""
        return as_drawn(self._given, Scene(self._env, use_mask=self._use_mask))

    def at(self, time: int = 0) -> Learned:
        """Those of this time step, which matters only if the policy depends on the time."""
        time = min(time, (self.policy.horizon or time + 1) - 1) if self.policy.is_timed else 0
        if self._last is None or self._last[0] != time:
            self._last = time, self._evaluated(self._work_out(time))
        return self._last[1]

    def _evaluated(self, own: Learned) -> Learned:
        if self._gamma is None:
            return own
        if self.policy.is_timed:
            raise ValueError(
                "the values of a policy that depends on the time do too: leave out gamma"
            )
        values = evaluate_policy(self._env, self._given, self._gamma)
        if not values.mdp.is_by_observation:
            raise ValueError("the observations hide state, so they have no values: leave out gamma")
        return own._replace(v=values.v, q=np.where(values.mdp.legal, values.q, np.nan))

    def _work_out(self, time: int) -> Learned:
        given, policy, scene = self._given, self.policy, self.policy.scene
        if isinstance(given, Solution) and not given.mdp.is_by_observation:
            return Learned()
        if isinstance(given, Solution) and _numbers_alike(given.mdp, self._env, scene.named):
            q = (
                q_from_v(given.mdp, given.values_at(time + 1), given.gamma or 0)
                if time
                else given.q
            )
            actions = one_hot(given.mdp, np.atleast_2d(given.policy)[time])
            return Learned(given.values_at(time), np.where(given.mdp.legal, q, np.nan), actions)
        if isinstance(policy, GreedyPolicy):
            q = np.where(scene.legal[: len(policy.q)], policy.q, np.nan)
            return Learned(np.fmax.reduce(q, axis=1), q, policy.read(time))
        # Only an agent's tables are by observation.
        learned = (
            Learned()
            if policy.is_rule or policy.guesses
            else as_learner(given, self._env).learned_values()
        )
        if learned.greedy is not None or scene.states.size > MOST_ASKED_STATES:
            return learned
        if isinstance(policy, Matched):
            v = given.values_at(time) if time else given.v
            meant = (policy.states_meant(scene.states.decode(i)) for i in range(scene.states.size))
            learned = Learned(
                np.array([v[states[0]] if len(states) else np.nan for states in meant])
            )
        with suppress(UnknownPolicy):
            return learned._replace(greedy=policy.usable(time)[: scene.states.size])
        return learned


def _numbers_alike(own: Model, env: Env, theirs: Model | None) -> bool:
    labels = own.state_labels, own.action_labels
    return (
        same_space(own.observation_space, env.observation_space)
        and same_space(own.action_space, env.action_space)
        and (theirs is None or labels == (theirs.state_labels, theirs.action_labels))
    )
