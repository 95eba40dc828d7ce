"""Maximization bias (Sutton & Barto, Example 6.7)."""

import numpy as np

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks

A, B, END = range(3)
LEFT, RIGHT = range(2)


class MaximizationBias(World):
    """From A, right ends at once and left leads to B, whose noisy arms look better than they are.

    Observation: Discrete(3): A, B and the end.
    Actions: Discrete(arms): left (0) or right (1) in A, and any arm in B.
    Rewards: 0 from A, and a Gaussian reward from B.
    Episodes: They start in A, and end after one step or two.

    Args:
        arms: The number of actions in B.
        mean: The mean of each arm's reward.
        sd: Its standard deviation.
    """

    def __init__(
        self, arms: int = 10, mean: float = -0.1, sd: float = 1.0, render_mode: str | None = None
    ) -> None:
        arms = checks.integer("arms", arms, 2, 10_000)
        self.mean, self.sd = checks.number("mean", mean), checks.number("sd", sd, 0)
        rows = [(LEFT, 1.0, B, 0.0, False), (RIGHT, 1.0, END, 0.0, True)]
        rows += [(B * arms + arm, 1.0, END, self.mean, True) for arm in range(arms)]
        noise = np.zeros((3, arms))
        noise[B] = sd
        super().__init__(MDP(3, arms, Outcomes.from_rows(rows), A, reward_sd=noise), render_mode)

    def text(self) -> str:
        return ("end <- B <- [A] -> end", "end <- [B] <- A -> end", "[end]")[self.s]

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import chain

        labels = (f"N({self.mean:g}, {self.sd**2:g})", "left: 0", "right: 0")
        return chain(
            ("end", "B", "A", "end"), labels, source=2, lit={A: [2], B: [1], END: [0, 3]}[self.s]
        )
