"""A debugger or coverage sees every call of the user's own code."""

import sys
from contextlib import contextmanager
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import build, everything, python

import tabgym
from tabgym.agents import QLearning
from tabgym.compiler import TimeInPython, run_kernel
from tabgym.experiments import scheduling


class Mine(QLearning):
    def learn(self, *step):
        super().learn(*step)


class Renamed(QLearning):
    pass


@contextmanager
def by_settrace(code):
    calls, before = [], sys.gettrace()
    sys.settrace(lambda frame, *_: calls.append(1) if frame.f_code is code else None)
    try:
        yield calls
    finally:
        sys.settrace(before)


@contextmanager
def by_monitoring(code):
    if not (monitoring := getattr(sys, "monitoring", None)):
        pytest.skip("needs Python 3.12")
    calls, tool, start = [], monitoring.DEBUGGER_ID, monitoring.events.PY_START
    monitoring.use_tool_id(tool, "a debugger")
    monitoring.register_callback(tool, start, lambda *_: calls.append(1))
    monitoring.set_local_events(tool, code, start)
    try:
        yield calls
    finally:
        monitoring.set_local_events(tool, code, 0)
        monitoring.free_tool_id(tool)


@pytest.fixture(params=[by_settrace, by_monitoring])
def tracing(request, monkeypatch):
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    return request.param


def train(cls, **how):
    env = gym.make("FrozenLake-v1")
    agent = build(cls, env)
    return tabgym.train(agent, env, steps=300, seed=0, **how), everything(agent)


def test_a_rule_runs_in_python_unless_the_compiler_is_asked_for(tracing):
    with tracing(Mine.learn.__code__) as calls:
        traced, in_python = train(Mine)
        assert (traced.engine, len(calls)) == ("python", 300)
        assert 'engine="compiled" compiles it all the same' in traced.why_python
        asked, compiled = train(Mine, engine="compiled")
        assert (asked.engine, len(calls)) == ("compiled", 300)
    assert in_python == compiled


def test_only_the_users_code_is_kept_in_python(tracing, monkeypatch):
    with tracing(Mine.learn.__code__):
        assert train(QLearning)[0].engine == train(Renamed)[0].engine == "compiled"
        learn = QLearning.learn
        monkeypatch.setattr(QLearning, "learn", lambda self, *step: learn(self, *step))
        assert train(QLearning)[0].engine == "python"


def test_a_loop_of_the_users_is_seen(tracing):
    def fill(x):
        x[0] = 1

    with tracing(fill.__code__) as calls:
        run_kernel(fill, np.zeros(1), work=10**9)
    assert len(calls) == 1


def test_an_experiment_stays_in_the_traced_process(tracing, monkeypatch):
    monkeypatch.setitem(scheduling.BATCH_STEPS, "compiled", 1)
    monkeypatch.setattr(scheduling, "_count_cores", lambda: 2)
    with tracing(Mine.learn.__code__) as calls:
        tabgym.compare("FrozenLake-v1", Mine, seeds=4, steps=50)
    assert len(calls) == 200


def test_a_breakpoint_in_an_environment_is_met_in_training_and_does_not_stop_solving():
    Path("world.py").write_text("""if True:
        import gymnasium as gym, tabgym
        class Once(gym.Env):
            observation_space = action_space = gym.spaces.Discrete(1)
            def reset(self, *, seed=None, options=None):
                return 0, {}
            def step(self, action):
                return 0, 7.0, True, False, {}
        print("optimum", tabgym.solve(Once()).start_value)
        tabgym.train(tabgym.agents.QLearning(Once.action_space, Once.action_space), Once(), 1)
    """)
    printed = python(
        "-m",
        "pdb",
        "world.py",
        input="break 8\ncontinue\np 'met', action\nclear 1\ncontinue\nquit\n",
    )
    assert printed.index("optimum 7.0") < printed.index("('met', 0)")
