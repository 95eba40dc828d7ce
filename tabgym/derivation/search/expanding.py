"""Try actions in a batch of states, and pack what happens so that it is quick to send and join."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from tabgym.derivation.chance.replay import Shape
from tabgym.derivation.chance.tree import Tree
from tabgym.derivation.search.stepping import Node, Result, Stepper
from tabgym.derivation.search.time_limit import TimeLimit
from tabgym.derivation.state.freezing import Frozen
from tabgym.derivation.state.stand_ins import FOREVER
from tabgym.errors import NoModelError
from tabgym.support.aliases import Floats

# A state, the actions to try in it, and the step of the episode.
Task = tuple[Frozen, Sequence[int], int]


class Batch(NamedTuple):
    """What some tasks led to. Nodes and shapes have the numbers of the stepper that found them.

    Attributes:
        shapes, untils: For each action tried, its shape and the step from which it may differ.
        results: A row for each of their outcomes.
        new_nodes, new_shapes: Those that no earlier batch of that stepper had, in order.
    """

    shapes: list[int]
    untils: list[int]
    results: Floats
    new_nodes: dict[int, Node]
    new_shapes: dict[int, Shape]


class Expander:
    """Makes batches.

    Attributes:
        time_limit: What is known of it, if the count of steps is taken to do no more than truncate.
    """

    def __init__(self, stepper: Stepper, is_timed: bool) -> None:
        self._stepper, self._is_timed, self.time_limit = stepper, is_timed, TimeLimit()
        self._sent_nodes: set[int] = set()
        self._sent_shapes: set[int] = set()

    def starts(self, tree: Tree) -> Batch:
        """The batch of `reset`."""
        shape, results = self._stepper.read(tree)
        return self._packed([shape], [FOREVER], results)

    def expand(self, tasks: Sequence[Task]) -> Batch:
        """The batch of some tasks."""
        shapes, untils, found = [], [], []
        stepper, limit = self._stepper, self.time_limit
        for state, actions, step in tasks:
            for action in actions:
                shape, results, until = stepper.step(state, action, step)
                if not self._is_timed and (until != FOREVER or limit.found != {None}):
                    limit.note(shape, results, until, partial(stepper.step, state, action))
                    until = FOREVER
                shapes.append(shape)
                untils.append(until)
                found += results
        return self._packed(shapes, untils, found)

    def _packed(self, shapes: list[int], untils: list[int], found: list[Result]) -> Batch:
        results = np.fromiter(chain.from_iterable(found), float, 5 * len(found)).reshape(-1, 5)
        if not np.isfinite(results).all():
            odd = results[~np.isfinite(results)][0]
            raise NoModelError(
                f"step returns a reward whose mean or spread is {odd}, which is not finite"
            )
        stepper = self._stepper
        nodes = dict.fromkeys([result[0] for result in found])
        new_nodes = {n: stepper.nodes[n] for n in nodes if n not in self._sent_nodes}
        new_shapes = {n: stepper.shapes[n] for n in shapes if n not in self._sent_shapes}
        self._sent_nodes.update(new_nodes)
        self._sent_shapes.update(new_shapes)
        return Batch(shapes, untils, results, new_nodes, new_shapes)
