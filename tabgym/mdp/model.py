"""The sparse, validated model that solvers and the compiled engine share."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import gymnasium as gym
import numpy as np

from tabgym.mdp.probabilities import FLOAT_ERROR, misses_one, start_distribution
from tabgym.mdp.reachability import distances, mix
from tabgym.mdp.slabs import Slab, cut, slabs_of, view
from tabgym.spaces import MAX_PAIRS, Index, ListedIndex, checked_actions, index_of
from tabgym.support.aliases import Array, Bools, Floats, Ints, Space, Sparse
from tabgym.support.threads import in_threads


class Outcomes(NamedTuple):
    """What can happen, one entry each, in order of `pair` = state * n_actions + action."""

    pair: Array
    probability: Array
    next_state: Array
    reward: Array
    terminated: Array

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[Any, ...]]) -> "Outcomes":
        """Return the columns of (pair, probability, next_state, reward, terminated) rows."""
        return cls(*map(np.array, zip(*rows, strict=True)))

    def select(self, chosen: Array) -> "Outcomes":
        """Return the entries that an array of flags or indices picks."""
        return Outcomes(*(column[chosen] for column in self))


class Extremes(NamedTuple):
    """The ranges over legal pairs that error bounds depend on.

    Attributes:
        least_going_on: The lowest probability that the episode goes on after a pair.
        most_going_on: The highest such probability.
        outcomes: The most outcomes that a pair has.
        reward: The largest expected |reward|.
        cancelled: The most by which gains and losses cancel in a pair's expected reward.
    """

    least_going_on: float
    most_going_on: float
    outcomes: int
    reward: float
    cancelled: float


class Model:
    """The tables of a finite Markov decision process. `MDP` adds the ways to build and run one.

    Termination belongs to a transition. An action with no outcomes is not legal, and a state with
    no legal action has value 0 and may be entered only by a transition that terminates.

    Args:
        n_states: The number of states, S.
        n_actions: The number of actions, A.
        outcomes: The transitions, in order of their pairs.
        start: A state, a dict from states to probabilities, or a probability for each state.
        observation_space: By default `Discrete(n_states)`.
        action_space: By default `Discrete(n_actions)`.
        observed: The index of the observation that each state shows, if not the state's own.
        reward_sd: The deviation of Gaussian noise on each pair's reward, shape (S, A).
        states: The numbering of the observations, if not that of their space.
        state_labels: What people call each state.
        action_labels: What people call each action.

    Attributes:
        outcomes: Every transition with a probability above 0.
        first: The outcomes of a pair are those from `first[pair]` up to `first[pair + 1]`.
        legal: Which actions each state offers, shape (S, A).
        start: The distribution of the first state.
        reward_sd: If not None, the deviation of Gaussian noise on each pair's reward, (S, A).
        observed: The index of the observation that each state shows. Two states look alike only in
            blackjack and where `has_hidden_state`.
        state_labels: The label of each state, or a range if there are none.
        action_labels: The label of each action, or a range if there are none.
        is_estimate: Whether it was estimated from samples, as by `estimate_mdp`.
        is_derived: Whether it was derived from an environment's code.
        has_hidden_state: Whether that environment keeps state that its observation does not show.
        neglected: The largest probability that was left out of any of its steps.
        assumptions: A line for each thing that was assumed in making it.
        acts_outside: Whether the environment that it was derived from writes files.
        sum_error: The most by which the probabilities of a pair were seen to miss a sum of 1.
        time_limit: The count of steps at which its own code truncates, if it does.
        masks: The action masks that it reports, (S, A), if it does.
    """

    is_estimate = is_derived = has_hidden_state = False
    neglected = 0.0
    assumptions = ""
    acts_outside = False
    sum_error = FLOAT_ERROR
    time_limit: int | None = None
    masks: Bools | None = None

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        outcomes: Outcomes,
        start: Any = 0,
        *,
        observation_space: Space | None = None,
        action_space: Space | None = None,
        observed: Ints | None = None,
        reward_sd: Floats | None = None,
        states: Index | None = None,
        state_labels: Sequence[Any] | None = None,
        action_labels: Sequence[Any] | None = None,
    ) -> None:
        self.n_states, self.n_actions = require_size(n_states, n_actions)
        self.observation_space = _space_or_range(observation_space, n_states)
        self.action_space = _space_or_range(action_space, n_actions)
        self.states = states or index_of(self.observation_space)
        self.actions = index_of(self.action_space)
        self.observed: Ints = np.arange(n_states) if observed is None else observed
        self.reward_sd = reward_sd
        self.state_labels: Sequence[Any] = state_labels or range(n_states)
        self.action_labels: Sequence[Any] = action_labels or range(n_actions)
        self.outcomes = self._validated(outcomes)
        counts = np.bincount(self.outcomes.pair, minlength=n_states * n_actions)
        self.first = np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32)
        self.legal: Bools = (counts > 0).reshape(n_states, n_actions)
        self.start = start_distribution(start, n_states)
        self._refuse_dead_ends()
        self._freeze()

    def __getstate__(self) -> dict[str, Any]:
        views = ("continuing_view", "slabs")  # A pickle would store their entries again.
        return {name: value for name, value in vars(self).items() if name not in views}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._freeze()

    def _freeze(self) -> None:
        # Cached forms of the model would not follow an edit.
        for array in (*self.outcomes, self.first, self.legal, self.start):
            array.flags.writeable = False

    def restricted(self, allowed: Bools) -> Self:
        """Return the model in which only the `allowed` (S, A) pairs are legal."""
        kept = self.outcomes.select(allowed.ravel()[self.outcomes.pair])
        mdp = type(self)(self.n_states, self.n_actions, kept, self.start)
        mdp.state_labels = self.state_labels
        return mdp

    @property
    def is_by_observation(self) -> bool:
        """Whether each state has the index of its observation in the observation space."""
        return not (self.has_hidden_state or isinstance(self.states, ListedIndex))

    @cached_property
    def reward(self) -> Floats:
        """The expected reward of each pair, shape (S, A)."""
        return self._expected(lambda entries: self.outcomes.reward[entries])

    @cached_property
    def reward_size(self) -> Floats:
        """The expected |reward| of each pair, shape (S, A)."""
        if not self.has_mixed_signs:
            return np.abs(self.reward)
        return self._expected(lambda entries: np.abs(self.outcomes.reward[entries]))

    @cached_property
    def has_mixed_signs(self) -> bool:
        """Whether there are both gains and losses, which may cancel."""
        return bool(self.outcomes.reward.min() < 0 < self.outcomes.reward.max())

    @cached_property
    def ending(self) -> Floats:
        """The probability that each pair ends the episode, shape (S, A)."""
        if not self.outcomes.terminated.any():
            return np.zeros(self.legal.shape)
        return self._expected(lambda entries: self.outcomes.terminated[entries])

    @cached_property
    def live(self) -> Bools:
        """Which states have a legal action."""
        return np.asarray(np.diff(self.first[:: self.n_actions]) > 0)

    @cached_property
    def continuing(self) -> Sparse:
        """The probability of going on to each next state, as a sparse (S * A, S) matrix."""
        from scipy.sparse import csr_array

        _, probability, next_state, _, terminated = self.outcomes
        parts = (
            probability * ~terminated,
            next_state.astype(np.int32),
            self.first.astype(np.int32),
        )
        matrix = csr_array(parts, shape=(self.legal.size, self.n_states))
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def continuing_view(self) -> Sparse:
        """`continuing`, to multiply or select rows from. If nothing terminates it is no copy."""
        _, probability, next_state, _, terminated = self.outcomes
        if terminated.any():
            return self.continuing
        return view(
            probability, next_state.view(np.int32), self.first.view(np.int32), self.n_states
        )

    @cached_property
    def slabs(self) -> list[Slab]:
        """`continuing_view` in pieces for threads."""
        return slabs_of(self.continuing_view, self.n_actions)

    @cached_property
    def extremes(self) -> Extremes:
        """The ranges that error bounds depend on."""
        size, ends = self.reward_size, self.outcomes.terminated.any()
        going_on = 1 - self.ending[self.legal] if ends else np.ones(1)
        # An action that surely ends may seem to miss by a rounding.
        least = going_on.min() if going_on.min() > 1e-12 else 0.0
        cancelled = (size - np.abs(self.reward)).max() if self.has_mixed_signs else 0.0
        outcomes = int(np.diff(self.first).max())
        return Extremes(least, max(going_on.max(), 0.0), outcomes, size.max(), cancelled)

    @cached_property
    def reachable(self) -> Bools:
        """The states in which an agent could have to act."""
        return distances(mix(self.legal, self.continuing), self.start > 0) < np.inf

    @cached_property
    def running_sum(self) -> Floats:
        """Each pair's cumulative probabilities, added in the order that Gymnasium adds them."""
        sums, counts = np.empty(len(self.outcomes.pair)), np.diff(self.first)
        for count in np.flatnonzero(np.bincount(counts)):
            entries = self.first[:-1][counts == count, None] + np.arange(count)
            sums[entries] = self.outcomes.probability[entries].cumsum(axis=1)
        return sums

    def describe_state(self, state: Any) -> str:
        """Name a state in a message."""
        label = self.state_labels[state]
        return f"state {state}" if isinstance(self.state_labels, range) else f"state {label!r}"

    def _describe_pair(self, pair: Any) -> str:
        state, action = divmod(int(pair), self.n_actions)
        return f"{self.describe_state(state)}, action {self.action_labels[action]!r}"

    def __repr__(self) -> str:
        kind = "estimated MDP" if self.is_estimate else "MDP"
        return (
            f"{kind}({self.n_states:,} states, {self.n_actions:,} actions, "
            f"{len(self.outcomes.pair):,} transitions)"
        )

    def _expected(self, values_of: Callable[[slice], Array]) -> Floats:
        """Each pair's mean of some value of its outcomes, in pieces that fit a core's cache."""
        sums = np.zeros(self.legal.shape)

        def fill(states: slice) -> None:
            first = self.first[states.start * self.n_actions : states.stop * self.n_actions + 1]
            entries, legal = slice(first[0], first[-1]), self.legal[states]
            terms = self.outcomes.probability[entries] * values_of(entries)
            sums[states][legal] = np.add.reduceat(terms, first[:-1][legal.ravel()] - first[0])

        in_threads(fill, cut(self.first, self.n_actions, 200_000))
        return sums

    def _validated(self, outcomes: Outcomes) -> Outcomes:
        """Check the outcomes, scale any rounded probabilities, and record `sum_error`."""
        pair, probability, next_state, reward, terminated = outcomes

        def refuse(wrong: Array, problem: str, values: Array) -> None:
            if wrong.any():
                place, value = self._describe_pair(pair[wrong.argmax()]), values[wrong.argmax()]
                raise ValueError(f"{place}: {problem.format(value)}")

        refuse(~(probability >= 0), "{} is not a probability", probability)
        refuse(~np.isfinite(reward), "the reward is {}, which is not finite", reward)
        refuse(
            ~((next_state >= 0) & (next_state < self.n_states) & (next_state % 1 == 0)),
            f"the next state {{:g}} is not in range({self.n_states})",
            next_state,
        )
        sums = np.bincount(pair, probability)
        error = np.abs(sums - 1)
        self.sum_error = float(error.max(initial=0, where=error <= FLOAT_ERROR))
        if (error > FLOAT_ERROR)[pair].any():
            wrong = misses_one(pair, probability, sums)[pair]
            refuse(wrong, "probabilities sum to {:.10g}, not 1", sums[pair])
            probability = probability / np.where(error > FLOAT_ERROR, sums, 1)[pair]
        types = (np.int32, float, np.uint32, float, bool)
        columns = (pair, probability, next_state, reward, terminated)
        typed = Outcomes(*map(np.ascontiguousarray, columns, types))
        return typed if probability.all() else typed.select(probability > 0)

    def _refuse_dead_ends(self) -> None:
        if self.live.all():
            return
        if self.start[~self.live].any():
            state = self.describe_state(np.argmax((self.start > 0) & ~self.live))
            raise ValueError(f"an episode can start in {state}, which has no legal action")
        stuck = ~self.outcomes.terminated & ~self.live[self.outcomes.next_state]
        if stuck.any():
            pair, _, next_state, *_ = self.outcomes.select(stuck)
            raise ValueError(
                f"{self._describe_pair(pair[0])} leads to {self.describe_state(next_state[0])}, "
                "which has no legal action: "
                "mark the transition as terminated, or give that state an action"
            )


def require_size(n_states: int, n_actions: int) -> tuple[int, int]:
    """Refuse a model that is empty or past the limit, before anything is allocated."""
    if not 0 < n_states * checked_actions(n_actions) <= MAX_PAIRS:
        raise ValueError(
            f"a model needs between 1 and {MAX_PAIRS:,} state-action pairs, "
            f"not {n_states:,} states x {n_actions:,} actions"
        )
    return int(n_states), int(n_actions)


def _space_or_range(space: Space | None, size: int) -> Space:
    return gym.spaces.Discrete(size) if space is None else space
