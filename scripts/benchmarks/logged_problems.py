"""Problems with a known model and an operator, on which advice from a log can be graded exactly."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import tabgym


@dataclass
class Problem:
    """`p` and `r` are indexed by state, action and outcome. The last outcome ends the episode."""

    p: np.ndarray
    r: np.ndarray
    operator: np.ndarray
    gamma: float
    episodes: int
    steps: int
    noise: float = 0.0

    def q(self, table: np.ndarray) -> np.ndarray:
        moves, reward = self.gamma * self.p[:, :, :-1], (self.p * self.r).sum(axis=2)
        chain = np.einsum("sa,sat->st", table, moves)
        return reward + moves @ np.linalg.solve(np.eye(len(chain)) - chain, (table * reward).sum(1))

    def value(self, table: np.ndarray) -> float:
        return float(table[0] @ self.q(table)[0])

    def best(self) -> np.ndarray:
        table = self.operator
        for _ in range(30):
            table = np.eye(table.shape[1])[self.q(table).argmax(axis=1)]
        return table

    def log(self, rng: np.random.Generator, times: int = 1) -> pd.DataFrame:
        def draw(chances: np.ndarray) -> np.ndarray:
            return (chances.cumsum(axis=1) > rng.random((len(chances), 1))).argmax(axis=1)

        episode, steps = np.arange(self.episodes * times), []
        s = np.zeros_like(episode)
        for _ in range(self.steps):
            a = draw(self.operator[s])
            after = draw(self.p[s, a])
            reward = self.r[s, a, after] + self.noise * rng.standard_normal(len(s))
            done = after == len(self.p)
            steps.append((episode, s, a, reward, after, done))
            episode, s = episode[~done], after[~done]
        names = ("episode", "state", "action", "reward", "next_state", "done")
        columns = map(np.concatenate, zip(*steps, strict=True))
        frame = pd.DataFrame(dict(zip(names, columns, strict=True)))
        return frame.sort_values("episode", kind="stable", ignore_index=True)

    def followed(self, advice: "tabgym.Advice") -> np.ndarray:
        """The advice as a table. Where it knows nothing, the operator carries on."""
        table = self.operator.copy()
        for state, action in zip(advice.state_labels, advice.policy, strict=True):
            if action >= 0:
                table[state] = np.eye(table.shape[1])[advice.action_labels[action]]
        return table

    def trial(self, logs: int, times: int = 1, seed: int = 0) -> dict[str, float]:
        """Grade the advice from many logs, each `times` as long as usual."""
        rng, rows = np.random.default_rng(seed), []
        for _ in range(logs):
            advice = tabgym.recommend(self.log(rng, times), self.gamma)
            rows.append((self.value(self.followed(advice)), advice.value, *advice.interval))
        true, claimed, low, high = np.array(rows).T
        logged, best = self.value(self.operator), self.value(self.best())
        return {
            "worse": np.mean(true < logged),
            "gap closed": (true.mean() - logged) / (best - logged),
            "covered": np.mean((low <= true) & (true <= high)),
            "width": np.median(high - low),
            "bias": np.mean(claimed - true),
        }


def maintenance() -> Problem:
    """Run, service or replace a wearing machine, whose breakdowns are rare and dear."""
    p, r = np.zeros((2, 20, 3, 21))
    for s in range(20):
        breaks = 0.002 * s
        r[s] = np.array([-10 * s, -200, -1500])[:, None]
        r[s, 0, 0] = -20_000 if s else 0
        np.add.at(p[s, 0], [0, s, min(s + 1, 19)], [breaks, 0.7 * (1 - breaks), 0.3 * (1 - breaks)])
        np.add.at(p[s, 1], [s, max(s - 2, 0)], 0.5)
        p[s, 2, 0] = 1
    operator = np.array([[1, 0, 0]] + 5 * [[0.8, 0.2, 0]] + 14 * [[0.6, 0.2, 0.2]])
    return Problem(p, r, operator, 0.99, episodes=40, steps=50)


def stock() -> Problem:
    """Order up to 4 units a day against random demand. The operator tends to order too few."""
    p, r = np.zeros((2, 11, 5, 12))
    for s, a in np.ndindex(11, 5):
        held = min(s + a, 10)
        for demand, chance in enumerate([0.1, 0.2, 0.3, 0.2, 0.1, 0.1]):
            left = max(held - demand, 0)
            p[s, a, left] += chance
            r[s, a, left] = 8 * (held - left) - 3 * a - 4 * (a > 0) - 0.3 * left
    operator = np.array(3 * [[0.1, 0.2, 0.5, 0.15, 0.05]] + 8 * [[0.7, 0.15, 0.1, 0.04, 0.01]])
    return Problem(p, r, operator, 0.95, episodes=10, steps=200)


def ledge() -> Problem:
    """Creep, walk or leap along a ledge to a prize. The operator is right four times in five."""
    p, r = np.zeros((12, 3, 13)), np.full((12, 3, 13), -1.0)
    for s in range(12):
        for a, (stride, moves, falls) in enumerate([(1, 0.5, 0), (1, 0.9, 0.01), (2, 0.9, 0.04)]):
            falls *= 3 * (s % 3 == 1) + 0.2
            if s == 11:
                p[s, a, 12], r[s, a, 12] = 1, 100
            else:
                outcomes = [min(s + stride, 11), s, 12]
                np.add.at(p[s, a], outcomes, [moves, 1 - moves - falls, falls])
                r[s, a, 12] = -100
    problem = Problem(p, r, np.full((12, 3), 1 / 3), 0.99, episodes=200, steps=60)
    problem.operator = 0.7 * problem.best() + 0.1
    return problem


def noisy_web() -> Problem:
    """A hundred states linked at random, where noise dwarfs the differences between actions."""
    rng, p = np.random.default_rng(0), np.zeros((100, 4, 101))
    for s, a in np.ndindex(100, 4):
        p[s, a, rng.choice(100, 5, replace=False)] = rng.dirichlet(np.ones(5))
    r = np.broadcast_to(rng.normal(0, 0.2, (100, 4, 1)), p.shape)
    return Problem(p, r, rng.dirichlet(np.full(4, 3), 100), 0.9, episodes=100, steps=60, noise=1.0)


PROBLEMS = (maintenance, stock, ledge, noisy_web)
