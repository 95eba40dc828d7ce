"""Follow a solution or advice on a problem, which need not be the one that it came from."""

import warnings
from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.mdp import Model
from tabgym.mdp.env import labelled_model
from tabgym.mdp.labels import Labels, Observation
from tabgym.mdp.reachability import distances, mix
from tabgym.policies.decisions import Decisions
from tabgym.policies.tables import as_acted, normalised
from tabgym.spaces import index_of, same_space
from tabgym.spaces.listed import spelled_by
from tabgym.support.aliases import Array, Floats, Ints
from tabgym.support.rng import Purpose, stream


class Matching:
    """Matches the states and actions of a problem with those that some decisions speak of.

    They are matched by label where both sides have labels, and otherwise by observation.
    """

    def __init__(self, decisions: Decisions, problem: Env | Model, model: Model | None) -> None:
        self.decisions, self._model = decisions, model
        self.actions = index_of(problem.action_space)
        self._labels = Labels(model) if model else None
        self._by_label = bool(
            model
            and Labels(model).has_states
            and any(decisions.find_state(label) is not None for label in model.state_labels)
        )
        # Only a solution has a model, and so spaces of its own.
        own: Model | None = getattr(decisions, "mdp", None)
        self._own = own
        fits = own and same_space(own.observation_space, problem.observation_space)
        if own and not (fits or Labels(own).has_states):
            raise ValueError(
                f"the solution's observation_space is {own.observation_space}, "
                f"but the environment's is {problem.observation_space}"
            )

    def choices(self, obs: Any) -> Ints:
        """Return the index in the decisions of each state that an observation may stand for."""
        if self._model and self._by_label:
            obs = self._model.state_labels[self._model.states.encode(obs)]
        # Without this, the mark of an observation would outweigh a label that is the same number.
        return self.decisions.states_meant(int(obs) if isinstance(obs, Observation) else obs)

    def action(self, obs: Any, time: int) -> int:
        """Return the problem's index of the action to take, or -1 if the decisions have none."""
        choice = self.decisions.choice_in(self.choices(obs), obs, time)
        if choice < 0:
            return -1
        label, own = self.decisions.action_labels[choice], self._own
        if self._labels and (found := self._labels.find_action(label)) is not None:
            return found
        try:
            return self.actions.encode(spelled_by(label))
        except ValueError:
            is_unlabelled = not (self._labels and self._labels.has_actions)
            if own and is_unlabelled and same_space(own.action_space, self.actions.space):
                return choice
            raise ValueError(f"the problem has no action {label!r}") from None


class Follower:
    """Plays decisions in an environment, for the loop that plays agents."""

    def __init__(self, decisions: Decisions, env: Env, seed: int | None) -> None:
        self._matching = Matching(decisions, env, labelled_model(env))
        self._rng, self._has_warned = stream(seed, Purpose.GREEDY), False
        self.gamma = getattr(decisions, "gamma", None)
        own = getattr(decisions, "mdp", None)
        if own and not own.has_hidden_state and not Labels(own).has_states:
            self.v, self.q = (_finite(getattr(decisions, name)) for name in "vq")

    def act(self, obs: Any, mask: Any = None, time: int = 0) -> Any:
        """Return the action for this step of the episode, or a random one if there is none."""
        actions, action = self._matching.actions, self._matching.action(obs, time)
        if action < 0:
            if not self._has_warned:
                _warn_of_guessing(f"the observation {obs!r}")
            self._has_warned = True
            action = int(self._rng.choice(np.flatnonzero(actions.flatten_mask(mask))))
        return actions.decode(action)


def table_of(decisions: Decisions, model: Model) -> Floats:
    """Return the decisions as an (S, A) policy table, or with a horizon one for each time step."""
    if _is_same(getattr(decisions, "mdp", None), model):
        chosen = np.atleast_2d(decisions.policy)
    else:
        chosen = _matched(decisions, model)
    table = np.stack([_probabilities(model, actions) for actions in chosen])
    reached = distances(mix(table.sum(axis=0), model.continuing), model.start > 0) < np.inf
    if (guessed := reached & (chosen < 0).any(axis=0)).any():
        _warn_of_guessing(model.describe_state(guessed.argmax()))
    return table if decisions.horizon else table[0]


def _matched(decisions: Decisions, model: Model) -> Ints:
    matching = Matching(decisions, model, model)
    chosen = np.full((decisions.horizon or 1, model.n_states), -1)
    for state in np.flatnonzero(model.live):
        obs = model.states.decode(int(model.observed[state]))
        chosen[:, state] = [matching.action(obs, time) for time in range(len(chosen))]
    if (chosen < 0).all():
        raise decisions.unknown(Labels(model).of_states([int(model.start.argmax())])[0])
    return chosen


def _probabilities(model: Model, actions: Ints) -> Floats:
    """Where there is no action, every legal one is as likely."""
    wanted = np.where(actions[:, None] < 0, model.legal, actions[:, None] == range(model.n_actions))
    return normalised(as_acted(model, wanted) * model.legal)


def _is_same(own: Model | None, model: Model) -> bool:
    """Whether the two number their states and actions alike, hidden states included."""
    return own is model or (
        own is not None
        and (own.state_labels, own.action_labels) == (model.state_labels, model.action_labels)
        and same_space(own.observation_space, model.observation_space)
        and np.array_equal(own.observed, model.observed)
        and all(map(np.array_equal, own.outcomes, model.outcomes))
    )


def _finite(values: Array) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def _warn_of_guessing(place: str) -> None:
    warnings.warn(
        f"the policy has no action for {place}, so it acts at random wherever it has none",
        stacklevel=4,
    )
