"""`recommend`, which takes a log through each step to advice."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tabgym.advice.advice import Advice
from tabgym.advice.choosing import cautious_payoff, improve
from tabgym.advice.evidence import Evidence
from tabgym.advice.uncertainty import estimate
from tabgym.advice.valuing import Valuation
from tabgym.readers.logs.log import Log, read_log
from tabgym.support import checks

MOST_STATES, MOST_PAIRS = 100_000, 2_000_000
MOST_GAMMA = 0.999999


def recommend(log: Any, gamma: float = 0.99, columns: Mapping[str, Any] | None = None) -> Advice:
    """Return a policy that departs from the logged one only where the evidence supports it.

    Args:
        log: A CSV path, a DataFrame or rows, each with a state, action, reward and next state.
            A cost may stand in for the reward.
        gamma: The discount, at most 0.999999.
        columns: Headings that are not the usual ones, as in `{"state": "condition"}`. A list
            of headings makes a tuple of a state, a next state or an action.

    Returns:
        The policy, with its estimated value, a 95% interval and the logged policy's value.
    """
    if (gamma := checks.number("gamma", gamma, 0, 1)) > MOST_GAMMA:
        raise ValueError(
            "a log cannot show that every episode ends, so its values need a discount: "
            f"use a gamma of at most {MOST_GAMMA}"
        )
    steps = read_log(log, columns)
    _require_size(steps)
    evidence = Evidence(steps, gamma)
    logged = Valuation(evidence, evidence.logged_policy)
    payoff = cautious_payoff(evidence, logged)
    policy, _ = improve(evidence, payoff, evidence.counts.argmax(axis=1))
    advised = Valuation(evidence, evidence.table_of(policy), logged.beyond)
    value, (low, high) = estimate(evidence, payoff, policy, advised)
    is_known, unit = evidence.visits > 0, evidence.unit
    return Advice(
        value=value * unit,
        interval=(low * unit, high * unit),
        logged_value=logged.value * unit,
        gamma=gamma,
        policy=np.where(is_known, policy, -1),
        v=np.where(is_known, advised.v * unit, np.nan),
        counts=evidence.counts,
        state_labels=steps.state_labels,
        action_labels=steps.action_labels,
        assumptions=steps.assumptions,
    )


def _require_size(log: Log) -> None:
    n_states, n_actions = len(log.state_labels), len(log.action_labels)
    if n_states > MOST_STATES or n_states * n_actions > MOST_PAIRS:
        raise ValueError(
            f"the log has {n_states:,} states and {n_actions:,} actions, past the limit of "
            f"{MOST_STATES:,} states and {MOST_PAIRS:,} pairs of the two: round measurements or "
            "group them into ranges, so that each state and action comes up many times"
        )
