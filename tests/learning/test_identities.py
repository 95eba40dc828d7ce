"""Settings at which one method is another."""

import numpy as np
import pytest
from helpers import random_mdp, tiny, trained, values

from tabgym import agents as a
from tabgym.agents.parts.traces import KINDS

EVERY_VISIT = {"first_visit": False}


@pytest.mark.parametrize(
    ("cls", "options", "twin", "twin_options"),
    [
        (a.NStepSarsa, {"n": 1}, a.Sarsa, {}),
        (a.NStepTD, {"n": 1}, a.TD0, {}),
        (a.TreeBackup, {"n": 1}, a.QLearning, {}),
        (a.WatkinsQLambda, {"lam": 0}, a.QLearning, {}),
        *[(a.SarsaLambda, {"lam": 0, "trace": kind}, a.Sarsa, {}) for kind in KINDS],
        *[(a.TDLambda, {"lam": 0, "trace": kind}, a.TD0, {}) for kind in KINDS],
        (a.LinearTD, {"features": np.eye(6)}, a.TD0, {}),
        (a.DynaQ, {"planning_steps": 0}, a.QLearning, {}),
        (a.DynaQPlus, {"planning_steps": 0}, a.QLearning, {}),
        (a.PrioritizedSweeping, {"planning_steps": 0}, a.QLearning, {}),
        (a.ReplayQLearning, {"replays": 0}, a.QLearning, {}),
        (a.NStepTD, {"n": 10**9}, a.MonteCarloPrediction, EVERY_VISIT),
        (a.LambdaReturn, {"lam": 1}, a.MonteCarloPrediction, EVERY_VISIT),
    ],
)
def test_equal_tables(cls, options, twin, twin_options):
    env = random_mdp(2).to_env(max_episode_steps=9)
    one = trained(cls, env, 500, engine="python", alpha=0.3, **options)
    other = trained(twin, env, 500, engine="python", alpha=0.3, **twin_options)
    assert values(one).any()
    assert np.array_equal(values(one), values(other))


def episodes(count):
    """Lists of (state, action, reward, next state), the last of which terminates."""
    rng = np.random.default_rng(0)
    for length in rng.integers(1, 12, count):
        states, actions = rng.integers(4, size=length + 1), rng.integers(2, size=length)
        yield list(zip(states, actions, rng.normal(size=length), states[1:], strict=False))


def fed(agent, count=20):
    for episode in episodes(count):
        for t, step in enumerate(episode, 1):
            agent.update(*step, t == len(episode), False)
    return values(agent)


def test_sarsa_with_a_large_n_is_monte_carlo_on_the_same_episodes():
    sarsa = fed(tiny(a.NStepSarsa, actions=2, alpha=0.3, n=100))
    assert np.array_equal(
        sarsa, fed(tiny(a.MonteCarloControl, actions=2, alpha=0.3, **EVERY_VISIT))
    )


def test_true_online_td_is_the_online_lambda_return_algorithm():
    alpha, gamma, lam, v = 0.4, 0.9, 0.7, np.zeros(4)
    for episode in episodes(20):
        first, bootstraps = v, []
        for horizon in range(1, len(episode) + 1):
            bootstraps.append(0 if horizon == len(episode) else v[episode[horizon - 1][3]])
            v = first.copy()
            for t in range(horizon):
                rewards = np.cumsum(
                    [gamma**k * step[2] for k, step in enumerate(episode[t:horizon])]
                )
                n = np.arange(1, len(rewards) + 1)
                weights = np.where(n < n[-1], 1 - lam, 1) * lam ** (n - 1)
                target = weights @ (rewards + gamma**n * bootstraps[t:])
                v[episode[t][0]] += alpha * (target - v[episode[t][0]])
    agent = tiny(a.TDLambda, actions=2, alpha=alpha, gamma=gamma, lam=lam, trace="true-online")
    assert fed(agent) == pytest.approx(v, abs=1e-12)
