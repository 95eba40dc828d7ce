"""Figure 2.6: a parameter study of the bandit algorithms.

The average reward over 1,000 steps, from 500 runs, with the same problems at every setting.
"""

from functools import partial

from common import Drawn, main, near, panels
from testbed import AVERAGE, PULLS, margins

import tabgym
from tabgym.agents import QLearning, Reinforce

AVERAGING = partial(QLearning, alpha=AVERAGE)
GREEDY = partial(QLearning, alpha=0.1, epsilon=0)
GRADIENT = partial(Reinforce, value_alpha=AVERAGE)
# The agent, its parameter, and the reference at three powers of two that span the curve.
METHODS = {
    "ε-greedy (ε)": (AVERAGING, "epsilon", {-7: 1.163, -4: 1.338, -2: 1.118}),
    "gradient bandit (α)": (GRADIENT, "alpha", {-5: 1.098, -2: 1.398, 2: 0.845}),
    "UCB (c)": (AVERAGING, "ucb", {-4: 1.422, 0: 1.48, 2: 1.166}),
    "optimistic greedy (Q₀)": (GREEDY, "initial_value", {-2: 1.321, 0: 1.452, 2: 1.325}),
}


def draw(quick: bool) -> Drawn:
    runs, (figure, ax), checks = 100 if quick else 500, panels(size=(6.4, 4.2)), []
    for label, (agent, name, reference) in METHODS.items():
        powers = list(reference if quick else range(min(reference), max(reference) + 1))
        settings = [2.0**power for power in powers]
        results = tabgym.compare(
            "tabgym/Bandit-v0", agent, {name: settings}, seeds=runs, episodes=PULLS
        )
        rewards = results.returns.mean(axis=(1, 2))
        ax.plot(settings, rewards, "o-", markersize=3, label=label)
        ours = [rewards[powers.index(power)] for power in reference]
        what = f"{label} at " + ", ".join(f"{2**power:g}" for power in reference)
        checks.append(near(what, ours, list(reference.values()), margins(runs)[0]))
    ax.set_xscale("log", base=2)
    ax.set(xlabel="ε, α, c or Q₀", ylabel="Average reward over the first 1,000 steps")
    ax.legend()
    return figure, checks


if __name__ == "__main__":
    main(draw)
