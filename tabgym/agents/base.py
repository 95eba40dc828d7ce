"""What every agent shares: the act/update interface and the rules of an episode."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypedDict

import gymnasium as gym
import numpy as np

from tabgym.compiler import Buffer, Compilable, is_unchecked
from tabgym.errors import DivergenceError
from tabgym.schedules import Schedule, as_schedule, by_visits
from tabgym.spaces import GrowingIndex, index_of, state_index
from tabgym.support import checks
from tabgym.support.arrays import Bools, Floats, Ints
from tabgym.support.files import FilePath
from tabgym.support.rng import Purpose, checked_seed, stream

Space = gym.Space[Any]
ALL = slice(None)
_BOOLEANS = (bool, np.bool_)
_MUTABLE = (np.ndarray, dict, list)
OVERFLOW = (
    "the agent's values overflowed, so learning has diverged: lower alpha (or lam; accumulating "
    "traces can diverge where replacing ones do not), or scale down the rewards"
)


class AgentOptions(TypedDict, total=False):
    """The keywords of `Agent`."""

    alpha: float | Schedule | None
    gamma: float
    initial_value: float
    seed: int | None
    max_states: int | None


class Agent(Compilable):
    """A tabular learner. An algorithm subclasses `Control` or `Prediction` and writes `learn`.

    `act` and `update` check their arguments and turn them into indices. Everything they then call
    is the code that the compiled engine runs.

    Args:
        alpha: The step size: a number or a schedule. Most agents default to 1 / visits**0.6.
        gamma: The discount.
        initial_value: What the values start at. A high one makes a control agent explore.
        seed: Seeds the agent's own random streams.
        max_states: Number the observations as they occur, up to this many.
    """

    per_state: ClassVar[tuple[str, ...]] = ("legal", "visits")
    fixed = ("n_actions", "all_legal")
    default_alpha: ClassVar[float | Schedule] = by_visits()
    # How the window writes this agent's target.
    target_formula: ClassVar[str] = "target"

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        alpha: float | Schedule | None = None,
        gamma: float = 0.99,
        initial_value: float = 0.0,
        seed: int | None = None,
        max_states: int | None = None,
    ) -> None:
        self.alpha = self.default_alpha if alpha is None else alpha
        self.gamma = checks.number("gamma", gamma, 0, 1)
        self.initial_value = checks.number("initial_value", initial_value)
        self.seed = checked_seed(seed)
        self.actions = index_of(action_space)
        self.states = state_index(observation_space, self.actions.size, max_states)
        self.n_actions = self.actions.size
        # The number of rows. A growing table keeps spare ones, which stand for unseen states.
        self.n_states = 64 if isinstance(self.states, GrowingIndex) else self.states.size
        self.legal: Bools = np.ones((self.n_states, self.n_actions), bool)
        # A shortcut, which the engines turn on only while it is sure to hold.
        self.all_legal = False
        self.visits: Ints = np.zeros((self.n_states, self.n_actions), np.int64)
        self.rng = stream(seed, Purpose.ACTING)
        self.greedy_rng = stream(seed, Purpose.GREEDY)
        self.steps = self.episodes = 0
        # Where the open episode stands, and the action already drawn for that state; or -1.
        self.last_state = self.next_action = -1
        self.from_file = False

    # The public interface.

    def act(self, obs: Any, mask: Any = None, greedy: bool = False) -> Any:
        """Return an action. `greedy=True` follows the learned policy and changes nothing."""
        if not greedy:
            state = self.state_of(obs)
            if mask is not None:
                self.legal[state] = self._checked_mask(state, mask)
            return self.actions.decode(self.choose(state))
        state = self.state_of(obs, add=False)
        remembered = self.legal[state].copy()
        try:
            if mask is not None:
                self.legal[state] = self._checked_mask(state, mask)
            return self.actions.decode(self.exploit(state))
        finally:
            self.legal[state] = remembered

    def update(
        self,
        obs: Any,
        action: Any,
        reward: Any,
        next_obs: Any,
        terminated: bool,
        truncated: bool,
        next_mask: Any = None,
    ) -> None:
        """Learn from one step. If `obs` is not the last `next_obs`, that episode was abandoned."""
        if type(terminated) is not bool or type(truncated) is not bool or type(next_obs) is not int:
            self._check_argument_order(next_obs, terminated, truncated)
        reward, index = checks.reward(reward), self.actions.encode(action)
        state, next_state = self.state_of(obs), self.state_of(next_obs)
        if obs is next_obs and self.last_state not in (-1, state) and isinstance(obs, _MUTABLE):
            raise ValueError(
                "obs and next_obs are one object, which the environment overwrote: copy each "
                "observation, or use tabgym.train, which does"
            )
        # After an ending there is nothing to choose, and the mask may well be empty.
        if next_mask is not None and not terminated:
            self.legal[next_state] = self._checked_mask(next_state, next_mask)
        if self.is_full():
            self.grow_buffers()
        self.observe(state, index, reward, next_state, bool(terminated), bool(truncated))

    def end_episode(self) -> None:
        """Abandon the open episode, if there is one, as if it had been truncated."""
        if self.last_state >= 0:
            self.close_episode(False)

    def save(self, path: FilePath) -> None:
        """Write everything that training depends on to one file, for `tabgym.load`."""
        from tabgym.agents.saving import save

        save(self, path)

    @property
    def alpha(self) -> float | Schedule:
        """The step size, which may be changed at any time."""
        return self.alpha_schedule.setting()

    @alpha.setter
    def alpha(self, setting: float | Schedule) -> None:
        self.alpha_schedule = as_schedule("alpha", setting)

    @property
    def observation_space(self) -> Space:
        return self.states.space

    @property
    def action_space(self) -> Space:
        return self.actions.space

    @property
    def policy(self) -> Ints:
        """The index of the greedy action in each state; the first, where several tie."""
        return np.asarray(self.greedy_probabilities(self.legal).argmax(axis=1))

    def greedy_probabilities(self, legal: Bools, rows: Ints | slice = ALL) -> Floats:
        """The policy that `act(greedy=True)` follows in these rows, under these masks."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.steps:,} steps, {self.episodes:,} episodes>"

    # What an algorithm supplies.

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Apply the rule to one step. A time-out is an ordinary step followed by `finish`."""
        raise NotImplementedError(f"{type(self).__name__} must define learn")

    def finish(self, last_state: int, terminated: bool) -> None:
        """Flush or clear whatever the rule keeps about an episode, however that ended."""

    def behave(self, state: int) -> int:
        """Draw an action to learn from."""
        raise NotImplementedError

    def exploit(self, state: int) -> int:
        """Draw an action from the learned policy, using only `greedy_rng`."""
        raise NotImplementedError

    def estimate(self, state: int, action: int) -> float:
        """The value that a step from this pair updates."""
        raise NotImplementedError

    def is_full(self) -> bool:
        """Whether a `Buffer` must grow before the next step."""
        return False

    # The rules of an episode.

    def choose(self, state: int) -> int:
        drawn = self.next_action
        if drawn >= 0 and state == self.last_state and self.legal[state, drawn]:
            return drawn
        return self.behave(state)

    def observe(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        if self.last_state >= 0 and state != self.last_state:
            self.close_episode(False)
        self.steps += 1
        self.visits[state, action] += 1
        self.next_action = -1
        self.learn(state, action, reward, next_state, terminated)
        self.last_state = next_state
        if terminated or truncated:
            self.close_episode(terminated)
        if not math.isfinite(self.estimate(state, action)):
            raise DivergenceError(OVERFLOW)

    def close_episode(self, terminated: bool) -> None:
        self.finish(self.last_state, terminated)
        self.episodes += 1
        self.last_state = self.next_action = -1

    def alpha_at(self, visits: int) -> float:
        """The step size now, for a value on its `visits`-th visit."""
        return self.alpha_schedule.at(self.steps - 1 if self.steps else 0, self.episodes, visits)

    def state_visits(self, state: int) -> int:
        total = 0
        for action in range(self.n_actions):
            total += self.visits[state, action]
        return total

    # Tables and their growth, which happens only in Python.

    def new_values(self, *shape: int) -> Floats:
        """A table of initial values with a row for each state."""
        shape = (self.n_states, *shape)
        # Zeros cost no memory until they are written to.
        return np.full(shape, self.initial_value) if self.initial_value else np.zeros(shape)

    def state_of(self, obs: Any, add: bool = True) -> int:
        """The index of an observation in this agent's tables."""
        if type(obs) is int and 0 <= obs < self.states.own_indices:
            return obs
        if not add and isinstance(self.states, GrowingIndex):
            return self.states.find(obs)
        state = self.states.encode(obs)
        if state + 1 >= self.n_states and isinstance(self.states, GrowingIndex):
            self.grow_tables()
        return state

    def grow_tables(self) -> None:
        """Keep an unused row at the end, whose copies start off the new rows."""
        while isinstance(self.states, GrowingIndex) and self.states.size >= self.n_states:
            for part in self.parts():
                for name, table in part.per_state_arrays().items():
                    setattr(part, name, np.concatenate([table, table[-1:].repeat(len(table), 0)]))
            self.n_states *= 2

    def grow_buffers(self) -> None:
        for part in self.parts():
            if isinstance(part, Buffer) and part.is_full():
                part.grow()

    @contextmanager
    def skipping_masks(self, unless: bool = False) -> Iterator[None]:
        """Turn on `all_legal` if it is true, and no rule of a user's own could make it false."""
        self.all_legal = is_unchecked(type(self)) and not unless and bool(self.legal.all())
        try:
            yield
        finally:
            self.all_legal = False

    def _checked_mask(self, state: int, mask: Any) -> Bools:
        known: Bools = self.legal[state]
        if type(mask) is np.ndarray and mask.itemsize == 1 and mask.tobytes() == known.tobytes():
            return known
        flags, self.all_legal = self.actions.flatten_mask(mask), False
        if not flags.any():
            raise ValueError(f"the mask of state {state} allows no action, yet the episode goes on")
        return flags

    def _check_argument_order(self, next_obs: Any, terminated: Any, truncated: Any) -> None:
        boolean_obs = isinstance(next_obs, _BOOLEANS) and self.observation_space.dtype != bool
        if boolean_obs or not (_is_flag(terminated) and _is_flag(truncated)):
            raise TypeError(
                "the order is update(obs, action, reward, next_obs, terminated, truncated), but "
                f"next_obs={next_obs!r}, terminated={terminated!r} and truncated={truncated!r}"
            )


def _is_flag(value: Any) -> bool:
    return isinstance(value, (int, np.integer, np.bool_)) and value in (0, 1)
