"""A model from a table with a row for each transition."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tabgym.mdp.model import Model, Outcomes, require_size
from tabgym.mdp.sheets import (
    Columns,
    Layout,
    Sheet,
    open_sheet,
    read_flags,
    read_labels,
    read_numbers,
)
from tabgym.support import checks
from tabgym.support.arrays import Floats, Ints

TABLE = Layout(
    "table",
    required=("state", "action", "next_state", "probability", "reward"),
    optional=("terminated", "done"),
    hint=". For a log of steps, use `tabgym recommend` or tabgym.estimate_mdp",
)
# Probabilities that were rounded to two places may miss a sum of 1 by this much.
MOST_ROUNDING = 0.0101


def from_table(table: Any, start: Any, columns: Columns) -> Model:
    """Read a table of transitions. See `MDP.from_table`."""
    sheet = open_sheet(table, TABLE, columns)
    probability, reward = read_numbers(sheet, "probability"), read_numbers(sheet, "reward")
    sheet.refuse((probability < 0) | (probability > 1 + 1e-9), "probability", "not from 0 to 1")
    ends = read_flags(sheet, "terminated" if "terminated" in sheet else "done")
    (action,), action_labels = read_labels(sheet, ["action"])
    (state, following), state_labels = read_labels(sheet, ["state", "next_state"])
    sheet.refuse((following < 0) & ~ends, "next_state", "so name one: a state with no rows ends")
    n_states, n_actions = require_size(len(state_labels), len(action_labels))

    has_rows = np.bincount(state, minlength=n_states) > 0
    following = np.where(following < 0, state, following)
    pair = state * n_actions + action
    probability = _summing_to_one(sheet, pair, probability)
    outcomes = Outcomes(pair, probability, following, reward, ends | ~has_rows[following])
    weights = _start_weights(state_labels[int(state[0])] if start is None else start, state_labels)
    if (idle := (weights > 0) & ~has_rows).any():
        raise ValueError(f"start: {state_labels[idle.argmax()]!r} has no rows, so it is terminal")
    model = Model(n_states, n_actions, outcomes.select(pair.argsort(kind="stable")), weights)
    model.state_labels, model.action_labels = state_labels, action_labels
    return model


def _summing_to_one(sheet: Sheet, pair: Ints, probability: Floats) -> Floats:
    """Scale away a shortfall or an excess that rounding explains, and refuse any other."""
    sums, counts = np.bincount(pair, probability)[pair], np.bincount(pair)[pair]
    allowed = np.full(len(pair), 1e-6)
    # Each number may be off by half a unit in the last place that its pair uses.
    for places in range(7, 1, -1):
        is_finer = np.abs(probability - probability.round(places)) > 1e-12
        fits = np.bincount(pair, is_finer)[pair] == 0
        allowed[fits] = np.clip(counts[fits] * 0.5 * 10.0**-places, 1e-6, MOST_ROUNDING)
    if (wrong := np.abs(sums - 1) >= allowed).any():
        state, action = (sheet.frame[role].iloc[wrong.argmax()] for role in ("state", "action"))
        raise sheet.error(
            wrong.argmax(),
            f"the probabilities of state {state}, action {action} sum to "
            f"{sums[wrong.argmax()]:.10g}, not 1: look for a missing, repeated or mistyped row",
        )
    return np.asarray(probability / np.where(np.abs(sums - 1) > 1e-13, sums, 1))


def _start_weights(start: Any, labels: Sequence[Any]) -> Floats:
    # The command line cannot tell the label "7" from the number.
    position = {str(label): i for i, label in enumerate(labels)}
    position |= {label: i for i, label in enumerate(labels)}
    if isinstance(start, (list, np.ndarray)):
        return np.array(start, float)
    weights = np.zeros(len(labels))
    for label, chance in (start if isinstance(start, Mapping) else {start: 1}).items():
        if (index := position.get(label, position.get(str(label)))) is None:
            raise ValueError(f"start: {label!r} is not a state of the table, as {labels[0]!r} is")
        weights[index] = checks.number("a probability of start", chance, 0, 1)
    return weights
