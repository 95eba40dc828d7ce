"""Figure 4.2: Jack's car rental.

Policy iteration from "never move", with γ = 0.9 and Poisson returns as well as requests.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels

from tabgym.planning import PolicyIteration


def draw(quick: bool) -> Drawn:
    solver = PolicyIteration(gym.make("tabgym/JacksCarRental-v0"), 0.9, policy=np.full(441, 5))
    moves = np.reshape([solver.policy - 5 for _ in solver], (-1, 21, 21))
    v = solver.v.reshape(21, 21)
    figure, axes = panels(3, 2, size=(3.9, 3.1))
    for k, (ax, moved) in enumerate(zip(axes.flat, moves, strict=False)):
        image = ax.imshow(moved, cmap="RdBu", vmin=-5, vmax=5, origin="lower")
        figure.colorbar(image, label="Cars moved to lot 2")
        ax.set_title(f"Policy {k}")
    figure.colorbar(axes[1, 2].imshow(v, origin="lower"), label="State value")
    axes[1, 2].set_title("Optimal values")
    for ax in axes.flat:
        ticks = range(0, 21, 5)
        ax.set(xlabel="Cars at lot 2", ylabel="Cars at lot 1", xticks=ticks, yticks=ticks)
    changed = np.count_nonzero(np.diff(moves, axis=0), axis=(1, 2))
    return figure, [
        near("States changed by each improvement", changed, [318, 272, 79, 8]),
        near("v with 0, 10 and 20 at each", v.diagonal()[::10], [421.414, 574.948, 636.990], 5e-4),
    ]


if __name__ == "__main__":
    main(draw)
