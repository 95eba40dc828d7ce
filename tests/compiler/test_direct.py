"""`act` and `update` go to machine code in the user's loop, and only the time shows it."""

import copy
import gc
import pickle
import signal
import sys
import threading
import warnings
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from direct_calls import direct_calls
from helpers import build, every_agent, everything, python, random_mdp, tiny
from hypothesis import given, settings
from hypothesis import strategies as st

import tabgym
from tabgym.agents import (
    Agent,
    DynaQ,
    GradientMonteCarlo,
    LinearQLearning,
    LinearSarsa,
    LinearTD,
    MonteCarloControl,
    QLearning,
    Sarsa,
    SarsaLambda,
)
from tabgym.compiler import Program
from tabgym.compiler.codegen import code
from tabgym.features import TileCoding

BONUS = 0.0


class Mine(QLearning):
    scale = 1

    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options)
        self.total, self.noise = 0, np.zeros(3)

    def learn(self, state, action, reward, next_state, terminated, extra=0.0):
        self.noise[self.steps % 3] = self.rng.normal()
        self.total += reward * self.scale + BONUS + extra + 1 / (self.steps % 37)
        super().learn(state, action, reward, next_state, terminated)


@pytest.fixture
def in_python(monkeypatch):
    """Counts the calls of `_learn_from` and `_action_in` that Python makes."""
    calls, codes = Counter(), {Agent._learn_from.__code__, Agent._action_in.__code__}
    sys.setprofile(lambda frame, event, _: calls.update([event]) if frame.f_code in codes else None)
    yield calls
    sys.setprofile(None)


def play(agent, env, steps, seed=0):
    obs, info = env.reset(seed=seed)
    for _ in range(steps):
        action = agent.act(obs, info.get("action_mask"))
        after, reward, terminated, truncated, info = env.step(action)
        agent.update(obs, action, reward, after, terminated, truncated, info.get("action_mask"))
        obs, info = env.reset() if terminated or truncated else (after, info)
    agent._greedy = repr([agent.act(obs, info.get("action_mask"), True, 0) for _ in range(3)])
    return agent


def assert_same_and_direct(cls, make_env, in_python, steps=1000, **options):
    with direct_calls(False):
        expected = everything(play(build(cls, make_env(), **options), make_env(), steps))
    assert in_python["call"] >= 2 * steps
    in_python.clear()
    with direct_calls(True):
        assert everything(play(build(cls, make_env(), **options), make_env(), steps)) == expected
    assert in_python["call"] < steps / 10


@every_agent
@pytest.mark.sweep
def test_every_agent_has_the_same_bits(cls, in_python):
    assert_same_and_direct(cls, lambda: gym.make("FrozenLake-v1"), in_python)


@pytest.mark.parametrize(
    ("cls", "name", "options"),
    [
        (Sarsa, "Taxi-v4", {}),
        (QLearning, "Blackjack-v1", {"temperature": 0.3}),
        (QLearning, "tabgym/Gambler-v0", {}),
        (QLearning, "Taxi-v4", {"max_states": 500}),
        (LinearSarsa, "MountainCar-v0", {}),
        (LinearQLearning, "CartPole-v1", {}),
        (LinearTD, "CartPole-v1", {}),
        (GradientMonteCarlo, "CartPole-v1", {}),
    ],
)
def test_masks_tuples_growing_tables_and_continuous_spaces(cls, name, options, in_python):
    assert_same_and_direct(cls, lambda: gym.make(name), in_python, **options)


def test_tiles_are_found_by_machine_code_as_by_python():
    box = gym.spaces.Box(np.float32([-1, 0, -np.inf]), np.float32([1, np.inf, np.inf]))
    points = np.random.default_rng(0).normal(0, 2, (500, 3))
    found = []
    for are_on in (False, True):
        with direct_calls(are_on):
            found.append([TileCoding(box).active(point).tolist() for point in points])
            assert bool(tabgym.features._finding_tiles(3).attempt) == are_on
    assert found[0] == found[1]


def test_teaching_and_the_python_engine_use_it(in_python):
    log = [(n % 4, 0, 1.0, (n + 1) % 4, False) for n in range(500)]
    with direct_calls(True):
        tabgym.teach(tiny(QLearning), log)
        env = gym.make("FrozenLake-v1")
        tabgym.train(build(DynaQ, env), env, steps=500, engine="python")
    assert in_python["call"] < 20


def test_a_step_that_the_window_explains_does_not_cost_the_machine_code():
    with direct_calls(True):
        agent = tiny(QLearning, alpha=0.5)
        agent.update(0, 0, 8, 1, True, False)
        made = agent._direct_update.attempt
        with agent._noting_updates() as updates:
            assert made(agent, 0, 0, 8.0, 1, True, False) is None
            agent.update(0, 0, 8, 1, True, False)
        assert made(agent, 0, 0, 8.0, 1, True, False) == 0
    assert ([update.new for update in updates], agent.q[0, 0]) == ([6], 7)


def saved_and_loaded(agent, patch):
    agent.save("a.npz")
    return tabgym.load("a.npz", type(agent))


def halving(self, state, action, reward, next_state, terminated):
    self.q[state, action] = self.q[state, action] / 2 + reward


def quartering(self, state, action, reward, next_state, terminated, extra=0.0):
    self.q[state, action] = self.q[state, action] / 4 + reward


def set_(name, make):
    return lambda agent, patch: setattr(agent, name, make(agent))


# Each takes the agent and a MonkeyPatch. It may return another agent to go on with.
EDITS = [
    lambda agent, patch: agent.q.__imul__(0.5).sum() and None,
    lambda agent, patch: agent.visits.fill(3),
    lambda agent, patch: agent.legal[:, 0].fill(False),
    lambda agent, patch: agent.q.setflags(write=not agent.q.flags.writeable),
    lambda agent, patch: agent.q[2].fill(1.7e308),
    lambda agent, patch: agent.reseed(5),
    lambda agent, patch: agent.rng.bit_generator.advance(3) and None,
    lambda agent, patch: agent.rng.integers(9) and None,
    lambda agent, patch: agent.end_episode(),
    set_("q", lambda agent: np.arange(18.0).reshape(6, 3)),
    set_("q", lambda agent: np.arange(18).reshape(6, 3)),
    set_("q", lambda agent: np.ones((3, 3))),
    set_("visits", lambda agent: np.asfortranarray(agent.visits)),
    set_("visits", lambda agent: agent.visits.astype(">i8")),
    set_("visits", lambda agent: agent.visits.astype(float)),
    set_("visits", lambda agent: agent.visits[:4].copy()),
    set_("rng", lambda agent: np.random.Generator(np.random.Philox(0))),
    set_("rng", lambda agent: np.random.default_rng(1)),
    set_("alpha", lambda agent: 0.3),
    set_("alpha", lambda agent: tabgym.schedules.linear(1, 0.1, steps=90)),
    set_("epsilon", lambda agent: (agent.epsilon or 1) * 0.9),
    set_("temperature", lambda agent: 2.0),
    set_("gamma", lambda agent: 0.5),
    set_("steps", lambda agent: np.int64(7)),
    set_("steps", lambda agent: 2**70),
    set_("episodes", lambda agent: 2.5),
    set_("next_action", lambda agent: 99),
    set_("total", lambda agent: np.float64(1)),
    set_("total", lambda agent: True),
    set_("note", lambda agent: "mine"),
    lambda agent, patch: patch.setattr(agent, "learn", halving.__get__(agent)),
    lambda agent, patch: patch.setattr(agent, "max_value", lambda state: 1.0),
    lambda agent, patch: patch.setattr(type(agent), "learn", halving),
    lambda agent, patch: patch.setattr(Agent, "finish", lambda self, *_: self.visits.fill(1)),
    lambda agent, patch: patch.setattr(quartering, "__code__", halving.__code__),
    lambda agent, patch: patch.setattr(Mine, "learn", quartering),
    lambda agent, patch: patch.setattr(Mine, "scale", 2.5),
    lambda agent, patch: patch.setattr(Mine.learn, "__defaults__", (0.25,)),
    lambda agent, patch: patch.setitem(globals(), "BONUS", 3),
    lambda agent, patch: patch.setattr("tabgym.agents.parts.traces.CUTOFF", 0.1),
    lambda agent, patch: patch.undo(),
    lambda agent, patch: copy.copy(agent),
    lambda agent, patch: copy.deepcopy(agent),
    lambda agent, patch: pickle.loads(pickle.dumps(agent)),
    saved_and_loaded,
]
# Arguments of `update` in other types, and some that are wrong.
STEPS = [
    (np.int64(1), np.int64(2), np.float64(0.5), np.int64(0), np.True_, np.False_),
    (1, 2, 3, 0, False, True),
    (1, 2, 2**53 + 1, 0, False, False),
    (1, 2, np.float32(0.1), 0, 0, 1),
    (True, 0, True, 1, False, False),
    *[(1, 2, reward, 0, False, False) for reward in (np.nan, -np.inf, None, "1")],
    *[(*step, False, False) for step in [(-1, 0, 0, 0), (6, 0, 0, 0), (0, 3, 0, 0), (0, -1, 0, 0)]],
    *[(0, 0, 0, after, False, False) for after in (6, -1, 1.0, True, 2**64)],
    (0, 0, 0.0, 1, 2, False),
]
EDITS += [lambda agent, patch, step=step: agent.update(*step) for step in STEPS]
EDITS += [
    lambda agent, patch, obs=obs: agent.act(obs) and None for obs in (-1, 6, 0.0, np.int64(2))
]


def story(cls, edits, are_on):
    """All that can be seen of an agent that plays a few steps after each edit."""
    env, seen = random_mdp(0, masks=False).to_env(7), []
    with (
        direct_calls(are_on),
        pytest.MonkeyPatch.context() as patch,
        warnings.catch_warnings(action="ignore"),
    ):
        agent = play(build(cls, env), env, 5)
        for number, edit in enumerate(edits):
            for change in (EDITS[edit], lambda agent, _, seed=number: play(agent, env, 12, seed)):
                try:
                    agent = change(agent, patch) or agent
                except Exception as error:
                    seen.append(repr(error))
                numbers = {k: repr(v) for k, v in vars(agent).items() if np.isscalar(v)}
                seen.append((repr(everything(agent)), numbers))
    return seen


@pytest.mark.parametrize("cls", [Mine, SarsaLambda])
def test_each_edit_takes_effect_at_the_next_call(cls):
    for edit in range(len(EDITS)):
        assert story(cls, [edit], True) == story(cls, [edit], False), edit


@pytest.mark.parametrize("cls", [Mine, Sarsa, DynaQ])
@settings(max_examples=8)
@given(edits=st.lists(st.integers(0, len(EDITS) - 1), min_size=4, max_size=10))
def test_edits_in_any_order(cls, edits):
    assert story(cls, edits, True) == story(cls, edits, False)


def test_a_step_with_too_many_writes_to_undo_is_left_to_python(in_python, monkeypatch):
    class Long(MonteCarloControl):
        pass

    monkeypatch.setattr(code, "MOST_NOTES", 30)
    assert_same_and_direct(Long, lambda: gym.make("FrozenLake8x8-v1"), in_python)
    assert in_python["call"] > 10


def test_a_tile_codings_own_active_is_used():
    class FirstTiles(TileCoding):
        def active(self, obs):
            return self.firsts

    env = gym.make("MountainCar-v0")
    with direct_calls(True):
        coding = FirstTiles(env.observation_space)
        agent = play(build(LinearSarsa, env, features=coding), env, 50)
    assert np.flatnonzero(agent.w.any(axis=1)).tolist() == coding.firsts.tolist()


def test_a_class_attribute_that_is_worked_out_is_not_frozen():
    class Computed:
        def __get__(self, *_):
            return bonus

    class Options:
        extra = Computed()

    class Reading(QLearning):
        def learn(self, state, action, *_):
            self.q[state, action] = Options.extra

    with direct_calls(True):
        agent = tiny(Reading)
        for bonus in (1.0, 1.0, 7.0):
            agent.update(0, 0, 0, 0, False, False)
            assert agent.q[0, 0] == bonus


def test_numpy_warns_as_it_does_in_python(in_python):
    class Logarithmic(QLearning):
        def learn(self, state, action, reward, *_):
            self.q[state] = np.maximum(np.log(self.q[state] * 0 + reward), -5)

    with direct_calls(True):
        agent = tiny(Logarithmic)
        for _ in range(5):
            agent.update(0, 0, 1, 0, False, False)
        assert in_python["call"] == 1
        with pytest.warns(RuntimeWarning, match="divide by zero"):
            agent.update(0, 0, 0, 0, False, False)


def test_ctrl_c_ends_an_endless_loop():
    class Stubborn(QLearning):
        def pick_action(self, state):
            while self.q[state, 0] < 0:
                self.rng.random()
            return 0

    with direct_calls(True):
        agent = tiny(Stubborn)
        agent.act(0)
        agent.q[0] = -1
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            agent.act(0)


def test_threads_may_begin_together():
    script = """if True:
        import gymnasium as gym, tabgym
        from concurrent.futures import ThreadPoolExecutor
        def learn(engine):
            env = gym.make("FrozenLake-v1")
            agent = tabgym.agents.QLearning(env.observation_space, env.action_space, seed=0)
            tabgym.train(agent, env, steps=100_000, seed=0, engine=engine)
            return agent.q.tobytes()
        print(set(ThreadPoolExecutor(4).map(learn, ["python"] * 4)) == {learn("compiled")})
    """
    assert python("-c", script) == "True\n"


def test_a_rule_that_does_not_compile_runs_as_it_is():
    class Listing(QLearning):
        def learn(self, *step):
            seen.append(step)

    seen = []
    with direct_calls(True):
        play(build(Listing, env := gym.make("FrozenLake-v1")), env, 50)
    assert len(seen) == 50


def test_a_tracer_that_is_set_later_sees_the_users_rule():
    class Traced(QLearning):
        def learn(self, *step):
            super().learn(*step)

    env, calls, before = gym.make("FrozenLake-v1"), [], sys.gettrace()
    with direct_calls(True):
        agent = play(build(Traced, env), env, 20)
        sys.settrace(lambda frame, *_: calls.append(frame.f_code))
        try:
            play(agent, env, 20)
        finally:
            sys.settrace(before)
    assert calls.count(Traced.learn.__code__) == 20


def test_ctrl_c_while_it_compiles_is_not_lost_and_the_step_is_whole(monkeypatch):
    def interrupted(*_, **__):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise tabgym.errors.NotCompilableError("as LLVM reports it") from None

    monkeypatch.setattr(Program, "__init__", interrupted)
    with direct_calls(True):
        agent = tiny(QLearning, alpha=1)
        with pytest.raises(KeyboardInterrupt):
            agent.update(0, 0, 5, 1, True, False)
    assert (agent.q[0, 0], agent.steps, agent.episodes) == (5, 1, 1)


def test_no_reference_is_leaked_or_lost():
    def counts():
        gc.collect()
        return sys.getallocatedblocks(), sys.getrefcount(vars(agent)), sys.getrefcount(None)

    with direct_calls(True):
        agent = play(build(Mine, env := gym.make("FrozenLake-v1")), env, 30)
        agent.total = np.float64(0)
        before = counts()
        for _ in range(20_000):
            agent.steps = 1000
            agent.update(0, agent.act(0), 1.0, 1, False, False)
        assert np.abs(np.subtract(counts(), before)).max() < 1000
    assert gc.isenabled()


def test_an_environment_that_holds_an_agent_still_derives():
    class Duel(gym.Env):
        observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            return 0, {}

        def step(self, action):
            return 0, float(action == rival.act(0)), True, False, {}

    with direct_calls(True):
        rival = tiny(QLearning, 1, 2, epsilon=0.5)
        rival.update(0, 1, 1, 0, True, False)
        rival.act(0)
        np.testing.assert_allclose(tabgym.MDP.from_env(Duel()).reward, [[0.25, 0.75]])


def test_by_default_a_short_loop_never_loads_the_compiler_and_many_short_ones_do():
    script = """if True:
        import sys, gymnasium as gym, tabgym
        def briefly():
            agent = tabgym.agents.QLearning(gym.spaces.Discrete(2), gym.spaces.Discrete(2))
            for _ in range(200):
                agent.update(0, agent.act(0), 1, 1, False, False)
            return agent._direct_update.attempt and agent._direct_act.attempt
        briefly()
        print("llvmlite" in sys.modules)
        while not briefly():
            pass
        print("llvmlite" in sys.modules)
    """
    assert python("-c", script).split() == ["False", "True"]
