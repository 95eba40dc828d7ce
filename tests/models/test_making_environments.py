import copy
import operator
import pickle

import gymnasium as gym
import pytest
from gymnasium.envs.registration import EnvSpec

import tabgym
from tabgym.adapters.wrappers import time_limit
from tabgym.envs.factory import env_factory

IDS = [name for name in gym.registry if name.startswith("tabgym/")]


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("mode", ["ansi_list", "rgb_array_list"])
def test_every_world_collects_frames(name, mode):
    env = gym.make(name, render_mode=mode, **({"rows": ["S.G"]} if "/Grid-" in name else {}))
    env.reset(seed=0)
    env.step(1)
    assert len(env.render()) == 2


OUTCOME = (1.0, 0, 5.0, True)


@pytest.mark.parametrize(
    "edit",
    [
        lambda P: operator.setitem(P, 0, {}),
        lambda P: P.update({0: {}}),
        lambda P: operator.setitem(P[0], 0, [OUTCOME]),
        lambda P: operator.delitem(P[0], 0),
        lambda P: operator.ior(P[0], {0: [OUTCOME]}),
        lambda P: P[0].update({0: [OUTCOME]}),
        lambda P: P[0].pop(0),
        lambda P: P[0].clear(),
        lambda P: operator.setitem(P[0][0], 0, OUTCOME),
        lambda P: operator.iadd(P[0][0], [OUTCOME]),
        lambda P: P[0][0].append(OUTCOME),
        lambda P: P[0][0].clear(),
    ],
)
def test_an_edit_of_p_raises_and_works_on_a_copy(edit):
    table = gym.make("tabgym/RandomWalk5-v0").unwrapped.P
    with pytest.raises(TypeError, match="deepcopy"):
        edit(table)
    copied = copy.deepcopy(table)
    assert copied == dict(table)
    edit(copied)
    assert copied != dict(table)


def test_a_copied_world_still_refuses_an_edit_of_its_start():
    core = pickle.loads(pickle.dumps(gym.make("tabgym/RandomWalk5-v0").unwrapped))
    with pytest.raises(ValueError, match="read-only"):
        copy.deepcopy(core).initial_state_distrib[0] = 1


def lake():
    return gym.make("FrozenLake-v1", is_slippery=False)


@pytest.mark.parametrize(
    "make",
    [
        lake,
        lambda: lake().unwrapped,
        lambda: gym.wrappers.RecordEpisodeStatistics(gym.wrappers.TimeLimit(lake(), 50)),
        lambda: tabgym.MDP.from_env(lake()),
    ],
)
@pytest.mark.parametrize(("given", "limit"), [(300, 300), (7, 7), (-1, None)])
def test_max_episode_steps_replaces_the_limit_of_a_function(make, given, limit):
    env = env_factory(make, {"max_episode_steps": given})()
    env.reset(seed=0)
    assert next((step for step in range(1, 400) if env.step(0)[3]), None) == limit
    assert time_limit(env) == limit


def test_a_recording_wrapper_sees_the_new_limit():
    options = {"max_episode_steps": 1}
    env = env_factory(lambda: gym.wrappers.RecordEpisodeStatistics(lake()), options)()
    env.reset(seed=0)
    assert env.step(0)[4]["episode"]["l"] == 1


@pytest.mark.parametrize("name", ["Walk", "mine/Walk", "Walk-variant"])
def test_an_id_with_no_version_means_the_highest(name, monkeypatch):
    for version in (2, 10, 0):
        spec = EnvSpec(f"{name}-v{version}", "gymnasium.envs.toy_text:FrozenLakeEnv")
        monkeypatch.setitem(gym.registry, spec.id, spec)
    assert env_factory(name)().spec.version == 10
    with pytest.raises(ValueError, match=f"did you mean '{name}-v10'"):
        env_factory(f"{name}-v3")


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Blackjack-v1", "tabgym/Blackjack-v0"])
def test_every_adapter_gives_a_public_model(name):
    env = gym.make(name)
    assert tabgym.MDP.from_env(env).to_env().observation_space == env.observation_space
