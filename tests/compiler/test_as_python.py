"""Ordinary Python in a rule gives Python's tables, or Python's error at the same step."""

import math
import sys

import gymnasium as gym
import numpy as np
import pytest
from differential import differences, load_rule, run

from tabgym.agents import Control, QLearning
from tabgym.compiler import TimeInPython
from tabgym.errors import NotCompilableError

STEPS, LATE = 6000, 5000
BONUS = 0.0
either_engine = pytest.mark.parametrize("engine", ["auto", "compiled"])


@pytest.fixture(autouse=True)
def every_run_counts_as_long(monkeypatch):
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)


def cliff():
    return gym.make("tabgym/CliffWalking-v0")


def assert_as_python(cls, engine, raises=None, world=cliff, steps=STEPS):
    """Return the run on `engine`."""
    expected, got = (run(cls, world(), name, steps) for name in ("python", engine))
    assert isinstance(expected.error, raises or type(None))
    assert differences(expected, got) == []
    return got


def assert_compiled(got):
    assert (got.history.engine, got.history.why_python) == ("compiled", None)


@either_engine
def test_subtracting_a_row_from_its_own_table(engine):
    class Centred(QLearning):
        def learn(self, state, action, reward, next_state, terminated):
            self.move_toward(state, action, reward + self.gamma * self.max_value(next_state))
            self.q[:] -= self.q[0]

    assert_compiled(assert_as_python(Centred, engine))


@either_engine
def test_a_variable_that_is_unset_only_at_the_first_ending(engine):
    class Forgetful(Control):
        def learn(self, state, action, reward, next_state, terminated):
            if not terminated:
                target = reward + self.gamma * self.max_value(next_state)
            self.move_toward(state, action, target)

    def maze():
        return gym.make("tabgym/DynaMaze-v0", resolution=3)

    got = assert_as_python(Forgetful, engine, UnboundLocalError, maze, steps=10**6)
    assert int(got.facts["Forgetful.steps"]) > 2000


@either_engine
def test_catching_a_division_by_zero(engine):
    class Careful(Control):
        def learn(self, state, action, reward, next_state, terminated):
            n = self.steps % 7
            try:
                bonus = 1 / n
            except Exception:
                bonus = -3.0
            self.move_toward(state, action, reward + bonus)

    assert_as_python(Careful, engine)


def decaying_rule():
    c = 1.0

    class Decaying(Control):
        def learn(self, state, action, reward, next_state, terminated):
            nonlocal c
            c *= 0.999
            self.move_toward(state, action, reward + c)

    return Decaying


def test_assigning_to_a_nonlocal_stays_in_python():
    expected, got = (run(decaying_rule(), cliff(), name, STEPS) for name in ("python", "auto"))
    assert differences(expected, got) == []
    assert got.history.engine == "python"
    assert got.history.why_python


def test_assigning_to_a_nonlocal_is_refused_by_the_compiled_engine():
    assert isinstance(run(decaying_rule(), cliff(), "compiled").error, NotCompilableError)


@either_engine
@pytest.mark.parametrize("exponent", [3, -1, 5, 6])
def test_a_power_of_an_integer(engine, exponent):
    class Powers(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.move_toward(state, action, self.steps**exponent % 1009)

    assert_as_python(Powers, engine)


@either_engine
def test_a_product_past_64_bits(engine):
    class Hashing(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.move_toward(state, action, self.steps * 2_000_000_000_000_000 % 1009)

    assert_as_python(Hashing, engine)


@either_engine
def test_an_exponential_that_overflows(engine):
    class Cooling(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.move_toward(state, action, reward + 1 / math.exp(710 * self.steps / LATE))

    assert_as_python(Cooling, engine, OverflowError)


@either_engine
def test_drawing_an_integer_of_32_bits(engine):
    class Drawing(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.move_toward(state, action, reward + self.rng.integers(2**32) / 2**32)

    assert_compiled(assert_as_python(Drawing, engine))


CALLS_BY_KEYWORD = """
from tabgym.agents import Control

def gap({parameters}):
    return {body}

class Rule(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.move_toward(state, action, gap(a=reward, b=0.5))
"""


@either_engine
def test_a_helper_whose_parameters_swap_names_is_a_new_rule(engine, tmp_path, monkeypatch):
    path, runs = tmp_path / "edited_rule.py", []
    monkeypatch.setitem(sys.modules, path.stem, None)
    # The two helpers have the same bytecode.
    for parameters, body in (("a, b", "a - b"), ("b, a", "b - a")):
        path.write_text(CALLS_BY_KEYWORD.format(parameters=parameters, body=body))
        runs.append(assert_as_python(load_rule(path), engine))
        assert_compiled(runs[-1])
    assert differences(*runs)


@either_engine
def test_a_callback_changes_a_global_that_the_rule_reads(engine, monkeypatch):
    class Generous(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.move_toward(state, action, reward + BONUS)

    def raise_bonus(episode):
        if episode.number == 5:
            monkeypatch.setitem(globals(), "BONUS", 1.0)

    def trained(engine, callback):
        monkeypatch.setitem(globals(), "BONUS", 0.0)
        return run(Generous, gym.make("FrozenLake-v1"), engine, callback=callback)

    expected = trained("python", raise_bonus)
    assert differences(expected, trained("python", None))
    assert differences(expected, trained(engine, raise_bonus)) == []


@either_engine
def test_arange_compiles(engine):
    class Ranging(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.move_toward(state, action, reward + np.arange(3)[state % 3])

    assert_compiled(assert_as_python(Ranging, engine))
