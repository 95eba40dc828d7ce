"""A few steps of each rule, worked out on paper with α = γ = λ = ½."""

import numpy as np
import pytest
from helpers import tiny
from pytest import approx  # noqa: PT013

from tabgym import agents as a

HALVES = {"alpha": 0.5, "gamma": 0.5}
NO_PLANNING = {"planning_steps": 0}


def chain(cls, options, ending):
    """0 → 1 pays 4, and 1 → 2 pays 6. Every value starts at 4."""
    agent = tiny(cls, **HALVES, initial_value=4, **options)
    agent.update(0, 0, 4, 1, False, False)
    agent.update(1, 0, 6, 2, ending == "terminated", ending == "truncated")
    if ending == "abandoned":
        agent.end_episode()
    return agent.v[:2].tolist()


# The first TD error is 4 + 2 − 4 = 2. The second is 6 + 2 − 4 = 4, or 2 at an ending.
ONE_STEP = {"open": [5, 6], "terminated": [5, 5], "cut": [5, 6]}
# The first state's trace has decayed to ¼, so it gains α δ / 4 more.
TRACED = {"open": [5.5, 6], "terminated": [5.25, 5], "cut": [5.5, 6]}
# The full returns are 4 + 8/2 and 8, or 4 + 6/2 and 6 at an ending.
FULL = {"open": [4, 4], "terminated": [5.5, 5], "cut": [6, 6]}
TWO_STEP = FULL | {"open": [6, 4]}


@pytest.mark.parametrize(
    ("cls", "options", "expected"),
    [
        *[
            (cls, {}, ONE_STEP)
            for cls in (a.QLearning, a.Sarsa, a.ExpectedSarsa, a.TD0, a.LinearTD)
        ],
        *[(cls, NO_PLANNING, ONE_STEP) for cls in (a.DynaQ, a.DynaQPlus)],
        (a.ReplayQLearning, {"replays": 0}, ONE_STEP),
        *[(cls, {"n": 2}, TWO_STEP) for cls in (a.NStepSarsa, a.NStepTD, a.TreeBackup)],
        *[(cls, {"lam": 0.5}, TRACED) for cls in (a.SarsaLambda, a.WatkinsQLambda, a.TDLambda)],
        (a.LambdaReturn, {"lam": 0.5}, TRACED | {"open": [4, 4]}),
        *[(cls, {}, FULL) for cls in (a.MonteCarloControl, a.MonteCarloPrediction)],
        # The first weighted sample replaces the initial value, whatever α is.
        (a.OffPolicyMonteCarloControl, {}, {"open": [4, 4], "terminated": [7, 6], "cut": [8, 8]}),
        # One of two tables moves, so their mean moves half as far.
        (a.DoubleQLearning, {}, {"open": [4.5, 5], "terminated": [4.5, 4.5], "cut": [4.5, 5]}),
        # After state 1 is updated its predecessor is, toward 4 + Q(1) / 2.
        (a.PrioritizedSweeping, {}, {"open": [6, 6], "terminated": [5.75, 5], "cut": [6, 6]}),
    ],
)
def test_two_steps_with_each_kind_of_ending(cls, options, expected):
    assert chain(cls, options, "open") == expected["open"]
    assert chain(cls, options, "terminated") == expected["terminated"]
    assert chain(cls, options, "truncated") == chain(cls, options, "abandoned") == expected["cut"]


@pytest.mark.parametrize(
    ("cls", "epsilon", "following"),
    [(a.QLearning, 1, 8), (a.Sarsa, 0, 8), (a.ExpectedSarsa, 0.5, 6)],
)
def test_what_each_one_step_rule_bootstraps_from(cls, epsilon, following):
    agent = tiny(cls, actions=2, epsilon=epsilon, **HALVES)
    agent.q[1] = [0, 8]
    agent.update(0, 1, 2, 1, False, False)
    assert agent.q[0].tolist() == [0, (2 + following / 2) / 2]


def test_double_q_chooses_with_one_table_and_values_with_the_other():
    outcomes = set()
    for seed in range(20):
        agent = tiny(a.DoubleQLearning, actions=2, seed=seed, **HALVES)
        agent.q1[1], agent.q2[1] = [12, 4], [8, 16]
        agent.update(0, 0, 0, 1, False, False)
        outcomes.add((agent.q1[0, 0], agent.q2[0, 0]))
    assert outcomes == {(2, 0), (0, 1)}


@pytest.mark.parametrize(
    ("cls", "options", "after_greedy", "after_other"),
    [
        (a.NStepSarsa, {"n": 2}, 2, 2),
        (a.TreeBackup, {"n": 2}, 2, 0.5),
        (a.WatkinsQLambda, {"lam": 1}, 0.5 + 0.25 * 6, 0.5),
    ],
)
def test_a_non_greedy_action_cuts_an_off_policy_return(cls, options, after_greedy, after_other):
    for action, expected in ((1, after_greedy), (0, after_other)):
        agent = tiny(cls, actions=2, **HALVES, **options)
        agent.q[1] = [0, 2]
        agent.update(0, 0, 0, 1, False, False)
        agent.update(1, action, 8, 2, True, False)
        assert agent.q[0, 0] == expected


@pytest.mark.parametrize("cls", [a.SarsaLambda, a.TDLambda])
@pytest.mark.parametrize(
    ("trace", "expected"), [("accumulating", 5), ("replacing", 4), ("true-online", 4.5)]
)
def test_kinds_of_trace_on_a_second_visit(cls, trace, expected):
    agent = tiny(cls, lam=0.5, trace=trace, **HALVES)
    agent.update(0, 0, 0, 0, False, False)
    agent.update(0, 0, 8, 1, True, False)
    assert agent.v[0] == expected


@pytest.mark.parametrize("cls", [a.SarsaLambda, a.WatkinsQLambda, a.TDLambda, a.LambdaReturn])
def test_traces_do_not_outlive_the_episode(cls):
    agent = tiny(cls, alpha=0.5)
    agent.update(0, 0, 0, 1, False, True)
    agent.update(1, 0, 1, 2, True, False)
    assert agent.v[:2].tolist() == [0, 0.5]


@pytest.mark.parametrize("cls", [a.NStepSarsa, a.NStepTD, a.TreeBackup])
def test_an_episode_shorter_than_n(cls):
    agent = tiny(cls, n=5, alpha=1, gamma=0.9)
    agent.update(0, 0, 0, 1, False, False)
    agent.update(1, 0, 1, 2, True, False)
    assert agent.v[:2].tolist() == [0.9, 1]


@pytest.mark.parametrize("cls", [a.MonteCarloControl, a.MonteCarloPrediction])
@pytest.mark.parametrize(("first_visit", "expected"), [(True, 2), (False, 1.5)])
def test_first_and_every_visit(cls, first_visit, expected):
    agent = tiny(cls, gamma=1, first_visit=first_visit)
    agent.update(0, 0, 1, 0, False, False)
    agent.update(0, 0, 1, 1, True, False)
    assert agent.v[0] == expected


@pytest.mark.parametrize(("sampling", "expected"), [("ordinary", 19 / 6), ("weighted", 19 / 5)])
def test_importance_sampling(sampling, expected):
    # The ratios are 3/2, 1/2 and 1/2, so Σ ρ G = 9.5 and Σ ρ = 2.5.
    policies = {"policy": [[0.75, 0.25]], "behavior": [[0.5, 0.5]]}
    agent = tiny(a.MonteCarloPrediction, 1, 2, sampling=sampling, **policies)
    for action, reward in [(0, 2), (1, 6), (1, 7)]:
        agent.update(0, action, reward, 0, True, False)
    assert agent.v[0] == approx(expected)


def test_behaviour_must_cover_the_policy():
    with pytest.raises(ValueError, match="never takes action 1 in state 0"):
        tiny(a.MonteCarloPrediction, 1, 2, behavior=[0])


def test_off_policy_control_weights_by_its_behaviour_and_stops_at_a_non_greedy_action():
    agent = tiny(a.OffPolicyMonteCarloControl, actions=2, gamma=1, epsilon=0.5)
    for action, reward in [(0, 6), (1, -9), (0, 16)]:
        agent.update(0, 0, 0, 1, False, False)
        agent.update(1, action, reward, 2, True, False)
    # The weights of the returns 6 and 16 are 1 / (1/2) and 1 / (3/4).
    assert agent.q[:2] == approx(np.array([[10, 0], [11, -9]]))


def test_linear_td_follows_the_gradient():
    agent = tiny(a.LinearTD, 2, features=[[1, 2], [0, 1]], initial_value=1, **HALVES)
    agent.update(0, 0, 4.5, 1, False, False)
    assert (agent.w.tolist(), agent.v.tolist()) == ([2, 3], [8, 3])


@pytest.mark.parametrize(
    ("cls", "option"), [(a.DynaQ, "planning_steps"), (a.ReplayQLearning, "replays")]
)
def test_planning_repeats_the_update(cls, option):
    agent = tiny(cls, **HALVES, **{option: 2})
    agent.update(0, 0, 8, 1, True, False)
    assert agent.q[0, 0] == 7


def test_replay_forgets_beyond_its_capacity():
    agent = tiny(a.ReplayQLearning, alpha=1, capacity=2, replays=1)
    for reward in range(300):
        agent.update(0, 0, reward, 1, True, False)
        assert agent.q[0, 0] >= reward - 1


@pytest.mark.parametrize(("model", "expected"), [("counts", 4), ("latest", 9)])
def test_what_each_model_predicts(model, expected):
    agent = tiny(a.DynaQ, alpha=1, model=model)
    for reward, next_state in [(1, 1), (2, 1), (9, 2)]:
        agent.update(0, 0, reward, next_state, True, False)
    assert agent.q[0, 0] == approx(expected)


def test_the_dyna_q_plus_clock_runs_across_episodes():
    agent = tiny(a.DynaQPlus, kappa=0.1, alpha=1, planning_steps=100)
    for state in [0] + [1] * 9:
        agent.update(state, 0, 0, 2, True, False)
    assert (agent.q_plus[0, 0], agent.q[0, 0]) == (approx(0.3), 0)


def test_prioritized_sweeping_takes_the_largest_change_first():
    agent = tiny(a.PrioritizedSweeping, 5, gamma=0.5, planning_steps=2)
    for state, next_state in [(0, 2), (0, 4), (1, 2)]:
        agent.update(state, 0, 0, next_state, False, True)
    agent.update(2, 0, 8, 3, True, False)
    assert agent.v[:3].tolist() == [0, 4, 8]
