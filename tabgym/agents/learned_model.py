"""The model that Dyna and prioritized sweeping learn (Sutton & Barto, §8.2)."""

from typing import TYPE_CHECKING

import numpy as np

from tabgym.compiler import Buffer, unchecked
from tabgym.support import checks
from tabgym.support.arrays import Floats, Ints
from tabgym.support.rng import below

if TYPE_CHECKING:
    from tabgym.agents.control import Control

# So many identical outcomes in a row make a pair look deterministic.
SETTLED = 5


@unchecked
class LearnedModel(Buffer):
    """The outcomes seen after each pair, in linked lists. Outcome 0 marks the end of a list.

    The "latest" model is the book's: it predicts the last outcome. The "counts" model predicts each
    outcome as often as it occurred, with one exception for worlds that change: a pair that always
    did one thing, and has since always done another, is trusted to go on doing that.
    """

    columns = ("pair", "next_state", "terminated", "reward", "count", "sibling", "next_inbound")
    per_state = ("newest", "inbound", "tries", "trusted", "actions_tried", "visited")

    def __init__(self, n_states: int, n_actions: int, kind: str) -> None:
        super().__init__()
        self.latest_only = checks.choice("model", kind, ("counts", "latest")) == "latest"
        self.n_actions = n_actions
        self.length = 1
        self.pair, self.next_state, self.count = (_zeros(self.capacity) for _ in range(3))
        self.terminated, self.reward = np.zeros(self.capacity, bool), np.zeros(self.capacity)
        # Each outcome is listed under its pair, and under its next state as a predecessor.
        self.newest, self.sibling = _zeros(n_states * n_actions), _zeros(self.capacity)
        self.inbound, self.next_inbound = _zeros(n_states), _zeros(self.capacity)
        self.tries, self.trusted = _zeros(n_states * n_actions), _zeros(n_states * n_actions)
        self.actions_tried, self.visited, self.n_visited = _zeros(n_states), _zeros(n_states), 0

    def record(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        pair = state * self.n_actions + action
        if self.tries[pair] == 0:
            if self.actions_tried[state] == 0:
                self.visited[self.n_visited] = state
                self.n_visited += 1
            self.actions_tried[state] += 1
        outcome = self.newest[pair]
        was_settled = self.tries[pair] >= SETTLED and self.sibling[outcome] == 0
        while outcome and (
            self.next_state[outcome] != next_state or self.terminated[outcome] != terminated
        ):
            outcome = self.sibling[outcome]
        if outcome == 0:
            outcome = self.add(pair, next_state, terminated)
        self.tries[pair] += 1
        self.count[outcome] += 1
        if self.latest_only:
            self.trusted[pair], self.reward[outcome] = outcome, reward
            return
        self.reward[outcome] += (reward - self.reward[outcome]) / self.count[outcome]
        changed = was_settled and self.count[outcome] == 1
        self.trusted[pair] = outcome if changed or self.trusted[pair] == outcome else 0

    def add(self, pair: int, next_state: int, terminated: bool) -> int:
        outcome = self.length
        self.length += 1
        self.pair[outcome], self.next_state[outcome] = pair, next_state
        self.terminated[outcome] = terminated
        self.sibling[outcome], self.newest[pair] = self.newest[pair], outcome
        if not terminated:
            self.next_inbound[outcome], self.inbound[next_state] = self.inbound[next_state], outcome
        return outcome

    def target(self, agent: "Control", values: Floats, state: int, action: int) -> float:
        """The expectation of R + γ max Q(S′, ·), for a pair that has been tried."""
        pair = state * self.n_actions + action
        if self.trusted[pair]:
            return self.outcome_target(agent, values, self.trusted[pair])
        outcome, total = self.newest[pair], 0.0
        while outcome:
            chance = self.count[outcome] / self.tries[pair]
            total += chance * self.outcome_target(agent, values, outcome)
            outcome = self.sibling[outcome]
        return total

    def outcome_target(self, agent: "Control", values: Floats, outcome: int) -> float:
        reward: float = self.reward[outcome]
        if self.terminated[outcome]:
            return reward
        return reward + agent.gamma * agent.largest(values, self.next_state[outcome])

    def has_tried(self, state: int, action: int) -> bool:
        return bool(self.tries[state * self.n_actions + action] > 0)

    def random_state(self, rng: np.random.Generator) -> int:
        """A state where some action has been tried."""
        return int(self.visited[below(rng, self.n_visited)])

    def random_action(self, state: int, rng: np.random.Generator) -> int:
        """An action that has been tried in this state."""
        skip = below(rng, self.actions_tried[state])
        if self.actions_tried[state] == self.n_actions:
            return skip
        for action in range(self.n_actions):
            if self.has_tried(state, action):
                if skip == 0:
                    return action
                skip -= 1
        return 0


def _zeros(size: int) -> Ints:
    return np.zeros(size, np.int64)
