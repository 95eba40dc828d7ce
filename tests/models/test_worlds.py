import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import tabgym
from tabgym.envs.world import World

IDS = [name for name in gym.registry if name.startswith("tabgym/")]
every_world = pytest.mark.parametrize("name", IDS)


def options_for(name):
    return {"rows": ["S.C", "#HG"], "slip": 0.2} if name == "tabgym/Grid-v0" else {}


def walk(env, steps, seed=0):
    env.action_space.seed(seed)
    seen = [env.reset(seed=seed)[0]]
    for _ in range(steps):
        seen.append(env.step(env.action_space.sample())[:4])
        if any(seen[-1][2:]):
            seen.append(env.reset()[0])
    return seen


def shortest_path(problem):
    return round(1 + np.log(tabgym.solve(problem, 0.9, tol=1e-12).start_value) / np.log(0.9))


@every_world
def test_it_passes_check_env_without_a_warning(name, monkeypatch):
    monkeypatch.setitem(World.metadata, "render_fps", 1000)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(name, **options_for(name)).unwrapped)


@every_world
def test_it_renders_and_then_pickles(name):
    env = gym.make(name, render_mode="rgb_array", **options_for(name))
    env.reset(seed=0)
    frame = env.render()
    assert frame.dtype == np.uint8
    assert len(np.unique(frame[::7, ::7].reshape(-1, 3), axis=0)) > 2
    assert walk(pickle.loads(pickle.dumps(env)), 30) == walk(env, 30)


@every_world
def test_it_works_as_a_vector(name):
    envs = gym.make_vec(name, 2, **options_for(name))
    envs.reset(seed=0)
    for _ in range(20):
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space


@pytest.mark.parametrize(
    "name", ["CliffWalking", "WindyGridworldStochastic", "Gambler", "Inventory"]
)
def test_p_and_the_start_distribution_replay_step(name):
    env, rng = gym.make(f"tabgym/{name}-v0").unwrapped, np.random.default_rng(3)
    state = env.reset(seed=3)[0]
    assert state == np.argmax(env.initial_state_distrib.cumsum() > rng.random())
    for index in np.random.default_rng(0).integers(env.action_space.n, size=200):
        row = env.P[state][index]
        expected = row[np.argmax(np.cumsum([outcome[0] for outcome in row]) > rng.random())]
        state, reward, terminated, *_ = env.step(env.action_space.start + index)
        assert (state, reward, terminated) == expected[1:]
        if terminated:
            break


@pytest.mark.parametrize("name", ["FrozenLake", "FrozenLake8x8", "CliffWalking"])
def test_it_moves_as_gymnasiums_does(name):
    ours, theirs = gym.make(f"tabgym/{name}-v0"), gym.make(f"{name}-v1")
    assert ours.spec.max_episode_steps == theirs.spec.max_episode_steps
    assert walk(ours, 3000) == walk(theirs, 3000)


def test_the_picture_and_the_text_follow_the_agent():
    text, pixels = (gym.make("tabgym/RandomWalk5-v0", render_mode=m) for m in ("ansi", "rgb_array"))
    text.reset(), pixels.reset()
    before = pixels.render()
    text.step(1), pixels.step(1)
    assert text.render() == "H..S@.G\n"
    changed = np.flatnonzero((before != pixels.render()).any(axis=(0, 2)))
    assert set(changed * 7 // before.shape[1]) == {3, 4}


def test_the_cliff_takes_a_size_and_a_slip():
    assert tabgym.solve(gym.make("tabgym/CliffWalking-v0", width=5, height=2), 1).start_value == -6
    slippery = gym.make("tabgym/CliffWalking-v0", slip=2 / 3)
    assert tabgym.solve(slippery, 1).start_value == pytest.approx(-64.709176, abs=1e-6)


@pytest.mark.parametrize(("resolution", "steps"), [(1, 14), (2, 27)])
def test_the_dyna_maze(resolution, steps):
    # At resolution 2 the route is 4 down, 7 up and 16 across.
    assert shortest_path(gym.make("tabgym/DynaMaze-v0", resolution=resolution)) == steps


@pytest.mark.parametrize(
    ("name", "switch", "before", "after"), [("Blocking", 1000, 10, 16), ("Shortcut", 3000, 16, 10)]
)
def test_a_changing_maze_counts_steps_across_episodes(name, switch, before, after):
    env = gym.make(f"tabgym/{name}Maze-v0")
    walk(env, switch - 1)
    env.reset()
    assert shortest_path(env.unwrapped.mdp) == before
    env.step(0)
    env.reset()
    assert shortest_path(env.unwrapped.mdp) == after
    env.reset(seed=1)
    assert shortest_path(env.unwrapped.mdp) == before


@pytest.mark.parametrize("map_seed", range(5))
def test_a_random_lake_is_seeded_and_solvable(map_seed):
    def lake(seed):
        return gym.make("tabgym/FrozenLakeRandom-v0", size=9, holes=0.9, slip=0, map_seed=seed)

    assert tabgym.solve(lake(map_seed), 1).start_value == 1
    assert lake(map_seed).unwrapped.grid == lake(map_seed).unwrapped.grid
    assert lake(map_seed).unwrapped.grid != lake(map_seed + 1).unwrapped.grid


@pytest.mark.parametrize(("name", "steps"), [("", 15), ("King", 7), ("Stochastic", 10.9646)])
def test_the_windy_gridworlds(name, steps):
    solution = tabgym.solve(gym.make(f"tabgym/WindyGridworld{name}-v0"), 1)
    assert solution.start_value == pytest.approx(-steps, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "truth"), [("5", np.arange(1, 6) / 6), ("19", np.arange(1, 20) / 10 - 1)]
)
def test_the_random_walks(name, truth):
    env, coin = gym.make(f"tabgym/RandomWalk{name}-v0"), np.full((len(truth) + 2, 2), 0.5)
    assert tabgym.evaluate_policy(env, coin, 1).v[1:-1] == pytest.approx(truth)


def test_maximization_bias_pays_gaussian_rewards():
    env, rewards = gym.make("tabgym/MaximizationBias-v0"), []
    assert env.reset(seed=0)[1]["action_mask"].sum() == 2
    for _ in range(10_000):
        env.reset(), env.step(0)
        rewards.append(env.step(7)[1])
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((-0.1, 1), abs=0.04)


def test_inventory_worked_by_hand():
    env = gym.make("tabgym/Inventory-v0", capacity=2, demand=[0.25, 0.25, 0.25, 0.25])
    # Ordering 2 sells 1.25, leaves 0.75 and turns away 0.25. Ordering none turns away 1.5.
    expected = [-1.5, 5 * 0.75 - 2 - 4 - 0.2 * 0.25 - 0.75, 5 * 1.25 - 4 - 4 - 0.2 * 0.75 - 0.25]
    assert tabgym.solve(env, 0).q[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("CliffWalking", {"slip": 1.5}, "slip"),
        ("FrozenLake", {"goal_reward": np.nan}, "goal_reward"),
        ("FrozenLakeRandom", {"size": 10**6}, "4,000,000 cells"),
        ("DynaMaze", {"resolution": 10**6}, "4,000,000 cells"),
        ("Inventory", {"demand": [0.5, 0.6]}, "sum to 1"),
    ],
)
def test_bad_options_are_refused(name, options, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make(f"tabgym/{name}-v0", **options)
