"""Draws are followed with the right probabilities, and replayed with the generator's own bits."""

import builtins
import math
import random
import threading
from collections import Counter
from itertools import permutations
from random import random as imported_random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.utils import categorical_sample
from scipy import stats

from tabgym.compiler import Program, TimeInPython, run_kernel
from tabgym.derivation.chance.brancher import Brancher
from tabgym.derivation.chance.real_numbers import split_reward
from tabgym.derivation.chance.replay import ReplayBuilder
from tabgym.errors import NoModelError


def explored(function, kind="generator", **options):
    brancher = Brancher(**options)
    rng = getattr(brancher, kind)(0)
    return brancher.explore(lambda: function(rng), tuple)


def chances(tree):
    found = Counter()
    for leaf in tree.leaves:
        found[leaf.result] += leaf.probability
    return found


def assert_chances(tree, expected):
    found = chances(tree)
    for value in {*found, *expected}:
        assert found[value] == pytest.approx(expected.get(value, 0), abs=1e-13), value
    assert tree.neglected < 1e-14


def even(values):
    values = list(values)
    return {value: count / len(values) for value, count in Counter(values).items()}


def masses(distribution):
    return {k: distribution.pmf(k) for k in range(400)}


def until_different(rng):
    first = second = rng.integers(3)
    while second == first:
        second = rng.integers(3)
    return int(3 * first + second)


def place(rng, taken, most=math.inf):
    tries = 0
    while True:
        if tries > most:
            return -1
        tries += 1
        cell = (rng.integers(2), rng.integers(2))
        if cell not in taken:
            return int(2 * cell[0] + cell[1])


def place_three(rng):
    cells = []
    for _ in range(3):
        cells.append(place(rng, [divmod(cell, 2) for cell in cells], 1000))
    return tuple(cells)


def tries_in_a_range(rng, most):
    for _ in range(most):
        drawn = rng.integers(4)
        if drawn > 1:
            return int(drawn)
    return -1


def counted_tries(rng):
    tries = 1
    while rng.random() > 0.5:
        tries += 1
    return tries


def successes(rng):
    total = 0
    for _ in range(40):
        total = total + (rng.random() < 0.3)
    return total


def repeated_items(rng):
    total = 0
    for weight in [1, 1, 1]:
        total += weight * int(rng.integers(2))
    return total


def place_each(rng):
    cells = {}
    for name in ("key", "door", "goal"):
        while (cell := int(rng.integers(4))) in cells.values():
            pass
        cells[name] = cell
    return tuple(cells.values())


def retry_for_each(rng):
    total = 0
    for weight in [1, 1, 1]:
        while True:
            drawn = rng.integers(3)
            if drawn < 2:
                break
        total += weight * int(drawn)
    return total


def quick_count(rng):
    tries = 0
    while tries < 100:
        if rng.integers(2):
            return True
        for _ in range(50):
            tries += 1
    return False


def drawn_by_map(rng):
    while True:
        total = sum(map(rng.integers, [2, 2]))
        if total < 5:
            return int(total)


def rare_retry(rng):
    while True:
        u = rng.random()
        if u < 0.9:
            return int(u < 0.3)


def shuffled(rng):
    items = [0, 1, 2]
    rng.shuffle(items)
    return tuple(items)


PAIRS = [(a, b) for a in range(3) for b in range(3) if a != b]
ORDERS = even((a, b, 3 - a - b) for a, b in PAIRS)
P = [0.2, 0.3, 0.5]
CASES = {
    "nothing": (lambda r: 7, {7: 1}),
    "compared": (lambda r: r.random() < 0.3, {True: 0.3, False: 0.7}),
    "between": (lambda r: 0.25 <= r.uniform() <= 0.5, {True: 0.25, False: 0.75}),
    "affine": (lambda r: 3 - r.uniform(-1, 3) > np.float64(2), {True: 0.5, False: 0.5}),
    "int": (lambda r: int(r.random() * 3), even(range(3))),
    "round": (lambda r: round(r.uniform(0, 2)), even([0, 1, 1, 2])),
    "categorical": (lambda r: categorical_sample(P, r), dict(enumerate(P))),
    "searchsorted": (lambda r: np.searchsorted(np.cumsum(P), r.random()), dict(enumerate(P))),
    "array": (lambda r: (r.random(3) < 0.2).sum(), masses(stats.binom(3, 0.2))),
    "integers": (lambda r: r.integers(-1, 1, endpoint=True), even([-1, 0, 1])),
    "sized": (lambda r: r.integers(0, [2, 2], dtype=np.int32).sum(), even([0, 1, 1, 2])),
    "choice": (lambda r: r.choice(["a", "b", "c"], p=P), dict(zip("abc", P, strict=True))),
    "rows": (lambda r: tuple(r.choice(PAIRS)), even(PAIRS)),
    "distinct": (lambda r: tuple(r.choice(3, 2, replace=False)), even(PAIRS)),
    "weighted distinct": (
        lambda r: tuple(r.choice(3, 2, replace=False, p=P)),
        {(a, b): P[a] * P[b] / (1 - P[a]) for a, b in PAIRS},
    ),
    "shuffle": (shuffled, ORDERS),
    "permutation": (lambda r: tuple(r.permutation(3)), ORDERS),
    "binomial": (lambda r: r.binomial(90, 0.6), masses(stats.binom(90, 0.6))),
    "no trials": (lambda r: r.binomial(0, 0.5) + r.poisson(0) + r.geometric(1), {1: 1}),
    "poisson": (lambda r: r.poisson(2) + r.poisson(12), masses(stats.poisson(14))),
    "geometric": (lambda r: r.geometric(0.5), masses(stats.geom(0.5))),
    "slow geometric": (lambda r: r.geometric(0.2), masses(stats.geom(0.2))),
    "multinomial": (lambda r: r.multinomial(4, P)[1], masses(stats.binom(4, 0.3))),
    "until different": (until_different, even(3 * a + b for a, b in PAIRS)),
    "nested": (
        place_three,
        even(permutations(range(4), 3)),
    ),
    "for each": (place_each, even(permutations(range(4), 3))),
    "retry for each": (retry_for_each, masses(stats.binom(3, 0.5))),
    "quick count": (quick_count, {True: 0.75, False: 0.25}),
    "few tries": (lambda r: place(r, [(0, 0), (0, 1)], 2), {-1: 1 / 8, 2: 7 / 16, 3: 7 / 16}),
    "some tries": (
        lambda r: place(r, [(0, 0), (0, 1), (1, 0)], 39),
        {-1: 0.75**40, 3: 1 - 0.75**40},
    ),
    "long range": (lambda r: tries_in_a_range(r, 1000), even([2, 3])),
    "short range": (lambda r: tries_in_a_range(r, 2), {-1: 1 / 4, 2: 3 / 8, 3: 3 / 8}),
    "counted tries": (counted_tries, masses(stats.geom(0.5))),
    "successes": (successes, masses(stats.binom(40, 0.3))),
    "repeated items": (repeated_items, masses(stats.binom(3, 0.5))),
    "comprehension": (
        lambda r: sum([r.integers(2) for _ in range(3)]),
        masses(stats.binom(3, 0.5)),
    ),
    "map": (drawn_by_map, even([0, 1, 1, 2])),
    "uniform retry": (rare_retry, even([0, 0, 1])),
}
REWARDS = {
    "normal": (lambda r: 1 - r.normal(2, 3) / 7, 5 / 7, 3 / 7),
    "uniform": (lambda r: np.float64(2) * r.uniform(1, 4), 5, math.sqrt(3)),
    "sum": (lambda r: r.exponential(3) - r.standard_normal(2).sum() * 2, 3, math.sqrt(17)),
    "gamma": (lambda r: -r.gamma(4, 0.3), -1.2, 0.6),
    "float": (lambda r: 2 * float(r.normal(float("1"), np.ones((), float))), 2, 2),
    "beta": (lambda r: r.beta(2, 3), 0.4, 0.2),
    "clipped": (lambda r: max(r.random(), 0.5), 5 / 8, math.sqrt(5 / 12 - 25 / 64)),
}


@pytest.mark.parametrize("name", CASES)
def test_probabilities(name):
    function, expected = CASES[name]
    assert_chances(explored(function, max_paths=5000), expected)


def walk_many(replay, root, rng, means, outcomes, rewards):
    for place in range(len(outcomes)):
        outcomes[place] = replay.walk(root, rng)
        rewards[place] = replay.noisy_reward(means[outcomes[place]])


def replayed(tree, means, compiled):
    builder, rng = ReplayBuilder(), np.random.default_rng(1)
    root = builder.add(tree, range(len(tree.leaves)))
    arguments = builder.build(), root, rng, np.array(means), np.zeros(300, int), np.zeros(300)
    if compiled:
        run_kernel(walk_many, *arguments, work=10**9)
    else:
        walk_many(*arguments)
    return *arguments[-2:], rng.bit_generator.state


@pytest.fixture(params=[False, True], ids=["python", "compiled"])
def compiled(request, monkeypatch):
    monkeypatch.setattr(Program, "always_checked", True)
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr("tabgym.compiler.program.NotCompilableError", pytest.fail)
    return request.param


@pytest.mark.parametrize("name", CASES)
def test_replay_makes_the_same_draws(name, compiled):
    function, real = CASES[name][0], np.random.default_rng(1)
    tree = explored(function)
    outcomes, _, state = replayed(tree, [0.0] * len(tree.leaves), compiled)
    assert [tree.leaves[k].result for k in outcomes] == [function(real) for _ in outcomes]
    assert state == real.bit_generator.state


@pytest.mark.parametrize("name", REWARDS)
def test_noisy_rewards(name, compiled):
    (function, mean, sd), real = REWARDS[name], np.random.default_rng(1)
    tree = explored(lambda rng: split_reward(function(rng)))
    weights = np.array([leaf.probability for leaf in tree.leaves])
    means, sds = np.array([leaf.result for leaf in tree.leaves]).T
    assert weights @ means == pytest.approx(mean)
    assert weights @ (means**2 + sds**2) == pytest.approx(mean**2 + sd**2)
    assert replayed(tree, means, compiled)[1].tolist() == [function(real) for _ in range(300)]


def test_a_function_that_calls_float_is_left_as_it_was():
    def compare(rng):
        return float(rng.random()) < 0.25

    code, names = compare.__code__, dir(builtins)
    assert_chances(explored(compare), {True: 0.25, False: 0.75})
    assert compare.__code__ is code
    assert dir(builtins) == names


def test_a_neglected_tail_raises():
    class Freak:
        def poisson(self, mean):
            return 35

    tree, builder = explored(lambda rng: rng.poisson(1)), ReplayBuilder()
    root = builder.add(tree, range(len(tree.leaves)))
    assert 0 < tree.neglected < 1e-15
    with pytest.raises(RuntimeError, match="tail"):
        builder.build().walk(root, Freak())


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda r: r.randint(1, 3), even([1, 2, 3])),
        (lambda r: r.randrange(0, 6, 2), even([0, 2, 4])),
        (lambda r: r.choice("aab"), even("aab")),
        (lambda r: r.choices(range(3), P)[0], dict(enumerate(P))),
        (lambda r: sum(r.choices([0, 1], k=2)), even([0, 1, 1, 2])),
        (lambda r: tuple(r.sample(range(3), 2)), even(PAIRS)),
        (lambda r: r.uniform(2, 6) < 3, even([True, False, False, False])),
        (shuffled, ORDERS),
    ],
)
def test_pythons_generator(function, expected):
    tree = explored(function, "python")
    assert_chances(tree, expected)
    assert "random.Random" in tree.why_not


def test_a_space_samples_from_a_stand_in():
    def sample(rng):
        return gym.spaces.MultiDiscrete([2, 2], seed=rng).sample().sum()

    assert_chances(explored(sample), even([0, 1, 1, 2]))


def swallowing(rng):
    try:
        return math.sin(rng.random())
    except BaseException:
        return 0


@pytest.mark.parametrize(
    "function",
    [
        swallowing,
        lambda r: r.normal() > 0,
        lambda r: r.random() < r.random(),
        lambda r: r.random() * r.random(),
        lambda r: np.exp(r.normal()),
        lambda r: float(r.normal()) < 0.5,
        lambda r: (lambda: float(r.normal()))(),
        lambda r: np.array([r.normal()], dtype=float),
        lambda r: r.zipf(2),
        lambda r: r.bit_generator,
        lambda r: r.integers(10**9),
        lambda r: r.permutation(52),
        lambda r: r.poisson(1e15),
        lambda r: r.integers(10, size=30),
    ],
)
def test_refusals_name_the_line(function):
    with pytest.raises(NoModelError, match=r"line \d+ of test_chance\.py"):
        explored(function, max_paths=2000)


def test_global_sources_branch_in_this_thread_only():
    def run():
        thread = threading.Thread(target=lambda: elsewhere.append(np.random.default_rng().random()))
        thread.start()
        thread.join()
        return np.random.randint(2) + random.randrange(2) + (imported_random() < 0.5)  # noqa: NPY002

    brancher, elsewhere, before, original = Brancher(), [], random.getstate(), random.random
    with brancher.global_sources():
        tree = brancher.explore(run, tuple)
    assert_chances(tree, masses(stats.binom(3, 0.5)))
    assert tree.streams == {-1, -2}
    assert {type(x) for x in elsewhere} == {float}
    assert (random.getstate(), random.random, imported_random) == (before, original, original)


def test_a_stored_global_function_is_refused_and_undone():
    brancher, stored, before = Brancher(), random.random, random.getstate()
    with pytest.raises(NoModelError, match="stored"), brancher.global_sources():
        brancher.explore(stored, tuple)
    assert random.getstate() == before


def test_a_loop_that_draws_through_a_local_name_keeps_what_it_has_just_assigned():
    def first_prize_only(rng):
        draw, prize = rng.integers, 1
        while True:
            offer, prize = prize, 0
            won = draw(2)
            if won:
                return offer

    assert_chances(explored(first_prize_only), {1: 0.5, 0: 0.5})
