"""Refuse state that outlives an episode."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import NoReturn

from tabgym.derivation.chance.tree import Tree
from tabgym.derivation.search.crew import Crew
from tabgym.derivation.search.stepping import Result, Stepper
from tabgym.derivation.state.freezing import NOTHING, Frozen
from tabgym.derivation.state.namespaces import Field, Guard, Slot
from tabgym.derivation.state.roles import STATE, Roles, advice_to_declare, can_guard
from tabgym.errors import NoModelError


class _Read(BaseException):
    """`reset` has read a field that it had not set."""


class FreshStarts:
    """Compares `reset` from other states with `reset` from the one that the environment was in.

    Most fields are set before they are read, so only states that differ in the others are tried.

    Attributes:
        tree: That of the first `reset`.
    """

    def __init__(self, stepper: Stepper, slots: list[Slot], roles: Roles, origin: Frozen) -> None:
        self._stepper, self._slots = stepper, slots
        fresh = {x.field for x in slots if roles.of[x.field] is STATE and can_guard(x.field)}
        for most_leaves in (1, math.inf):
            while kept := self._kept(origin, fresh, most_leaves):
                fresh -= kept
        self._starts = _chances(self.tree)
        self._others = [i for i, slot in enumerate(slots) if slot.field not in fresh]
        self._tried = {tuple([origin[i] for i in self._others])}

    def require_of(self, states: list[Frozen], crew: Crew) -> None:
        """Follow one way of `reset` from all these states, and every way from some."""
        examples = {tuple([state[i] for i in self._others]): state for state in states}
        new = [state for key, state in examples.items() if key not in self._tried]
        self._tried.update(examples)
        # Each value of each slot, for a small share of the search's time.
        values = [{state[i]: state for state in new} for i in self._others]
        chosen = dict.fromkeys(state for each in sorted(values, key=len) for state in each.values())
        for state in list(chosen)[
            : max(2, (self._stepper.runs // 50 + 200) // len(self.tree.leaves))
        ]:
            self._follow_every_way(state)
        for _ in crew.do(self._follow_one_way, new):
            pass

    def _kept(self, origin: Frozen, fields: set[Field], most_leaves: float) -> set[Field]:
        """Explore `reset` without some fields, and return any that it reads or does not set."""
        read: set[Field] = set()

        def note(field: Field) -> NoReturn:
            read.add(field)
            raise _Read

        places = [i for i, slot in enumerate(self._slots) if slot.field in fields]
        with ExitStack() as stack, suppress(_Read):
            for field in fields:
                setattr(field.kind, field.name, Guard(partial(note, field)))
                stack.callback(delattr, field.kind, field.name)
            self.tree = self._stepper.reset(origin, most_leaves, [self._slots[i] for i in places])
            states = [self._stepper.nodes[leaf.result[0]][0] for leaf in self.tree.leaves]
            read |= {self._slots[i].field for i in places for x in states if x[i] == (NOTHING,)}
        return read

    def _follow_one_way(self, states: Sequence[Frozen]) -> None:
        for state in states:
            if self._stepper.reset_along(state, self.tree.scripts[0]) != [
                self.tree.leaves[0].result
            ]:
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
