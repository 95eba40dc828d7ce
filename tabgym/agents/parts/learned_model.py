"""The model that Dyna and prioritized sweeping learn (Sutton & Barto, §8.2)."""

from collections.abc import Callable

import numpy as np

from tabgym.agents.parts.counts import END, Successors
from tabgym.compiler import unchecked
from tabgym.support import checks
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
class LearnedModel(Successors):
    """The outcomes seen after each pair, with a reward for each. An ending in s′ is −1 − s′.

    The "latest" model is the book's: it predicts the last outcome. The "counts" model predicts each
    outcome as often as it occurred, unless a new one has happened every time for so long that the
    world must have changed. That one is then trusted for as long as its run lasts.
    """

    columns = (*Successors.columns, "pair", "reward", "next_inbound")
    per_state = ("inbound", "unbroken", "trusted", "actions_tried", "visited")
    saved_state = (*columns, *per_state, "n_visited")
    fixed = ("n_actions",)

    def __init__(self, n_states: int, n_actions: int, kind: str = "counts") -> None:
        super().__init__(n_states, n_actions)
        self.latest_only = checks.choice("model", kind, KINDS) == "latest"
        self.n_actions, self.reward = n_actions, np.zeros(self.capacity)
        # Each outcome is also listed under its next state, with the pair that leads there.
        self.inbound = np.zeros(n_states, np.int64)
        self.pair, self.next_inbound = np.zeros_like(self.count), np.zeros_like(self.count)
        # For each pair, the outcome that has always happened since it first did, and the one that
        # is predicted alone; or 0.
        self.unbroken, self.trusted = (np.zeros(self.tries.shape, np.int64) for _ in range(2))
        self.actions_tried, self.visited = (np.zeros(n_states, np.int64) for _ in range(2))
        self.n_visited = 0

    def record(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Model(S, A) ← R, S′."""
        if self.tries[state, action] == 0:
            if self.actions_tried[state] == 0:
                self.visited[self.n_visited] = state
                self.n_visited += 1
            self.actions_tried[state] += 1
        outcome = self.count_step(state, action, END - next_state if terminated else next_state)
        count = self.count[outcome]
        if count == 1:
            self.pair[outcome] = state * self.n_actions + action
            if not terminated:
                self.next_inbound[outcome] = self.inbound[next_state]
                self.inbound[next_state] = outcome
        if self.latest_only:
            self.trusted[state, action], self.reward[outcome] = outcome, reward
            return
        self.reward[outcome] += (reward - self.reward[outcome]) / count
        is_unbroken = count == 1 or self.unbroken[state, action] == outcome
        self.unbroken[state, action] = outcome if is_unbroken else 0
        if self.trusted[state, action] != outcome:
            has_changed = is_unbroken and shows_a_change(count, self.tries[state, action])
            self.trusted[state, action] = outcome if has_changed else 0

    def target(self, state: int, action: int, gamma: float, value: Callable[[int], float]) -> float:
        """The expectation of R + γ value(S′), for a pair that has been tried."""
        if trusted := self.trusted[state, action]:
            return self._outcome_target(trusted, gamma, value)
        outcome, tries, total = self.newest[state, action], self.tries[state, action], 0.0
        while outcome:
            total += self.count[outcome] / tries * self._outcome_target(outcome, gamma, value)
            outcome = self.sibling[outcome]
        return total

    def _outcome_target(self, outcome: int, gamma: float, value: Callable[[int], float]) -> float:
        reward: float = self.reward[outcome]
        following = self.next_state[outcome]
        return reward if following < 0 else reward + gamma * value(following)

    def for_each_predecessor(self, state: int, visit: Callable[[int, int], None]) -> None:
        """Call `visit` with each state and action that has led to this state."""
        outcome = self.inbound[state]
        while outcome:
            visit(*divmod(self.pair[outcome], self.n_actions))
            outcome = self.next_inbound[outcome]

    def random_state(self, rng: np.random.Generator) -> int:
        """A state where some action has been tried."""
        return int(self.visited[below(rng, self.n_visited)])

    def random_action(self, state: int, rng: np.random.Generator) -> int:
        """An action that has been tried in this state."""
        skip = below(rng, self.actions_tried[state])
        if self.actions_tried[state] == self.n_actions:
            return skip
        for action in range(self.n_actions):
            if self.tries[state, action]:
                if skip == 0:
                    return action
                skip -= 1
        return 0
