"""Runs that share one agent give the bits of runs that each have their own."""

from functools import partial

import numpy as np
import pytest

import tabgym
from tabgym.agents import AGENTS, QLearning
from tabgym.errors import FailedRunWarning
from tabgym.experiments.running import worker
from tabgym.support.seeding import pcg64_states
from tabgym.training.many_seeds import play_seeds

SEEDS = [3, 0, 2**40 + 1, 7]
CLIFF = "tabgym/CliffWalking-v0"


@pytest.fixture
def shared(monkeypatch):
    """The seeds that were played with a shared agent."""
    seeds = []

    def spy(*arguments):
        runs = play_seeds(*arguments)
        seeds.extend(runs)
        return runs

    monkeypatch.setattr(worker, "play_seeds", spy)
    return seeds


def assert_same_both_ways(env, agent, params=None, **how):
    """A `partial` is a user's factory, so each of its runs has an agent of its own."""
    agents = {"shared": agent, "own": partial(agent)}
    how = {"seeds": SEEDS, "jobs": 1, "engine": "compiled"} | how
    results = tabgym.compare(env, agents, params, **how)
    assert results.lengths[0].any()
    for runs in results.runs.values():
        np.testing.assert_array_equal(runs[0], runs[1])
    return results


@pytest.mark.parametrize("key", [(), (0x7AB, 1), (0x7AB, 3)])
def test_states_are_numpys(key):
    seeds = [0, 1, 12345, 2**32 - 1, 2**32, 2**64 + 5, 2**100, 2**128 - 1]
    expected = [np.random.PCG64(np.random.SeedSequence(k, spawn_key=key)).state for k in seeds]
    assert list(pcg64_states(seeds, key)) == expected


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.sweep
def test_every_agent(name, shared):
    results = assert_same_both_ways("FrozenLake-v1", AGENTS[name], steps=600)
    assert shared == SEEDS
    assert not results.failures


@pytest.mark.parametrize(
    ("env", "agent", "how"),
    [
        ("Taxi-v4", "q-learning", {"episodes": 5}),
        ("Blackjack-v1", "q-learning", {"episodes": 5000}),  # The tally must grow.
        (CLIFF, "monte-carlo-control", {"episodes": 3, "max_episode_steps": 2000}),
        (CLIFF, "q-learning", {"steps": 500, "reset_options": {"exploring_starts": True}}),
        ("tabgym/BlockingMaze-v0", "q-learning", {"steps": 20_000}),
    ],
)
def test_kinds_of_world_and_budget(env, agent, how, shared):
    assert_same_both_ways(env, AGENTS[agent], **how)
    assert shared == SEEDS


def test_random_initial_values_are_drawn_for_each_seed(shared):
    assert_same_both_ways(CLIFF, QLearning, {"initial_value": "random"}, episodes=5)
    assert not shared


def test_a_world_for_each_seed_is_not_shared(shared):
    assert_same_both_ways("tabgym/Bandit-v0", QLearning, steps=50)
    assert not shared


def test_a_run_that_diverges_spoils_no_other(shared):
    # The second step on one pair overflows, which only some of these runs take.
    world = tabgym.MDP.from_arrays(np.ones((1, 2, 1)), np.array([[1.7e308, 0.0]]))
    params = {"alpha": 1, "epsilon": 1}
    with pytest.warns(FailedRunWarning), np.errstate(all="ignore"):
        results = assert_same_both_ways(
            world, QLearning, params, steps=2, max_episode_steps=2, seeds=20
        )
    failed = [[seed for index, seed, _ in results.failures if index == k] for k in (0, 1)]
    assert shared
    assert failed[0] == failed[1] == sorted(set(range(20)) - set(shared))
