"""Generated rules do the same on both engines. `differential.py` runs many more of them."""

import math
from functools import cache

import numpy as np
import pytest
from differential import differences, judge, run, small_world

from tabgym.agents import Control

SEEDS = range(60)


@cache
def summary(seed):
    verdict = judge(seed)
    history = verdict.compiled.history
    return {
        "differences": verdict.differences,
        "compiled": not verdict.refusal,
        "raised": verdict.python.error is not None,
        "stayed compiled": bool(
            history and history.engine == "compiled" and not history.why_python
        ),
    }


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.sweep
def test_a_generated_rule_does_the_same_on_both_engines(seed):
    found = summary(seed)["differences"]
    assert not found, f"to see the rule: python tests/compiler/differential.py --show {seed}"


def test_all_generated_rules_agree_and_most_really_compile():
    def share(what):
        return np.mean([summary(seed)[what] for seed in SEEDS])

    assert [seed for seed in SEEDS if summary(seed)["differences"]] == []
    assert share("compiled") > 0.5
    assert share("stayed compiled") > 0.3
    assert 0.1 < share("raised") < 0.5


def planted(entry=0.0, number=1.0, draws=0, error=None):
    class Rule(Control):
        def learn(self, state, action, reward, next_state, terminated):
            self.log, self.number = np.array([math.nan, entry]), number
            if self.steps == 20:
                self.greedy_rng.random(draws)
                if error:
                    raise error

    return run(Rule, small_world(), "python", steps=30)


@pytest.mark.parametrize(
    ("one", "other", "where"),
    [
        ({"entry": 1.0}, {"entry": math.nextafter(1, 2)}, "Rule.log[1]"),
        ({}, {"entry": -0.0}, "Rule.log[1]"),
        ({}, {"entry": math.nan}, "Rule.log[1]"),
        ({"number": 0.0}, {"number": -0.0}, "Rule.number"),
        ({}, {"number": np.float64(1)}, "type of Rule.number"),
        ({"number": True}, {"number": np.True_}, "type of Rule.number"),
        ({}, {"draws": 1}, "Rule.greedy_rng"),
        ({"error": ValueError("a")}, {"error": ValueError("b")}, "error"),
        ({"error": ValueError("a")}, {"error": TypeError("a")}, "error"),
        ({"error": ValueError("a")}, {"error": ValueError("a"), "entry": 1.0}, "Rule.log[1]"),
    ],
)
def test_a_planted_difference_is_noticed(one, other, where):
    found = differences(planted(**one), planted(**other))
    assert [difference.split(":")[0] for difference in found] == [where]
