import json

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from logged_problems import PROBLEMS, maintenance, noisy_web, stock

import tabgym
from tabgym.advice.recommending import MOST_STATES
from tabgym.cli import main

# Fixing is worth -5 + γ v(good) and waiting -4 + γ v(worn). At γ = 0.5, always fixing gives
# v(good) = 10 + v(worn) / 2 and v(worn) = -5 + v(good) / 2, which are 10 and 0.
CYCLE = [
    ("good", "run", 10, "worn"),
    *2 * [("worn", "wait", -4, "worn")],
    ("worn", "fix", -5, "good"),
]


@pytest.fixture
def frame():
    return pd.DataFrame(20 * CYCLE, columns=["state", "action", "reward", "next_state"])


def test_a_log_worked_by_hand(frame):
    advice = tabgym.recommend(frame, gamma=0.5)
    assert (advice.act("good"), advice.act("worn")) == ("run", "fix")
    assert advice.value == pytest.approx(10)
    # The log has v(worn) = -13/3 + v(worn) / 3 + v(good) / 6, so v(worn) = -32/7.
    assert advice.logged_value == pytest.approx(10 - 16 / 7)
    assert advice.interval[0] < 10 < advice.interval[1]
    assert advice.to_frame().drop(columns="value").to_numpy().tolist() == [
        ["good", "run", 20, 20, "run", "as usual"],
        ["worn", "fix", 20, 60, "wait", "change"],
    ]


@pytest.mark.parametrize(("times", "expected"), [(0, 0), (1, 0), (9, 0), (50, 1)])
def test_a_cheaper_action_needs_enough_rows(times, expected):
    log = 1000 * [(0, 0, -100, 0, True)] + times * [(0, 1, -10, 0, True)]
    assert tabgym.recommend(log).act(0) == expected


def test_a_lead_within_the_noise_is_not_followed():
    usual = 500 * [(0, 0, -10, 0, True), (0, 0, 10, 0, True)]
    for lead, expected in ((2, 0), (8, 1)):  # The standard error of 20 rows is about 2.2.
        rare = 10 * [(0, 1, lead - 10, 0, True), (0, 1, lead + 10, 0, True)]
        assert tabgym.recommend(usual + rare).act(0) == expected


@pytest.mark.parametrize("seed", range(5))
def test_names_and_units_do_not_change_the_estimate(seed):
    rng = np.random.default_rng(seed)
    states, actions = rng.integers(6, size=201), rng.integers(3, size=200)
    log = pd.DataFrame({"state": states[:-1], "action": actions, "next_state": states[1:]})
    rewards = rng.normal(size=200)
    advice = tabgym.recommend(log.assign(reward=rewards), gamma=0.95)
    renamed = tabgym.recommend((9 - log).assign(reward=100 * rewards), gamma=0.95)
    assert renamed.value / 100 == pytest.approx(advice.value)
    assert np.divide(renamed.interval, 100) == pytest.approx(advice.interval)


def test_it_says_where_it_knows_nothing():
    advice = tabgym.recommend(10 * [(0, 0, -1, 0, False), (0, 1, 100, 1, False)], gamma=0.9)
    assert advice.act(0) == 1
    # What follows could pay anything from -1 to 100 a step.
    assert advice.interval[0] <= 100 - 9
    assert advice.interval[1] == pytest.approx(1000)
    assert advice.to_frame().basis.tolist() == ["as usual", "no data"]
    assert "1 of 2 states no action was logged" in str(advice)
    for state in (1, 7):
        with pytest.raises(ValueError, match="nothing is known there"):
            advice.act(state)


def test_a_row_without_a_next_state_keeps_its_reward():
    log = {"s": [0, 0], "a": [0, 0], "r": [1, -7], "sp": [0, None]}
    assert tabgym.recommend(log, gamma=0.5).value == pytest.approx(-3 / 0.5)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-200, 0), (1e200, 0), (3, 1e5)])
def test_the_units_of_reward_change_nothing(scale, shift):
    log = maintenance().log(np.random.default_rng(0))
    one, other = map(tabgym.recommend, (log, log.assign(reward=log.reward * scale + shift)))
    assert other.policy.tolist() == one.policy.tolist()
    before, after = (np.array([x.value, x.logged_value, *x.interval]) for x in (one, other))
    assert (after - 100 * shift) / scale == pytest.approx(before)


def test_the_maintenance_problem_has_its_published_values():
    problem = maintenance()
    values = problem.value(problem.operator), problem.value(problem.best())
    assert values == pytest.approx((-13_372, -6_375), abs=0.5)


@pytest.mark.parametrize("make", PROBLEMS)
def test_advice_is_safe_and_its_interval_honest(make):
    found = make().trial(logs=5 if make in (stock, noisy_web) else 40)
    assert found["worse"] <= 0.05
    assert found["covered"] >= 0.9
    assert found["gap closed"] >= (0.75 if make is maintenance else 0.25)


def test_the_interval_narrows_as_the_log_grows():
    assert stock().trial(3, times=16)["width"] < stock().trial(3)["width"] / 4


def test_picking_the_luckiest_of_equal_actions_is_not_claimed_as_a_gain():
    rng, rows = np.random.default_rng(0), 200_000
    path = rng.integers(50, size=rows + 1)
    log = {"s": path[:-1], "a": rng.integers(8, size=rows), "r": rng.normal(size=rows)}
    advice = tabgym.recommend(log | {"sp": path[1:]}, gamma=0.9)
    assert advice.interval[0] < 0 < advice.interval[1]
    assert advice.value < advice.v[path[0]] / 2


def test_limits_are_refused(frame):
    with pytest.raises(ValueError, match=r"at most 0\.999999"):
        tabgym.recommend(frame, gamma=1)
    assert tabgym.recommend(frame, gamma=0.999999).act("worn") == "fix"
    states = np.arange(MOST_STATES + 1)
    with pytest.raises(ValueError, match="past the limit of 100,000 states"):
        tabgym.recommend({"s": states, "a": 0 * states, "r": states, "sp": states})


def test_advice_is_graded_on_an_environment():
    env = gym.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    left, right = 0, 2
    episode = [(0, right, 0, 1, False), (1, left, 0, 0, False), (0, right, 0, 1, False)]
    advice = tabgym.recommend(20 * [*episode, (1, right, 1, 2, True)], gamma=0.5)
    assert tabgym.evaluate_policy(env, advice, 0.5).start_value == pytest.approx(0.5)


def test_the_command_prints_exports_and_saves(frame, in_empty_folder, capsys):
    frame.rename(columns={"state": "condition"}).to_csv("log.csv", index=False)
    command = ["recommend", "log.csv", "--gamma", "0.5", "--column", "state=condition"]
    assert main([*command, "--csv", "out.csv", "--save", "out.npz", "--json"]) == 0
    printed, loaded = json.loads(capsys.readouterr().out), tabgym.load("out.npz")
    assert printed["value"] == loaded.value == pytest.approx(10)
    assert tuple(printed["interval"]) == loaded.interval
    assert [row["action"] for row in printed["table"]] == ["run", "fix"]
    assert pd.read_csv("out.csv").action.tolist() == ["run", "fix"]
    assert main(command) == 0
    assert capsys.readouterr().out == f"{loaded}\n"
    assert main([*command, "--csv", "log.csv"]) == 1
    assert "overwritten" in capsys.readouterr().err
