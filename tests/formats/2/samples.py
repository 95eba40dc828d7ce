"""What the samples in this folder hold. Run by tabgym 0.2 on Python 3.11, it writes them.

The tests build each thing again from these recipes, and compare it with the saved one.
"""

from functools import partial
from pathlib import Path

import gymnasium as gym

import tabgym
from tabgym.agents import (
    AGENTS,
    Control,
    DynaQ,
    ExpectedSarsa,
    MonteCarloControl,
    PrioritizedSweeping,
    QLearning,
    RMax,
    SarsaLambda,
)
from tabgym.schedules import linear

LAKE = "FrozenLake-v1"
SEARCH = {"model": LAKE, "simulations": 2, "depth": 3}
# For each file: the agent's name, its environment and its keywords.
RECIPES = {name: (name, LAKE, {}) for name in AGENTS} | {
    "rollout": ("rollout", LAKE, SEARCH),
    "mcts": ("mcts", LAKE, SEARCH),
    "r-max": ("r-max", LAKE, {"m": 3}),
    "scheduled": ("sarsa", LAKE, {"temperature": linear(1, 0.1, steps=500)}),
    "masked": ("prioritized-sweeping", "tabgym/Gambler-v0", {"model": "latest"}),
    "growing-dyna": ("dyna-q", "Taxi-v4", {"max_states": 500}),
    "growing-planner": ("explore-and-plan", "Taxi-v4", {"max_states": 500}),
    "horizon": ("psrl", LAKE, {"horizon": 5}),
    "prioritized-replay": ("replay-q-learning", LAKE, {"priority": 0.6, "capacity": 100}),
    "continuous": ("linear-sarsa", "MountainCar-v0", {}),
}


class Pair(DynaQ):
    """A user's agent, with a setting, an alias and another agent of its own."""

    def __init__(self, *spaces, bonus=0.5, **options):
        super().__init__(*spaces, **options)
        self.bonus, self.table, self.partner = bonus, self.q, RMax(*spaces, m=2, seed=1)

    def learn(self, state, action, reward, next_state, terminated):
        self.partner.update(state, action, reward, next_state, terminated, False)
        self.table[state, action] += self.bonus * self.partner.q[state, action] / 1000
        super().learn(state, action, reward, next_state, terminated)


class Clashing(Control):
    """Keeps its own things under the names of tabgym's, which 0.2 allowed."""

    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options)
        self.v, self.temperature = self.new_values(), 4.0

    def learn(self, state, action, reward, next_state, terminated):
        self.v[state] += reward / self.temperature
        self.move_toward(state, action, self.v[state])


class MixedTraces(ExpectedSarsa, SarsaLambda):
    """The parts of a second base were saved whole, and not as declared state."""

    def learn(self, *step):
        SarsaLambda.learn(self, *step)


class MixedSweeping(ExpectedSarsa, PrioritizedSweeping):
    def learn(self, *step):
        PrioritizedSweeping.learn(self, *step)


class Counting(MonteCarloControl):
    pass


def counting():
    """It has an attribute whose name has since become private."""
    built = agent(Counting)
    built._episode = 7
    return built


def played(agent, env_id, steps, seed):
    """The agent after so many more steps, of which the last leaves an episode open."""
    env = gym.make(env_id)
    tabgym.train(agent, env, steps=steps, seed=seed, engine="python")
    obs, info = env.reset(seed=seed)
    action = agent.act(obs, info.get("action_mask"))
    next_obs, reward, *_ = env.step(action)
    agent.update(obs, action, reward, next_obs, False, False)
    return agent


def agent(cls, env_id=LAKE, options=None):
    env, cls = gym.make(env_id), AGENTS.get(cls, cls)
    built = cls(env.observation_space, env.action_space, seed=0, **options or {})
    return played(built, env_id, 300, 0)


def clashing():
    """It took one step, 0 → 1 paying 8, that ended; α was 1."""
    built = Clashing(gym.spaces.Discrete(2), gym.spaces.Discrete(1), alpha=1, seed=0)
    built.update(0, 0, 8, 1, True, False)
    return built


def model():
    rows = [
        ("new", "sell", "gone", 1, 2),
        ("new", "rent", "used", 1, 1),
        ("used", "sell", "gone", 1, 1.2),
    ]
    return tabgym.MDP.from_table(rows, reward_sd=0.5)


def solution():
    return tabgym.solve(model(), 0.9)


def advice():
    steps = [("new", "sell", 2, "gone", True), ("new", "rent", 1, "used", False)]
    return tabgym.recommend([*steps, ("used", "sell", 1.2, "gone", True)] * 50, 0.9)


def study(out=None):
    return tabgym.compare(
        ["tabgym/DynaMaze-v0", LAKE],
        {"dyna": partial(DynaQ, planning_steps=2), "plain": QLearning},
        seeds=2,
        steps=200,
        metrics=["gap"],
        checkpoints=4,
        jobs=1,
        engine="python",
        out=out,
    )


def own_code(out=None):
    return tabgym.compare(LAKE, Pair, seeds=2, episodes=3, jobs=1, engine="python", out=out)


if __name__ == "__main__":
    here = Path(__file__).parent
    for name, recipe in RECIPES.items():
        agent(*recipe).save(here / "agents" / f"{name}.npz")
    agent(Pair).save(here / "own.npz")
    for cls in (MixedTraces, MixedSweeping):
        agent(cls).save(here / f"{cls.__name__}.npz")
    for make in (clashing, counting, model, solution, advice):
        make().save(here / f"{make.__name__}.npz")
    study(here / "folders" / "study").save(here / "results.npz")
    own_code(here / "folders" / "own-code")
