"""A model from a table with a row for each transition."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tabgym.mdp.model import Model, Outcomes, require_size
from tabgym.mdp.probabilities import misses_one, start_distribution
from tabgym.readers.sheets.headings import Columns, SheetKind
from tabgym.readers.sheets.labels import read_labels
from tabgym.readers.sheets.sheet import Sheet
from tabgym.readers.sheets.sources import open_sheet
from tabgym.readers.sheets.values import read_flags, read_numbers, read_rewards
from tabgym.readers.typos import first_typo
from tabgym.spaces.listed import hashable
from tabgym.support.aliases import Bools, Floats, Ints
from tabgym.support.messages import Either, Keyword, Message

TABLE = SheetKind(
    "table",
    required=("state", "action", "next_state", "probability", "reward"),
    optional=("terminated", "done"),
    hint=Message(
        ". For a log of steps, use ",
        Either("tabgym.recommend or tabgym.estimate_mdp", "`tabgym recommend`"),
    ),
)
MOST_NAMED_ENDINGS = 5


def from_table(table: Any, start: Any, columns: Columns, terminal: Any) -> Model:
    """Read a table of transitions. See `MDP.from_table`."""
    sheet = open_sheet(table, TABLE, columns)
    probability, (reward, notes) = read_numbers(sheet, "probability"), read_rewards(sheet)
    sheet.refuse((probability < 0) | (probability > 1 + 1e-9), "probability", "not from 0 to 1")
    ends = read_flags(sheet, "terminated" if "terminated" in sheet else "done")
    (action,), action_labels = read_labels(sheet, ["action"])
    (state, following), state_labels = read_labels(sheet, ["state", "next_state"])
    problem = "but the step is not terminated: name a next state, which needs no rows if it ends"
    sheet.refuse((following < 0) & ~ends, sheet.keys("next_state")[0], problem)
    n_states, n_actions = require_size(len(state_labels), len(action_labels))

    has_rows = np.bincount(state, minlength=n_states) > 0
    following = np.where(following < 0, state, following)
    pair = state * n_actions + action
    _require_sums_of_one(sheet, pair, probability)
    outcomes = Outcomes(pair, probability, following, reward, ends | ~has_rows[following])
    find = _finder(state_labels)
    is_meant = has_rows | _listed_as_terminal(terminal, find, has_rows)
    is_unmarked = ~ends & ~is_meant[following] & (probability > 0)
    notes += _unmarked_endings(sheet, np.where(is_unmarked, following, -1), state_labels, has_rows)
    first = state_labels[int(state[0])] if start is None else start
    weights = start_distribution(first, n_states, find)
    if (idle := (weights > 0) & ~has_rows).any():
        raise ValueError(
            f"start: {state_labels[int(idle.argmax())]!r} has no rows, so it is terminal"
        )
    in_order = outcomes.select(pair.argsort(kind="stable"))
    model = Model(
        n_states,
        n_actions,
        in_order,
        weights,
        state_labels=state_labels,
        action_labels=action_labels,
    )
    model.assumptions = "\n".join(notes)
    return model


def _listed_as_terminal(terminal: Any, find: Callable[[Any], int], has_rows: Bools) -> Bools:
    """Flag the states that `terminal` names. It is one state or a list of them."""
    try:
        states = [find(terminal)]
    except (TypeError, ValueError):
        if isinstance(terminal, str) or not np.iterable(terminal):
            raise
        states = [find(label) for label in terminal]
    if has_rows[states].any():
        raise ValueError("terminal lists a state that has rows, but nothing follows an ending")
    return np.isin(np.arange(len(has_rows)), states)


def _unmarked_endings(
    sheet: Sheet, entered: Ints, labels: Sequence[Any], has_rows: Bools
) -> list[str]:
    """A note of the states that end an episode only for want of rows. A likely slip is refused.

    `entered` holds the state of that kind that each row leads to, or -1.
    """
    states = np.unique(entered[entered >= 0]).tolist()
    if not states:
        return []
    endings = [labels[state] for state in states]

    def refusal(ending: int, doubt: str, fix: str) -> ValueError:
        return sheet.error(
            np.argmax(entered == states[ending]),
            Message(
                f"the next_state {endings[ending]!r} has no rows, so it would end the "
                f"episode, but {doubt}: {fix}, or if the ending is meant, give ",
                Keyword("terminal", [endings[ending]], of="problem"),
            ),
        )

    if typo := first_typo(endings, [labels[state] for state in has_rows.nonzero()[0].tolist()]):
        raise refusal(typo[0], f"it is nearly {typo[1]!r}", "correct it")
    if "terminated" in sheet or "done" in sheet:
        raise refusal(0, "this row is not marked as an ending", "add its rows, mark this one")
    named = ", ".join(map(repr, endings[:MOST_NAMED_ENDINGS]))
    if (more := len(endings) - MOST_NAMED_ENDINGS) > 0:
        named += f" and {more:,} more"
    return [f"the episode ends at {named}, for which the table has no rows"]


def _require_sums_of_one(sheet: Sheet, pair: Ints, probability: Floats) -> None:
    sums = np.bincount(pair, probability)
    if (wrong := misses_one(pair, probability, sums)[pair]).any():
        row = wrong.argmax()
        state, action = (
            ", ".join(str(sheet.frame[key].iloc[row]) for key in sheet.keys(role))
            for role in ("state", "action")
        )
        raise sheet.error(
            row,
            f"the probabilities of state {state}, action {action} sum to "
            f"{sums[pair[row]]:.10g}, not 1: look for a missing, repeated or mistyped row",
        )


def _finder(labels: Sequence[Any]) -> Callable[[Any], int]:
    """A function that gives the index of a label."""
    # The command line cannot tell the label "7" from the number.
    position = {key: i for i, label in enumerate(labels) for key in (str(label), hashable(label))}

    def find(label: Any) -> int:
        key = hashable(label)
        if (found := position.get(key, position.get(str(key), position.get(str(label))))) is None:
            raise ValueError(f"{label!r} is not a state of the table, as {labels[0]!r} is")
        return found

    return find
