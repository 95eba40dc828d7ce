"""Q-learning with experience replay (Lin, 1992)."""

from typing import Unpack

import numpy as np

from tabgym.agents.base import Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.model_based import MAX_PLANNING_STEPS
from tabgym.compiler import Buffer, unchecked
from tabgym.support import checks
from tabgym.support.rng import Purpose, below, stream


@unchecked
class Memory(Buffer):
    """Logged steps. An ending is stored as a next state of -1."""

    columns = ("states", "actions", "rewards", "next_states")

    def __init__(self) -> None:
        super().__init__()
        self.states, self.actions = np.zeros(self.capacity, int), np.zeros(self.capacity, int)
        self.rewards, self.next_states = np.zeros(self.capacity), np.zeros(self.capacity, int)
        self.stored = 0


class ReplayQLearning(Control):
    """Q-learning on each real step, then on steps drawn uniformly from the most recent.

    Args:
        replays: The number of remembered steps to learn from after each real one.
        capacity: The number of steps to remember.
    """

    off_policy = True
    target_formula = "R + γ max Q(S′, ·)"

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
        self.capacity = checks.integer("capacity", capacity, 1, 10**8)
        super().__init__(observation_space, action_space, **options)
        self.memory = Memory()
        self.planning_rng = stream(self.seed, Purpose.PLANNING)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        memory, slot = self.memory, self.memory.stored % self.capacity
        memory.stored += 1
        memory.states[slot], memory.actions[slot], memory.rewards[slot] = state, action, reward
        memory.next_states[slot] = -1 if terminated else next_state
        memory.length = max(memory.length, slot + 1)
        self.replay(slot)
        for _ in range(self.replays):
            self.replay(below(self.planning_rng, memory.length))

    def replay(self, slot: int) -> None:
        memory = self.memory
        target = memory.rewards[slot]
        if memory.next_states[slot] >= 0:
            target += self.gamma * self.max_value(memory.next_states[slot])
        self.move_toward(memory.states[slot], memory.actions[slot], target)

    def is_full(self) -> bool:
        return self.memory.is_full()
