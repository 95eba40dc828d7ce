"""Interrupting a derivation, its line of progress, and what can be given to it."""

import io
import random
import sys
import time

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import tabgym
from tabgym import MDP
from tabgym.agents import QLearning
from tabgym.derivation.worker import process

TRAIL = []


class Ring(gym.Env):
    """Keeps things in attributes, a global and its class, and draws from three generators."""

    steps = 0

    def __init__(self, size=20):
        self.observation_space, self.action_space = (
            gym.spaces.Discrete(size),
            gym.spaces.Discrete(2),
        )
        self.size, self.best, self.visits = size, 0, np.zeros(size)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.last = 0, None
        return 0, {}

    def step(self, action):
        move = action + self.np_random.integers(2) + random.randrange(2) + np.random.randint(2)  # noqa: NPY002
        self.at, self.last = int(self.at + move) % self.size, "moved"
        self.best = max(self.best, self.at)
        self.visits[self.at] += 1
        Ring.steps += 1
        TRAIL.append(self.at)
        return self.at, float(self.at == 0), False, False, {}


def everything_about(env):
    return (
        {name: (id(value), repr(value)) for name, value in vars(env).items()},
        {name: id(value) for name, value in vars(Ring).items() if name != "__slotnames__"},
        (list(TRAIL), env.np_random.bit_generator.state, random.getstate()),
        np.random.get_state()[1].tolist(),  # noqa: NPY002
        (sys.stdout, open, time.sleep, random.randrange, np.random.randint),
    )


def test_ctrl_c_ends_the_worker_and_leaves_everything_as_it_was(monkeypatch):
    class Interrupting(io.StringIO):
        def write(self, text):
            if text.strip():
                busy.extend(psutil.Process().children())
                raise KeyboardInterrupt

    env, busy = Ring(100_000), []
    env.reset(seed=3)
    env.step(1)
    before = everything_about(env)
    monkeypatch.setattr(sys, "stderr", Interrupting())
    with pytest.raises(KeyboardInterrupt):
        MDP.from_env(env, progress=True)
    assert everything_about(env) == before
    assert psutil.wait_procs(busy, timeout=0)[0]
    assert MDP.from_env(Ring()).n_states == 20


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("size", "stream", "progress", "delay", "is_shown"),
    [
        (5, io.StringIO, True, 100, True),
        (6, Terminal, None, 0, True),
        (7, Terminal, None, 100, False),
        (8, Terminal, False, 0, False),
        (9, io.StringIO, None, 0, False),
    ],
)
def test_progress_is_one_line_that_is_wiped(size, stream, progress, delay, is_shown, monkeypatch):
    monkeypatch.setattr(process, "_DELAY_SECONDS", delay)
    monkeypatch.setattr(sys, "stderr", stream())
    MDP.from_env(Ring(size), progress=progress)
    text = sys.stderr.getvalue()
    assert bool(text) == is_shown
    if is_shown:
        *_, last, wipe, rest = text.split("\r")
        assert last.startswith("Deriving a model: ")
        assert (wipe, rest) == (" " * len(last.rstrip()), "")
        assert "\n" not in text


class Lake(FrozenLakeEnv):
    def __init__(self):
        super().__init__(desc=["SFF", "FHF", "FFG"])


def test_a_toy_text_subclass_compiles_on_request():
    def train(engine):
        env = Lake()
        agent = QLearning(env.observation_space, env.action_space, seed=0)
        return tabgym.train(agent, env, steps=2000, seed=1, engine=engine), agent.q

    (played, slow), (replayed, fast) = train("auto"), train("compiled")
    assert (played.engine, replayed.engine) == ("python", "compiled")
    assert 'engine="compiled"' in played.why_python
    assert slow.any()
    assert np.array_equal(slow, fast)


def test_a_model_can_be_asked_for_by_id():
    assert MDP.from_env("FrozenLake8x8-v1").n_states == 64
    with pytest.raises(gym.error.NameNotFound, match="FrozenLake"):
        MDP.from_env("FrozenLak-v1")
