"""The experiments whose folders are kept here. Run by tabgym 0.1 on Python 3.11, it writes them."""

from functools import partial
from pathlib import Path

import gymnasium as gym

import tabgym
from tabgym import MDP
from tabgym.agents import TD0, DynaQ, MonteCarloControl, QLearning, Sarsa, TreeBackup
from tabgym.schedules import by_visits, exponential, linear

WALK = "tabgym/RandomWalk5-v0"
TABLE = [[[(0.5, 0, 1.0, False), (0.5, 0, 0.0, True)], [(1.0, 0, 2.0, True)]]]
COIN = MDP.from_dict(TABLE)


class Quiet:
    def __repr__(self):
        return "quiet"


class Halving(Quiet, MonteCarloControl):
    def learn(self, state, action, reward, next_state, terminated):
        super().learn(state, action, reward / 2, next_state, terminated)


def coin():
    return COIN


def planned(*spaces):
    return TD0(*spaces, policy=tabgym.solve(MDP.from_dict(TABLE), 0.9).policy, alpha=by_visits())


SCHEDULES = {"alpha": by_visits(), "epsilon": [linear(1, 0, steps=9), exponential(1, decay=0.9)]}
# The keywords of `compare` for each folder.
EXPERIMENTS = {
    "schedules": {"env": "FrozenLake-v1", "agents": Sarsa, "params": SCHEDULES},
    "table": {"env": partial(MDP.from_dict, TABLE), "agents": partial(QLearning, alpha=0.5)},
    "own-code": {"env": coin, "agents": [Halving, planned]},
    "corrected": {"env": WALK, "agents": [TreeBackup, DynaQ, partial(DynaQ, model="latest")]},
}
RELEASED = """
q-learning sarsa expected-sarsa double-q-learning n-step-sarsa tree-backup sarsa-lambda
watkins-q-lambda monte-carlo-control off-policy-monte-carlo-control dyna-q dyna-q-plus
prioritized-sweeping replay-q-learning monte-carlo-prediction td0 n-step-td lambda-return td-lambda
linear-td
"""
# Of these only the manifests are kept.
MANIFESTS = {"agents": {"env": WALK, "agents": RELEASED.split()}} | {
    spec.name: {"env": spec.id, "agents": Sarsa, "max_episode_steps": 5}
    for spec in gym.registry.values()
    if spec.namespace == "tabgym" and spec.name != "Grid"
}


def run(keywords, out):
    return tabgym.compare(**keywords, seeds=2, episodes=3, jobs=1, engine="python", out=out)


if __name__ == "__main__":
    import json
    import tempfile

    from tabgym.experiments.scheduling import BATCH_STEPS

    here, manifests = Path(__file__).parent, {}
    BATCH_STEPS["python"] = 0  # A file for each run.
    for name, keywords in EXPERIMENTS.items():
        run(keywords, here / "folders" / name)
    for name, keywords in MANIFESTS.items():
        with tempfile.TemporaryDirectory() as out:
            run(keywords, out)
            manifests[name] = json.loads(Path(out, "experiment.json").read_text())
    (here / "manifests.json").write_text(json.dumps(manifests) + "\n")
