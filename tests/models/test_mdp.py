import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env
from helpers import random_mdp
from scipy import sparse

import tabgym
from tabgym import MDP
from tabgym.errors import NoModelError

# Action 0 stays. Action 1 moves from state 0 half the time, and from state 1 always.
P = np.array([[[1, 0], [0.5, 0.5]], [[0, 1], [1, 0]]])
R = np.array([[0.0, 1.0], [4.0, 0.0]])
IGNORING = {"layout": "state-first", "terminal_pays": False}
AS_DICT = {
    s: {a: [(P[s, a, t], t, R[s, a], False) for t in (0, 1)] for a in (0, 1)} for s in (0, 1)
}


@pytest.mark.parametrize(
    "make",
    [
        lambda: MDP.from_arrays(P, R, layout="state-first"),
        lambda: MDP.from_arrays(
            P.tolist(), np.repeat(R[..., None], 2, axis=2), layout="state-first"
        ),
        lambda: MDP.from_arrays(sparse.csr_matrix(P.reshape(4, 2)), R),
        lambda: MDP.from_arrays(
            sparse.coo_array(P.reshape(4, 2)), sparse.csr_array(R.reshape(4, 1).repeat(2, 1))
        ),
        lambda: MDP.from_dict(AS_DICT),
        lambda: MDP.from_function(lambda s, a: AS_DICT[s][a], 2, 2),
        lambda: MDP.from_env(MDP.from_dict(AS_DICT).to_env()),
        lambda: MDP.from_dict(MDP.from_dict(AS_DICT).to_env().P),
    ],
)
def test_every_source_gives_the_same_answer(make):
    # v1 = 4 / (1 - 0.5), and v0 = 1 + 0.5 (v0 + v1) / 2.
    solution = tabgym.solve(make(), 0.5)
    assert solution.v == pytest.approx([4, 8])
    assert solution.policy.tolist() == [1, 0]


def test_arrays_take_masks_and_terminal_states():
    assert tabgym.solve(
        MDP.from_arrays(P, R, legal=[[1, 0], [1, 1]], layout="state-first"), 0.5
    ).v == pytest.approx([0, 8])
    assert tabgym.solve(MDP.from_arrays(P, R, terminal=[1], **IGNORING), 1).v == pytest.approx(
        [2, 0]
    )


def test_a_next_state_listed_twice_keeps_both_rewards():
    mdp = MDP.from_dict([[[(0.5, 0, -1, True), (0.5, 0, -100, True), (0.0, 0, 7, False)]]])
    assert tabgym.solve(mdp, 0.9).start_value == -50.5


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([(p, 0, 0, False) for p in (0.45, 0.9, 0.45)], "sum to 1.8"),
        ([(1.5, 0, 0, False), (-0.5, 0, 0, False)], "-0.5 is not a probability"),
        ([(np.nan, 0, 0, False)], "nan is not a probability"),
        ([(1, 0, np.inf, False)], "not finite"),
        ([(1, 2, 0, False)], "next state 2"),
        ([(1, -1, 0, False)], "next state -1"),
        ([(1, 0, 0)], "not a valid"),
    ],
)
def test_a_bad_row_is_refused_by_state_and_action(row, cause):
    with pytest.raises(ValueError, match=f"state 1, action 0: .*{cause}"):
        MDP.from_dict([[[(1, 1, 0, False)]], [row]])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: MDP.from_dict([[[(1, 1, 0, False)]], []]), "no legal action"),
        (lambda: MDP.from_dict(AS_DICT, start=[0.5, 0.6]), "start"),
        (lambda: MDP.from_dict({}), "state-action pairs"),
        (lambda: MDP.from_arrays(np.ones((2, 2, 3)) / 2, R), "transpose"),
        (lambda: MDP.from_arrays(P, np.zeros(3)), "R must have shape"),
        (lambda: MDP.from_arrays(P * 0, R), "sum to 0"),
        (lambda: MDP.from_function(print, 10**6, 10**6), "100,000,000"),
        (lambda: MDP.from_function(lambda s, a: [(1, "c", 0, True)], ["a"], 1), "'c' is not among"),
        (lambda: MDP.from_env(gym.make("FrozenLake-v1", success_rate=1.5)), "not a probability"),
    ],
)
def test_a_bad_model_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


class Doubled(FrozenLakeEnv):
    def step(self, action):
        obs, reward, *rest = super().step(action)
        return obs, 2 * reward, *rest


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: gym.make("CartPole-v1"), "continuous"),
        (lambda: gym.make("tabgym/BlockingMaze-v0"), "changes"),
    ],
)
def test_from_env_refuses_a_table_that_is_not_the_truth(make, reason):
    with pytest.raises(NoModelError, match=reason):
        MDP.from_env(make())


def test_a_subclass_with_its_own_step_is_not_given_the_table():
    assert MDP.from_env(Doubled()).reward.max() == pytest.approx(2 / 3)


def test_a_recording_wrapper_leaves_the_model_valid():
    env = wrappers.RecordEpisodeStatistics(gym.make("CliffWalking-v1"))
    assert tabgym.solve(env, 1).start_value == -13


def test_any_model_is_an_environment():
    check_env(random_mdp(0).to_env(), skip_render_check=True)
    env = MDP.from_arrays(P, R, layout="state-first").to_env()
    env.reset(seed=0)
    arrivals = [env.step(1)[0] for _ in range(4000)]
    assert np.mean(arrivals) == pytest.approx(1 / 3, abs=0.02)


def test_an_illegal_action_acts_as_the_nearest_legal_one():
    env = gym.make("tabgym/Gambler-v0", heads=1.0)
    _, info = env.reset(options={"state": 3})
    assert np.flatnonzero(info["action_mask"]).tolist() == [0, 1, 2]
    assert env.step(50)[0] == 6


def test_p_cannot_be_edited_but_a_copy_can():
    view = MDP.from_arrays(P, R, terminal=[False, True], **IGNORING).to_env().P
    with pytest.raises(TypeError, match="edit a copy"):
        view[0][0] = [(1, 1, 9, True)]
    table = copy.deepcopy(view)
    table[0][0] = [(1, 1, 9, True)]
    assert tabgym.solve(MDP.from_dict(table), 0.5).start_value == 9
