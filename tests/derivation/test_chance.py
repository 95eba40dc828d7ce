"""Draws are followed with the right probabilities, and replayed with the generator's own bits."""

import math
import random
from collections import Counter
from itertools import permutations

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.utils import categorical_sample
from scipy import stats

from tabgym.compiler import Program, TimeInPython, run_kernel
from tabgym.derivation.chance.brancher import Brancher
from tabgym.derivation.chance.real_numbers import split_reward
from tabgym.derivation.chance.replay import replay_of, shape_of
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


def below_and_above(below):
    return {False: below, True: 1 - below}


def binned(distribution, edges):
    return dict(enumerate(np.diff([0, *distribution.cdf(edges), 1])))


HALVES = np.arange(200) + 0.5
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
    "float": (lambda r: float(r.random()) < 0.25, {True: 0.25, False: 0.75}),
    "whole float of trials": (lambda r: r.binomial(3.0, 0.3), masses(stats.binom(3, 0.3))),
    "normal": (lambda r: r.normal(1, 2) > 0, below_and_above(stats.norm(1, 2).cdf(0))),
    "exponential": (lambda r: r.exponential(2) > 3, below_and_above(1 - math.exp(-1.5))),
    "beta": (lambda r: r.beta(2, 1) >= 0.5, below_and_above(0.25)),
    "absolute": (lambda r: abs(r.normal()) > 1, below_and_above(math.erf(0.5**0.5))),
    "rounded gamma": (lambda r: round(r.gamma(4, 1)), binned(stats.gamma(4), HALVES)),
    "rounded normal": (lambda r: max(0, round(r.normal(2, 3))), binned(stats.norm(2, 3), HALVES)),
    "NumPy's rounding": (
        lambda r: int(np.clip(np.round(r.normal(2, 3)), 0, 3)),
        binned(stats.norm(2, 3), HALVES[:3]),
    ),
    "clipped first": (
        lambda r: int(np.rint(np.maximum(np.clip(r.normal(2, 3), -1, 3), 0))),
        binned(stats.norm(2, 3), HALVES[:3]),
    ),
    "floor division": (
        lambda r: r.exponential(2) // 3,
        binned(stats.expon(0, 2), 3 * HALVES + 1.5),
    ),
    "digits": (lambda r: round(10 * round(r.random(), 1)), binned(stats.uniform(0, 10), HALVES)),
    "digitized": (lambda r: int(np.digitize(r.normal(), [-1, 2])), binned(stats.norm(), [-1, 2])),
}
REWARDS = {
    "normal": (lambda r: 1 - r.normal(2, 3) / 7, 5 / 7, 3 / 7),
    "uniform": (lambda r: np.float64(2) * r.uniform(1, 4), 5, math.sqrt(3)),
    "sum": (lambda r: r.exponential(3) - r.standard_normal(2).sum() * 2, 3, math.sqrt(17)),
    "gamma": (lambda r: -r.gamma(4, 0.3), -1.2, 0.6),
    "float": (lambda r: 2 * float(r.normal(float("1"), np.ones((), float))), 2, 2),
    "beta": (lambda r: r.beta(2, 3), 0.4, 0.2),
    "positive part": (
        lambda r: max(r.normal(), 0),
        (2 * math.pi) ** -0.5,
        math.sqrt(0.5 - 1 / (2 * math.pi)),
    ),
    "capped": (
        lambda r: min(r.exponential(), 1),
        1 - 1 / math.e,
        math.sqrt(2 - 4 / math.e - (1 - 1 / math.e) ** 2),
    ),
    "clipped": (lambda r: max(r.random(), 0.5), 5 / 8, math.sqrt(5 / 12 - 25 / 64)),
}


@pytest.mark.parametrize("name", CASES)
def test_probabilities(name):
    function, expected = CASES[name]
    assert_chances(explored(function, max_paths=5000), expected)


@pytest.mark.parametrize(
    ("kind", "draw"),
    [
        ("generator", "chisquare(3)"),
        ("generator", "f(4, 9)"),
        ("generator", "gumbel(1, 2)"),
        ("generator", "laplace(1, scale=2)"),
        ("generator", "logistic(1, 2)"),
        ("generator", "lognormal(0.5, 0.7)"),
        ("generator", "noncentral_chisquare(2, 1)"),
        ("generator", "noncentral_f(3, 8, 2)"),
        ("generator", "pareto(1.5)"),
        ("generator", "power(2)"),
        ("generator", "rayleigh(2)"),
        ("generator", "standard_cauchy()"),
        ("generator", "standard_t(3)"),
        ("generator", "triangular(-1, 2, 3)"),
        ("generator", "wald(2, 3)"),
        ("generator", "weibull(1.5)"),
        ("generator", "negative_binomial(2.5, 0.6)"),
        ("generator", "hypergeometric(3, 5, 4)"),
        ("generator", "logseries(0.6)"),
        ("generator", "zipf(12)"),
        ("generator", "multivariate_hypergeometric([2, 3, 4], 5)[1]"),
        ("python", "lognormvariate(0.5, 0.7)"),
        ("python", "paretovariate(1.5)"),
        ("python", "weibullvariate(2, 1.5)"),
        ("python", "triangular(-1, 3, 2)"),
    ],
)
def test_other_laws_are_those_that_the_real_generator_draws_from(kind, draw):
    code = compile(f"rng.{draw}", "<draw>", "eval")

    def binning(rng):
        drawn = eval(code, {"rng": rng})
        return sum(bool(drawn > edge) for edge in (0.5, 1.5, 2.5))

    real, count = np.random.default_rng(0) if kind == "generator" else random.Random(0), 10_000
    sampled, found = Counter(binning(real) for _ in range(count)), chances(explored(binning, kind))
    for value in range(4):
        # This is four standard errors at their largest.
        assert found[value] == pytest.approx(sampled[value] / count, abs=2 / count**0.5)


def test_a_rare_tail_keeps_its_precision():
    found = chances(explored(lambda rng: rng.normal() > 10))
    assert found[True] == pytest.approx(math.erfc(10 / 2**0.5) / 2, rel=1e-12, abs=0)


def walk_many(replay, root, rng, means, outcomes, rewards):
    for place in range(len(outcomes)):
        outcomes[place] = replay.walk(root, rng)
        rewards[place] = replay.noisy_reward(means[outcomes[place]])


def replayed(tree, means, compiled):
    (replay, (root,)), rng = replay_of([shape_of(tree)]), np.random.default_rng(1)
    arguments = replay, root, rng, np.array(means), np.zeros(300, int), np.zeros(300)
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


def test_a_neglected_tail_raises():
    class Freak:
        def poisson(self, mean):
            return 35

    tree = explored(lambda rng: rng.poisson(1))
    replay, (root,) = replay_of([shape_of(tree)])
    assert 0 < tree.neglected < 1e-15
    with pytest.raises(RuntimeError, match="tail"):
        replay.walk(root, Freak())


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
    assert_chances(explored(function, "python"), expected)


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
        lambda r: f"{r.random():.4f}" < "0.0001",
        lambda r: r.random() < r.random(),
        lambda r: r.random() * r.random(),
        lambda r: np.exp(r.normal()),
        lambda r: int(r.standard_cauchy()),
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


def test_a_loop_that_draws_through_a_local_name_keeps_what_it_has_just_assigned():
    def first_prize_only(rng):
        draw, prize = rng.integers, 1
        while True:
            offer, prize = prize, 0
            won = draw(2)
            if won:
                return offer

    assert_chances(explored(first_prize_only), {1: 0.5, 0: 0.5})
