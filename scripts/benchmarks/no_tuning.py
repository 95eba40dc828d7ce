"""How near `ExploreAndPlan` comes to the optimum, however the rewards are scaled or shifted."""

import math
import sys
from collections.abc import Iterator

import gymnasium as gym
import numpy as np

import tabgym
from tabgym.agents import ExploreAndPlan
from tabgym.grading.grader import Grader

STEPS, SEEDS, TARGET = 200_000, 20, 0.02
# Each is a factor and a shift.
REWARDS = {"plain": (1, 0), "x 1e6": (1e6, 0), "x 1e-6": (1e-6, 0)}
REWARDS |= {"+ 1000": (1, 1000), "- 1000": (1, -1000)}


def shop_day(state: tuple[int, int], order: int) -> Iterator[tuple]:
    """Up to 20 in stock on each day of the week. Demand is Poisson, and highest at the weekend."""
    stock, day = state
    held, mean = min(stock + order, 20), (2, 2, 3, 3, 5, 8, 6)[day]
    chances = np.array([mean**k / math.factorial(k) for k in range(21)])
    for demand, chance in enumerate(chances / chances.sum()):
        left, missed = max(held - demand, 0), max(demand - held, 0)
        cost = 1500 * (order > 0) + 300 * order + 60 * left + 1200 * missed
        yield chance, (left, (day + 1) % 7), -cost, False


def problems() -> Iterator[tuple[str, tabgym.MDP, float, int | None]]:
    """A name, a model, a discount and a time limit for each."""
    shop = tabgym.MDP.from_function(shop_day, actions=[0, 4, 8, 12, 16, 20], start=(0, 0))
    yield "shop", shop, 0.99, 200
    for name, options, gamma in [
        ("tabgym/Forest-v0", {}, 0.96),
        ("tabgym/RiverSwim-v0", {}, 0.99),
        ("tabgym/RiverSwim-v0", {"length": 12}, 0.99),
        ("tabgym/DeepSea-v0", {"size": 20}, 0.99),
        ("FrozenLake8x8-v1", {}, 0.99),
        ("Taxi-v4", {"is_rainy": True}, 0.99),
        ("CliffWalkingSlippery-v1", {}, 0.99),
    ]:
        env = gym.make(name, **options)
        yield f"{name} {options or ''}", tabgym.MDP.from_env(env), gamma, env.spec.max_episode_steps


def repaid(mdp: tabgym.MDP, factor: float, shift: float) -> tabgym.MDP:
    """The same moves with other rewards."""
    env = mdp.to_env().unwrapped
    table = {
        state: {a: [(p, s, r * factor + shift, end) for p, s, r, end in row[a]] for a in row}
        for state, row in env.P.items()
    }
    return tabgym.MDP.from_dict(table, start=env.initial_state_distrib)


def gaps(mdp: tabgym.MDP, gamma: float, limit: int | None, seeds: int) -> Iterator[float]:
    """For each kind of reward, the median gap as a share of the optimum.

    With no endings a shift only inflates the optimum, so the share is then of the plain one.
    """
    plain = abs(tabgym.solve(mdp, gamma).start_value)
    for factor, shift in REWARDS.values():
        env, shares = repaid(mdp, factor, shift).to_env(), []
        env = gym.wrappers.TimeLimit(env, limit) if limit else env
        grader = Grader.of(env, gamma)
        for seed in range(seeds):
            agent = ExploreAndPlan(env.observation_space, env.action_space, gamma=gamma, seed=seed)
            tabgym.train(agent, env, steps=STEPS, seed=seed, engine="compiled", progress=False)
            grade = grader.grade(agent)
            has_endings = agent._counts.next_state.min() < 0
            size = abs(grade.optimum) if has_endings else plain * factor
            shares.append(grade.gap / size)
        yield float(np.median(shares))


def main() -> None:
    seeds, worst = int(sys.argv[1]) if len(sys.argv) > 1 else SEEDS, 0.0
    print(f"{f'Median gap of {seeds} seeds':36}", *(f"{name:>8}" for name in REWARDS))
    for name, *problem in problems():
        row = list(gaps(*problem, seeds))
        print(f"{name:36}", *(f"{gap:8.2%}" for gap in row), flush=True)
        worst = max(worst, *row)
    print(f"The worst is {worst:.2%}; it should be at most {TARGET:.0%}.")


if __name__ == "__main__":
    main()
