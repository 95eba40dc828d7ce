"""Rules that users write: mistakes give errors, and what cannot be compiled exactly is not."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import build, trained

import tabgym
from tabgym import MDP
from tabgym.agents import Control
from tabgym.compiler import Rent
from tabgym.errors import NotCompilableError

BONUS = 1.0


class OutOfBounds(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.q[state + 10**9, action] = reward


class Misspelt(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.move_toward(state, action, self.gama)


class Counting(Control):
    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options)
        self.total = 0

    def learn(self, state, action, reward, next_state, terminated):
        self.total += 0.5
        self.q[state, action] = self.total


class Listing(Counting):
    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options)
        self.seen = []

    def learn(self, state, action, reward, next_state, terminated):
        self.seen.append(state)
        self.q[state, action] = len(self.seen)


class Averaging(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.move_toward(state, action, reward + self.q[next_state].mean())


class GloballyRandom(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.q[state, action] = np.random.random()  # noqa: NPY002


class Generous(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.q[state, action] = BONUS


class ActsOutside(Generous):
    def behave(self, state):
        return 10**9


class ActsBelow(Generous):
    def behave(self, state):
        return -1


class Flat(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.q.flat[self.steps] += 1


class Fancy(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.q[self.visits[state], action] += 1


class AddsFlags(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.q[state, action] = (self.q[state, 0] >= 0) + (self.q[state, 1] >= 0)


class Shifting(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.q[state, action] = 1 / (1 << self.episodes)


def test_dividing_by_a_count_of_zero_is_as_in_numpy():
    class Curious(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.move_toward(state, action, min(1.0, 1 / self.visits[next_state, action]))

    with np.errstate(divide="ignore"):
        tables = [trained(Curious, "FrozenLake-v1", 99, 0, e).q for e in ("python", "compiled")]
    assert np.array_equal(*tables)


def test_auto_tries_a_new_rule_in_python_first():
    class Forgetful(Control):
        def learn(self, state, action, reward, next_state, terminated):
            if terminated:
                target = reward
            self.move_toward(state, action, target)

    with pytest.raises(UnboundLocalError):
        trained(Forgetful, "Taxi-v4", 10**7)


@pytest.mark.parametrize("cls", [OutOfBounds, ActsOutside, ActsBelow])
def test_an_index_out_of_range_is_an_error_not_a_crash(cls):
    with pytest.raises(IndexError):
        trained(cls, "FrozenLake-v1", 10, engine="compiled")


@pytest.mark.parametrize(
    ("cls", "cause"),
    [
        (Misspelt, r"'gama' on Misspelt .*test_own_rules.py, line \d+"),
        (Counting, "self.total starts as int64 but is given float64"),
        (Listing, "self.seen is a list"),
        (Flat, "flat is not compiled"),
        (Fancy, "only by integers and slices"),
        (AddsFlags, "booleans"),
        (Shifting, "<<"),
        (Averaging, r"mean\(\)"),
        (GloballyRandom, "numpy.random"),
    ],
)
def test_what_cannot_be_compiled_is_named_in_one_line(cls, cause):
    with pytest.raises(NotCompilableError, match=cause) as error:
        trained(cls, "FrozenLake-v1", 10, engine="compiled")
    assert "\n" not in str(error.value)


def test_auto_then_stays_in_python(monkeypatch):
    monkeypatch.setattr(Rent, "PATIENCE_SECONDS", 0)
    env = gym.make("FrozenLake-v1")
    agent = build(Listing, env)
    assert "self.seen" in tabgym.train(agent, env, steps=20_000).why_python
    assert len(agent.seen) == 20_000


def test_a_changed_constant_is_noticed(monkeypatch):
    env = MDP.from_dict([[[(1, 0, 0, True)]]]).to_env()
    assert trained(Generous, env, 1, engine="compiled").q.item() == 1
    monkeypatch.setitem(globals(), "BONUS", 2.0)
    assert trained(Generous, env, 1, engine="compiled").q.item() == 2


def test_the_books_alpha_points_to_step_size():
    class AsPrinted(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.q[state, action] += self.alpha * (reward - self.q[state, action])

    for engine in ("python", "compiled"):
        with pytest.raises((TypeError, NotCompilableError), match="use step_size"):
            trained(AsPrinted, "FrozenLake-v1", 1, engine=engine)
