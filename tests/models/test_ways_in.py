import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tabgym
from tabgym import MDP

# State-first, with three states and two actions.
P = np.random.default_rng(0).dirichlet(np.ones(3), (3, 2))
R = np.array([[1.0, 2], [5, 3], [0, -1]])
BY_ACTION = P.transpose(1, 0, 2)
EACH = np.repeat(R[..., None], 3, axis=2)
ORDER = np.array([4, 0, 5, 2, 1, 3])


def values(mdp, gamma=0.9):
    return tabgym.solve(mdp, gamma).v


def listed(array):
    return [sparse.csr_matrix(block) for block in array]


@pytest.mark.parametrize(
    "make",
    [
        lambda: MDP.from_arrays(BY_ACTION, R),
        lambda: MDP.from_arrays(BY_ACTION, R.T),
        lambda: MDP.from_arrays(list(BY_ACTION), EACH.transpose(1, 0, 2)),
        lambda: MDP.from_arrays(listed(BY_ACTION), sparse.csr_array(R)),
        lambda: MDP.from_arrays(np.array(listed(BY_ACTION)), listed(EACH.transpose(1, 0, 2))),
        lambda: MDP.from_arrays(listed(P), R, layout="state-first"),
        lambda: MDP.from_arrays(sparse.vstack(listed(BY_ACTION)), R, layout="action-first"),
        lambda: MDP.from_pairs(ORDER // 2, ORDER % 2, P.reshape(6, 3)[ORDER], R.ravel()[ORDER]),
        lambda: MDP.from_pairs(
            ORDER // 2,
            ORDER % 2,
            sparse.coo_matrix(P.reshape(6, 3)[ORDER]),
            EACH.reshape(6, 3)[ORDER],
        ),
    ],
)
def test_every_layout_gives_the_same_model(make):
    mdp = make()
    assert mdp.reward == pytest.approx(R)
    assert mdp.continuing.toarray() == pytest.approx(P.reshape(6, 3))


def test_a_reward_for_each_state():
    assert pytest.approx(np.array([[1, 2, 3]] * 2)) == MDP.from_arrays(P, [1, 2, 3]).reward.T


def test_as_many_actions_as_states_needs_a_layout():
    p, r = [[[0.5, 0.5], [0.8, 0.2]], [[0, 1], [0.1, 0.9]]], [[5, 10], [-1, 2]]
    with pytest.raises(ValueError, match='layout="action-first"'):
        MDP.from_arrays(p, r)
    # v0 = 10 + 0.9 v1, and v1 = -1 + 0.9 (0.8 v0 + 0.2 v1).
    right = pytest.approx([7.3 / 0.172, 6.2 / 0.172])
    assert values(MDP.from_arrays(p, r, layout="action-first")) == right
    assert values(MDP.from_arrays(listed(np.array(p)), r)) == right


def test_minus_infinity_marks_an_infeasible_action():
    p, r = np.array([[[0.5, 0.5], [0, 1]], [[0, 1], [0, 1]]]), np.array([[5, 10], [-1, -np.inf]])
    for mdp in (
        MDP.from_arrays(p, r),
        MDP.from_arrays(p, np.repeat(r[..., None], 2, axis=2), layout="state-first"),
        MDP.from_pairs([0, 0, 1], [0, 1, 0], p.reshape(4, 2)[:3], [5, 10, -1]),
    ):
        assert mdp.legal.tolist() == [[True, True], [True, False]]
        assert values(mdp, 0.95) == pytest.approx([-60 / 7, -20])


@pytest.mark.parametrize(
    "terminal", [[0, 0, 0, 1], np.array([0.0, 0, 0, 1]), [False] * 3 + [True], [3], {3}, 3]
)
def test_terminal_takes_flags_or_indices(terminal):
    chain = np.eye(4)[[1, 2, 3, 3], None]
    mdp = MDP.from_arrays(chain, [-1, -1, -1, 0], terminal=terminal)
    assert values(mdp, 1) == pytest.approx([-3, -2, -1, 0])


def test_a_terminal_reward_needs_a_decision():
    p, r = np.eye(3)[[[1, 2], [1, 1], [2, 2]]], [[-3, -3], [-100, -100], [100, 100]]
    with pytest.raises(ValueError, match="terminal_pays=True"):
        MDP.from_arrays(p, r, terminal=[1, 2])
    assert values(MDP.from_arrays(p, r, terminal=[1, 2], terminal_pays=True))[0] == 97
    assert values(MDP.from_arrays(p, r, terminal=[1, 2], terminal_pays=False))[0] == -3


def one_step(row):
    return MDP.from_dict([[[(p, 0, 1, True) for p in row]]])


@pytest.mark.parametrize(
    "row",
    [[0.166667] * 6, [0.333] * 3 + [0], [0.33] * 3, np.float32([0.1429] * 7), [0.062, 0.937]],
)
def test_rounded_probabilities_are_scaled(row):
    assert values(one_step(row)) == pytest.approx([1], abs=1e-12)


@pytest.mark.parametrize("row", [[0.5, 0.49], [0.7, 0.2, 0.09], [0.999], [0.500011, 0.500011], [0]])
def test_a_sum_that_rounding_cannot_explain_is_refused(row):
    with pytest.raises(ValueError, match=f"sum to {sum(row):.7g}, not 1"):
        one_step(row)


@pytest.mark.parametrize(
    "start", [[0.25, 0, 0.75], {2: 0.75, 0: 0.25}, pd.Series({2: 0.75, 1: 0, 0: 0.25})]
)
def test_every_constructor_takes_every_start(start):
    stay = [[[(1, s, 0, False)]] for s in range(3)]
    for mdp in (
        MDP.from_dict(stay, start),
        MDP.from_arrays(P, R, start),
        MDP.from_pairs(range(3), [0] * 3, np.eye(3), [0] * 3, start),
        MDP.from_function(lambda s, a: stay[s][a], 3, 1, start),
    ):
        assert mdp.start.tolist() == [0.25, 0, 0.75]


def test_a_start_that_names_a_state_is_that_state():
    mdp = MDP.from_function(lambda s, _: [(1, s, 0, False)], [(0, 1), (1, 0)], 1, (0, 1))
    assert mdp.start.tolist() == [1, 0]


def count_up(n, action):
    return [(0.5, n + 1, 1, n == 2), (0.5, n, 1, False), (0, -1, 0, False)]


def test_states_are_found_by_reaching_them():
    mdp = MDP.from_function(count_up, actions=["go"], start={1: 0.5, 0: 0.5})
    assert mdp.state_labels == [0, 1, 2, 3]
    assert values(mdp, 1) == pytest.approx([6, 4, 2, 0])
    assert mdp.start.tolist() == [0.5, 0.5, 0, 0]


def test_a_state_first_met_at_an_ending_can_still_be_acted_in():
    rows = {
        "a": [(0.5, "b", 0, True), (0.5, "c", 0, False)],
        "b": [(1, "end", 8, True)],
        "c": [(1, "b", 0, False)],
    }
    mdp = MDP.from_function(lambda s, _: rows[s], actions=1, start="a")
    assert values(mdp, 1) == pytest.approx([4, 8, 8, 0])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: MDP.from_arrays(P, R, layout="action-first"), "P has shape"),
        (lambda: MDP.from_arrays(P, R, terminal=[0, 0, 0, 1]), "4 flags for 3 states"),
        (lambda: MDP.from_arrays(P, R, terminal=[2], terminal_pays=True), "different rewards"),
        (lambda: MDP.from_arrays(P, R, start=[0.5, 0.5]), "3 probabilities"),
        (lambda: MDP.from_arrays(P, R, start={0: 0.5}), "sum to 1, not 0.5"),
        (lambda: MDP.from_pairs([0, 0], [0, 0], [[1], [1]], [1, 2]), "listed twice"),
        (lambda: MDP.from_pairs([1], [0], [[1]], [1]), "from 0"),
        (lambda: MDP.from_function(count_up, actions=1, start=5, max_states=9), "max_states"),
        (lambda: MDP.from_function(count_up, actions=1), "start must be"),
        (
            lambda: MDP.from_function(lambda s, _: [(0.5, s, 0, False)], None, ["go"], "new"),
            "state 'new', action 'go': probabilities sum to 0.5",
        ),
    ],
)
def test_bad_input_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
