"""Every control agent, at its default settings, on every world.

A figure is the share of the optimum that the greedy policy has reached: 0 is a uniformly random
policy and 100 the best, by the agent's own measure (γ or the average reward). It is the median of
three seeds, after 20,000 steps. A run that would take too long is dropped, and shown as "slow".
"""

import argparse
import math
import statistics
import time
from functools import cache
from typing import Any

import gymnasium as gym

import tabgym
from tabgym.agents import AGENTS
from tabgym.agents.registry import agent_builder
from tabgym.errors import DivergenceError, NoModelError
from tabgym.grading.grader import Grader
from tabgym.grading.grading import gamma_of

STEPS, SEEDS, WARM_UP = 20_000, 3, 2
LEFT_OUT = {
    "Grid": "it has no map of its own",
    **dict.fromkeys(("BlockingMaze", "ShortcutMaze"), "it changes, so it has no one optimum"),
    **dict.fromkeys(("RandomWalk5", "RandomWalk19", "RandomWalk1000", "Baird"), "for prediction"),
    "Bandit": "each seed is a different problem",
    "ShortCorridor": "its state is hidden, so no agent can reach the optimum",
}


@cache
def made(world: str) -> gym.Env[Any, Any]:
    return gym.make(f"tabgym/{world}-v0")


@cache
def grader_of(world: str, gamma: float | None) -> Grader:
    return Grader.of(made(world), gamma)


@cache
def random_gap(grader: Grader, world: str) -> float:
    """An untrained agent's values all tie, so its policy is uniformly random."""
    return grader.gap(agent_builder(AGENTS["q-learning"], {})(made(world), 0))


def share(name: str, world: str, seconds: float) -> float | str:
    """The median share of the optimum, or the reason why there is none."""
    env, shares = made(world), []
    for seed in range(SEEDS):
        agent = agent_builder(AGENTS[name], {})(env, seed)
        gamma = gamma_of(agent)
        grader = grader_of(world, gamma)
        if gamma is None and grader.mdp.ending.any():
            return "n/a"
        # The first steps, which compile, are not timed.
        options = {"engine": "compiled", "progress": False}
        tabgym.train(agent, env, steps=WARM_UP, seed=seed, **options)
        began = time.process_time()
        for stage in (10, 100, STEPS // 20, STEPS // 4, STEPS):
            tabgym.train(agent, env, steps=stage - agent.steps, **options)
            allowed = seconds * max(stage / STEPS, 0.25)
            if not seed and stage < STEPS and time.process_time() - began > allowed:
                return "slow"
        shares.append(100 * (1 - grader.gap(agent) / random_gap(grader, world)))
    return statistics.median(shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", help="their names; by default, all that control")
    parser.add_argument("--seconds", type=float, default=0.4, help="the CPU time for one run")
    parser.add_argument("--worlds", nargs="+", help="their names; by default, all")
    args = parser.parse_args()
    worlds = [s.name for s in gym.registry.values() if s.namespace == "tabgym"]
    worlds = args.worlds or [world for world in worlds if world not in LEFT_OUT]
    print("| agent | median | worlds at 95 or more |", " | ".join(worlds), "|")
    print("|---" * (len(worlds) + 3) + "|")
    refusals = []
    for name in args.agents or [n for n, cls in AGENTS.items() if not cls.evaluates_policy]:
        row: list[float | str] = []
        for world in worlds:
            try:
                row.append(share(name, world, args.seconds))
            except (DivergenceError, NoModelError, ValueError) as refusal:
                refusals.append(f"{name} on {world}: {refusal}")
                row.append("n/a")
        figures = [cell for cell in row if not isinstance(cell, str)]
        median = statistics.median(figures or [math.nan])
        cells = [cell if isinstance(cell, str) else str(round(cell)) for cell in row]
        solved = f"{sum(figure >= 95 for figure in figures)} of {len(figures)}"
        print(f"| `{AGENTS[name].__name__}` | {median:.0f} | {solved} |", end=" ")
        print(" | ".join(cells), "|", flush=True)
    print('\nAgents for the average reward are "n/a" where episodes end.', *refusals, sep="\n")
    for world, reason in LEFT_OUT.items():
        print(f"{world} is left out: {reason}.")


if __name__ == "__main__":
    main()
