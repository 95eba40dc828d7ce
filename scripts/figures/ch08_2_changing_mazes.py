"""Figures 8.4 and 8.5: the blocking and shortcut mazes.

The book gives no settings. These are α = 1, γ = 0.95 and 20 runs, with n = 10 and κ = 0.0001 for
blocking and n = 50 and κ = 0.001 for the shortcut. More than 63 goals in 1,000 steps proves use of
the shortcut.
"""

import numpy as np
from common import Drawn, between, main, near, panels

import tabgym

# The switch, the steps, n and κ; then for each agent the rewards at the switch and the end, and ±.
MAZES = {
    "Blocking": (1000, 3000, 10, 1e-4, [([44, 75], [17, 26]), ([60, 134], [7, 11])]),
    "Shortcut": (3000, 6000, 50, 1e-3, [([124, 289], [20, 20]), ([136, 364], [4, 7])]),
}


def draw(quick: bool) -> Drawn:
    (figure, axes), checks = panels(2), []
    for ax, (maze, (switch, steps, n, kappa, references)) in zip(axes, MAZES.items(), strict=True):
        results = tabgym.compare(
            f"tabgym/{maze}Maze-v0",
            ["dyna-q", "dyna-q-plus"],
            {"planning_steps": n, "kappa": kappa, "alpha": 1, "gamma": 0.95, "model": "latest"},
            seeds=20,
            steps=steps,
            checkpoints=60,
        )
        results.plot(ax=ax).axvline(switch, color="grey", linestyle=":")
        rewards = results.values()[..., np.isin(results.checkpoints, [switch, steps - 1000, steps])]
        for agent, runs, reference in zip(("Dyna-Q", "Dyna-Q+"), rewards, references, strict=True):
            what = f"{maze}, {agent}: reward at the switch and the end"
            checks.append(near(what, runs.mean(axis=0)[::2], *reference))
    plain, plus = rewards[..., 2] - rewards[..., 1]
    what = "Goals in the last 1,000 steps: Dyna-Q's most, Dyna-Q+'s fewest"
    return figure, [*checks, between(what, [plain.max(), plus.min()], [0, 64], [63, 100])]


if __name__ == "__main__":
    main(draw)
