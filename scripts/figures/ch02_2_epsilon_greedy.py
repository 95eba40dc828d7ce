"""Figure 2.2: ε-greedy methods on the ten-armed testbed.

Sample averages, 2,000 runs. The checks are over steps 901 to 1,000.
"""

from common import Drawn, main, near, panels
from testbed import ActionValues, curves, margins

REFERENCE = {0: (1.03, 36), 0.01: (1.31, 58), 0.1: (1.37, 80)}


def draw(quick: bool) -> Drawn:
    runs, (figure, axes), checks = 200 if quick else 2000, panels(2), []
    for epsilon, reference in REFERENCE.items():
        both = curves(ActionValues, runs, epsilon=epsilon)
        for ax, curve in zip(axes, both, strict=True):
            ax.plot(curve, linewidth=0.8, label=f"ε = {epsilon}")
        late = [curve[900:].mean() for curve in both]
        checks.append(near(f"ε = {epsilon}: reward, % optimal", late, reference, margins(runs)))
    axes[0].set(xlabel="Steps", ylabel="Average reward")
    axes[1].set(xlabel="Steps", ylabel="Optimal action (%)", ylim=(0, 100))
    axes[0].legend()
    return figure, checks


if __name__ == "__main__":
    main(draw)
