"""Whatever stops the compiler costs time and one warning, and changes no answer."""

import json
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import python, trained

import tabgym
from tabgym.agents import QLearning
from tabgym.compiler import TimeInPython, availability, machine_code, program, run_kernel
from tabgym.errors import NoCompilerWarning, NotCompilableError

JOB = """
import json, warnings
import gymnasium as gym, tabgym
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    env = gym.make("FrozenLake-v1")
    agent = tabgym.agents.QLearning(env.observation_space, env.action_space, seed=0)
    history = tabgym.train(agent, env, steps=40_000, seed=0)
    lake = tabgym.solve(gym.make("tabgym/FrozenLakeRandom-v0", size=50), 0.99)
said = [f"{each.category.__name__}: {each.message}" for each in caught]
print(json.dumps([said, history.engine, history.why_python, agent.q.tolist(), lake.v.tolist()]))
"""
# This is PR_SET_MDWE, by which a service manager denies a process new executable memory.
DENY_MEMORY = "import ctypes; assert ctypes.CDLL(None).prctl(65, 1, 0, 0, 0) == 0"


def can_deny_memory():
    script = f"try:\n    {DENY_MEMORY}\n    print('denied')\nexcept AssertionError: pass"
    return sys.platform == "linux" and "denied" in python("-c", script)


@pytest.mark.parametrize(
    ("breakage", "cause"),
    [
        ("import sys; sys.modules['llvmlite'] = None", "ModuleNotFoundError"),
        ("from llvmlite import binding; del binding.create_mcjit_compiler", "create_mcjit"),
        ("from llvmlite import binding; del binding.create_pass_builder", "create_pass"),
        ("from llvmlite import ir; del ir.IRBuilder", "IRBuilder"),
        (DENY_MEMORY, "executable memory"),
        (
            "from tabgym.compiler.introspection import bytecode; bytecode.NEWEST_PYTHON = (3, 0)",
            "this Python is newer",
        ),
    ],
    ids=["missing", "no-jit", "no-passes", "no-builder", "no-memory", "new-python"],
)
def test_train_and_solve_go_on_in_python(breakage, cause):
    if breakage is DENY_MEMORY and not can_deny_memory():
        pytest.skip("needs Linux 6.3")
    [warning], engine, why, q, v = json.loads(python("-c", breakage + JOB))
    assert warning.startswith("NoCompilerWarning: ")
    assert cause in warning
    assert (engine, cause in why) == ("python", True)
    assert q == trained(QLearning, "FrozenLake-v1", 40_000, engine="compiled").q.tolist()
    exact = tabgym.solve(gym.make("tabgym/FrozenLakeRandom-v0", size=50), 0.99).v
    np.testing.assert_allclose(v, exact, rtol=0, atol=2e-10 * exact.max())


def test_workers_add_no_warning_of_their_own():
    Path("llvmlite.py").write_text("raise OSError('its library will not load')")
    script = """if True:
        import os, tabgym
        os.dup2(1, 2)
        results = tabgym.compare("FrozenLake-v1", "sarsa", seeds=8, steps=5000, jobs=2)
        print(len(results.failures), "failures")
    """
    printed = python("-c", script)
    assert printed.count("its library will not load") == 1
    assert "0 failures" in printed


@pytest.mark.usefixtures("no_compiler")
def test_a_short_job_is_not_warned_and_asking_for_the_compiler_is_refused(recwarn, monkeypatch):
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 1000)
    monkeypatch.setattr(TimeInPython, "_spent", type(TimeInPython._spent)(float))
    monkeypatch.setattr(availability, "_warned", [])
    trained(QLearning, "FrozenLake-v1", 100)
    tabgym.solve("FrozenLake-v1")
    with pytest.raises(NotCompilableError, match="this Python is newer"):
        trained(QLearning, "FrozenLake-v1", 100, engine="compiled")
    assert not recwarn.list


def test_a_loop_that_the_compiler_fails_on_is_tried_once(monkeypatch):
    def count(x):
        x[0] += 1

    def fail(*_):
        tries.append(1)
        raise RuntimeError("bad code")

    assert availability.can_compile()
    tries, x = [], np.zeros(1)
    monkeypatch.setattr(availability, "_warned", [])
    monkeypatch.setattr(program, "is_traced", lambda: False)
    monkeypatch.setattr(machine_code, "load", fail)
    with pytest.warns(NoCompilerWarning, match="bad code"):
        run_kernel(count, x, work=10**9)
    run_kernel(count, x, work=10**9)
    assert (x[0], len(tries)) == (2, 1)
