"""Step through the graph of a search as the environment would, for the compiled engine."""

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.derivation.search.graph import Graph
from tabgym.derivation.state.stand_ins import FOREVER
from tabgym.support.aliases import Ints


@unchecked
class GraphDynamics(Compilable):
    """The `Dynamics` of a derived model, which makes the environment's own draws.

    Args:
        graph: What the search found.
        shown: The index of each node's observation, or -1 for a last one that has none.

    Attributes:
        node, steps: Where it is in the graph, and how long the episode has lasted.
        rows: The agent's row for each index, or -1 if a growing table has none yet.
        grows: Whether the agent's table grows, and so gives no row to an ending.
        newcomers: The indices that have since been given rows, from row `first_new` up to `n_rows`.
    """

    fixed = ("n_actions",)

    def __init__(self, graph: Graph, shown: Ints) -> None:
        assert graph.replay is not None
        spans, outcomes = graph.spans, graph.outcomes
        self.n_actions, self.replay, self.start = graph.n_actions, graph.replay, int(spans.root[0])
        self.limit = graph.time_limit or FOREVER
        self.pair_of, self.shown = graph.nodes.state * graph.n_actions, shown
        self.has_masks, self.masks = any(graph.nodes.mask), graph.masks()

        self.first_span = np.searchsorted(
            spans.pair, np.arange(self.pair_of.max() + graph.n_actions + 1)
        )
        self.until, self.first, self.root = spans.until, spans.first, spans.root
        self.next_node, self.reward = outcomes.node, outcomes.reward
        self.terminated, self.truncated = outcomes.terminated, outcomes.truncated

        self.rows = np.arange(shown.max() + 1)
        self.newcomers = np.zeros(len(shown), np.int64)
        self.first_new = self.n_rows = self.node = self.steps = self.outcome = 0
        self.grows = self.is_over = False
        self.rng = np.random.default_rng()

    def reset(self) -> None:
        """Begin an episode."""
        self.node, self.steps = int(self.next_node[self.replay.walk(self.start, self.rng)]), 0
        self.is_over = False

    def step(self, action: int) -> tuple[float, bool]:
        """Move, and return the reward and whether the episode terminated."""
        pair = self.pair_of[self.node] + action
        span = int(self.first_span[pair])
        if span == self.first_span[pair + 1]:
            raise ValueError("the agent chose an action that the environment's mask forbids")
        while self.until[span] <= self.steps:
            span += 1
        self.outcome = outcome = int(self.first[span]) + self.replay.walk(self.root[span], self.rng)
        self.node = int(self.next_node[outcome])
        self.steps += 1
        self.is_over = bool(self.terminated[outcome])
        return self.replay.noisy_reward(self.reward[outcome]), self.terminated[outcome]

    def is_truncated(self) -> bool:
        """Whether the environment itself truncated the last step."""
        return bool(self.truncated[self.outcome]) or self.steps >= self.limit

    def observation(self) -> int:
        """Return the agent's row for what it sees now, or -1 for a last observation with none."""
        index = self.shown[self.node]
        if index < 0 or (self.is_over and self.grows):
            return -1
        if self.rows[index] < 0:
            self.rows[index] = self.n_rows
            self.newcomers[self.n_rows - self.first_new] = index
            self.n_rows += 1
        return int(self.rows[index])

    def allows(self, action: int) -> bool:
        """Whether the present mask allows an action."""
        return bool(self.masks[self.node, action])
