"""Figure 2.4: upper confidence bounds.

Sample averages, 2,000 runs. The checks are over steps 901 to 1,000, but for the spike at step 11.
There UCB pulls the arm that paid most, whose mean is on average 1.5388 / √2.
"""

from common import Drawn, main, near, panels
from testbed import ActionValues, curves, margins

REFERENCE = {"UCB, c = 2": ({"ucb": 2}, (1.48, 85)), "ε = 0.1": ({"epsilon": 0.1}, (1.37, 80))}


def draw(quick: bool) -> Drawn:
    runs, (figure, ax), checks = 200 if quick else 2000, panels(size=(6.4, 4.2)), []
    for label, (options, reference) in REFERENCE.items():
        both = curves(ActionValues, runs, **options)
        ax.plot(both[0], linewidth=0.8, label=label)
        late = [curve[900:].mean() for curve in both]
        checks.append(near(f"{label}: reward, % optimal", late, reference, margins(runs)))
        if "ucb" in options:
            checks.append(near("The spike", both[0][10], 1.088, 4 / runs**0.5))
    ax.set(xlabel="Steps", ylabel="Average reward")
    ax.legend()
    return figure, checks


if __name__ == "__main__":
    main(draw)
