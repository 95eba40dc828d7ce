"""The model that Dyna and prioritized sweeping learn (Sutton & Barto, §8.2)."""

from collections.abc import Callable

import numpy as np

from tabgym.compiler import Buffer, unchecked
from tabgym.support import checks
from tabgym.support.arrays import Ints
from tabgym.support.rng import below

KINDS = ("counts", "latest")
# A run of a new outcome shows a changed world if it is this long, and this unlikely by chance.
SHORTEST_RUN, ODDS_AGAINST_CHANCE = 5, 1e6


@unchecked
def shows_a_change(run: int, tries: int) -> bool:
    """Whether an outcome that happened on just the last `run` of `tries` means a changed world.

    In a world that has not changed, each way to place the run among the tries is as likely.
    """
    ways, shorter = 1.0, min(run, tries - run)
    for k in range(shorter if run >= SHORTEST_RUN else 0):
        ways = ways * (tries - k) / (k + 1)
        if ways > ODDS_AGAINST_CHANCE:
            return True
    return False


@unchecked
class LearnedModel(Buffer):
    """The outcomes seen after each pair, in linked lists. Outcome 0 marks the end of a list.

    The "latest" model is the book's: it predicts the last outcome. The "counts" model predicts each
    outcome as often as it occurred, unless a new one has happened every time for so long that the
    world must have changed. That one is then trusted for as long as its run lasts.
    """

    columns = ("pair", "next_state", "terminated", "reward", "count", "sibling", "next_inbound")
    per_state = ("newest", "inbound", "tries", "unbroken", "trusted", "actions_tried", "visited")
    saved_state = (*columns, *per_state, "n_visited")
    fixed = ("n_actions",)

    def __init__(self, n_states: int, n_actions: int, kind: str = "counts") -> None:
        super().__init__()
        self.latest_only = checks.choice("model", kind, KINDS) == "latest"
        self.n_actions, n_pairs = n_actions, n_states * n_actions
        self.length = 1
        self.pair, self.next_state, self.count = (_zeros(self.capacity) for _ in range(3))
        self.terminated, self.reward = np.zeros(self.capacity, bool), np.zeros(self.capacity)
        # Each outcome is listed under its pair, and under its next state as a predecessor.
        self.newest, self.sibling = _zeros(n_pairs), _zeros(self.capacity)
        self.inbound, self.next_inbound = _zeros(n_states), _zeros(self.capacity)
        # For each pair, the outcome that has always happened since it first did, and the one that
        # is predicted alone; or 0.
        self.tries, self.unbroken, self.trusted = (_zeros(n_pairs) for _ in range(3))
        self.actions_tried, self.visited, self.n_visited = _zeros(n_states), _zeros(n_states), 0

    def record(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Model(S, A) ← R, S′."""
        pair = state * self.n_actions + action
        if self.tries[pair] == 0:
            if self.actions_tried[state] == 0:
                self.visited[self.n_visited] = state
                self.n_visited += 1
            self.actions_tried[state] += 1
        outcome = self._find(pair, next_state, terminated)
        self.tries[pair] += 1
        self.count[outcome] += 1
        if self.latest_only:
            self.trusted[pair], self.reward[outcome] = outcome, reward
            return
        count = self.count[outcome]
        self.reward[outcome] += (reward - self.reward[outcome]) / count
        self.unbroken[pair] = outcome if count == 1 or self.unbroken[pair] == outcome else 0
        if self.trusted[pair] != outcome:
            has_changed = self.unbroken[pair] != 0 and shows_a_change(count, self.tries[pair])
            self.trusted[pair] = outcome if has_changed else 0

    def _find(self, pair: int, next_state: int, terminated: bool) -> int:
        """An outcome's number, which is new if it has not happened before."""
        outcome: int = self.newest[pair]
        while outcome:
            if self.next_state[outcome] == next_state and self.terminated[outcome] == terminated:
                return outcome
            outcome = self.sibling[outcome]
        outcome = self.add_row()
        self.pair[outcome], self.next_state[outcome] = pair, next_state
        self.terminated[outcome] = terminated
        self.sibling[outcome], self.newest[pair] = self.newest[pair], outcome
        if not terminated:
            self.next_inbound[outcome], self.inbound[next_state] = self.inbound[next_state], outcome
        return outcome

    def target(self, state: int, action: int, gamma: float, value: Callable[[int], float]) -> float:
        """The expectation of R + γ value(S′), for a pair that has been tried."""
        pair = state * self.n_actions + action
        if self.trusted[pair]:
            return self._outcome_target(self.trusted[pair], gamma, value)
        outcome, total = self.newest[pair], 0.0
        while outcome:
            chance = self.count[outcome] / self.tries[pair]
            total += chance * self._outcome_target(outcome, gamma, value)
            outcome = self.sibling[outcome]
        return total

    def _outcome_target(self, outcome: int, gamma: float, value: Callable[[int], float]) -> float:
        reward: float = self.reward[outcome]
        if self.terminated[outcome]:
            return reward
        return reward + gamma * value(self.next_state[outcome])

    def for_each_predecessor(self, state: int, visit: Callable[[int, int], None]) -> None:
        """Call `visit` with each state and action that has led to this state."""
        outcome = self.inbound[state]
        while outcome:
            visit(*divmod(self.pair[outcome], self.n_actions))
            outcome = self.next_inbound[outcome]

    def has_tried(self, state: int, action: int) -> bool:
        """Whether the model knows anything of a pair."""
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
