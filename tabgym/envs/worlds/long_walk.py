"""The 1000-state random walk (Sutton & Barto, Example 9.1)."""

import numpy as np

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes

STATES, START, LONGEST_JUMP = 1000, 499, 100


class RandomWalk1000(World):
    """A row of 1000 states. Each step jumps from 1 to 100 states, all equally likely.

    Observation: Discrete(1000), the book's state number less 1.
    Actions: Discrete(2): left and right. Prediction agents toss a coin by default.
    Rewards: -1 for jumping off the left end, 1 for the right end, and otherwise 0.
    Episodes: They start at 499 and end on jumping off either end.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        state, action, jump = np.indices((STATES, 2, LONGEST_JUMP)).reshape(3, -1)
        landing = state + (2 * action - 1) * (jump + 1)
        reward = (landing >= STATES).astype(float) - (landing < 0)
        chance = np.full(len(state), 1 / LONGEST_JUMP)
        next_state = landing.clip(0, STATES - 1)
        outcomes = Outcomes(2 * state + action, chance, next_state, reward, reward != 0)
        super().__init__(MDP(STATES, 2, outcomes, START), render_mode)

    def text(self) -> str:
        return f"position {self.s} of {STATES - 1}"

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import gauges

        return gauges("Random walk", {"Position": self.s}, STATES - 1)
