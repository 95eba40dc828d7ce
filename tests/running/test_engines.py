"""When the compiled engine runs, when it must not, and that nobody can tell the difference."""

import contextlib
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from helpers import ROOT, build, every_agent, everything, python, trained

import tabgym
from tabgym.agents import ExpectedSarsa, MonteCarloControl, QLearning, Sarsa
from tabgym.compiler import TimeInPython
from tabgym.compiler.executable import Executable
from tabgym.errors import NotCompilableError
from tabgym.support.user_code import load_object
from tabgym.training import compiled_engine

OURS = [name for name in gym.registry if name.startswith("tabgym/") and name != "tabgym/Grid-v0"]


def assert_same_on_both_engines(make_env, cls=QLearning, steps=3500, options=None, **how):
    outcomes = []
    for engine in ("python", "compiled"):
        env = make_env()
        agent = build(cls, env, 3, **options or {})
        history = tabgym.train(agent, env, steps=steps, seed=3, engine=engine, **how)
        assert history.engine == engine
        later = tabgym.train(agent, env, steps=20, engine="python", **how)
        arrays = history.returns, history.lengths, history.terminated, later.returns
        outcomes.append([everything(agent), *(array.tolist() for array in arrays)])
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(name, {}) for name in OURS],
        ("FrozenLake-v1", {}),
        ("FrozenLake8x8-v1", {"max_episode_steps": -1}),
        ("CliffWalking-v1", {}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {}),
        ("Taxi-v4", {"is_rainy": True}),
        ("Blackjack-v1", {}),
        ("Blackjack-v1", {"sab": False, "natural": True}),
    ],
)
def test_the_same_bits_in_every_world(name, options):
    assert_same_on_both_engines(lambda: gym.make(name, **options))


@every_agent
def test_the_same_bits_for_every_agent(cls):
    assert_same_on_both_engines(lambda: gym.make("tabgym/MaximizationBias-v0"), cls, steps=1000)


@pytest.mark.parametrize("options", [{"temperature": 0.7}, {"ucb": 1.5}])
def test_the_same_bits_however_it_explores(options):
    assert_same_on_both_engines(lambda: gym.make("Taxi-v4"), ExpectedSarsa, options=options)


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("Taxi-v4", {"use_mask": False}),
        ("tabgym/Gambler-v0", {"use_mask": False}),
        ("Taxi-v4", {"max_episode_steps": 11}),
        ("tabgym/DynaMaze-v0", {"reset_options": {"state": 26}}),
    ],
)
def test_the_same_bits_under_every_option(name, how):
    assert_same_on_both_engines(lambda: gym.make(name), **how)


def test_the_shortest_of_nested_time_limits_holds():
    def make():
        return wrappers.TimeLimit(gym.make("Taxi-v4", max_episode_steps=20), 500)

    assert_same_on_both_engines(make)
    assert (
        tabgym.train(build(QLearning, make()), make(), 3, seed=0, engine="compiled").lengths.max()
        == 20
    )


@pytest.mark.parametrize("name", ["Taxi-v4", "Blackjack-v1", "tabgym/ShortcutMaze-v0"])
def test_switching_engines_at_any_step_changes_nothing(name, monkeypatch):
    expected = everything(trained(QLearning, name, 4000, engine="python"))
    coin = np.random.default_rng(0)
    monkeypatch.setattr(TimeInPython, "should_compile", lambda *_: coin.random() < 0.5)
    monkeypatch.setattr(TimeInPython, "add", lambda *_: None)
    monkeypatch.setattr("tabgym.training.runner.BURST_SECONDS", 5e-5)
    assert everything(trained(QLearning, name, 4000)) == expected


def test_an_edited_table_is_followed():
    def make():
        env = gym.make("FrozenLake-v1")
        env.unwrapped.P[0][0] = [(1.0, 15, 7.0, True)]
        return env

    assert_same_on_both_engines(make)


class Acting(QLearning):
    def act(self, obs, mask=None, greedy=False):
        return 1


class Updating(QLearning):
    def update(self, obs, action, reward, *rest):
        super().update(obs, action, reward + 1, *rest)


def patched():
    env = gym.make("FrozenLake-v1")
    env.unwrapped.step = lambda action: (0, 5.0, True, False, {})
    return env


@pytest.mark.parametrize(
    ("make", "cls", "reason"),
    [
        (lambda: wrappers.RecordEpisodeStatistics(gym.make("Taxi-v4")), QLearning, "real steps"),
        (lambda: gym.make("FrozenLake-v1"), Acting, "overrides act"),
        (lambda: gym.make("FrozenLake-v1"), Updating, "overrides update"),
    ],
)
def test_it_never_compiles_what_could_be_wrong(make, cls, reason, monkeypatch):
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    env = make()
    history = tabgym.train(build(cls, env), env, steps=50)
    assert history.engine == "python"
    assert reason in history.why_python
    with pytest.raises(NotCompilableError, match=reason):
        tabgym.train(build(cls, env), env, steps=50, engine="compiled")


def test_a_replaced_step_is_compiled_only_on_request(monkeypatch):
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    env = patched()
    assert tabgym.train(build(QLearning, env), env, steps=50).engine == "python"
    history = tabgym.train(build(QLearning, env), env, steps=50, engine="compiled")
    assert history.returns.tolist() == [5.0] * 50


def test_a_table_of_the_wrong_shape_is_refused():
    env = gym.make("Taxi-v4")
    agent = build(QLearning, env)
    agent.q = np.zeros((2, 2))
    with pytest.raises(ValueError, match=r"agent\.q has shape"):
        tabgym.train(agent, env, 1, engine="compiled")


def test_a_small_job_does_not_load_the_compiler_and_importing_loads_nothing_heavy():
    script = """if True:
        import sys, gymnasium as gym, tabgym
        heavy = lambda: sorted({"llvmlite", "pygame", "matplotlib", "pandas"} & set(sys.modules))
        print(heavy())
        env = gym.make("tabgym/CliffWalking-v0")
        agent = tabgym.agents.QLearning(env.observation_space, env.action_space, seed=0)
        print(tabgym.train(agent, env, 5, seed=0).engine, heavy())
    """
    assert python("-c", script) == "[]\npython []\n"


def test_editing_a_function_that_a_rule_calls_never_leaves_stale_code(monkeypatch):
    monkeypatch.setenv("TABGYM_CACHE_DIR", "cache")
    shutil.copytree(Path(tabgym.__file__).parent, "tabgym", ignore=shutil.ignore_patterns("__py*"))
    script = """if True:
        import tabgym
        env = tabgym.MDP.from_dict([[[(1, 0, 8, True)]]]).to_env()
        agent = tabgym.agents.QLearning(env.observation_space, env.action_space, alpha=0.5)
        tabgym.train(agent, env, 1, engine="compiled")
        print(agent.q.item())
    """
    assert python("-c", script) == "4.0\n"
    assert list(Path("cache").rglob("*.code"))
    source = Path("tabgym/schedules.py")
    source.write_bytes(
        source.read_bytes().replace(b"return self.start\n", b"return self.start / 2\n")
    )
    assert python("-c", script) == "2.0\n"


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_ctrl_c_leaves_a_usable_agent(engine):
    env = gym.make("Taxi-v4")
    agent = trained(Sarsa, env, 10, engine=engine)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        tabgym.train(agent, env, steps=10**15, seed=1, engine=engine)
    twin = trained(Sarsa, env, 10)
    tabgym.train(twin, env, steps=agent.steps - 10, seed=1, engine="compiled")
    assert everything(agent) == everything(twin)


def test_ctrl_c_in_the_train_command_saves():
    Path("pressing.py").write_text("""if True:
        import itertools, signal, gymnasium as gym
        def make():
            steps = itertools.count(1)
            def press(reward):
                if next(steps) == 100:
                    signal.raise_signal(signal.SIGINT)
                return reward
            return gym.wrappers.TransformReward(gym.make("Taxi-v4"), press)
    """)
    command = [sys.executable, "-m", "tabgym", "train", "pressing.py:make", "--save", "a.npz"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Interrupted; saved a.npz\n")
    assert 100 <= tabgym.load("a.npz").steps < 10**6


def test_the_example_rule_compiles():
    cls = load_object(f"{ROOT}/agents/q_sigma.py:QSigma")
    assert_same_on_both_engines(lambda: gym.make("Taxi-v4"), cls)
    as_sarsa = trained(cls, "Taxi-v4", 2000, sigma=1)
    assert np.array_equal(as_sarsa.q, trained(Sarsa, "Taxi-v4", 2000).q)


@pytest.mark.parametrize("then_fails", [False, True])
def test_a_ctrl_c_that_the_compiler_swallows_still_stops_the_run(then_fails, monkeypatch):
    def load(*arguments):
        monkeypatch.undo()
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        if then_fails:
            raise RuntimeError("no compiled object yet")
        return Executable.load(*arguments)

    monkeypatch.setattr(Executable, "load", load)
    with pytest.raises(KeyboardInterrupt):
        trained(QLearning, "Taxi-v4", 10**8)


def test_a_rule_loaded_by_path_comes_back_from_the_cache():
    agent = f"{ROOT}/agents/q_sigma.py:QSigma"
    command = ["-m", "tabgym", "train", "Taxi-v4", "-a", agent, "--steps=9", "--engine=compiled"]
    for _ in range(2):
        assert "compiled engine" in python(*command)


def test_a_long_open_episode_is_closed_in_machine_code_with_the_same_bits(monkeypatch):
    monkeypatch.setattr(compiled_engine, "LONG_EPISODE", 100)
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    env = tabgym.MDP.from_dict([[[(1, 0, reward, False)] for reward in (1, 2)]]).to_env()
    in_python = trained(MonteCarloControl, env, 300, engine="python", first_visit=False)

    def refuse_in_python(frame, event, argument):
        assert frame.f_code is not MonteCarloControl.finish.__code__

    sys.setprofile(refuse_in_python)
    try:
        compiled = trained(MonteCarloControl, env, 300, engine="compiled", first_visit=False)
    finally:
        sys.setprofile(None)
    assert compiled.q.all()
    assert np.array_equal(compiled.q, in_python.q)
    assert (compiled.episodes, compiled.last_state, compiled._episode.length) == (1, -1, 0)
