"""A model from a table with a row for each transition."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabgym.mdp.model import Model, Outcomes, require_size
from tabgym.mdp.probabilities import misses_one, start_distribution
from tabgym.mdp.sheets import (
    Columns,
    Layout,
    Sheet,
    open_sheet,
    read_flags,
    read_labels,
    read_numbers,
)
from tabgym.support.arrays import Floats, Ints

TABLE = Layout(
    "table",
    required=("state", "action", "next_state", "probability", "reward"),
    optional=("terminated", "done"),
    hint=". For a log of steps, use `tabgym recommend` or tabgym.estimate_mdp",
)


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
    _require_sums_of_one(sheet, pair, probability)
    outcomes = Outcomes(pair, probability, following, reward, ends | ~has_rows[following])
    weights = _start_weights(state_labels[int(state[0])] if start is None else start, state_labels)
    if (idle := (weights > 0) & ~has_rows).any():
        raise ValueError(
            f"start: {state_labels[int(idle.argmax())]!r} has no rows, so it is terminal"
        )
    model = Model(n_states, n_actions, outcomes.select(pair.argsort(kind="stable")), weights)
    model.state_labels, model.action_labels = state_labels, action_labels
    return model


def _require_sums_of_one(sheet: Sheet, pair: Ints, probability: Floats) -> None:
    sums = np.bincount(pair, probability)
    if (wrong := misses_one(pair, probability, sums)[pair]).any():
        row = wrong.argmax()
        state, action = (sheet.frame[role].iloc[row] for role in ("state", "action"))
        raise sheet.error(
            row,
            f"the probabilities of state {state}, action {action} sum to "
            f"{sums[pair[row]]:.10g}, not 1: look for a missing, repeated or mistyped row",
        )


def _start_weights(start: Any, labels: Sequence[Any]) -> Floats:
    # The command line cannot tell the label "7" from the number.
    position = {key: i for i, label in enumerate(labels) for key in (str(label), label)}

    def index(label: Any) -> int:
        if (found := position.get(label, position.get(str(label)))) is None:
            raise ValueError(f"{label!r} is not a state of the table, as {labels[0]!r} is")
        return found

    return start_distribution(start, len(labels), index)
