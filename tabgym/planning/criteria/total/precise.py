"""Policy iteration in fractions, for a component on which floating point can prove nothing."""

from collections import defaultdict
from fractions import Fraction

from tabgym.mdp import MDP
from tabgym.planning.criteria.total.quotient import STOP, Quotient
from tabgym.support.aliases import Floats, Ints

# So many products of short fractions take a few seconds.
BUDGET = 400_000
# The keys in a row for its reward and its chance of leaving. The others are nodes.
_PAID, _LEAVING = -1, -2
Row = dict[int, Fraction]


class TooMuchWorkError(Exception):
    """The fractions have outgrown the budget."""


class EndlessGainError(Exception):
    """Strict improvement has closed a loop, which therefore gains. `policy` now follows it."""


def solve_precisely(mdp: MDP, quotient: Quotient, nodes: range, v: Floats, policy: Ints) -> None:
    """Make `v` and the proper `policy` optimal on `nodes`, given `v` on the nodes before them."""
    choices = range(quotient.choices[nodes.start], quotient.choices[nodes.stop])
    budget = _spend(BUDGET, Fraction(1), len(nodes) * len(choices) // 2)
    rows = {choice: _row(mdp, quotient, choice, nodes, v) for choice in choices}
    stable = False
    while not stable:
        values, budget = _evaluate({node: rows[int(policy[node])] for node in nodes}, budget)
        stable = True
        for node in [*nodes, *reversed(nodes)]:
            for choice in range(quotient.choices[node], quotient.choices[node + 1]):
                worth = _worth(rows[choice], values)
                budget = _spend(budget, worth, len(rows[choice]))
                if worth > values[node]:
                    policy[node], values[node], stable = choice, worth, False
    for node in nodes:
        v[node] = values[node]


def _row(mdp: MDP, quotient: Quotient, choice: int, nodes: range, v: Floats) -> Row:
    """A choice, read from the model itself because the quotient's numbers are rounded."""
    pair = quotient.pair[choice]
    if pair == STOP:
        return {_PAID: Fraction(0), _LEAVING: Fraction(1)}
    row: Row = defaultdict(Fraction)
    outcomes = (column[mdp.first[pair] : mdp.first[pair + 1]] for column in mdp.outcomes[1:])
    for probability, next_state, reward, terminated in zip(*outcomes, strict=True):
        chance, node = Fraction(probability), int(quotient.node_of[next_state])
        inside = not terminated and node in nodes
        row[node if inside else _LEAVING] += chance
        row[_PAID] += chance * (Fraction(reward) + Fraction(0 if inside or terminated else v[node]))
    return _without(row, int(quotient.node_of[pair // mdp.n_actions]))


def _without(row: Row, node: int) -> Row:
    """The row of `node`, repeated until it leads elsewhere."""
    moving = sum(chance for key, chance in row.items() if key not in (node, _PAID))
    if not moving:
        raise EndlessGainError
    return {key: value / moving for key, value in row.items() if key != node}


def _evaluate(rows: dict[int, Row], budget: float) -> tuple[Row, float]:
    """The values of one row for each node, and the budget that is left."""
    solved: dict[int, Row] = {}
    for node, given in rows.items():
        row = defaultdict(Fraction, given)
        while (earlier := min((key for key in row if key in solved), default=None)) is not None:
            chance = row.pop(earlier)
            for key, value in solved[earlier].items():
                row[key] += chance * value
                budget = _spend(budget, row[key], 1)
        solved[node] = _without(row, node)
    values: Row = {}
    for node in reversed(solved):
        values[node] = _worth(solved[node], values)
        budget = _spend(budget, values[node], len(solved[node]))
    return values, budget


def _worth(row: Row, values: Row) -> Fraction:
    return sum((chance * values[key] for key, chance in row.items() if key >= 0), row[_PAID])


def _spend(budget: float, number: Fraction, products: int) -> float:
    """The budget left after so many products, whose cost grows with the length of `number`."""
    budget -= products * (1 + (number.denominator.bit_length() / 2500) ** 2)
    if budget < 0:
        raise TooMuchWorkError
    return budget
