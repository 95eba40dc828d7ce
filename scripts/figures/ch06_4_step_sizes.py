"""Figure 6.3: step sizes on the cliff.

Interim is the mean of the first 100 episodes, over 50,000 runs. Asymptotic is the mean of 100,000
episodes, over 10 runs.
"""

import numpy as np
from common import Drawn, between, main, near, panels

import tabgym

METHODS = ["sarsa", "q-learning", "expected-sarsa"]
CHECKED = [0.1, 0.3, 0.5, 0.7, 0.9, 1.0]
INTERIM = [
    [-139, -84, -72, -69, -69, -72],
    [-151, -93, -81, -75, -73, -74],
    [-134, -73, -56, -49, -45, -44],
]
SARSA = np.array([-22.0, -23.5, -26.9, -38.6, -84.5])


def draw(quick: bool) -> Drawn:
    alphas = CHECKED if quick else [k / 10 for k in range(1, 11)]
    sizes = {
        "Interim": (100, 500 if quick else 50_000),
        "Asymptotic": (100_000, 1 if quick else 10),
    }
    (figure, axes), means = panels(2), []
    for ax, (title, (episodes, seeds)) in zip(axes, sizes.items(), strict=True):
        params = {"alpha": alphas, "gamma": 1}
        results = tabgym.compare(
            "tabgym/CliffWalking-v0",
            METHODS,
            params,
            seeds=seeds,
            episodes=episodes,
            keep_runs=False,
        )
        tabgym.plots.parameter_study(results, "alpha", ax=ax).set(title=title, ylim=(-160, 0))
        means.append(results.scores().mean(axis=1).reshape(3, -1)[:, np.isin(alphas, CHECKED)])
    interim, (sarsa, q_learning, expected) = means
    return figure, [
        *(
            near(f"Interim {name} at α = .1, .3, .5, .7, .9, 1", ours, reference, 2.5)
            for name, ours, reference in zip(METHODS, interim, INTERIM, strict=True)
        ),
        near("Asymptotic sarsa up to α = .9", sarsa[:5], SARSA, -0.05 * SARSA),
        between("Asymptotic sarsa at α = 1", sarsa[5], -np.inf, -200),
        near("Asymptotic q-learning", q_learning, -50.8, 1),
        near("Asymptotic expected-sarsa", expected, -20.8, 1),
    ]


if __name__ == "__main__":
    main(draw)
