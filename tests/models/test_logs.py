import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Discrete
from helpers import CONTROL, everything, tiny

import tabgym
from tabgym.agents import QLearning, Sarsa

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


@pytest.mark.parametrize("cls", [cls for cls in CONTROL if cls.off_policy])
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
