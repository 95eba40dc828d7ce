"""UCBVI, UCRL2, PSRL and optimistic Q-learning, and policies that depend on the time step."""

import copy

import gymnasium as gym
import pytest
from boxes import optimism
from boxes.recording import ACTIONS, STATES, record
from helpers import build, everything, random_mdp, tiny, trained

import tabgym
from tabgym import MDP
from tabgym.agents import PSRL, UCBVI, UCRL2, OptimisticQLearning
from tabgym.grading.grader import Grader

TIMED = [UCBVI, PSRL, OptimisticQLearning]
every_timed_agent = pytest.mark.parametrize("cls", TIMED)
both_outlooks = pytest.mark.parametrize(("gamma", "horizon"), [(0.6, None), (0.9, 4)])


def recorded(cls, **options):
    agent = tiny(cls, STATES, ACTIONS, **options)
    return agent, record(agent, 0, lambda _: 0, whole_rewards=False)[0]


@both_outlooks
def test_ucbvi_agrees_with_its_box(gamma, horizon):
    agent, episodes = recorded(UCBVI, gamma=gamma, horizon=horizon, bonus=0.2)
    if not horizon:
        agent._plan()
    assert agent._hoped.q == pytest.approx(optimism.ucbvi(episodes, gamma, horizon, 0.2), abs=1e-5)


@both_outlooks
def test_psrl_agrees_with_its_box(gamma, horizon):
    agent, episodes = recorded(PSRL, gamma=gamma, horizon=horizon)
    expected = optimism.psrl(episodes, gamma, horizon, copy.deepcopy(agent._planning_rng))
    agent._plan()
    assert agent._hoped.q == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("bonus", [0.03, 0.3])
def test_ucrl2_agrees_with_its_box(bonus):
    agent, episodes = recorded(UCRL2, bonus=bonus)
    agent._plan()
    q = agent._hoped.q[:, :, 0]
    assert q - q[0, 0] == pytest.approx(optimism.ucrl2(episodes, bonus), abs=1e-4)


@both_outlooks
def test_optimistic_q_learning_agrees_with_its_box(gamma, horizon):
    agent, episodes = recorded(OptimisticQLearning, gamma=gamma, horizon=horizon, bonus=0.3)
    expected = optimism.optimistic_q_learning(episodes, gamma, horizon, 0.3)
    assert agent._hoped.q == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cls", "options", "steps"),
    [
        (UCRL2, {}, [1, 2, 4, 8, 16]),
        (PSRL, {}, [1, 2, 4, 7, 11, 16]),
        (UCBVI, {"horizon": 6}, [6, 12, 18]),
    ],
)
def test_when_it_plans(cls, options, steps):
    agent, planned = tiny(cls, 1, **options), set()
    for _ in range(20):
        agent.update(0, 0, 1, 0, False, False)
        planned.add(agent._planned_at)
    assert sorted(planned - {0}) == steps


@pytest.mark.parametrize("cls", [*TIMED, UCRL2])
@pytest.mark.parametrize("name", ["RiverSwim", "DeepSea"])
def test_the_defaults_solve_what_dithering_cannot(cls, name):
    env = gym.make(f"tabgym/{name}-v0")
    grade = tabgym.grade(trained(cls, env, 100_000), env)
    assert grade.gap <= 0.01 * grade.optimum


def harvest():
    """Picking pays 1 and ends it, and waiting pays 0.25. So wait until the last step."""
    return MDP.from_dict([[[(1, 0, 0.25, False)], [(1, 0, 1, True)]]]).to_env()


@every_timed_agent
def test_a_policy_that_depends_on_the_time_is_followed_and_graded(cls):
    agent = trained(cls, harvest(), 3000, horizon=3)
    assert [agent.act(0, greedy=True, time=time) for time in range(3)] == [0, 0, 1]
    assert agent.v == pytest.approx([1.5], abs=1e-3)
    for engine in ("python", "compiled"):
        assert tabgym.evaluate(agent, harvest(), 3, engine=engine).returns.tolist() == [1.5] * 3
    grade = tabgym.grade(agent, harvest())
    assert (grade.value, grade.optimum, grade.gap, grade.score) == (1.5, 1.5, 0, 1.5)
    with pytest.raises(ValueError, match="pass time="):
        agent.act(0, greedy=True)
    with pytest.raises(ValueError, match="time must be between 0 and 2"):
        agent.act(0, greedy=True, time=3)


def test_an_untrained_policy_is_graded_and_cut_off_at_its_horizon():
    """A coin picks: 0.625 on the last step, 0.625 + 0.3125 before, and 0.625 + 0.46875 first."""
    agent, grader = build(UCBVI, harvest(), horizon=3), Grader.of(harvest(), 1.0)
    assert agent.act(0, greedy=True) in (0, 1)
    assert grader.grade(agent).value == 1.09375
    assert grader.gap(agent) == 1.5 - 1.09375
    assert grader.true_values(agent).tolist() == [1.5]
    history = tabgym.evaluate(agent, harvest(), 200, seed=0, max_episode_steps=9)
    assert history.lengths.max() == 3
    with pytest.raises(ValueError, match="no average reward"):
        tabgym.grade(agent, harvest(), criterion="average")


def test_a_comparison_measures_all_horizons_by_the_longest():
    how = {"seeds": 1, "episodes": 400, "jobs": 1}
    results = tabgym.compare(harvest(), UCBVI, {"horizon": [2, 4]}, metrics="gap", **how)
    short, long = (tabgym.solve(harvest(), 1, horizon=steps).start_value for steps in (2, 4))
    assert results.values("gap")[..., -1].ravel().tolist() == pytest.approx([long - short, 0])
    with pytest.raises(ValueError, match="max_episode_steps=2"):
        tabgym.compare(harvest(), UCBVI, {"horizon": 2}, metrics="regret", **how)


@every_timed_agent
def test_with_a_horizon_engines_and_saved_files_agree(cls):
    results = []
    for engine in ("python", "compiled"):
        env = random_mdp(2).to_env(7)
        agent = trained(cls, env, 200, engine=engine, horizon=3)
        greedy = tabgym.evaluate(agent, env, 20, seed=1, engine=engine)
        agent.update(0, agent.act(0), 1, 1, False, False)
        if engine == "compiled":
            agent.save("a.npz")
            agent = tabgym.load("a.npz")
        agent.update(1, agent.act(1), 1, 2, False, True)
        results.append([everything(agent), greedy.returns.tolist()])
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gamma": 1}, "give a horizon"),
        ({"horizon": 0}, "horizon"),
        ({"max_reward": 0}, "max_reward"),
        ({"horizon": 10**6, "states": 1000}, "shorten the horizon"),
    ],
)
def test_what_cannot_work_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        tiny(UCBVI, **options)
