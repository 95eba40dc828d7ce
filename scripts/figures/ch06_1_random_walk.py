"""Example 6.2: TD and Monte Carlo on the five-state walk.

Values start at 0.5, and Monte Carlo is every-visit. 100 runs.
"""

from common import Drawn, main, near, panels

import tabgym
from tabgym.agents import TD0, MonteCarloPrediction

METHODS = [
    (TD0, {"alpha": [0.05, 0.1, 0.15]}, [0.110, 0.056, 0.057], [0.036, 0.055, 0.070], 0.01),
    (
        MonteCarloPrediction,
        {"alpha": [0.01, 0.02, 0.03, 0.04], "first_visit": False},
        [0.183, 0.154, 0.140, 0.133],
        [0.097, 0.082, 0.093, 0.108],
        0.02,
    ),
]


def draw(quick: bool) -> Drawn:
    (figure, axes), checks = panels(2), []
    for ax, (method, params, early, late, tolerance) in zip(axes, METHODS, strict=True):
        results = tabgym.compare(
            "tabgym/RandomWalk5-v0",
            method,
            params | {"gamma": 1, "initial_value": 0.5},
            seeds=100,
            episodes=100,
            metrics="value_error",
            checkpoints=4 if quick else 100,
        )
        results.plot("value_error", ax).set_ylim(0, 0.25)
        errors = results.values("value_error").mean(axis=1)
        for episode, reference in ((25, early), (100, late)):
            what = f"{method.__name__} at episode {episode}, by α"
            checks.append(
                near(what, errors[:, results.checkpoints == episode][:, 0], reference, tolerance)
            )
    return figure, checks


if __name__ == "__main__":
    main(draw)
