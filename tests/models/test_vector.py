"""`gym.make_vec` gives what Gymnasium's own loop over single worlds gives."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import tabgym  # noqa: F401
from tabgym.mdp import batch

OURS = [name for name in gym.registry if name.startswith("tabgym/") and name != "tabgym/Grid-v0"]
OPTIONS = {"tabgym/BlockingMaze-v0": {"switch_at": 30}, "tabgym/ShortcutMaze-v0": {"switch_at": 9}}


def both(name, mode=AutoresetMode.NEXT_STEP, **options):
    native = gym.make_vec(name, 5, autoreset_mode=mode, **options)
    assert not isinstance(native, SyncVectorEnv)
    return native, gym.make_vec(name, 5, "sync", {"autoreset_mode": mode}, **options)


def assert_same(found, expected):
    assert data_equivalence(found, expected), (found, expected)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("name", OURS)
def test_every_world_goes_as_it_does_alone(name, mode, monkeypatch):
    monkeypatch.setattr(batch, "DRAWN_AHEAD", 0)
    native, sync = both(name, mode, max_episode_steps=23, **OPTIONS.get(name, {}))
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    assert_same(native.reset(seed=4), sync.reset(seed=4))
    native.action_space.seed(0)
    for _ in range(100):
        actions = native.action_space.sample()
        found, expected = native.step(actions), sync.step(actions)
        np.testing.assert_allclose(found[1], expected[1], rtol=0, atol=1e-14)
        assert_same(found, expected)
        if mode is AutoresetMode.DISABLED and (ended := found[2] | found[3]).any():
            assert_same(*(env.reset(options={"reset_mask": ended}) for env in (native, sync)))


@pytest.mark.parametrize("name", ["tabgym/FrozenLake-v0", "tabgym/Bandit-v0", "tabgym/Gambler-v0"])
def test_seeds_and_options_of_reset(name):
    envs = both(name)
    for seed, options in [
        ([9, 3, 3, 1, 0], {"exploring_starts": True}),
        (None, {}),
        ([None, 7, None, 8, 2], {"reset_mask": np.array([True, True, False, False, True])}),
    ]:
        assert_same(*(env.reset(seed=seed, options=dict(options)) for env in envs))
        for _ in range(9):
            assert_same(*(env.step([1, 2, 3, 2, 1]) for env in envs))


def test_mistakes_are_named():
    env = gym.make_vec("tabgym/Bandit-v0", 2, autoreset_mode="Disabled")
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0, 0])
    env.reset(seed=0)
    for actions, cause in [
        ([0], "as many"),
        ([0, 10], "outside"),
        ([-1, 0], "outside"),
        ([0.5, 0], "outside"),
    ]:
        with pytest.raises(ValueError, match=cause):
            env.step(actions)
    env.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0, 0])


def test_worlds_that_are_drawn_give_a_frame_each():
    env = gym.make_vec("tabgym/CliffWalking-v0", 2, render_mode="ansi")
    env.reset(seed=0)
    env.step([0, 1])
    assert len(set(env.render())) == 2
