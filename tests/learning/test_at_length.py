"""Long compiled runs: they match the Python engine, and reach the planner's answers."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import (
    CONTROL,
    build,
    every_agent,
    every_discounted_agent,
    everything,
    random_mdp,
    taken,
    trained,
    values,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import tabgym
from tabgym import agents as a
from tabgym.planning import q_from_v
from tabgym.schedules import by_visits, exponential, linear

GAMMA, EPSILON = 0.8, 0.5
ON_POLICY = (
    a.LinearSarsa,
    a.Sarsa,
    a.ExpectedSarsa,
    a.NStepSarsa,
    a.SarsaLambda,
    a.MonteCarloControl,
)
SCHEDULES = [
    0.25,
    by_visits(),
    by_visits(power=1),
    linear(1, 0.1, episodes=9),
    exponential(1, decay=0.99),
]
VARIANTS = {
    a.SarsaLambda: [{"trace": "true-online"}, {"trace": "accumulating"}],
    a.TDLambda: [{"trace": "true-online"}, {"trace": "replacing"}],
    a.DynaQ: [{"model": "latest"}],
    a.DynaQPlus: [{"planning_steps": 3, "kappa": 0.1}],
    a.MonteCarloControl: [{"exploring_starts": True}, {"first_visit": False}],
    a.MonteCarloPrediction: [{"behavior": np.tile([0.2, 0.3, 0.5], (6, 1))}],
    a.LinearTD: [{"features": np.random.default_rng(0).random((6, 3)) / 2}],
    a.ReplayQLearning: [{"capacity": 5}, {"capacity": 5, "priority": 0.6}],
}


def best_soft_values(mdp):
    """Value iteration in which every choice is ε-greedy."""
    v = np.zeros(mdp.n_states)
    for _ in range(300):
        q = q_from_v(mdp, v, GAMMA)
        v = (1 - EPSILON) * q.max(axis=1) + EPSILON * q.mean(axis=1, where=mdp.legal)
    return q


@every_agent
@settings(max_examples=12)
@given(data=st.data())
@pytest.mark.sweep
def test_both_engines_give_the_same_bits_on_generated_models(cls, data):
    def draw(options):
        return data.draw(st.sampled_from(options))

    seed = data.draw(st.integers(0, 1000))
    options = taken(cls, alpha=draw(SCHEDULES), gamma=draw([0.9, 0.5]))
    options |= draw([{}, *VARIANTS.get(cls, [])])
    options |= taken(cls, epsilon=draw(SCHEDULES))
    mdp, limit = random_mdp(seed, ending=draw([0.2, 0]), masks=draw([True, False])), draw([5, None])
    results = []
    for engine in ("python", "compiled"):
        env = mdp.to_env(limit)
        agent = build(cls, env, seed, **options)
        history = tabgym.train(agent, env, steps=300, seed=seed, engine=engine)
        greedy = tabgym.evaluate(agent, env, 3, seed=1, engine=engine, max_episode_steps=9)
        assert history.engine == greedy.engine == engine
        seen = [history.returns.tolist(), history.lengths.tolist(), greedy.returns.tolist()]
        results.append([everything(agent), *seen, env.unwrapped.np_random.random()])
    assert results[0] == results[1]


@every_discounted_agent
@pytest.mark.sweep
def test_it_converges_to_the_exact_answer(cls):
    mdp = random_mdp(3, states=5)
    options = {"gamma": GAMMA, "alpha": None if "Monte" in cls.__name__ else by_visits(power=0.8)}
    if cls in CONTROL:
        options["epsilon"] = EPSILON
        exact = best_soft_values(mdp) if cls in ON_POLICY else tabgym.solve(mdp, GAMMA).q
        # The two answers are far enough apart for the test to tell which was reached.
        assert (
            tabgym.solve(mdp, GAMMA).q[mdp.legal] - best_soft_values(mdp)[mdp.legal]
        ).max() > 0.3
    else:
        options["policy"] = tabgym.epsilon_greedy(tabgym.solve(mdp, GAMMA).q, EPSILON)
        exact = tabgym.evaluate_policy(mdp, options["policy"], GAMMA).v
    agent = trained(cls, mdp.to_env(), 2_000_000, engine="compiled", **options)
    legal = np.isfinite(exact)
    assert values(agent)[legal] == pytest.approx(exact[legal], abs=0.08)


@pytest.mark.parametrize("sampling", ["ordinary", "weighted"])
def test_importance_sampling_converges(sampling):
    env, policy = gym.make("tabgym/RandomWalk5-v0"), np.tile([0.4, 0.6], (7, 1))
    options = {"policy": policy, "behavior": np.full((7, 2), 0.5), "sampling": sampling}
    agent = trained(a.MonteCarloPrediction, env, 10**6, gamma=1, **options)
    assert agent.v == pytest.approx(tabgym.evaluate_policy(env, policy, 1).v, abs=0.02)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FrozenLake-v1", {}),
        ("FrozenLake8x8-v1", {}),
        ("CliffWalking-v1", {}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {}),
        ("Taxi-v4", {"is_rainy": True}),
    ],
)
def test_default_q_learning_comes_within_two_percent(name, options):
    env = gym.make(name, **options)
    grade = tabgym.grade(trained(a.QLearning, env, 5_000_000), env)
    assert 0 <= grade.gap <= 0.02 * abs(grade.optimum)


def test_default_models_are_not_misled_by_slippery_ice():
    env = gym.make("FrozenLake-v1")

    def score(cls, **options):
        agents = (trained(cls, env, 60_000, seed, **options) for seed in range(10))
        return np.mean([tabgym.grade(agent, env).score for agent in agents])

    dyna = score(a.DynaQ, planning_steps=20)
    assert dyna >= score(a.QLearning)
    for found in (dyna, score(a.DynaQPlus), score(a.PrioritizedSweeping)):
        assert found == pytest.approx(0.74, abs=0.02)
    assert score(a.DynaQ, planning_steps=20, model="latest") < 0.55


@pytest.mark.parametrize("seed", range(5))
def test_default_dyna_q_plus_finds_the_shortcut(seed):
    env = gym.make("tabgym/ShortcutMaze-v0")
    agent = trained(a.DynaQPlus, env, 6000, seed, "compiled")
    assert tabgym.evaluate(agent, env, 1).lengths.tolist() == [10]


def test_traces_die_out_whatever_the_size_of_the_table():
    env = gym.make("tabgym/DynaMaze-v0", resolution=20)
    agent, live = build(a.SarsaLambda, env, gamma=1, lam=0.5), []
    for state in range(200):
        agent.update(state, 0, 0, state + 1, False, False)
        live.append(agent._z.length)
    assert max(live) == 39  # 2**-39 is the last power above the cut-off of 1e-12.
