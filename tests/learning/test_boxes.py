"""Every agent agrees with a transcription of its box, after each of many episodes."""

import pkgutil
from importlib import import_module
from operator import attrgetter

import boxes
import numpy as np
import pytest
from boxes import control, planning, prediction
from boxes.recording import ACTIONS, STATES, record
from gymnasium.spaces import Discrete
from helpers import DISCOUNTED

from tabgym.agents import AGENTS
from tabgym.agents.storage.saving import registry_name

POLICY = np.array([[2, 1, 1], [1, 0, 3], [1, 1, 2], [0, 2, 2], [1, 2, 1]]) / 4
BEHAVIOR = np.array([[1, 2, 2], [2, 2, 1], [3, 1, 1], [1, 1, 3], [2, 1, 2]]) / 5
FEATURES = np.array([[1, 0, 0], [0.5, 0.5, 0], [0, 1, -0.5], [0, 0, 0], [0.2, 0, 1]])
LINEAR = {"alpha": 0.3, "features": FEATURES}
TRACES = ("accumulating", "replacing", "true-online")
STEP_SIZES = [{}, {"alpha": 0.5}]
N_STEPS = [{}, {"n": 1}, {"n": 2, "alpha": 0.5}, {"n": 30, "alpha": 0.5}]
MODELS = ("latest", "counts")

OPTIONS = {
    "q-learning": [*STEP_SIZES, {"ucb": 1.0}],
    "sarsa": STEP_SIZES,
    "expected-sarsa": [*STEP_SIZES, {"temperature": 0.5}],
    "double-q-learning": STEP_SIZES,
    "n-step-sarsa": N_STEPS,
    "tree-backup": N_STEPS,
    "n-step-q-sigma": [*N_STEPS, {"sigma": 0.0}, {"sigma": 1.0, "temperature": 0.5}],
    "sarsa-lambda": [{"alpha": 0.3}, *({"alpha": 0.3, "lam": 0.6, "trace": t} for t in TRACES)],
    "watkins-q-lambda": [{"alpha": 0.3}, {"alpha": 0.3, "lam": 0.6, "trace": "accumulating"}],
    "monte-carlo-control": [
        *STEP_SIZES,
        {"first_visit": False},
        {"first_visit": False, "alpha": 0.5},
        {"exploring_starts": True},
        {"temperature": 0.5},
    ],
    "off-policy-monte-carlo-control": [{}, {"temperature": 0.5}],
    "dyna-q": [{}, {"model": "latest"}, {"model": "latest", "planning_steps": 2, "alpha": 0.5}],
    "dyna-q-plus": [
        {"planning_steps": 3},
        {"planning_steps": 3, "model": "latest"},
        {"planning_steps": 2, "model": "latest", "kappa": 0.1, "alpha": 0.5},
    ],
    # A small α keeps priorities from tying, since the book leaves the order of ties open.
    "prioritized-sweeping": [
        {"alpha": 0.1, "model": model} | more
        for model in MODELS
        for more in ({}, {"theta": 0.2, "planning_steps": 3})
    ],
    "replay-q-learning": [
        {},
        {"replays": 2, "capacity": 7, "alpha": 0.5},
        {"replays": 2, "capacity": 21, "priority": 0.6},
    ],
    "monte-carlo-prediction": [
        {"first_visit": first_visit} | more
        for first_visit in (True, False)
        for more in ({}, {"behavior": BEHAVIOR}, {"behavior": BEHAVIOR, "sampling": "ordinary"})
    ],
    "td0": STEP_SIZES,
    "td0-q-prediction": [*STEP_SIZES, {"behavior": BEHAVIOR}],
    "monte-carlo-q-prediction": [{}, {"first_visit": False}, {"exploring_starts": True}],
    "n-step-td": N_STEPS,
    "lambda-return": [{}, {"lam": 0.0}, {"lam": 1.0, "alpha": 0.5}],
    "td-lambda": [{"alpha": 0.3}, *({"alpha": 0.3, "lam": 0.6, "trace": t} for t in TRACES)],
    "linear-td": [{"alpha": 0.3}, LINEAR, LINEAR | {"behavior": BEHAVIOR}],
    "gradient-monte-carlo": [LINEAR],
    "linear-sarsa": [LINEAR, LINEAR | {"lam": 0.0}, LINEAR | {"trace": "accumulating"}],
    "linear-q-learning": [LINEAR | {"trace": "accumulating", "lam": lam} for lam in (0.0, 0.8)],
}
TABLES = {"dyna-q-plus": ("q", "q_plus"), "linear-td": ("w",)}
TABLES |= dict.fromkeys(["td0-q-prediction", "monte-carlo-q-prediction"], ("q",))
TABLES |= dict.fromkeys(("gradient-monte-carlo", "linear-sarsa", "linear-q-learning"), ("w",))


def cases():
    for name, settings in OPTIONS.items():
        for options in settings:
            label = "-".join([name, *(k if np.ndim(v) else f"{k}={v}" for k, v in options.items())])
            yield pytest.param(name, options, id=label)


@pytest.mark.parametrize(("seed", "gamma", "initial_value"), [(0, 0.9, 0.0), (1, 0.5, 2.0)])
@pytest.mark.parametrize(("name", "options"), list(cases()))
def test_an_agent_agrees_with_its_box(name, options, seed, gamma, initial_value):
    function = name.replace("-", "_")
    [box] = [vars(m)[function] for m in (control, planning, prediction) if function in vars(m)]
    predicts = function in vars(prediction)
    if predicts:
        options = {"policy": POLICY} | options
    elif not options.keys() & {"temperature", "ucb", "exploring_starts"}:
        options = {"epsilon": 0.3} | options
    spaces = Discrete(STATES), Discrete(ACTIONS)
    agent = AGENTS[name](*spaces, gamma=gamma, initial_value=initial_value, seed=seed, **options)
    read = attrgetter(*TABLES.get(name, ("v" if predicts else "q",)))
    episodes, tables = record(agent, seed, read, whole_rewards=name != "prioritized-sweeping")

    start = np.full(STATES if predicts else (STATES, ACTIONS), initial_value)
    expected = [np.array(table) for table in box(episodes, start, gamma, **options)]
    np.testing.assert_allclose(tables, expected, rtol=1e-9, atol=1e-9)


def test_every_agent_has_a_box():
    """Those that are not in `OPTIONS` are compared with theirs in their family's tests."""
    modules = pkgutil.iter_modules(boxes.__path__, "boxes.")
    written = {name for module in modules for name in vars(import_module(module.name))}
    assert [name for name in AGENTS if name.replace("-", "_") not in written] == []
    assert OPTIONS.keys() >= {registry_name(cls) for cls in DISCOUNTED}
