"""Run generated rules on both engines, and report any difference."""

import argparse
import re
import sys
import tempfile
import types
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from direct_calls import direct_calls
from rule_grammar import ACTIONS, STATES, rule_source

import tabgym
from tabgym.agents import Control
from tabgym.errors import NotCompilableError
from tabgym.training.history import History

STEPS = 300


@dataclass
class Run:
    facts: dict
    error: Exception | None
    history: History | None


@dataclass
class Verdict:
    python: Run
    compiled: Run
    direct: Run

    @property
    def refusal(self):
        error = self.compiled.error
        is_refusal = type(error) is NotCompilableError
        return str(error) if is_refusal else None

    @property
    def differences(self):
        found = [f"by direct calls, {line}" for line in differences(self.python, self.direct)]
        return found if self.refusal else differences(self.python, self.compiled) + found


def small_world():
    rng = np.random.default_rng(0)
    rewards = (-1.0, 0.0, 0.0, 1.0, 0.3, -2.7)

    def outcome(chance):
        return chance, int(rng.integers(STATES)), float(rng.choice(rewards)), rng.random() < 0.1

    table = [
        [[outcome(chance) for chance in (0.5, 0.3, 0.2)] for _ in range(ACTIONS)]
        for _ in range(STATES)
    ]
    return tabgym.MDP.from_dict(table, start=np.full(STATES, 1 / STATES)).to_env(20)


def run(cls, env, engine, steps=STEPS, seed=0, **options):
    """Train a new agent, and record all that a user could see afterwards, even after an error."""
    agent = cls(env.observation_space, env.action_space, seed=seed)
    error = history = None
    with warnings.catch_warnings(action="ignore"):
        try:
            history = tabgym.train(
                agent, env, steps=steps, seed=seed, engine=engine, progress=False, **options
            )
        except Exception as raised:
            error = raised
    facts = {"error": error and f"{type(error).__name__}: {error}"} | facts_of(agent)
    facts["env.np_random"] = env.unwrapped.np_random.bit_generator.state
    if history:
        for name in ("returns", "lengths", "terminated", "cut_off", "steps"):
            facts[f"history.{name}"] = getattr(history, name)
    return Run(facts, error, history)


def facts_of(agent):
    inherited = vars(Control(agent.observation_space, agent.action_space))
    facts = {}
    for part in agent.parts():
        for name, value in vars(part).items():
            key = f"{type(part).__name__}.{name}"
            if isinstance(value, np.ndarray):
                facts[key] = value
            elif isinstance(value, np.random.Generator):
                facts[key] = repr(value.bit_generator.state)
            elif value is None or np.isscalar(value):
                # A repr tells -0.0 from 0.0, and takes all NaNs for one.
                facts[key] = repr(value.item() if isinstance(value, np.generic) else value)
                if part is agent and name not in inherited:
                    facts[f"type of {key}"] = f"{type(value).__module__}.{type(value).__name__}"
    return facts


def differences(python, compiled):
    found = []
    for key in python.facts | compiled.facts:
        expected, got = python.facts.get(key, "missing"), compiled.facts.get(key, "missing")
        if isinstance(expected, np.ndarray) and isinstance(got, np.ndarray):
            found += array_differences(key, expected, got)
        elif type(expected) is not type(got) or expected != got:
            found.append(f"{key}: {brief(expected)} in Python, {brief(got)} compiled")
    return found


def brief(value):
    return "an array" if isinstance(value, np.ndarray) else value


def array_differences(key, expected, got):
    if (expected.dtype, expected.shape) != (got.dtype, got.shape):
        return [
            f"{key}: {expected.dtype}{expected.shape} in Python, {got.dtype}{got.shape} compiled"
        ]
    unequal = expected != got
    if expected.dtype.kind == "f":
        unequal |= np.signbit(expected) != np.signbit(got)
        unequal &= ~(np.isnan(expected) & np.isnan(got))
    if not unequal.any():
        return []
    at = tuple(np.argwhere(unequal)[0].tolist())
    return [
        f"{key}{list(at)}: {expected[at]} in Python, {got[at]} compiled "
        f"(the first of {unequal.sum()})"
    ]


def judge(seed):
    """Run the rule of this seed in Python, compiled, and by direct calls."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"rule_{seed}.py")
        path.write_text(rule_source(seed), encoding="utf-8")
        cls = load_rule(path)
        try:
            with direct_calls(False):
                runs = [run(cls, small_world(), e, seed=seed) for e in ("python", "compiled")]
            with direct_calls(True):
                return Verdict(*runs, run(cls, small_world(), "python", seed=seed))
        finally:
            del sys.modules[path.stem]


def load_rule(path):
    module = sys.modules[path.stem] = types.ModuleType(path.stem)
    module.__file__ = str(path)
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        exec(compile(path.read_text(encoding="utf-8"), path, "exec"), vars(module))
    return module.Rule


def without_places(reason):
    """So that one cause counts as one, wherever it occurs."""
    reason = reason.removeprefix("the compiled engine cannot run: ")
    return re.sub(r"(?<![a-z\d])\d+", "N", re.sub(r"[^\s(]*rule_\d+\.py", "rule.py", reason))


def print_summary(counts, refusals, hand_backs):
    def share(part, whole):
        return f"{counts[part]:,} of {counts[whole]:,} ({counts[part] / (counts[whole] or 1):.1%})"

    print(f"rules: {counts['rules']:,}, of which {counts['differed']:,} differed")
    print(f"compiled: {share('compiled', 'rules')}")
    print(f"Python raised: {share('raised', 'rules')}")
    print(f"why_python is None, of those that compiled and finished: {share('stayed', 'finished')}")
    for title, reasons in (("refusals", refusals), ("values of why_python", hand_backs)):
        if reasons:
            print(f"commonest {title}:")
        for reason, count in reasons.most_common(15):
            print(f"{count:6} {reason}")


def fuzz(seeds, verbose=False):
    """Return how many rules differed."""
    counts, refusals, hand_backs = Counter(), Counter(), Counter()
    for seed in seeds:
        if verbose:
            print(f"seed {seed}", file=sys.stderr, flush=True)
        verdict = judge(seed)
        counts.update(rules=1, compiled=int(not verdict.refusal))
        counts["raised"] += verdict.python.error is not None
        if verdict.refusal:
            refusals[without_places(verdict.refusal)] += 1
        if history := verdict.compiled.history:
            counts.update(finished=1, stayed=int(history.why_python is None))
            if history.why_python:
                hand_backs[without_places(history.why_python)] += 1
        if found := verdict.differences:
            counts["differed"] += 1
            print(f"=== seed {seed} differs", rule_source(seed), *found, "", sep="\n", flush=True)
    print_summary(counts, refusals, hand_backs)
    return counts["differed"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=200, metavar="N", help="how many to run")
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="the first seed")
    parser.add_argument("--show", type=int, metavar="SEED", help="only print this rule")
    parser.add_argument("--verbose", action="store_true", help="name each seed, to trace a crash")
    arguments = parser.parse_args()
    if arguments.show is not None:
        print(rule_source(arguments.show), end="")
    elif fuzz(range(arguments.first, arguments.first + arguments.rules), arguments.verbose):
        sys.exit(1)


if __name__ == "__main__":
    main()
