"""Only code that is marked runs unchecked, and ours never needs the checks that it goes without."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import CONTROL, every_agent, everything, python, trained

import tabgym
from tabgym.agents import QLearning
from tabgym.compiler import Program, Stopped, TimeInPython, run_kernel, unchecked
from tabgym.compiler.binding import Binding
from tabgym.planning import METHODS


@pytest.fixture
def checks_on(monkeypatch):
    """Compile everything at once with checks, and give the programs that ran. None may stop."""
    ran, remember = [], Binding.remember
    monkeypatch.setattr(Program, "always_checked", True)
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(Binding, "remember", lambda *given: ran.append(remember(*given)))
    monkeypatch.setattr(Stopped, "__init__", lambda _, place, undo: pytest.fail(place))
    monkeypatch.setattr("tabgym.compiler.program.NotCompilableError", pytest.fail)
    return ran


@every_agent
@pytest.mark.sweep
def test_every_agent_passes_the_checks(cls, checks_on):
    expected = everything(trained(cls, "Taxi-v4", 1500, engine="python"))
    assert everything(trained(cls, "Taxi-v4", 1500)) == expected
    assert checks_on


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Blackjack-v1", {"temperature": 0.5}),
        ("tabgym/MaximizationBias-v0", {"ucb": 1.0}),
        ("tabgym/ShortcutMaze-v0", {"epsilon": tabgym.schedules.exponential(1, decay=0.99)}),
    ],
)
def test_every_world_and_explorer_passes_the_checks(name, options, checks_on):
    trained(QLearning, name, 4000, **options)
    assert checks_on


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize("method", METHODS)
def test_every_solver_passes_the_checks(method, gamma, checks_on):
    solution = tabgym.solve(gym.make("tabgym/CliffWalking-v0"), gamma, method=method)
    assert solution.start_value == pytest.approx(-sum(gamma**step for step in range(13)))
    assert checks_on or gamma < 1


def test_a_lake_that_needs_every_kernel_of_the_total_reward_passes_the_checks(checks_on):
    lake = gym.make("tabgym/FrozenLakeRandom-v0", size=40, holes=0.08)
    assert tabgym.solve(lake, 1).error_bound < 1


@pytest.mark.parametrize("cls", CONTROL)
@pytest.mark.sweep
def test_built_in_agents_are_compiled_without_checks(cls, monkeypatch):
    monkeypatch.delattr(Binding, "remember")
    assert trained(cls, "Taxi-v4", 10, engine="compiled").steps == 10


def test_a_patched_method_brings_the_checks_back(monkeypatch):
    def learn(self, state, action, reward, next_state, terminated):
        self.q[state + 10**9, action] = reward

    trained(QLearning, "Taxi-v4", 10, engine="compiled")
    monkeypatch.setattr(QLearning, "learn", learn)
    with pytest.raises(IndexError):
        trained(QLearning, "Taxi-v4", 10, engine="compiled")


def test_a_negative_index_in_marked_code_is_caught_by_the_checks():
    @unchecked
    def mark_before(row, place):
        row[place - 1] = 1

    with pytest.raises(Stopped), Program(mark_before, np.zeros(3), 0, checked=True).bound() as call:
        call()


def test_a_kernel_that_stops_is_undone_and_run_in_python(monkeypatch):
    def double(row):
        for place in range(len(row)):
            row[place] = int(row[place]) * 2**40 % 7

    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    row = np.array([1, 2**40])
    run_kernel(double, row, work=2)
    assert row.tolist() == [2**40 % 7, 2**80 % 7]


def test_a_file_inside_the_package_is_held_to_the_same_rules():
    shutil.copytree(Path(tabgym.__file__).parent, "tabgym", ignore=shutil.ignore_patterns("__py*"))
    Path("tabgym/agents/inside.py").write_text("""if True:
        from tabgym.agents import Control
        class Inside(Control):
            def learn(self, state, action, reward, next_state, terminated):
                mixed = self.q[next_state, -1] + self.q[next_state, action - 4] + self.q.sum() / 99
                self.move_toward(state, action, reward + mixed / 9)
    """)
    script = """if True:
        import gymnasium as gym, tabgym
        from tabgym.agents.inside import Inside
        env, tables = gym.make("tabgym/CliffWalking-v0"), []
        for engine in ("python", "compiled"):
            agent = Inside(env.observation_space, env.action_space, seed=0)
            history = tabgym.train(agent, env, steps=3000, seed=0, engine=engine)
            tables.append(agent.q.tobytes())
        print(tables[0] == tables[1], history.why_python)
    """
    assert python("-c", script) == "True None\n"
