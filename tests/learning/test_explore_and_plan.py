"""ExploreAndPlan and R-Max, against their boxes and against exact optima."""

import gymnasium as gym
import numpy as np
import pytest
from boxes import model_based
from boxes.recording import ACTIONS, LEGAL, STATES, record
from helpers import build, everything, python, tiny, trained

import tabgym
from tabgym.agents import ExploreAndPlan, RMax
from tabgym.compiler import TimeInPython


@pytest.mark.parametrize(("seed", "gamma", "m", "r_max"), [(0, 0.9, 3, 1.0), (1, 0.5, 1, 0.1)])
def test_r_max_agrees_with_its_box(seed, gamma, m, r_max):
    agent = tiny(RMax, STATES, ACTIONS, gamma=gamma, m=m, r_max=r_max)
    episodes, tables = record(agent, seed, lambda agent: agent.q)
    expected = list(model_based.r_max(episodes, gamma, m, r_max))
    np.testing.assert_allclose(tables, expected, atol=1e-5)


@pytest.mark.parametrize(("seed", "gamma"), [(0, 0.9), (1, 0.5)])
def test_explore_and_plan_agrees_with_its_box(seed, gamma):
    agent = tiny(ExploreAndPlan, STATES, ACTIONS, gamma=gamma)
    episodes, tables = record(agent, seed, lambda agent: agent.q)
    answers = zip(tables, model_based.explore_and_plan(episodes, gamma), strict=True)
    ours, expected = zip(*(pair for pair in answers if pair[1] is not None), strict=True)
    np.testing.assert_allclose(ours, expected, atol=1e-6)

    agent._curiosity.settle(agent._masking, agent._backup, tolerance=1e-10, negligible=0.0)
    q = agent._curiosity.q[:, :, 0]
    np.testing.assert_allclose(q[LEGAL], model_based.curiosity(episodes)[LEGAL])


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e6, 0), (1e-6, 0), (1, 1e6), (1, -1e6)])
@pytest.mark.parametrize(("name", "gamma"), [("RiverSwim", 0.99), ("Forest", 0.96)])
def test_the_size_and_sign_of_rewards_do_not_matter(name, gamma, factor, shift):
    plain = gym.make(f"tabgym/{name}-v0")
    env = gym.wrappers.TransformReward(plain, lambda reward: factor * reward + shift)
    grade = tabgym.grade(trained(ExploreAndPlan, env, 3000, gamma=gamma), plain)
    assert grade.gap <= 0.02 * grade.optimum


@pytest.mark.parametrize("gamma", [0.99, 1])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tabgym/DeepSea-v0", {"size": 20}),
        ("FrozenLake8x8-v1", {}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {}),
    ],
)
def test_it_comes_within_two_percent(name, options, gamma):
    env = gym.make(name, **options)
    agents = [trained(ExploreAndPlan, env, 200_000, seed, gamma=gamma) for seed in range(3)]
    grades = [tabgym.grade(agent, env) for agent in agents]
    assert np.median([grade.gap / abs(grade.optimum) for grade in grades]) <= 0.02


def test_its_greedy_policy_takes_in_the_last_step_and_a_new_gamma():
    agent = tiny(ExploreAndPlan, 2, 3, gamma=1)
    agent.update(0, 0, -3, 0, True, False)
    assert agent.act(0, greedy=True) == 0
    agent.update(0, 1, -5, 1, False, False)
    agent.update(1, 2, 4, 1, True, False)
    assert (agent.act(0, greedy=True), agent.v[0]) == (1, pytest.approx(-1))
    agent.gamma = 0.25
    assert agent.act(0, greedy=True) == 0


def test_a_state_that_was_never_acted_in_is_no_way_out_of_costs():
    agent = tiny(ExploreAndPlan, 2, 2, gamma=0.9)
    agent.update(0, 0, -1, 0, False, True)
    agent.update(0, 1, -2, 1, False, True)
    assert agent.q[0] == pytest.approx([-10, -20])


def test_it_answers_at_gamma_one_where_the_total_has_no_limit():
    agent = trained(ExploreAndPlan, "tabgym/RiverSwim-v0", 3000, gamma=1)
    assert agent.policy.tolist() == [1] * 6


@pytest.mark.parametrize("cls", [ExploreAndPlan, RMax])
def test_planning_in_machine_code_gives_the_bits_of_python(cls, monkeypatch):
    found = []
    for compiles in (False, True):
        monkeypatch.setattr(TimeInPython, "should_compile", lambda *_, c=compiles: c)
        found.append(everything(trained(cls, "tabgym/Forest-v0", 700, engine="python", gamma=0.9)))
    assert found[0] == found[1]


def test_its_memory_follows_the_transitions_seen():
    env = gym.make("tabgym/RiverSwim-v0", length=20_000)
    agent = trained(ExploreAndPlan, env, 2000)
    assert agent._counts.length - 1 <= 4 * agent.visits.any(axis=1).sum()
    arrays = [x for part in agent.parts() for x in vars(part).values() if isinstance(x, np.ndarray)]
    assert sum(array.nbytes for array in arrays) < 100 * agent.visits.size


@pytest.mark.parametrize("name", ["RiverSwim", "DeepSea", "Forest", "CliffWalking"])
@pytest.mark.parametrize("gamma", [0.96, 0.99])
def test_r_max_finds_the_best_policy_with_its_defaults(name, gamma):
    env = gym.make(f"tabgym/{name}-v0")
    agent = build(RMax, env, gamma=gamma)
    tabgym.train(agent, env, steps=100_000, seed=0)
    assert tabgym.grade(agent, env).gap == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("agent", "is_far"), [("q-learning", True), ("explore-and-plan", False)])
def test_the_command_line_suggests_it_when_the_gap_is_large(agent, is_far):
    printed = python("-m", "tabgym", "train", "tabgym/RiverSwim-v0", "-a", agent, "--steps", 2000)
    assert ("--agent explore-and-plan" in printed) == is_far
