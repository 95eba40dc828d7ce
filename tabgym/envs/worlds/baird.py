"""Baird's counterexample (Sutton & Barto, §11.2)."""

import numpy as np

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes

DASHED, SOLID = range(2)
LOWER = 6


class Baird(World):
    """Seven states, all worth 0, on which off-policy linear TD diverges.

    Observation: Discrete(7): six upper states, then the lower one.
    Actions: Discrete(2): dashed (0) leads to any upper state, and solid (1) to the lower one.
    Rewards: Always 0.
    Episodes: They start in any state, and never end but for the time limit.

    Attributes:
        features: The book's eight features of each state, to give to `LinearTD`.
        policy: The target policy, which always takes the solid action.
        behavior: The behaviour policy, which takes the solid action one time in seven.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        rows = [(2 * s + DASHED, 1 / 6, to, 0.0, False) for s in range(7) for to in range(LOWER)]
        rows += [(2 * s + SOLID, 1.0, LOWER, 0.0, False) for s in range(7)]
        outcomes = Outcomes.from_rows(sorted(rows))
        super().__init__(MDP(7, 2, outcomes, np.full(7, 1 / 7)), render_mode)
        self.features = np.column_stack([np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]])
        self.policy = np.full(7, SOLID)
        self.behavior = np.tile([6 / 7, 1 / 7], (7, 1))

    def text(self) -> str:
        return "lower state" if self.s == LOWER else f"upper state {self.s}"

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import chain

        is_lower = self.s == LOWER
        names = ("0-5" if is_lower else str(self.s), str(LOWER))
        label = "dashed" if is_lower else "solid"
        return chain(names, (label,), source=int(is_lower), lit=[int(is_lower)])
