"""Join the batches of one search, whichever process made them, into one numbering."""

from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from tabgym.derivation.chance.replay import Shape
from tabgym.derivation.search.expanding import Batch
from tabgym.derivation.search.graph import Mask, Nodes, Outcomes, Spans, numbered, ranges
from tabgym.derivation.state.freezing import Frozen


class Ledger:
    """All that has been found.

    Attributes:
        nodes: The numbers of each one's state and observation, and its mask.
        latest: For each pair, the step until which its last span holds, and the nodes in which that
            span lets an episode go on, with -1 for each ending.
        live: The nodes in which any span does so, and -1.
        values: About how many values the states and observations hold.
    """

    def __init__(self) -> None:
        self.states: list[Frozen] = []
        self.observations: list[Any] = []
        self.nodes: list[tuple[int, int, Mask]] = []
        self.shapes: list[Shape] = []
        self.latest: dict[int, tuple[int, list[int]]] = {}
        self.live = {-1}
        self.transitions = self.values = 0
        self._numbers: tuple[dict[Any, int], ...] = ({}, {}, {}, {})
        # For each stepper, our numbers for its nodes and for its shapes.
        self._translations: dict[Any, tuple[dict[int, int], dict[int, int]]] = {None: ({}, {})}
        self._passes_limit = False
        self._pairs: list[int] = []
        self._untils: list[int] = []
        self._span_shapes: list[int] = []
        self._results: list[Any] = []

    def enter(self, pairs: Sequence[int], batch: Batch, maker: Any) -> None:
        """Add the spans of some pairs, which this process or a fork has made."""
        nodes, shapes = self._translation(maker)
        for number, node in batch.new_nodes.items():
            nodes[number] = self._number_of(*node)
        for number, shape in batch.new_shapes.items():
            shapes[number] = numbered(shape, self._numbers[3], self.shapes, shape)
        results = batch.results
        reached = list(map(nodes.__getitem__, results[:, 0].astype(np.int64).tolist()))
        results[:, 0] = reached
        ends = results[:, 3] if self._passes_limit else results[:, 3] + results[:, 4]
        for place in np.flatnonzero(ends).tolist():
            reached[place] = -1
        self.live.update(reached)
        ours = [shapes[number] for number in batch.shapes]
        edges = accumulate((len(self.shapes[number].probabilities) for number in ours), initial=0)
        for pair, until, (first, stop) in zip(pairs, batch.untils, pairwise(edges), strict=True):
            self.latest[pair] = until, reached[first:stop]
        self._pairs += pairs
        self._untils += batch.untils
        self._span_shapes += ours
        self._results.append(results)
        self.transitions += len(results)

    def pass_limit(self) -> None:
        """Let truncated episodes go on from now, so that every pair must be tried again."""
        self._passes_limit = True
        self.latest.clear()

    def columns(self, roots: Sequence[int]) -> tuple[Nodes, Outcomes, Spans]:
        """It all as arrays, given the root of each shape."""
        state, observation, masks = zip(*self.nodes, strict=True)
        shapes = np.array(self._span_shapes)
        sizes = np.array([len(shape.probabilities) for shape in self.shapes])
        chances = np.concatenate([shape.probabilities for shape in self.shapes])
        size = sizes[shapes]
        node, reward, sd, terminated, truncated = np.concatenate(self._results).T
        outcomes = Outcomes(
            chances[ranges((sizes.cumsum() - sizes)[shapes], size)],
            *(node.astype(np.int64), reward.copy(), sd.copy(), terminated > 0, truncated > 0),
        )
        columns = self._pairs, self._untils, size.cumsum() - size, size, np.array(roots)[shapes]
        order = np.argsort(self._pairs, kind="stable")
        spans = Spans(*(np.array(column, np.int64)[order] for column in columns))
        return Nodes(np.array(state), np.array(observation), list(masks)), outcomes, spans

    def _translation(self, maker: Any) -> tuple[dict[int, int], dict[int, int]]:
        if maker not in self._translations:
            # A fork knows the numbers that this process had, and says which it has given since.
            self._translations[maker] = tuple(map(dict, self._translations[None]))  # type: ignore[assignment]
        return self._translations[maker]

    def _number_of(
        self, state: Frozen, key: Hashable, observation: Any, mask: Mask, size: int
    ) -> int:
        states, observations, nodes, _ = self._numbers
        known = len(self.states)
        node = (
            numbered(state, states, self.states, state),
            numbered(key, observations, self.observations, observation),
            mask,
        )
        self.values += size * (len(self.states) - known)
        return numbered(node, nodes, self.nodes, node)
