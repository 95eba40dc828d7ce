"""A given model, from which an agent draws steps in its own numbering of states and actions."""

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.mdp.model import Model
from tabgym.mdp.simulator import acting_pairs
from tabgym.support.aliases import Ints
from tabgym.support.rng import pick


@unchecked
class SampleModel(Compilable):
    """It knows no state until `copy` is called. Noise on rewards is left out, as its mean is 0."""

    saved_state = ("first", "last", "running_sum", "next_state", "reward", "terminated")

    def __init__(self) -> None:
        # The first and the last outcome of each pair.
        self.first, self.last = np.zeros((0, 0), np.int64), np.zeros((0, 0), np.int64)
        self.running_sum, self.reward = np.zeros(0), np.zeros(0)
        self.next_state, self.terminated = np.zeros(0, np.int64), np.zeros(0, bool)

    def copy(self, mdp: Model, rows: Ints, actions: Ints) -> None:
        """Take a model, given the agent's row for each state and its own index of each action."""
        # Of states that look alike, the first stands for all.
        live = np.flatnonzero(mdp.live)[::-1]
        pairs = acting_pairs(mdp).reshape(mdp.legal.shape)[live][:, actions]
        self.first = np.full((rows.max() + 1, len(actions)), -1, np.int64)
        self.last = self.first.copy()
        self.first[rows[live]], self.last[rows[live]] = mdp.first[pairs], mdp.first[pairs + 1] - 1
        self.running_sum, self.reward = mdp.running_sum.copy(), mdp.outcomes.reward.astype(float)
        self.next_state = rows[mdp.outcomes.next_state].astype(np.int64)
        self.terminated = mdp.outcomes.terminated.copy()

    def is_empty(self) -> bool:
        """Whether it has yet to be given a model."""
        return len(self.first) == 0

    def knows(self, state: int) -> bool:
        """Whether a step can be drawn from this state."""
        return state < len(self.first) and self.first[state, 0] >= 0

    def step(self, state: int, action: int, rng: np.random.Generator) -> tuple[float, int, bool]:
        """Draw a reward, a next state and whether the episode terminated."""
        first, last = self.first[state, action], self.last[state, action]
        outcome = pick(self.running_sum, first, last, rng.random())
        return self.reward[outcome], self.next_state[outcome], self.terminated[outcome]
