"""Refuse state that outlives an episode."""

import math
from collections.abc import Sequence
from typing import NoReturn

from tabgym.derivation.chance.tree import Tree
from tabgym.derivation.search.crew import Crew
from tabgym.derivation.search.stepping import Result, Stepper
from tabgym.derivation.state.freezing import Frozen
from tabgym.derivation.state.namespaces import Slot
from tabgym.derivation.state.roles import advice_to_declare
from tabgym.errors import NoModelError


class FreshStarts:
    """Compares `reset` from other states with `reset` from the one that the environment was in.

    Attributes:
        tree: That of the first `reset`.
    """

    def __init__(self, stepper: Stepper, slots: list[Slot], origin: Frozen) -> None:
        self._stepper, self._slots, self.tree = stepper, slots, stepper.reset(origin)
        self._starts, self._first = _chances(self.tree), self.tree.leaves[0].result

    def require_of_all(self, states: list[Frozen], crew: Crew) -> None:
        """Follow one way of `reset` from every state, and every way from some."""
        self.require_of_some(states)
        for _ in crew.do(self._follow_one_way, states):
            pass

    def require_of_some(self, states: list[Frozen]) -> None:
        """Follow every way from each value of each slot, for a small share of the search's time."""
        if len(self._starts) == 1 and len(states) > 1000:
            states = states[-1:]
        examples = [{state[i]: state for state in states} for i in range(len(self._slots))]
        chosen = [state for values in sorted(examples, key=len) for state in values.values()]
        most = max(2, (self._stepper.runs // 50 + 200) // len(self._starts))
        for state in list(dict.fromkeys([states[-1], *chosen]))[:most]:
            self._follow_every_way(state)

    def _follow_one_way(self, states: Sequence[Frozen]) -> None:
        for state in states:
            if self._stepper.reset(state, 1).leaves[0].result != self._first:
                self._follow_every_way(state)

    def _follow_every_way(self, state: Frozen) -> None:
        starts = _chances(self._stepper.reset(state))
        if starts.keys() != self._starts.keys() or not all(
            math.isclose(starts[result], self._starts[result]) for result in starts
        ):
            self._refuse(starts)

    def _refuse(self, starts: dict[Result, float]) -> NoReturn:
        found, usual = (
            [self._stepper.nodes[x[0]][0] for x in each] for each in (starts, self._starts)
        )
        kept = [
            slot.field
            for i, slot in enumerate(self._slots)
            if {state[i] for state in found} != {state[i] for state in usual}
        ][:4]
        raise NoModelError(
            "how an episode starts depends on earlier ones: after reset, "
            f"{' and '.join(map(str, kept)) or 'the observation'} can differ; "
            f"have reset set everything that step changes{advice_to_declare(kept) if kept else ''}"
        )


def _chances(tree: Tree) -> dict[Result, float]:
    """The probability of each different result."""
    chances: dict[Result, float] = {}
    for leaf in tree.leaves:
        chances[leaf.result] = chances.get(leaf.result, 0.0) + leaf.probability
    return chances
