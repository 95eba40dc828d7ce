"""Tables as initial values, prioritized replay, and the action values of a fixed policy."""

import numpy as np
import pytest
from helpers import every_discounted_agent, everything, random_mdp, tiny, trained, values

import tabgym
from tabgym import agents as a
from tabgym.schedules import by_visits


@every_discounted_agent
def test_an_array_of_one_number_is_that_number(cls):
    env = random_mdp(1).to_env(7)
    pair = [trained(cls, env, 50, 0, "python", initial_value=x) for x in (2, np.full(6, 2.0))]
    assert np.array_equal(*map(values, pair))


@pytest.mark.parametrize("cls", [a.QLearning, a.DoubleQLearning, a.TD0QPrediction])
def test_learning_starts_from_a_copy_of_an_array(cls):
    given = np.array([[1.0, 2], [3, 4]])
    agent = tiny(cls, 2, 2, initial_value=given, alpha=1)
    assert agent.q.tolist() == given.tolist()
    agent.update(0, 0, 9, 1, True, False)
    agent.save("a.npz")
    assert tabgym.load("a.npz").initial_value.tolist() == given.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("cls", [a.QLearning, a.TD0, a.LinearTD])
def test_random_values_are_small_distinct_and_seeded(cls):
    first, again, other = (tiny(cls, 9, 2, initial_value="random", seed=s) for s in (0, 0, 1))
    assert np.array_equal(values(first), values(again))
    assert len(np.unique([values(first), values(other)])) == 2 * values(first).size
    assert np.abs(values(first)).max() < 0.01
    assert first.rng.random() == tiny(cls).rng.random()


@pytest.mark.parametrize(
    "options",
    [
        {"initial_value": np.zeros((2, 4))},
        {"initial_value": [0, 0, 0, np.nan]},
        {"initial_value": ["a"] * 4},
        {"initial_value": "randon"},
        {"initial_value": "random", "max_states": 9},
        {"priority": 2},
    ],
)
def test_nonsense_is_refused(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        tiny(a.ReplayQLearning, 4, 2, **options)


def test_teaching_tells_an_initial_array_from_a_warm_start():
    agent = tiny(a.QLearning, 2, 2, initial_value=[[5, 6], [7, 8]])
    tabgym.teach(agent, [(0, 0, -1, 1, True)])
    assert (agent.policy[0], agent.q.tolist()[1]) == (0, [7, 8])


@pytest.mark.parametrize("priority", [0.6, 1])
def test_priorities_do_not_exaggerate_a_rare_outcome(priority):
    env = tabgym.MDP.from_dict([[[(0.9, 0, 0, True), (0.1, 0, 10, True)]]]).to_env()
    options = {"priority": priority, "alpha": by_visits(power=1)}
    assert trained(a.ReplayQLearning, env, 50_000, **options).q.item() == pytest.approx(1, abs=0.1)


def test_prioritized_replay_saves_and_compiles():
    env = random_mdp(4).to_env(8)
    agent = trained(a.ReplayQLearning, env, 100, 0, "python", priority=0.6, capacity=150)
    agent.save("a.npz")
    loaded = tabgym.load("a.npz")
    tabgym.train(agent, env, steps=200, seed=1, engine="python")
    tabgym.train(loaded, env, steps=200, seed=1, engine="compiled")
    assert everything(loaded) == everything(agent)


@pytest.mark.parametrize(
    ("cls", "options"),
    [
        (a.TD0QPrediction, {"behavior": np.full((5, 3), 1 / 3), "alpha": by_visits(power=0.8)}),
        (a.MonteCarloQPrediction, {"exploring_starts": True}),
    ],
)
def test_the_values_of_actions_that_the_policy_never_takes(cls, options):
    mdp = random_mdp(3, states=5)
    policy = mdp.legal.argmax(axis=1)
    agent = trained(cls, mdp.to_env(30), 2_000_000, gamma=0.8, policy=policy, **options)
    exact = tabgym.evaluate_policy(mdp, policy, 0.8).q
    assert agent.q[mdp.legal] == pytest.approx(exact[mdp.legal], abs=0.08)


@pytest.mark.parametrize("cls", [a.MonteCarloPrediction, a.LinearTD])
def test_a_step_that_neither_policy_takes_says_nothing_of_the_values(cls):
    agent = tiny(cls, 1, 3, policy=[0], behavior=[[0.5, 0.5, 0]])
    agent.update(0, 2, 9, 0, True, False)
    assert agent.v.tolist() == [0]
