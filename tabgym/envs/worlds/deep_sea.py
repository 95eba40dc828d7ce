"""DeepSea (Osband et al., 2019), where random exploration needs about 2^size episodes."""

import numpy as np

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks


class DeepSea(World):
    """Sink through a square of cells. Only going right on every step finds the treasure.

    Observation: Discrete(size² + 1): row × size + column, and lastly the end.
    Actions: Discrete(2). Each goes down a row, and one column left or right. Which of them means
        right is drawn for each cell, and kept in `right`.
    Rewards: Going right costs 0.01 / size. From the bottom right cell it also pays 1.
    Episodes: They start at the top left, and end after `size` steps.

    Args:
        size: The number of rows and of columns.
        map_seed: Seeds the meaning of the actions.
    """

    def __init__(self, size: int = 10, map_seed: int = 0, render_mode: str | None = None) -> None:
        self.size = size = checks.integer("size", size, 2, 1000)
        rng = np.random.default_rng(checks.integer("map_seed", map_seed, 0))
        self.right = rng.integers(2, size=(size, size))
        row, column, action = np.indices((size, size, 2)).reshape(3, -1)
        goes_right, ends, end = action == self.right[row, column], row == size - 1, size * size
        below = (row + 1) * size + np.clip(column + np.where(goes_right, 1, -1), 0, size - 1)
        reward = np.where(goes_right, (ends & (column == size - 1)) - 0.01 / size, 0.0)
        after = np.where(ends, end, below)
        outcomes = Outcomes(np.arange(2 * end), np.ones(2 * end), after, reward, ends)
        super().__init__(MDP(end + 1, 2, outcomes, 0), render_mode)

    def text(self) -> str:
        cells = "." * (self.size**2 - 1) + "G"
        cells = cells[: self.s] + "@" + cells[self.s + 1 :]
        return "\n".join(cells[top : top + self.size] for top in range(0, self.size**2, self.size))

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import sea

        return sea(self.size, *divmod(self.s, self.size))
