"""Any model as a Gymnasium environment."""

import copy
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.mdp.model import MDP
from tabgym.mdp.simulator import Simulator
from tabgym.support import checks
from tabgym.support.arrays import Bools, Floats

Row = list[tuple[float, int, float, bool]]


class MDPEnv(gym.Env[Any, Any]):
    """An environment whose `step`, `P` and `initial_state_distrib` all come from one model.

    Where some actions are not legal, `info["action_mask"]` says which are, and an illegal action
    acts as the nearest legal one.

    `reset` takes the options `{"state": index}` and `{"exploring_starts": True}`, which starts
    in any state where the agent could have to act.

    Args:
        mdp: The model.
        later: A model that takes over after `switch_at` steps, counted across episodes. A seeded
            reset restarts the count.
    """

    def __init__(self, mdp: MDP, later: MDP | None = None, switch_at: int = 0) -> None:
        self.observation_space = copy.deepcopy(mdp.observation_space)
        self.action_space = copy.deepcopy(mdp.action_space)
        self.follow(mdp, later, switch_at)

    def follow(self, mdp: MDP, later: MDP | None = None, switch_at: int = 0) -> None:
        """Take the dynamics from these models."""
        self.phases = (mdp,) if later is None else (mdp, later)
        self.simulator = Simulator(self.phases, switch_at)
        self._starts = mdp.start
        vars(self).pop("_anywhere", None)

    @property
    def phase(self) -> int:
        """Which of `phases` governs the next step."""
        return len(self.phases) - 1 if self.simulator.clock >= self.simulator.switch_at else 0

    @property
    def mdp(self) -> MDP:
        """The model that governs the next step."""
        return self.phases[self.phase]

    @property
    def P(self) -> Mapping[int, dict[int, Row]]:
        """A read-only view of the dynamics in Gymnasium's toy-text form."""
        return _Table(self.simulator, self.mdp, self.phase)

    @property
    def initial_state_distrib(self) -> Floats:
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
        starts = self._start_distribution(options or {})
        super().reset(seed=seed)
        if seed is not None:
            self.simulator.clock = 0
        if starts is not self._starts:
            self._starts = starts
            self.simulator.start_from(starts)
        self.simulator.rng = self.np_random
        self.simulator.reset()
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        mdp, simulator = self.phases[0], self.simulator
        index = mdp.actions.encode(action)
        simulator.rng = self.np_random
        reward, terminated = simulator.step(index) if mdp.live[simulator.state] else (0.0, True)
        observation, info = self._observe()
        return observation, float(reward), bool(terminated), False, info

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        simulator = self.simulator
        info = {}
        if simulator.has_masks:
            info["action_mask"] = simulator.masks[simulator.state].astype(np.int8)
        if self.render_mode == "human":
            self.render()
        return self.phases[0].states.decode(simulator.observation()), info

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
        states: Bools = self.phases[0].reachable
        return states / float(states.sum())


class _Rows(dict[int, Row]):
    """Refuses an edit, which would be lost. Its copies are plain dicts."""

    def __setitem__(self, action: int, row: Row) -> None:
        raise TypeError("P is a view of the model: edit a copy, and pass that to MDP.from_dict")

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _Table(Mapping[int, dict[int, Row]]):
    """Builds rows on demand: as Python objects, a large model would take gigabytes."""

    def __init__(self, simulator: Simulator, mdp: MDP, phase: int) -> None:
        self._mdp = mdp
        spans = simulator.spans.reshape(-1, *mdp.legal.shape, 2)
        self._spans = spans[phase]
        self._offset = len(simulator.running_sum) - len(mdp.running_sum) if phase else 0

    def __getitem__(self, state: int) -> dict[int, Row]:
        if not isinstance(state, (int, np.integer)) or not 0 <= state < len(self):
            raise KeyError(state)
        if not self._mdp.live[state]:
            return _Rows((a, [(1.0, int(state), 0.0, True)]) for a in range(self._mdp.n_actions))
        columns = self._mdp.outcomes[1:]
        return _Rows(
            (action, list(zip(*(c[first : last + 1].tolist() for c in columns), strict=True)))
            for action, (first, last) in enumerate(self._spans[state] - self._offset)
        )

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return self._mdp.n_states

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
