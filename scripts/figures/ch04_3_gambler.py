"""Figure 4.3: the gambler's problem.

Heads comes up with probability 0.4. Many stakes tie, and the book shows the smallest.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels

from tabgym.planning import ValueIteration


def draw(quick: bool) -> Drawn:
    solver = ValueIteration(gym.make("tabgym/Gambler-v0"), 1)
    sweeps, solution, capital = list(solver), solver.solve(), np.arange(1, 100)
    optimal = solution.q[capital] > solution.v[capital, None] - 1e-9
    figure, (left, right) = panels(2)
    for k, dashes in ((1, ":"), (2, "-."), (3, "--")):
        left.plot(capital, sweeps[k - 1][capital], dashes, label=f"Sweep {k}")
    left.plot(capital, solution.v[capital], "k", label="Final")
    left.set(xlabel="Capital", ylabel="Chance of reaching 100")
    right.bar(capital, optimal.argmax(axis=1) + 1, label="Smallest optimal stake")
    right.plot(*np.add(optimal.nonzero(), 1), "k.", markersize=2, label="Every optimal stake")
    right.set(xlabel="Capital", ylabel="Stake")
    left.legend(), right.legend(fontsize="small")
    values = solution.v[[1, 25, 50, 51, 99]]
    return figure, [
        near("v at 1, 25, 50, 51, 99", values, [0.002066, 0.16, 0.4, 0.403098, 0.964333], 5e-7),
        near("States with tied stakes", np.sum(optimal.sum(axis=1) > 1), 72),
    ]


if __name__ == "__main__":
    main(draw)
