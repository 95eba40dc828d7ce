"""Figure 6.5: maximization bias.

α = 0.1, 10,000 runs. The book does not say how many actions B has; here it has 10.
"""

from common import Drawn, main, near, panels

import tabgym

REFERENCE = {"q-learning": [50, 83, 46, 16, 12], "double-q-learning": [50, 14, 9.5, 7.5, 6.8]}


def draw(quick: bool) -> Drawn:
    results = tabgym.compare(
        "tabgym/MaximizationBias-v0",
        list(REFERENCE),
        {"alpha": 0.1, "gamma": 1},
        seeds=4000 if quick else 10_000,
        episodes=300,
    )
    left = 100 * (results.lengths == 2).mean(axis=1)
    (figure, ax), checks = panels(size=(6.4, 4.2)), []
    for (name, reference), percent, dashes in zip(
        REFERENCE.items(), left, ("-", "--"), strict=True
    ):
        ax.plot(range(1, 301), percent, dashes, label=name)
        what = f"{name} at episodes 1, 50, 100, 200, 300"
        checks.append(near(what, percent[[0, 49, 99, 199, 299]], reference, 2.5))
    ax.axhline(5, color="grey", linestyle=":", label="least possible")
    ax.set(xlabel="Episode", ylabel="Runs that go left (%)", ylim=(0, 100))
    ax.legend()
    return figure, [*checks, near("Peak of q-learning", left[0].max(), 94, 2.5)]


if __name__ == "__main__":
    main(draw)
