"""Figure 2.3: optimistic initial values.

α = 0.1, 2,000 runs. The checks are over steps 901 to 1,000.
"""

from common import Drawn, main, near, panels
from testbed import ActionValues, curves, margins

REFERENCE = {(5, 0): (1.51, 86), (0, 0.1): (1.35, 75)}


def draw(quick: bool) -> Drawn:
    runs, (figure, ax), checks = 200 if quick else 2000, panels(size=(6.4, 4.2)), []
    for (start, epsilon), reference in REFERENCE.items():
        both = curves(ActionValues, runs, alpha=0.1, initial_value=start, epsilon=epsilon)
        label, late = f"Q₁ = {start}, ε = {epsilon}", [curve[900:].mean() for curve in both]
        ax.plot(both[1], linewidth=0.8, label=label)
        checks.append(near(f"{label}: reward, % optimal", late, reference, margins(runs)))
    ax.set(xlabel="Steps", ylabel="Optimal action (%)", ylim=(0, 100))
    ax.legend()
    return figure, checks


if __name__ == "__main__":
    main(draw)
