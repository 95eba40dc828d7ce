"""What Figures 13.1 and 13.2 share: REINFORCE on the short corridor."""

from typing import Any

import numpy as np
from common import Drawn, near, panels

import tabgym
from tabgym.agents import Reinforce

BEST = -11.656854


def mostly_left(*spaces: Any, alpha: float, **options: Any) -> Reinforce:
    """The book's agent, which at first goes right with probability 0.05."""
    agent = Reinforce(*spaces, alpha=alpha, gamma=1, value_alpha=2**-6, **options)
    agent.theta = np.log([[0.95, 0.05]])
    return agent


def learning_curves(settings: dict[str, tuple[int, bool, list[float]]], quick: bool) -> Drawn:
    """Each setting is α as a power of two, whether it has a baseline, and the reference."""
    (figure, ax), checks = panels(size=(6.4, 4.2)), []
    for label, (power, baseline, reference) in settings.items():
        options = {"alpha": 2.0**power, "baseline": baseline}
        returns = tabgym.compare(
            "tabgym/ShortCorridor-v0",
            mostly_left,
            options,
            seeds=100,
            episodes=200 if quick else 1000,
        ).returns[0]
        # A few runs become almost deterministic and then time out, which would swamp a mean.
        kept = returns[returns[:, -100:].mean(axis=1) > -500]
        ax.plot(kept.mean(axis=0), linewidth=0.8, label=f"{label} ({len(kept)} runs)")
        starts = [100] if quick else [100, 900]
        ours = [np.median(returns[:, start : start + 100].mean(axis=1)) for start in starts]
        expected = reference[: len(starts)]
        checks.append(near(label, ours, expected, 0.07 * np.abs(expected)))
    ax.axhline(BEST, color="grey", linestyle=":", label="the best policy")
    ax.set(xlabel="Episode", ylabel="Return", ylim=(-90, -5))
    ax.legend()
    return figure, checks
