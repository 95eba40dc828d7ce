"""Figure 2.5: the gradient bandit, with and without a baseline.

The arms' means are centred on 4. 2,000 runs. The checks are over steps 901 to 1,000.
"""

from common import Drawn, main, near, panels
from testbed import GradientBandit, curves, margins

REFERENCE = {(True, 0.1): 84.2, (True, 0.4): 71.5, (False, 0.1): 48.8, (False, 0.4): 28.8}


def draw(quick: bool) -> Drawn:
    runs, (figure, ax), checks = 150 if quick else 2000, panels(size=(6.4, 4.2)), []
    for (baseline, alpha), reference in REFERENCE.items():
        _, optimal = curves(GradientBandit, runs, mean=4, alpha=alpha, baseline=baseline)
        label = f"α = {alpha}, {'with' if baseline else 'no'} baseline"
        ax.plot(optimal, linewidth=0.8, label=label)
        checks.append(near(label, optimal[900:].mean(), reference, margins(runs)[1]))
    ax.set(xlabel="Steps", ylabel="Optimal action (%)", ylim=(0, 100))
    ax.legend(ncols=2, loc="lower right")
    return figure, checks


if __name__ == "__main__":
    main(draw)
