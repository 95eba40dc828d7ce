"""What compiles with Python's bits, what is left to Python for a step, and what is refused."""

import re
from pathlib import Path

import gymnasium as gym
import pytest
from differential import differences, load_rule, run, small_world
from helpers import build, trained
from numpy import __version__ as numpy_version

import tabgym
from tabgym.agents import Control
from tabgym.compiler import TimeInPython, self_check
from tabgym.compiler.introspection import bytecode
from tabgym.compiler.library import distributions
from tabgym.errors import NotCompilableError

RULE = """
import math, statistics, numpy as np
from scipy.special import logsumexp
from tabgym.agents import QLearning
from tabgym.compiler import Compilable

WEIGHTS = (0.5, 2, True)

class Table(Compilable):
    def __init__(self):
        self.cells = np.arange(5.0)
    def __getitem__(self, place):
        return self.cells[place]
    def __setitem__(self, place, value):
        self.cells[place] = value
    def __len__(self):
        return len(self.cells)

def scaled(x, by=2, *more, plus=0.5):
    return x * by + plus + len(more)

def forever(x):
    return forever(x)

class Rule(QLearning):
    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options, alpha=0.5)
        self.log, self.total, self.seen, self.mode = np.zeros((301, 4)), 0, [], "plain"
        self.table, self.long = Table(), np.random.default_rng(0).normal(size=1000)
        self.single, self.other = np.zeros(4, "float32"), np.random.Generator(np.random.MT19937(0))

    @property
    def horizon(self):
        return 1 / (1 - self.gamma)

    def learn(self, state, action, *rest):
        super().learn(state, action, *rest)
        row, counts, rng, n, x = self.q[state], self.visits[state], self.rng, self.steps, 0.0
        {}
        self.log[n] = x
"""


def both_runs(statements):
    Path("rule.py").write_text(RULE.format(statements.replace("\n", "\n        ")))
    cls = load_rule(Path("rule.py"))
    return [run(cls, small_world(), engine) for engine in ("python", "compiled")]


@pytest.mark.parametrize(
    "statements",
    [
        "x = self.horizon * self.alpha",
        "x = row.sum() + self.long[:n * 3].sum() + self.q.sum() + sum(row) + counts.sum()",
        "x = row.mean() + np.mean(self.long[n::2]) + counts.mean()",
        "x = row.argmax() + 4 * np.argmin(row) + row.max() - row.min()",
        "x = row.argsort() + 4 * np.argsort(-counts)[::-1] + 16 * counts.argsort(kind='stable')",
        "x = np.arange(4) + np.arange(n, n + 8, 2) + np.arange(3).sum()",
        "x = abs(row) + abs(-n) + min(n, 7.5, row[0]) + max(row) + max(0, row[1])",
        "x = rng.normal(row, 2) + rng.normal() + rng.gamma(counts + 0.5) + rng.gamma(2, 3)",
        "x = rng.beta(counts + 1, 2) + rng.dirichlet(counts + 0.5)",
        "x = rng.dirichlet([0.01, 0.02, 0.03, 0.04])",
        "x = rng.binomial(n, 0.3) + rng.binomial(counts, 0.9) + rng.poisson(n / 9)",
        "x = rng.choice(4) + rng.choice(row) + rng.choice(4, 4, p=counts / counts.sum())",
        "x = rng.choice(np.flatnonzero(row == row.max())) + row[self.legal[state]].max()",
        "x = rng.integers(2**63) % 99 + rng.integers(-5, 5, endpoint=True) + rng.integers(1)",
        "x = self.other.random() + self.other.integers(7) + self.other.normal()",
        "x = np.exp(row - row.max()); x /= x.sum(); x += np.log(counts + 1)",
        "x = counts[action] ** -0.6 + 0.9 ** counts[action] + n**0.5 + 2 ** -(n % 9) + row**2",
        "x = min(1.0, 1 / self.visits[rest[1], action])",
        "self.total += 0.5 if n > 9 else 1\nx = self.total // 2",
        "self.table[n % 5] += 1\nx = self.table[-2] + len(self.table)",
        "x = scaled(n) + scaled(by=n, x=3) + scaled(1, 2, 3, 4, plus=n) + WEIGHTS[n % 3]",
        "x = 1 if self.mode == 'plain' and action in (1, 2) else 2",
        "best = None\nfor a, v in enumerate(row):\n"
        "  if best is None or v > row[best]:\n    best = a\nx = abs(best)",
        "v = np.zeros(4)\nfor _ in range(n):\n  v = row + v / 2\nx = v",
        "if n % 2:\n  x = WEIGHTS[0]\nx += WEIGHTS[1]",
        "for a in range(4):\n  for b in range(a):\n    if b == n % 3:\n      break\n"
        "  else:\n    continue\n  x += a\n  if any(row > a):\n    break",
        "self.q.flat[n % 24] += 1\nself.q *= 0.99",
    ],
)
def test_this_compiles_and_gives_pythons_bits(statements):
    python, compiled = both_runs(statements)
    assert (python.error, compiled.error) == (None, None)
    assert differences(python, compiled) == []
    assert (compiled.history.engine, compiled.history.why_python) == ("compiled", None)


@pytest.mark.parametrize(
    ("statements", "error"),
    [
        ("self.q[state + 10**9 * (n == 99), action] = 1", IndexError),
        ("x = math.sqrt(99 - n)", ValueError),
        ("x = rng.normal(0, 99 - n)", ValueError),
        ("x = row[: 99 - n].max()", ValueError),
        ("assert n < 99, f'step {n}'", AssertionError),
        ("x = 1 / (1 << n)", None),
        ("self.total = self.total * 3 + 1\nx = self.total % 7", None),
        ("try:\n  x = 1 / (n % 50)\nexcept ZeroDivisionError:\n  x = -1", None),
    ],
)
def test_python_plays_the_step_that_only_it_can(statements, error):
    python, compiled = both_runs(statements)
    assert isinstance(python.error, error or type(None))
    assert differences(python, compiled) == []
    if not error:
        assert compiled.history.engine == "compiled"
        assert re.search(r"rule.py, line (39|40)", compiled.history.why_python)


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        ("x = self.gama", "Rule.gama is not defined"),
        ("self.seen.append(n)", "Rule.seen is a list"),
        ("self.single[0] = 1", "Rule.single is a 1-dimensional array of float32"),
        ("self.fresh = 1", "Rule.fresh is assigned, but is not a plain attribute set in __init__"),
        ("self.long = self.long * 2", "assign to an array's elements with"),
        ("self.q[:, counts % 4] += 1", "arrays of indices are compiled only before any slice"),
        ("x = (row[0] >= 0) + (row[1] >= 0)", "two of NumPy's bools"),
        ("x = row @ 2.0", "a float stands where compiled code needs an array"),
        ("x = row.prod()", "prod of a 1-dimensional float64 array is not compiled"),
        ("x = np.median(row)", r"median\(\) is not compiled"),
        ("x = row.max(initial=0)", r"max\(\) is not compiled with .* 'initial'"),
        ("x = self.q.sum(axis=action)", "the axis must be a constant"),
        ("x = np.random.random()", "random"),
        ("x = sum([a for a in range(n)])", "a comprehension"),
        ("x = forever(n)", "forever is recursive"),
    ],
)
def test_what_cannot_be_compiled_is_named_with_its_line(statements, reason):
    error = both_runs(statements)[1].error
    assert isinstance(error, NotCompilableError)
    assert re.search(rf"{reason}.* \(rule.py, line (39|23)\)", str(error))
    assert "\n" not in str(error)


@pytest.mark.parametrize("function", ["logsumexp", "statistics.fmean"])
def test_a_reason_leaves_out_the_insides_of_a_library(function):
    reason = str(both_runs(f"x = {function}(row)")[1].error).partition("cannot run: ")[2]
    assert reason == f"{function.split('.')[-1]}() is not compiled (rule.py, line 39)"


def test_all_the_reasons_are_given_at_once():
    message = str(
        both_runs("x = row.prod()\nif n:\n  self.seen.append({})\nx = sorted(row)")[1].error
    )
    reasons = re.findall(r"(prod|seen is a list|a dict|sorted).*?line (\d+)", message)
    assert reasons == [("prod", "39"), ("seen is a list", "41"), ("a dict", "41"), ("sorted", "42")]


@pytest.mark.parametrize("function", ["sum", "any"])
def test_a_generator_expression_gives_no_false_reason(function):
    message = str(both_runs(f"x = {function}(a for a in row)")[1].error)
    assert message.count("(rule.py") == message.count("a comprehension") == 1


def test_a_python_that_is_too_new_compiles_nothing(monkeypatch):
    monkeypatch.setattr(bytecode, "NEWEST_PYTHON", (3, 10))
    python, compiled = both_runs("x = 1")
    assert python.error is None
    assert "newer than any whose bytecode tabgym knows" in str(compiled.error)


class Listing(Control):
    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options)
        self.seen = []

    def learn(self, state, action, reward, next_state, terminated):
        self.seen.append(state)


def test_auto_then_stays_in_python(monkeypatch):
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    env = gym.make("FrozenLake-v1")
    agent = build(Listing, env)
    history = tabgym.train(agent, env, steps=2000)
    assert (history.engine, len(agent.seen)) == ("python", 2000)
    assert "Listing.seen is a list" in history.why_python


@pytest.mark.parametrize("action", [10**9, -1])
def test_an_action_outside_the_space_is_pythons_error(action):
    class Outside(tabgym.agents.QLearning):
        def pick_action(self, state):
            return action if self.steps == 50 else 0

    python, compiled = (run(Outside, small_world(), engine) for engine in ("python", "compiled"))
    assert python.error
    assert differences(python, compiled) == []


def test_the_books_alpha_points_to_step_size():
    class AsPrinted(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.q[state, action] += self.alpha * (reward - self.q[state, action])

    for engine in ("python", "compiled"):
        with pytest.raises(TypeError, match="use step_size"):
            trained(AsPrinted, "FrozenLake-v1", 1, engine=engine)


@pytest.mark.parametrize("name", self_check._PROBES)
def test_this_numpy_passes_the_self_check(name):
    is_numpys_fault = "overlapping" in name and numpy_version == "2.0.0"
    assert bool(self_check.disagreements({name: "here"})) == is_numpys_fault


def test_a_numpy_whose_algorithm_has_changed_is_noticed(monkeypatch):
    def gamma(rng, shape, scale=1.0):
        return distributions.gamma(rng, shape, scale) * (1 + 2**-52)

    monkeypatch.setitem(distributions.METHODS, "gamma", gamma)
    monkeypatch.setattr(self_check, "_agrees", self_check._agrees.__wrapped__)
    error = both_runs("x = rng.normal()\nx = rng.gamma(2)")[1].error
    assert str(error).endswith(
        "run: this NumPy's gamma gives other bits than the compiled one (rule.py, line 40)"
    )
