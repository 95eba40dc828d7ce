"""The study behind Figures 7.2, 12.6 and 12.8."""

import warnings
from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from common import Check, near
from matplotlib.axes import Axes

import tabgym

ALPHAS = [0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
Best = tuple[float, float, float]  # A setting, its best α, and the error there.


def errors(agent: str, params: dict) -> np.ndarray:
    """RMS error over the first 10 episodes of 100 runs, whose walks are the same throughout."""
    with warnings.catch_warnings(action="ignore", category=tabgym.errors.FailedRunWarning):
        results = tabgym.compare(
            "tabgym/RandomWalk19-v0",
            agent,
            params | {"gamma": 1},
            seeds=100,
            episodes=10,
            metrics="value_error",
        )
    return results.scores("value_error").mean(axis=1)


def study(
    ax: Axes, agent: str, name: str, bests: Sequence[Best], quick: bool, **fixed: str
) -> Check:
    ours, colours = [], plt.cm.viridis(np.linspace(0, 0.92, len(bests)))
    for (setting, best, _), colour in zip(bests, colours, strict=True):
        alphas = [best] if quick else sorted({best, *ALPHAS})
        curve = errors(agent, {name: setting, "alpha": alphas, **fixed})
        ours.append(curve[alphas.index(best)])
        ax.plot(alphas, np.fmin(curve, 1), ".-", color=colour, label=f"{name} = {setting}")
    ax.set(xlabel="α", ylabel="RMS error over the first 10 episodes", ylim=(0.2, 0.55))
    ax.legend(fontsize="small", ncols=4, loc="lower center", columnspacing=1, handlelength=1.2)
    what = f"{fixed.get('trace', agent)}: each {name} at its best α"
    return near(what, ours, [error for *_, error in bests], 0.02)
