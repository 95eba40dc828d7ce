"""Exercise 5.12: the racetrack, exactly, by Q-learning and by Monte Carlo control.

The paths are driven with the noise off. The reference is value iteration on the rules as this
script writes them out, one move at a time.
"""

import itertools
import math

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels
from scipy.sparse import coo_array

import tabgym
from tabgym.agents import MonteCarloControl, QLearning


def fewest_steps(rows: tuple[str, ...]) -> float:
    cells = {(y, x): kind for y, row in enumerate(rows) for x, kind in enumerate(row)}
    starts = [(*cell, 0, 0) for cell, kind in cells.items() if kind == "S"]

    def move(y: int, x: int, up: int, right: int) -> list[tuple[int, ...]]:
        length = max(up, right)
        for k in range(1, length + 1):
            passed = y - math.floor(up * k / length + 0.5), x + math.floor(right * k / length + 0.5)
            if (kind := cells.get(passed, "#")) in "G#":
                return [] if kind == "G" else starts
        return [(y - up, x + right, up, right)]

    states, number = list(starts), {state: n for n, state in enumerate(starts)}
    owners, entries = [], []
    for y, x, up, right in states:
        for asked in itertools.product(range(up - 1, up + 2), range(right - 1, right + 2)):
            if min(asked) >= 0 and 0 < max(asked) < 5:
                for chance, speed in ((0.9, asked), (0.1, (up, right))):
                    for after in (results := move(y, x, *speed)):
                        if number.setdefault(after, len(states)) == len(states):
                            states.append(after)
                        entries.append((chance / len(results), len(owners), number[after]))
                owners.append(number[y, x, up, right])
    chances, *places = zip(*entries, strict=True)
    P = coo_array((chances, places), shape=(len(owners), len(states))).tocsr()
    steps, firsts = np.zeros(len(states)), np.unique(owners, return_index=True)[1]
    for _ in range(300):
        steps = np.minimum.reduceat(1 + P @ steps, firsts)
    return float(steps[: len(starts)].mean())


def draw(quick: bool) -> Drawn:
    tracks, checks = ["corner"] if quick else ["corner", "sweep"], []
    methods = {"Q-learning": QLearning} | ({} if quick else {"Monte Carlo": MonteCarloControl})
    figure, axes = panels(1 + len(methods), len(tracks), size=(3.8, 3.6))
    for track, panel_row in zip(tracks, np.atleast_2d(axes), strict=True):
        env, calm = (gym.make("tabgym/Racetrack-v0", track=track, noise=p) for p in (0.1, 0))
        rows, best = env.unwrapped.track.rows, tabgym.solve(env, 1)
        drivers, steps = {f"exact: {-best.start_value:.2f}": best.policy}, {}
        for name, method in methods.items():
            agent = method(env.observation_space, env.action_space, gamma=1, seed=0)
            tabgym.train(agent, env, steps=3_000_000 if quick else 10_000_000, seed=0)
            steps[name] = -tabgym.grade(agent, env).value
            drivers[f"{name}: {steps[name]:.2f}"] = agent.policy
        reference = fewest_steps(rows)
        checks += [
            near(f"{track}: mean steps at best", -best.start_value, reference, 1e-6),
            near(f"{track}: Q-learning's", steps["Q-learning"], reference, 0.02 * reference),
        ]
        for ax, (title, policy) in zip(panel_row, drivers.items(), strict=True):
            colours = {"#": (0.3,) * 3, ".": (1.0,) * 3, "S": (1, 0.8, 0.7), "G": (0.6, 0.9, 0.6)}
            ax.imshow([[colours[kind] for kind in row] for row in rows])
            starts = np.flatnonzero(env.unwrapped.mdp.start)
            for start in starts[:: len(starts) // 3]:
                path, done = [calm.reset(options={"state": start})[0]], False
                while not done and len(path) < 50:
                    obs, _, done, _, _ = calm.step(policy[calm.unwrapped.s])
                    path.append(obs)
                ax.plot(*np.array(path)[:, [1, 0]].T, marker="o", markersize=4)
            ax.set(title=f"{track}, {title} steps", xticks=[], yticks=[])
    return figure, checks


if __name__ == "__main__":
    main(draw)
