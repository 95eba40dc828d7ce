import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Discrete
from helpers import CONTROL, DISCOUNTED, everything, tiny

import tabgym
from tabgym.agents import QLearning, Sarsa
from tabgym.viewer.lanes.agent_lane import AgentLane

COLUMNS = ["obs", "action", "reward", "next_obs", "terminated"]
ROWS = [(0, 1, -1.0, 1, False), (1, 0, -2.0, 2, True)]
FRAME = pd.DataFrame(ROWS, columns=COLUMNS)


@pytest.mark.parametrize(
    "log",
    [
        ROWS,
        np.array(ROWS),
        FRAME.to_dict(),
        FRAME.to_dict("records"),
        list(FRAME.itertuples()),
        FRAME.assign(next_obs=FRAME.obs.shift(-1)),
        FRAME.assign(note="other columns are ignored"),
        dict(zip(COLUMNS, np.transpose(ROWS), strict=True)),
    ],
)
def test_teaching_from_any_form_of_log(log):
    agent = tiny(QLearning, 3, 2, alpha=1, gamma=0.5, initial_value=-10)
    tabgym.teach(agent, log, passes=2)
    assert agent.q[:2].tolist() == [[-10, -2], [-2, -10]]


@pytest.mark.parametrize("cls", [cls for cls in CONTROL if cls.off_policy and cls in DISCOUNTED])
def test_every_off_policy_agent_learns_a_demonstrated_route(cls):
    agent = tiny(cls, 3, 2, gamma=0.5)
    tabgym.teach(agent, [(0, 1, 0, 1, False), (1, 1, 1, 2, True)], passes=20)
    assert (agent.q[:2, 1] > agent.q[:2, 0]).all()


def test_an_on_policy_agent_is_refused():
    with pytest.raises(ValueError, match="off-policy"):
        tabgym.teach(tiny(Sarsa, 3, 2), ROWS)


@pytest.mark.parametrize(
    "row", [(0, 0, np.nan, 1, False), (9, 0, 0, 1, False), (0, 0, 0, 1, "maybe"), (0, 0, 0)]
)
def test_a_bad_row_is_found_before_any_is_used(row):
    agent = tiny(QLearning, 3, 2)
    before = everything(agent)
    with pytest.raises(ValueError, match="row 2 of the log"):
        tabgym.teach(agent, [*ROWS, row])
    assert everything(agent) == before


def test_a_pair_never_seen_is_unavailable_not_worth_zero():
    log = [*ROWS, (0, 1, -3.0, 1, False), (1, 0, -4.0, 2, True), (0, 1, -8.0, 2, True)]
    mdp = tabgym.estimate_mdp(log, Discrete(3), Discrete(2))
    solution = tabgym.solve(mdp, 1)
    assert mdp.legal.tolist() == [[False, True], [True, False], [False, False]]
    assert solution.v == pytest.approx([2 / 3 * (-2 - 3) + 1 / 3 * -8, -3, 0])
    assert solution.policy.tolist() == [1, 0, -1]


def test_a_state_where_the_log_stops_is_not_worth_zero_either():
    mdp = tabgym.estimate_mdp([*ROWS, (0, 0, -0.5, 3, False)], Discrete(4), Discrete(2))
    assert tabgym.solve(mdp, 1).start_value == -3


def test_failures_after_which_the_log_stops_still_count():
    log = [(0, 0, -100, 2, False, True)] * 9 + [(0, 0, 10, 3, True), (0, 1, 1, 3, True)]
    mdp = tabgym.estimate_mdp(log, Discrete(4), Discrete(2))
    assert tabgym.solve(mdp, 0.9).q[0] == pytest.approx([-89, 1])


OFF_POLICY = [cls for cls in CONTROL if cls.off_policy and cls in DISCOUNTED]


@pytest.mark.parametrize("initial_value", [0, 50])
@pytest.mark.parametrize("cls", OFF_POLICY)
def test_an_action_never_taken_is_neither_preferred_nor_looked_ahead_to(
    cls, initial_value, tmp_path
):
    agent = tiny(cls, 2, 3, gamma=0.5, alpha=0.5, initial_value=initial_value)
    tabgym.teach(agent, [(0, 1, -10, 0)] * 300)
    agent.save(tmp_path / "agent.npz")
    agent = tabgym.load(tmp_path / "agent.npz")
    assert (agent.policy[0], agent.act(0, greedy=True)) == (1, 1)
    assert agent.v == pytest.approx([-10 / (1 - 0.5), initial_value], abs=1e-3)
    tabgym.teach(agent, [(1, 2, -100, 1)] * 300 + [(0, 1, -10, 1)] * 3000)
    assert agent.policy.tolist() == [1, 2]


def test_a_state_where_nothing_was_taken_adds_nothing():
    agent = tiny(QLearning, 2, 2, alpha=1, initial_value=50)
    tabgym.teach(agent, [(0, 1, -10, 1)])
    assert agent.v.tolist() == [-10, 50]


@pytest.mark.parametrize("cls", OFF_POLICY)
def test_training_may_still_find_that_an_untaken_action_is_better(cls):
    agent = tiny(cls, 1, 2)
    tabgym.teach(agent, [(0, 0, -10, 0, True)] * 100)
    bandit = tabgym.MDP.from_dict([[[(1, 0, -10, True)], [(1, 0, -1, True)]]])
    tabgym.train(agent, bandit, steps=300, seed=0, engine="python")
    assert agent.policy[0] == 1


def test_teaching_keeps_a_warm_start():
    agent = tiny(QLearning, 1, 2, alpha=1)
    agent.q = np.array([[-8.0, -1.0]])
    tabgym.teach(agent, [(0, 0, -10, 0, True)])
    assert agent.q.tolist() == [[-10, -1]]


@pytest.mark.parametrize("cls", OFF_POLICY)
def test_a_route_that_was_driven_once_is_repeated(cls):
    env = gym.make("tabgym/CliffWalking-v0")
    agent = cls(env.observation_space, env.action_space, seed=0)
    lane = AgentLane(agent, env, seed=0)
    for arrow in "↑" + "→" * 11 + "↓":
        lane.drive(lane.action_names.index(arrow))
    lane.close()
    assert tabgym.evaluate(agent, env, 3, max_episode_steps=50).returns.tolist() == [-13] * 3
