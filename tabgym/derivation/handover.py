"""Move between a real environment and the follower of its model."""

from functools import cached_property
from typing import Any

import numpy as np

from tabgym.derivation.deriving import Derivation
from tabgym.derivation.dynamics import GraphDynamics
from tabgym.derivation.search.graph import Mask
from tabgym.derivation.search.results import copy_of
from tabgym.derivation.search.tabulating import shown_by_nodes
from tabgym.derivation.state.freezing import ANY, Freezer
from tabgym.derivation.state.heap import Heap
from tabgym.derivation.state.rig import real_streams
from tabgym.derivation.state.subject import Subject
from tabgym.derivation.state.thawing import Thawer
from tabgym.errors import NotCompilableError


class Handover:
    """Ties a derivation to one environment, which may not be the one that it was derived from."""

    def __init__(self, derivation: Derivation, subject: Subject) -> None:
        self._derivation, self._graph, self._subject = derivation, derivation.graph, subject
        self._streams: list[Any] = []
        shown = shown_by_nodes(self._graph, derivation.model.states)
        self.follower = GraphDynamics(self._graph, shown)
        states = map(derivation.states.__getitem__, self._graph.nodes.state.tolist())
        self._nodes = {key: n for n, key in enumerate(zip(states, shown.tolist(), strict=True))}

    def take_over(self, observation: Any, steps: int | None) -> GraphDynamics:
        """Put the follower where the environment is: so many steps into an episode, or in none."""
        follower = self.follower
        self._streams = real_streams(self._heap, self._subject.layers[-1])
        stream = min(self._graph.streams, default=0)
        if stream and len(self._streams) != self._derivation.n_streams:
            raise NotCompilableError("a seeded reset changes which generators the environment has")
        follower.rng = self._streams[stream]
        if not isinstance(follower.rng, np.random.Generator):
            follower.rng = follower.rng.np_random
        if steps is not None:
            state = Freezer(self._heap, self._derivation.roles, self._streams).freeze(ANY)
            key = state, self._derivation.model.states.encode(observation)
            if key not in self._nodes:
                raise NotCompilableError("the environment is in a state that its model lacks")
            follower.node, follower.steps, follower.is_over = self._nodes[key], steps, False
        return follower

    def hand_back(self) -> tuple[Any, Mask]:
        """Put the environment where the follower is, and return its observation and mask."""
        nodes, node = self._graph.nodes, self.follower.node
        thawer = Thawer(self._heap, self._derivation.roles, self._streams)
        thawer.thaw_for_real(self._derivation.states[nodes.state[node]], self.follower.steps)
        return copy_of(self._graph.observations[nodes.observation[node]]), nodes.mask[node]

    @cached_property
    def _heap(self) -> Heap:
        if (heap := self._derivation.heap_of(self._subject)) is None:
            raise NotCompilableError("the environment has changed since its model was derived")
        return heap
