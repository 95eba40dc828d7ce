"""Q-learning with experience replay (Lin, 1992)."""

from typing import Unpack

import numpy as np

from tabgym.agents.base import Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.dyna.model_based import MAX_PLANNING_STEPS
from tabgym.agents.protocol import Formula
from tabgym.parts.memory import Memory
from tabgym.support import checks
from tabgym.support.rng import Purpose, below


class ReplayQLearning(Control):
    """Q-learning on each real step, then on steps drawn uniformly from the most recent.

    Args:
        replays: The number of remembered steps to learn from after each real one.
        capacity: The number of steps to remember.
    """

    saved_settings = ("replays", "capacity")
    saved_state = ("memory", "planning_rng")
    streams = Control.streams | {"planning_rng": Purpose.PLANNING}
    planning_rng: np.random.Generator
    off_policy = True
    update_formula = Formula("R + γ max Q(S′, ·)", real_updates=1)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        replays: int = 10,
        capacity: int = 100_000,
        **options: Unpack[ControlOptions],
    ) -> None:
        self.replays = checks.integer("replays", replays, 0, MAX_PLANNING_STEPS)
        self.memory = Memory(checks.integer("capacity", capacity, 1, 10**8))
        super().__init__(observation_space, action_space, **options)

    @property
    def capacity(self) -> int:
        """The number of steps that it remembers."""
        return self.memory.limit

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.replay(self.memory.store(state, action, reward, next_state, terminated))
        for _ in range(self.replays):
            self.replay(below(self.planning_rng, self.memory.length))

    def replay(self, slot: int) -> None:
        """Make Q-learning's update for a remembered step."""
        state, action, reward, next_state, terminated = self.memory.recall(slot)
        target = reward if terminated else reward + self.gamma * self.max_value(next_state)
        self.move_toward(state, action, target)
