"""Monte Carlo tree search (Sutton & Barto, §8.11), as Kocsis & Szepesvári's UCT (2006)."""

import math
from typing import Unpack

import numpy as np

from tabgym.agents.search.searcher import MAX_DEPTH, Searcher, SearchOptions
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space
from tabgym.support.rng import below


class MCTS(Searcher):
    """Monte Carlo tree search (Sutton & Barto, §8.11), as the UCT of Kocsis & Szepesvári (2006).

    A simulation selects actions by upper bounds, expands the tree by one pair, makes a rollout, and
    backs up the return. The tree has one node for each state, however it was reached, so a path
    through it can loop. A path that is still in the tree after `depth` steps takes the value of the
    state that it has reached.

    Like `Rollout`, it keeps what it finds in `q`, which `act(greedy=True)` follows.

    Args:
        c: The weight of the bonus, c × spread × √(ln N(s) / N(s, a)). The paper's returns lie
            between 0 and 1. Here the spread is the range of the state's values, so any scale will
            do. That is less than the range of its returns, so the default is above the usual √2.
        **options: The keywords of `Rollout`, such as `model`. Here `simulations` is the number in
            all before each action.
    """

    c = checked(checks.number, 0)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        c: float = 4.0,
        **options: Unpack[SearchOptions],
    ) -> None:
        self.c = c
        super().__init__(observation_space, action_space, **options)
        self._path, self._rewards = np.zeros((MAX_DEPTH, 2), np.int64), np.zeros(MAX_DEPTH)

    def _search(self, state: int) -> None:
        for _ in range(self.simulations):
            self.simulate(state)

    def simulate(self, state: int) -> None:
        """Walk down the tree and out of it, and back up the return to every pair on the way."""
        length, is_new, ended = 0, False, False
        while not (is_new or ended) and length < min(self.depth, len(self._path)):
            action = self.select(state)
            is_new = self._tries[state, action] == 0
            self._path[length, 0], self._path[length, 1] = state, action
            reward, state, ended = self._sample_model.step(state, action, self._planning_rng)
            self._rewards[length] = reward
            length += 1
        total = 0.0
        if not ended:
            total = self._rollout(state) if is_new else self._masking.largest(self.q, state)
        for step in range(length - 1, -1, -1):
            total = self._rewards[step] + self.gamma * total
            self._average_in(self._path[step, 0], self._path[step, 1], total)

    def select(self, state: int) -> int:
        """An untried action, or else one with the highest upper bound. Ties are drawn fairly."""
        visits, lowest, highest = 0, math.inf, -math.inf
        for action in range(self.n_actions):
            if self._masking.allows(state, action):
                visits += self._tries[state, action]
                lowest = min(lowest, self.q[state, action])
                highest = max(highest, self.q[state, action])
        weight = self.c * (highest - lowest) * math.sqrt(math.log(max(visits, 1)))
        chosen, top, ties = 0, -math.inf, 0
        for action in range(self.n_actions):
            if self._masking.allows(state, action):
                tries = self._tries[state, action]
                bound = self.q[state, action] + weight / math.sqrt(tries) if tries else math.inf
                if bound > top:
                    chosen, top, ties = action, bound, 1
                elif bound == top:
                    ties += 1
                    chosen = action if below(self._planning_rng, ties) == 0 else chosen
        return chosen
