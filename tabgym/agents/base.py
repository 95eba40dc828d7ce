"""What every agent shares: the act/update interface and the rules of an episode."""

import math
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar, TypedDict

import gymnasium as gym
import numpy as np

from tabgym.agents import saving
from tabgym.agents.arguments import require_distinct, require_order
from tabgym.agents.display import agent_html
from tabgym.agents.protocol import Dial, Formula, Learned, Learner, Outsider
from tabgym.agents.settings import Configured
from tabgym.agents.table import agent_frame
from tabgym.envs.factory import Problem
from tabgym.errors import DivergenceError
from tabgym.parts.decisions import require_timeless
from tabgym.parts.growth import FIRST_ROWS, blame_unlisted_tables, grow_tables
from tabgym.parts.masks import Masks
from tabgym.parts.notes import Notes, Update
from tabgym.parts.ways_out import ENDING, FIRST_STATE, arriving_policy
from tabgym.spaces import GrowingIndex, Index, checked_actions, index_of, state_index
from tabgym.support import checks
from tabgym.support.arrays import Bools, Floats, Ints
from tabgym.support.display import count
from tabgym.support.files import FilePath
from tabgym.support.rng import Purpose, checked_seed, stream
from tabgym.support.tables import write_csv

if TYPE_CHECKING:
    import pandas as pd

Space = gym.Space[Any]
ALL = slice(None)
OVERFLOW = (
    "the agent's values overflowed, so learning has diverged: lower alpha (or lam; accumulating "
    "traces can diverge where replacing ones do not), or scale down the rewards"
)


class AgentOptions(TypedDict, total=False):
    """The keywords of `Agent`."""

    seed: int | None
    max_states: int | None


class Agent(Configured):
    """The base of every agent. It turns observations and actions into indices, and keeps episodes.

    An algorithm supplies `learn`, `finish`, `pick_action`, `pick_greedy_action` and
    `greedy_probabilities`, and owns whatever parts it needs. `Control` and `Prediction` supply all
    but `learn`. These methods take indices, and the compiled engine runs the same code as `act` and
    `update` do.

    Args:
        observation_space: The environment's observation space.
        action_space: The environment's action space.
        seed: The seed of the agent's own random streams.
        max_states: If this is given, observations are numbered as they occur, up to this many.

    Attributes:
        visits: How often each action has been taken in each state.
        steps: The number of steps that it has learned from.
        episodes: The number of episodes that it has learned from.
        gamma: The discount, or None if it has none.
        exploring_starts: Whether its episodes should start in random states.
        evaluates_policy: Whether it learns the values of a given policy, and does not seek the
            best.
        off_policy: Whether it learns rightly from actions that someone else chose.
        update_formula: How the window writes out its updates.
        per_state: A tuple of the names of the tables that a class adds, each with a row for a
            state, such as `("trace",)`. With `max_states`, these are the tables that grow. A class
            need not repeat the names of its bases.
    """

    saved_settings: ClassVar[tuple[str, ...]] = ("seed", "max_states")
    saved_state: ClassVar[tuple[str, ...]] = (
        *("n_states", "masking", "visits", "_led_to", "rng", "greedy_rng"),
        *("steps", "episodes", "_episode_began", "last_state", "next_action"),
    )
    per_state: ClassVar[tuple[str, ...]] = ("visits", "_led_to")
    fixed: ClassVar[tuple[str, ...]] = ("n_actions",)
    # The attributes that hold random streams, with what each is for.
    streams: ClassVar[dict[str, Purpose]] = {"rng": Purpose.ACTING, "greedy_rng": Purpose.GREEDY}
    rng: np.random.Generator
    greedy_rng: np.random.Generator

    gamma: float | None = None
    exploring_starts = False
    evaluates_policy: ClassVar[bool] = False
    off_policy: ClassVar[bool] = False
    update_formula: ClassVar[Formula] = Formula()

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        seed: int | None = None,
        max_states: int | None = None,
    ) -> None:
        self.actions = index_of(action_space, "action")
        self.n_actions = checked_actions(self.actions.size)
        self.states = self.index_states(observation_space, max_states)
        # The number of rows. A growing table keeps spare ones, which stand for unseen states.
        self.n_states = FIRST_ROWS if isinstance(self.states, GrowingIndex) else self.states.size
        self.masking = Masks(self.n_states, self.n_actions)
        self.visits: Ints = np.zeros((self.n_states, self.n_actions), np.int64)
        # Where each pair last led, by which `policy` settles ties.
        self._led_to = np.zeros((self.n_states, self.n_actions), np.int32)
        self._notes = Notes()
        self.reseed(seed)
        self.steps = self.episodes = self._episode_began = 0
        # Where the open episode stands, and the action already drawn for that state; or -1.
        self.last_state = self.next_action = -1
        self.from_file = False  # Compiled code checks the indices of a loaded agent.

    # The public interface.

    def act(self, obs: Any, mask: Any = None, greedy: bool = False, time: int | None = None) -> Any:
        """Return an action from the action space.

        Args:
            obs: The present observation.
            mask: A flag for each action that says whether it is legal. It is remembered.
            greedy: Whether to follow the learned policy. This does not explore, and does not affect
                later training.
            time: The number of steps taken so far in the episode. It is needed only if `greedy` is
                set and the policy has a horizon.
        """
        if not greedy:
            state = self.state_of(obs)
            if mask is not None:
                self._take_mask(state, mask)
            try:
                return self.actions.decode(self.action_in(state))
            except (IndexError, ValueError) as error:
                self._explain(error)
                raise
        self.prepare_greedy()
        state = self.row_of(obs)
        remembered = self.legal[state].copy()
        try:
            if mask is not None:
                self._take_mask(state, mask)
            return self.actions.decode(self.pick_greedy_action_at(state, self._time(obs, time)))
        except (IndexError, ValueError) as error:
            self._explain(error)
            raise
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
        """Learn from one step. If `obs` is not the last `next_obs`, that episode was abandoned.

        Args:
            obs: The observation before the step.
            action: The action that was taken.
            reward: The reward that followed.
            next_obs: The observation after the step.
            terminated: Whether the episode ended, so that nothing more can be earned.
            truncated: Whether the episode was cut short, as by a time limit.
            next_mask: A flag for each action that says whether it is legal after the step.
        """
        # The usual types cannot be out of order, so they skip the slower check.
        if type(terminated) is not bool or type(truncated) is not bool or type(next_obs) is not int:
            require_order(self.observation_space, next_obs, terminated, truncated)
        reward, index = checks.reward(reward), self.actions.encode(action)
        state, next_state = self.state_of(obs), self.state_of(next_obs)
        if obs is next_obs and self.last_state not in (-1, state):
            require_distinct(obs)
        # After an ending there is nothing to choose, and the mask may well be empty.
        if next_mask is not None and not terminated:
            self._take_mask(next_state, next_mask)
        try:
            self.observe(state, index, reward, next_state, bool(terminated), bool(truncated))
        except (IndexError, ValueError) as error:
            self._explain(error)
            raise

    def end_episode(self) -> None:
        """Abandon the open episode, if there is one, as if it had been truncated."""
        if self.last_state >= 0:
            self._close_episode(False)

    def save(self, path: FilePath) -> None:
        """Write everything that training depends on to one file, for `tabgym.load`.

        Args:
            path: The file to write.
        """
        saving.save(self, path)

    def to_frame(self, problem: Problem | None = None) -> "pd.DataFrame":
        """Return a DataFrame with each state's greedy action, value and visits.

        Args:
            problem: The environment, id or MDP whose labels name the states and actions. An agent
                whose table grows needs it.
        """
        return agent_frame(self, problem)

    def to_csv(self, path: FilePath, problem: Problem | None = None) -> None:
        """Write `to_frame`. Text that a spreadsheet would run as a formula gets a leading quote.

        Args:
            path: The file to write.
            problem: The same as for `to_frame`.
        """
        write_csv(self.to_frame(problem), path)

    def reseed(self, seed: int | None) -> None:
        """Start the agent's random streams afresh, as `seed=` does.

        Args:
            seed: The new seed, or None for an unpredictable one.
        """
        self._seed = checked_seed(seed)
        for name, purpose in self.streams.items():
            setattr(self, name, stream(seed, purpose))

    @property
    def policy(self) -> Ints:
        """The index of the likeliest greedy action in each state.

        Of several that tie it is the first, unless only another has been seen to lead to an ending.
        """
        chances = self.greedy_probabilities(self.legal)
        return arriving_policy(chances == chances.max(axis=1, keepdims=True), self._led_to)

    @property
    def policy_horizon(self) -> int | None:
        """The number of time steps, if its policy depends on the time. `policy` is the first's."""
        return None

    @property
    def legal(self) -> Bools:
        """Which actions each state's last mask allowed."""
        return self.masking.legal

    @legal.setter
    def legal(self, table: Bools) -> None:
        self.masking.legal = table

    @property
    def seed(self) -> int | None:
        """The seed of its random streams. `reseed` changes it."""
        return self._seed

    @property
    def max_states(self) -> int | None:
        """The most states that a growing table may have; None if the table does not grow."""
        return self.states.limit if isinstance(self.states, GrowingIndex) else None

    @property
    def observation_space(self) -> Space:
        """The observation space that it was built for."""
        return self.states.space

    @property
    def action_space(self) -> Space:
        """The action space that it was built for."""
        return self.actions.space

    def __repr__(self) -> str:
        steps, episodes = count(self.steps, "step"), count(self.episodes, "episode")
        return f"<{type(self).__name__}: {steps}, {episodes}>"

    def _repr_html_(self) -> str:
        return agent_html(self)

    # What an algorithm supplies.

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Apply the rule to one step. A time-out is an ordinary step followed by `finish`.

        Args:
            state: The index of S.
            action: The index of A.
            reward: R.
            next_state: The index of S′.
            terminated: Whether S′ is terminal, and so worth nothing.
        """
        raise NotImplementedError(f"{type(self).__name__} must define learn")

    def finish(self, last_state: int, terminated: bool) -> None:
        """Flush or clear whatever the rule keeps about an episode, however that ended.

        Args:
            last_state: The index of the state that the last step led to.
            terminated: Whether that state is terminal. If it is not, the rule should bootstrap.
        """

    def pick_action(self, state: int) -> int:
        """Draw an action to learn from."""
        raise NotImplementedError

    def prepare_greedy(self) -> None:
        """Work out whatever `pick_greedy_action` reads. This is never compiled."""

    def pick_greedy_action(self, state: int) -> int:
        """Draw an action from the learned policy, using only `greedy_rng`."""
        raise NotImplementedError

    def greedy_probabilities(self, legal: Bools, rows: Ints | slice = ALL) -> Floats:
        """Return the probability of each action under `act(greedy=True)`, with a row for a state.

        Args:
            legal: Which actions are legal in each of those states, such as `agent.legal`.
            rows: The indices of the states. The default is all of them.
        """
        raise NotImplementedError

    def pick_greedy_action_at(self, state: int, time: int) -> int:
        """Draw a greedy action for a time step. An agent with a horizon overrides this."""
        return self.pick_greedy_action(state)

    def greedy_probabilities_at(self, legal: Bools, rows: Ints | slice, time: int) -> Floats:
        """Return the greedy policy of a time step. An agent with a horizon overrides this."""
        return self.greedy_probabilities(legal, rows)

    def estimate(self, state: int, action: int) -> float:
        """Return a number that a step from this pair updates, to be checked for divergence."""
        return 0.0

    def index_states(self, space: Space, max_states: int | None) -> Index:
        """Return the index that turns observations into rows of its tables."""
        return state_index(space, self.n_actions, max_states)

    def learned_values(self) -> Learned:
        """Return its values and policy at this moment."""
        return Learned(greedy=self.greedy_probabilities(self.legal), visits=self.visits)

    def tuning_dials(self, state: int) -> dict[str, Dial]:
        """Return the settings that the window can change, as they stand in this state."""
        return {}

    def noting_updates(self) -> AbstractContextManager[list[Update]]:
        """Give a list that collects the updates made meanwhile."""
        return self._notes.listening()

    # The rules of an episode.

    def action_in(self, state: int) -> int:
        """Return the action that the last update drew for this state, or else a new one."""
        drawn = self.next_action
        if drawn >= 0 and state == self.last_state and self.masking.legal[state, drawn]:
            return drawn
        return self.pick_action(state)

    def observe(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        """Do what `update` does, given indices."""
        if self.last_state >= 0 and state != self.last_state:
            self._close_episode(False)
        self.steps += 1
        self.visits[state, action] += 1
        self._led_to[state, action] = ENDING if terminated else FIRST_STATE + next_state
        self.next_action = -1
        self.learn(state, action, reward, next_state, terminated)
        self.last_state = next_state
        if terminated or truncated:
            self._close_episode(terminated)
        if not math.isfinite(self.estimate(state, action)):
            raise DivergenceError(OVERFLOW)

    def _close_episode(self, terminated: bool) -> None:
        self.finish(self.last_state, terminated)
        self.episodes += 1
        self._episode_began = self.steps
        self.last_state = self.next_action = -1

    # From Gymnasium to indices.

    def state_of(self, obs: Any) -> int:
        """Return the row of its tables for an observation. A growing table adds one if need be."""
        if type(obs) is int and 0 <= obs < self.states.own_indices:
            return obs
        state = self.states.encode(obs)
        if state + 1 >= self.n_states and isinstance(self.states, GrowingIndex):
            self.n_states = grow_tables(self, self.n_states, self.states.size)
        return state

    def row_of(self, obs: Any) -> int:
        """Return an observation's row without adding one. Unseen ones share a spare row."""
        if isinstance(self.states, GrowingIndex):
            return self.states.find(obs)
        return self.state_of(obs)

    def _time(self, obs: Any, time: int | None) -> int:
        """The time step to act for. It may be left out where it makes no difference."""
        if not (horizon := self.policy_horizon):
            return 0
        if time is not None:
            return checks.integer("time", time, 0, horizon - 1)
        row = np.array([self.row_of(obs)])
        chances = [self.greedy_probabilities_at(self.legal[row], row, t) for t in range(horizon)]
        require_timeless(np.array(chances), obs)
        return 0

    def _explain(self, error: Exception) -> None:
        """Name the cause of a rule's error, if it is a table that did not grow."""
        if self.max_states and self.n_states > FIRST_ROWS:
            blame_unlisted_tables(self, error)

    def _take_mask(self, state: int, mask: Any) -> None:
        # Most masks repeat the remembered one, which is quicker to notice than to check them.
        is_plain = type(mask) is np.ndarray and mask.itemsize == 1
        if not (is_plain and mask.tobytes() == self.masking.legal[state].tobytes()):
            self.masking.remember(state, self.actions.flatten_mask(mask))


def as_learner(agent: Any, env: gym.Env[Any, Any]) -> Learner:
    """The view of any object with `act` and `update` that the rest of tabgym uses."""
    return agent if isinstance(agent, Agent) else Outsider(agent, env)
