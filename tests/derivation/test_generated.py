"""Environments in many styles, with models known by construction. None may get a wrong model.

Run this file with a number to try so many more, and to see the share that is refused.
"""

import random
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from env_grammar import (
    ACTIONS,
    BONUSES,
    DRAWS,
    MEMORIES,
    PLACES,
    RECORDS,
    STORES,
    Style,
    imported,
    model_of,
    random_style,
    random_table,
    source_of,
)
from helpers import build, trained

import tabgym
from tabgym.agents import QLearning
from tabgym.errors import NoModelError

GAMMA = 0.95
# The stores that may be refused instead of captured.
ELUSIVE = {"foreign Series", "foreign stream", "late attribute"}
UNSEEDED = ("own", "global", "space", "random.", "imported")

STYLES = [
    *(Style(draw=draw) for draw in DRAWS),
    *(Style(place=store) for store in STORES),
    *(Style(memo=store, memory="rare 1e-05") for store in STORES),
    *(Style(memory=memory, record=record) for memory in MEMORIES for record in RECORDS),
    *(Style(bonus=bonus) for bonus in BONUSES),
    *(random_style(seed) for seed in range(30)),
]


def surroundings(env):
    return env.peek(), random.getstate(), repr(np.random.get_state())  # noqa: NPY002


def assert_same_values(derived, known):
    """Compare what does not depend on how states are numbered."""
    best = tabgym.solve(known, GAMMA, tol=1e-10).start_value
    assert tabgym.solve(derived, GAMMA, tol=1e-10).start_value == pytest.approx(best, abs=1e-8)
    shown = [place for place, _ in known.state_labels]
    for policy in np.random.default_rng(0).dirichlet(np.ones(ACTIONS), (2, PLACES)):
        value = tabgym.evaluate_policy(known, policy[shown], GAMMA).start_value
        found = tabgym.evaluate_policy(derived, policy[derived.observed], GAMMA).start_value
        assert found == pytest.approx(value, abs=1e-8)


def is_derived(style, folder, monkeypatch):
    """Whether the style is derived, before and after an edit. It fails if the model is wrong."""
    monkeypatch.setenv("BONUS", "0")
    table = random_table(zlib.crc32(repr(style).encode()))
    env = imported(source_of(style, table), folder, monkeypatch).Env()
    env.reset(seed=0)
    env.step(0)
    for bonus in (0, 2):
        env.edit(bonus)
        before, files = surroundings(env), set(folder.rglob("*"))
        try:
            derived = tabgym.MDP.from_env(env)
        except NoModelError as error:
            derived = str(error)
        assert (surroundings(env), set(folder.rglob("*"))) == (before, files)
        if isinstance(derived, str):
            elusive = [name for name in ("place", "memo") if getattr(style, name) in ELUSIVE]
            assert any(name in derived for name in elusive), derived
            return False
        assert_same_values(derived, known := model_of(style, table, bonus))

    if style.memory == "none":
        seen = known.reachable[:PLACES]
        assert derived.n_states == PLACES
        assert derived.reward[seen] == pytest.approx(known.reward[:PLACES][seen], abs=1e-10)
    if style.record == "time limit":
        best = tabgym.solve(known, horizon=7).start_value
        assert tabgym.grade(build(QLearning, env), env).best_score == pytest.approx(best)
    return True


@pytest.mark.parametrize("style", dict.fromkeys(STYLES), ids="/".join)
@pytest.mark.sweep
def test_the_model_is_right_or_refused_by_name(style, tmp_path, monkeypatch, capsys):
    assert is_derived(style, tmp_path, monkeypatch) or ELUSIVE & {style.place, style.memo}
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "style",
    [Style(draw=draw) for draw in DRAWS if not any(word in draw for word in UNSEEDED)]
    + [Style(memory="last action", record=record) for record in RECORDS],
    ids="/".join,
)
def test_compiled_training_gives_the_bits_of_real_steps(style, tmp_path, monkeypatch):
    module = imported(source_of(style, random_table(0)), tmp_path, monkeypatch)
    real, compiled = (
        trained(QLearning, module.Env(), 500, engine=engine) for engine in ("python", "compiled")
    )
    assert real.q.any()
    assert np.array_equal(real.q, compiled.q)


ONE_LINER = """
import datetime
import itertools, os, random, time
import gymnasium as gym
import numpy as np

class Env(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(1)
    episodes, ticks = 0, itertools.count()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = self.level = 0
        return 0, {{}}

    def step(self, action):
        rng, reward, ended = self.np_random, 0, False
        {}
        return 0, float(reward), bool(ended), False, {{}}
"""


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("self.t = min(self.t + 1, 3000); reward = self.t == 3000", 0.999**2999 * 1000),
        ("self.t += 1; reward = ended = self.t == 2000", 0.999**1999),
        ("reward = 1e9 * (rng.random() < 1e-9)", 1000),
        ("reward = rng.poisson(3.0)", 3000),
        ("reward = rng.geometric(0.25)", 4000),
        ("reward = np.random.default_rng().random() < 0.25", 250),
        ("self.began = time.time(); reward = 1", 1000),
        ("reward = 2 + rng.normal()", 2000),
        ("u = rng.random(); reward = u < 0.5 and u > 0.25", 250),
    ],
)
def test_late_rare_and_unbounded_rewards_count(line, value, tmp_path, monkeypatch):
    source = ONE_LINER.format(line).replace("float(reward)", "reward")
    env = imported(source, tmp_path, monkeypatch).Env()
    assert tabgym.solve(env, 0.999, tol=1e-6).start_value == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("self.episodes += 1; reward = self.episodes > 10**9; ended = True", "episodes"),
        ("reward = next(self.ticks) > 10**9", "ticks"),
        ("self.level += rng.normal(); reward = self.level > 9", "level|normal|line"),
        ("reward = os.urandom(1)[0] < 128", "urandom|line"),
        ("reward = random.Random().random() < 1e-6", "Random|line"),
        ("reward = time.monotonic() % 1e6 < 1", "time of day"),
        ("os.environ['TABGYM_TEST_LEVEL'] = '1'", "line"),
        ("reward = datetime.datetime.now().year < 2000", "time of day"),
        ("reward = time.time() % 1e6 < 1", "time|line"),
    ],
)
def test_what_has_no_model_is_refused_by_name(line, named, tmp_path, monkeypatch):
    env = imported(ONE_LINER.format(line), tmp_path, monkeypatch).Env()
    with pytest.raises(NoModelError, match=named):
        tabgym.MDP.from_env(env)


if __name__ == "__main__":
    counts = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            try:
                counts[
                    "right" if is_derived(random_style(seed), Path(folder), patch) else "refused"
                ] += 1
            except AssertionError as error:
                counts["wrong, or refused for another cause"] += 1
                print(seed, random_style(seed), error)
    print(dict(counts))
