"""Any model as a Gymnasium environment."""

import copy
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, Generic, TypeVar

import gymnasium as gym
import numpy as np
from gymnasium import Env

from tabgym.mdp.labels import Labels, Observation
from tabgym.mdp.model import Model
from tabgym.mdp.simulator import Simulator, mask_of
from tabgym.mdp.table_view import Row, TableView
from tabgym.support import checks
from tabgym.support.aliases import Bools, Floats

M = TypeVar("M", bound=Model)


class MDPEnv(gym.Env[Any, Any], Generic[M]):
    """An environment whose `step`, `P` and `initial_state_distrib` all come from one model.

    Where some actions are not legal, `info["action_mask"]` says which are, and an illegal action
    acts as the nearest legal one.

    `reset` takes the options `{"state": index}` and `{"exploring_starts": True}`, which starts
    in any state where the agent could have to act.

    Args:
        mdp: The model.
        later: A model that takes over from the first.
        switch_at: The steps before it does, counted across episodes. A seeded reset restarts the
            count.

    Attributes:
        phases: The model, followed by the later one if there is one.
        varies_with_seed: Whether a seeded reset takes up another model, from `model_for`.
        problem_seed: The seed that last did so.
    """

    varies_with_seed = False
    problem_seed: int | None = None

    def __init__(self, mdp: M, later: M | None = None, switch_at: int = 0) -> None:
        self.observation_space = copy.deepcopy(mdp.observation_space)
        self.action_space = copy.deepcopy(mdp.action_space)
        self.follow(mdp, later, switch_at)

    def follow(self, mdp: M, later: M | None = None, switch_at: int = 0) -> None:
        """Take the dynamics from these models."""
        self.phases: tuple[M, ...] = (mdp,) if later is None else (mdp, later)
        self.simulator = Simulator(self.phases, switch_at)
        self._starts = mdp.start
        self._marks_observations = Labels(mdp).resemble_observations
        # It was cached for the earlier model. `vars` would make every attribute slower to read.
        with suppress(AttributeError):
            del self._anywhere

    def model_for(self, seed: int) -> M:
        """The model that a seed stands for."""
        return self.phases[0]

    def choose_problem(self, seed: int | None) -> None:
        """Take up the model of this seed, if the environment has one for each."""
        if self.varies_with_seed and seed is not None and seed != self.problem_seed:
            self.follow(self.model_for(seed))
            self.problem_seed = seed

    @property
    def changes(self) -> bool:
        """Whether `mdp` changes as steps are taken."""
        return len(self.phases) > 1

    @property
    def phase(self) -> int:
        """Which of `phases` governs the next step."""
        return int(len(self.phases) > 1 and self.simulator.clock >= self.simulator.switch_at)

    @property
    def mdp(self) -> M:
        """The model that governs the next step."""
        return self.phases[self.phase]

    @property
    def P(self) -> Mapping[int, dict[int, Row]]:
        """A read-only view of the dynamics in Gymnasium's toy-text form."""
        return TableView(self.simulator, self.mdp, self.phase)

    @property
    def initial_state_distrib(self) -> Floats:
        """The read-only distribution of the first state."""
        return self.mdp.start

    @property
    def s(self) -> int:
        """The current state."""
        return self.simulator.state

    @s.setter
    def s(self, state: int) -> None:
        self.simulator.state = checks.integer("the state", state, 0, self.mdp.n_states - 1)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, and return its first observation and info."""
        if seed is not None:
            self.choose_problem(seed)
        starts = self._start_distribution(options) if options else self.phases[0].start
        if seed is not None:
            super().reset(seed=seed)
            self.simulator.go_back()
        if starts is not self._starts:
            self._starts = starts
            self.simulator.start_from(starts)
        self.simulator.rng = self.np_random
        self.simulator.reset()
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Act, and return (observation, reward, terminated, truncated, info)."""
        simulator = self.simulator
        if type(action) is not int or not 0 <= action < simulator.own_actions:
            action = self.phases[0].actions.encode(action)
        live, spans, running_sum, next_state, rewards, endings = simulator.views.tables
        state, rng = simulator.state, self._np_random or self.np_random
        if not live[state]:
            reward, terminated = 0.0, True
        elif simulator.is_steady:  # This is `simulator.step`, in a third of the time.
            row = 2 * (state * simulator.n_actions + action)
            outcome = bisect_right(running_sum, rng.random(), spans[row], spans[row + 1])
            reward, terminated = rewards[outcome], endings[outcome]
            simulator.state = state = next_state[outcome]
            simulator.clock += 1
            if simulator.shows_state and not (self._marks_observations or self.render_mode):
                return state, float(reward), terminated, False, {}
        else:
            simulator.rng = rng
            reward, terminated = simulator.step(action)
        observation, info = self._observe(float(reward))
        return observation, float(reward), bool(terminated), False, info

    def _observe(self, reward: float | None = None) -> tuple[Any, dict[str, Any]]:
        simulator = self.simulator
        info = {"action_mask": mask_of(simulator)} if simulator.has_masks else {}
        if self.render_mode == "human":
            self._show(reward)
        obs = self.phases[0].states.decode(simulator.observation())
        return Observation(obs) if self._marks_observations and type(obs) is int else obs, info

    def _show(self, reward: float | None) -> None:
        """Draw the step that paid this reward, or with None a new episode."""
        self.render()

    def _start_distribution(self, options: dict[str, Any]) -> Floats:
        for name in options:
            checks.choice("reset option", name, ("state", "exploring_starts"))
        mdp = self.phases[0]
        if "state" in options:
            state = checks.integer("state", options["state"], 0, mdp.n_states - 1)
            if not mdp.live[state]:
                raise ValueError(f"an episode cannot start in state {state}: it has no action")
            return np.asarray(np.arange(mdp.n_states) == state, float)
        return self._anywhere if options.get("exploring_starts") else mdp.start

    @cached_property
    def _anywhere(self) -> Floats:
        """The distribution of exploring starts."""
        states: Bools = self.phases[0].reachable
        return states / float(states.sum())


def varies_with_seed(env: Env) -> bool:
    """Whether each seed makes the environment another problem."""
    return isinstance(env.unwrapped, MDPEnv) and env.unwrapped.varies_with_seed


@contextmanager
def keeping_problem(env: Env) -> Iterator[None]:
    """Let seeded resets leave in place a problem that an earlier seed chose."""
    core = env.unwrapped
    if not (isinstance(core, MDPEnv) and core.varies_with_seed and core.problem_seed is not None):
        yield
        return
    core.varies_with_seed = False
    try:
        yield
    finally:
        core.varies_with_seed = True


def labelled_model(env: Env) -> Model | None:
    """Return the model behind an environment, unless a wrapper changes what its labels mean."""
    while isinstance(env, gym.Wrapper):
        if isinstance(env, (gym.ObservationWrapper, gym.ActionWrapper)) or not (
            env.observation_space is env.env.observation_space
            and env.action_space is env.env.action_space
        ):
            return None
        env = env.env
    return env.mdp if isinstance(env, MDPEnv) else None
