"""Models derived from an environment's own code: their values, their isolation and refusals."""

import itertools
import random
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import tabgym
from tabgym import MDP
from tabgym.agents import QLearning
from tabgym.errors import NoModelError


class TutorialGrid(gym.Env):
    def __init__(self, size=5):
        self.size = size
        place = spaces.Box(0, size - 1, (2,), int)
        self.observation_space = spaces.Dict({"agent": place, "target": place})
        self.action_space = spaces.Discrete(4)
        self.moves = dict(enumerate(np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.agent = self.np_random.integers(0, self.size, size=2, dtype=int)
        self.target = self.agent
        while np.array_equal(self.target, self.agent):
            self.target = self.np_random.integers(0, self.size, size=2, dtype=int)
        return {"agent": self.agent, "target": self.target}, {}

    def step(self, action):
        self.agent = np.clip(self.agent + self.moves[action], 0, self.size - 1)
        arrived = np.array_equal(self.agent, self.target)
        return {"agent": self.agent, "target": self.target}, int(arrived), arrived, False, {}


class Corridor(gym.Env):
    """Moving right works four times in five. It keeps a total, a history and a count."""

    prize = 1.0

    def __init__(self):
        self.observation_space, self.action_space = spaces.Discrete(4), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.total, self.path, self.t, self.last = 0, 0.0, [], 0, None
        return self.at, {}

    def step(self, action):
        self.at += int(action == 1 and self.np_random.random() < 0.8)
        reward = self.reward()
        self.t, self.total, self.last = self.t + 1, self.total + reward, action
        self.path.append(self.at)
        return self.at, reward, self.at == 3, self.t >= 4, {"steps": len(self.path)}

    def reward(self):
        return self.prize * (self.at == 3)


# Each of the three moves takes a geometric time, and the last step is not discounted.
CORRIDOR_VALUE = (0.8 * 0.9 / (1 - 0.2 * 0.9)) ** 3 / 0.9


def value(env):
    return tabgym.solve(env, gamma=0.9).start_value


def trained(env, engine, steps=3000):
    agent = QLearning(env.observation_space, env.action_space, gamma=0.9, seed=1)
    history = tabgym.train(agent, env, steps=steps, seed=2, engine=engine)
    assert history.engine == engine
    return agent, history


def minigrid():
    pytest.importorskip("minigrid")
    return gym.make("MiniGrid-Empty-5x5-v0")


def test_the_tutorial_grid_is_indexed_by_its_observations():
    solution = tabgym.solve(TutorialGrid(), gamma=0.9)
    assert solution.start_value == pytest.approx(0.79293974, abs=1e-8)
    mdp = MDP.from_env(TutorialGrid())
    assert not mdp.has_hidden_state
    assert solution.policy[mdp.states.encode({"agent": [2, 2], "target": [2, 0]})] == 3


def test_bookkeeping_is_not_state_and_a_count_is_a_time_limit():
    mdp = MDP.from_env(Corridor())
    assert (mdp.n_states, mdp.time_limit, mdp.has_hidden_state) == (4, 4, False)
    grade = tabgym.grade(trained(Corridor(), "python")[0], Corridor())
    assert grade.optimum == pytest.approx(CORRIDOR_VALUE)
    assert grade.best_score == pytest.approx(0.8**3 * (1 + 3 * 0.2))


def test_a_reward_wrapper_scales_the_known_values():
    lake = gym.make("FrozenLake-v1")
    assert value(wrappers.TransformReward(lake, lambda r: 10 * r)) == pytest.approx(
        10 * value(lake)
    )


def test_a_derived_taxi_equals_its_table():
    taxi = gym.make("Taxi-v4")
    known, derived = MDP.from_env(taxi), MDP.from_env(wrappers.TransformReward(taxi, float))
    live = known.reachable
    assert (derived.continuing != known.continuing).sum(axis=1)[live.repeat(6)].sum() == 0
    assert (derived.reward[live] == known.reward[live]).all()
    assert derived.start == pytest.approx(known.start)


def test_minigrid_keeps_its_count_as_state():
    env = minigrid()
    assert MDP.from_env(env).has_hidden_state
    # The goal is five steps away, and each takes 0.9 / 100 from the prize.
    assert value(env) == pytest.approx(0.9**4 * (1 - 0.9 * 5 / 100))


class OwnGenerator(Corridor):
    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        return super().reset(seed=seed)

    def step(self, action):
        self.at += int(action == 1 and self.rng.random() < 0.8)
        return self.at, self.reward(), self.at == 3, False, {}

    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng()


@pytest.mark.parametrize(
    "make",
    [
        Corridor,
        OwnGenerator,
        lambda: wrappers.TransformReward(gym.make("tabgym/DynaMaze-v0"), lambda r: r - 1),
        TutorialGrid,
        minigrid,
        lambda: gym.make("Taxi-v4", fickle_passenger=True),
        lambda: wrappers.StickyAction(gym.make("FrozenLake-v1"), 0.25),
    ],
)
def test_compiled_training_has_the_same_bits_and_leaves_the_same_environment(make):
    envs = make(), make()
    (slow, played), (fast, replayed) = map(trained, envs, ("python", "compiled"))
    assert np.array_equal(slow.q, fast.q)
    assert np.array_equal(played.returns, replayed.returns)
    assert np.array_equal(played.lengths, replayed.lengths)
    assert tabgym.grade(slow, envs[0]) == tabgym.grade(fast, envs[1])
    assert repr(envs[0].step(1)[:4]) == repr(envs[1].step(1)[:4])
    assert envs[0].np_random.random() == envs[1].np_random.random()


def test_auto_runs_every_step_and_says_how_to_compile():
    env = Corridor()
    agent = QLearning(env.observation_space, env.action_space)
    assert 'engine="compiled"' in tabgym.train(agent, env, steps=10).why_python


def test_a_model_is_reused_until_something_is_edited(monkeypatch):
    env = Corridor()
    first = MDP.from_env(env)
    trained(env, "python", 10)
    assert MDP.from_env(env).outcomes is first.outcomes is MDP.from_env(Corridor()).outcomes
    monkeypatch.setattr(Corridor, "prize", 2.0)
    assert value(env) == pytest.approx(2 * CORRIDOR_VALUE)
    env.prize = 3.0
    assert value(env) == pytest.approx(3 * CORRIDOR_VALUE)
    monkeypatch.setattr(Corridor, "reward", lambda self: 4.0 * (self.at == 3))
    assert value(env) == pytest.approx(4 * CORRIDOR_VALUE)


PLACE = [0]


class Scattered(Corridor):
    """The corridor, with its place in a global that an attribute also names."""

    calls = 0

    def reset(self, *, seed=None, options=None):
        self.alias = PLACE
        PLACE[0] = 0
        return 0, {}

    def step(self, action):
        Scattered.calls += 1
        print("stepping")
        with Path("steps.log").open("a") as log:
            log.write("a step\n")
        self.alias[0] += int(action == 1 and random.random() < 0.8)
        return PLACE[0], float(PLACE[0] == 3), PLACE[0] == 3, False, {}


def test_nothing_is_touched_written_or_printed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    env, place = Scattered(), PLACE
    PLACE[0] = 2
    before = dict(vars(env)), set(vars(Scattered)), random.getstate()
    assert value(env) == pytest.approx(CORRIDOR_VALUE)
    assert (vars(env), set(vars(Scattered)), random.getstate()) == before
    assert (PLACE, PLACE is place, Scattered.calls) == ([2], True, 0)
    assert not list(tmp_path.iterdir())
    assert capsys.readouterr() == ("", "")


def test_a_closure_that_refers_to_the_environment_sees_its_state():
    core = Corridor()
    env = wrappers.TransformReward(core, lambda _: 5.0 * (core.at == 3))
    assert value(env) == pytest.approx(5 * CORRIDOR_VALUE)


class Tiring(Corridor):
    def step(self, action):
        obs, reward, *ending, info = super().step(action)
        return obs, reward / info["steps"], *ending, info


def test_what_is_read_back_from_info_is_state():
    # It arrives on the third step, or on the fourth after one failure in three places.
    assert value(Tiring()) == pytest.approx(0.8**3 * (0.9**2 / 3 + 3 * 0.2 * 0.9**3 / 4))


class Masked(Corridor):
    def step(self, action):
        assert action == 1 or self.at == 0
        *result, _ = super().step(action)
        return *result, {"action_mask": np.array([self.at == 0, 1], np.int8)}


def test_an_action_that_the_mask_forbids_is_not_legal():
    assert MDP.from_env(Masked()).legal[:3].tolist() == [[True, True], [False, True], [False, True]]


class Curriculum(Corridor):
    episodes = 0

    def reset(self, *, seed=None, options=None):
        self.episodes += 1
        return super().reset(seed=seed)

    def reward(self):
        return float(self.episodes > 1000)


class Cycling(Corridor):
    def __init__(self):
        super().__init__()
        self.prizes = itertools.cycle([1.0, 2.0])

    def reward(self):
        return next(self.prizes)


class Broken(Corridor):
    def reward(self):
        return 1 / (2 - self.at)


@pytest.mark.parametrize(
    ("cls", "cause"),
    [(Curriculum, "Curriculum.episodes"), (Cycling, "Cycling.prizes"), (Broken, "1 / \\(2 - ")],
)
def test_a_refusal_names_the_attribute_or_the_line(cls, cause):
    with pytest.raises(NoModelError, match=cause):
        MDP.from_env(cls())


class Spreading(gym.Env):
    """Each step multiplies the number of places that it can be in."""

    observation_space, action_space = spaces.Discrete(10**12), spaces.Discrete(10)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = 1
        return 1, {}

    def step(self, action):
        self.at = (100 * self.at + 10 * action + int(self.np_random.integers(10))) % 10**12
        return self.at, 0.0, False, False, {}


def test_a_model_whose_growth_shows_it_to_be_too_large_is_refused_early():
    with pytest.raises(NoModelError, match="more than 5,000,000 transitions"):
        MDP.from_env(Spreading(), seconds=30)


def test_states_that_double_with_each_step_are_refused_early():
    class Doubling(Spreading):
        action_space = spaces.Discrete(2)

        def step(self, action):
            self.at = (2 * self.at + action) % 10**12
            return self.at, 0.0, False, False, {}

    with pytest.raises(NoModelError, match="131,071 states so far, which multiply by 2"):
        MDP.from_env(Doubling())


def test_running_out_of_time_is_a_refusal():
    with pytest.raises(NoModelError, match="not enough"):
        MDP.from_env(TutorialGrid(6), seconds=0)


class Tallying(Corridor):
    """Unpacks the items of a record, which the stand-in for that record cannot give."""

    def __init__(self):
        super().__init__()
        self.seen = dict.fromkeys(range(4), False)

    def reset(self, *, seed=None, options=None):
        for cell, _ in self.seen.items():
            self.seen[cell] = False
        return super().reset(seed=seed)

    def reward(self):
        self.seen[self.at] = True
        return super().reward()


def test_an_error_that_a_stand_in_causes_is_not_blamed_on_the_environment():
    assert value(Tallying()) == pytest.approx(CORRIDOR_VALUE)


class NewGenerator(OwnGenerator):
    def reset(self, *, seed=None, options=None):
        self.rng = np.random.default_rng(seed)
        return super().reset()


def test_a_generator_may_be_made_in_each_reset():
    assert [value(NewGenerator()) for _ in range(2)] == pytest.approx([CORRIDOR_VALUE] * 2)


class Dealt(gym.Env):
    """Starts in one of many ways, and its first step reads three attributes."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.a, self.b, self.c = self.np_random.integers(8, size=3)
        return 0, {}

    def step(self, action):
        return 0, float(int(self.a) + int(self.b) + int(self.c)), True, False, {}


class Scattering(Dealt):
    def reset(self, *, seed=None, options=None):
        gym.Env.reset(self, seed=seed)
        self.a = int(self.np_random.integers(1000))
        return 0, {}

    def step(self, action):
        self.a = 1000 * int(self.a) + int(self.np_random.integers(1000))
        return 0, 0.0, True, False, {}


def test_hidden_state_that_grows_without_end_is_refused_early():
    # There are 1,000 starts, and each leads to 1,000 new states.
    with pytest.raises(NoModelError, match=r"it has \d\d\d?,000 states.*Scattering\.a"):
        MDP.from_env(Scattering())


def test_a_reset_too_slow_to_list_is_refused_before_the_time_is_up():
    class Slow(Dealt):
        def reset(self, *, seed=None, options=None):
            sum(range(200_000))
            return 0 * self.np_random.integers(100_000), {}

        def step(self, action):
            return 0, 0.0, True, False, {}

    with pytest.raises(NoModelError, match="30 s are not enough: there are 100,000 ways to reset"):
        MDP.from_env(Slow(), seconds=30)


def test_every_start_is_listed():
    assert value(Dealt()) == pytest.approx(3 * 3.5)
