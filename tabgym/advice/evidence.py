"""What a log shows: the counts and the estimated model behind every recommendation."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tabgym.planning.chains.equations import Equations
from tabgym.readers.logs.log import Log
from tabgym.support.aliases import Floats, Ints


class Spread(NamedTuple):
    """The outcomes r + γ v(s′) of a log's rows.

    Attributes:
        mean, squares: Each pair's mean outcome, and its sum of squared deviations.
        headroom, drop: How far each pair's best outcome lies above its mean, and its worst below.
        worst, best: The extreme outcomes of the whole log.
    """

    mean: Floats
    squares: Floats
    headroom: Floats
    drop: Floats
    worst: float
    best: float


class Evidence:
    """A log's estimated model. Tables have a row for each state and a column for each action.

    Rewards are divided by `unit`, so that nothing computed here depends on their scale.

    Attributes:
        counts, visits: The number of rows of each pair, and of each state.
        starts: The number of episodes that began in each state.
        reward: Each pair's mean reward.
        moves: Each pair's chance of going on to each state that has rows, as (S * A, S).
        ending: Each pair's chance of ending the episode.
        leaving: Each pair's chance of "leaving the log", which is going on to a state with no rows.
    """

    def __init__(self, log: Log, gamma: float) -> None:
        self.gamma = gamma
        self.shape = n_states, n_actions = len(log.state_labels), len(log.action_labels)
        self.unit = float(np.abs(log.reward).max()) or 1.0
        self._rewards = log.reward / self.unit
        self._pairs = log.state.astype(np.int64) * n_actions + log.action
        # Two more outcomes follow the states: the episode ended, or the log does not say.
        self._outcomes = np.where(log.next_state < 0, n_states + 1, log.next_state)
        self._outcomes[log.terminated] = n_states

        self.counts: Ints = self._totals()
        self.visits: Ints = self.counts.sum(axis=1)
        self.reward: Floats = self._totals(self._rewards) / self.counts.clip(1)
        self.reward_range = float(self._rewards.min()), float(self._rewards.max())
        self.starts: Ints = np.bincount(log.starts, minlength=n_states)
        self._estimate_moves()

    @property
    def logged_policy(self) -> Floats:
        """How often each action was taken in each state, as shares."""
        return np.asarray(self.counts / self.visits.clip(1)[:, None])

    def table_of(self, policy: Ints) -> Floats:
        """The shares of a policy that takes one action in each state that has rows."""
        return np.where(policy[:, None] == np.arange(self.shape[1]), self.counts > 0, 0.0)

    def equations(self, table: Floats) -> Equations:
        """The Bellman equations of a policy, in which leaving the log counts as an ending."""
        states, actions = np.nonzero(table)
        entries = table[states, actions], (states, states * self.shape[1] + actions)
        mixing = csr_array(entries, shape=(len(table), table.size))
        exits = (table * (self.ending + self.leaving)).sum(axis=1) + (self.visits == 0)
        return Equations(self.gamma * (mixing @ self.moves), 1 - self.gamma + self.gamma * exits)

    def payoff(self, beyond: float) -> Floats:
        """Each pair's mean reward, plus `beyond` for its chance of leaving the log."""
        return self.reward + self.gamma * self.leaving * beyond

    def onward(self, v: Floats) -> Floats:
        """Each pair's discounted value of the states with rows that it leads to."""
        return np.asarray(self.gamma * (self.moves @ v).reshape(self.shape))

    def spread(self, v: Floats, beyond: float) -> Spread:
        """Summarise r + γ v(s′) over the rows of each pair."""
        q = self.payoff(beyond) + self.onward(v)
        following = self.gamma * np.append(np.where(self.visits > 0, v, beyond), [0, np.nan])
        targets = following[self._outcomes]
        unsaid = np.flatnonzero(np.isnan(targets))
        targets[unsaid] = (q - self.reward).ravel()[self._pairs[unsaid]]
        targets += self._rewards
        extremes = float(targets.min()), float(targets.max())
        targets -= q.ravel()[self._pairs]
        headroom, drop = np.zeros((2, q.size))
        np.minimum.at(drop, self._pairs, targets)
        np.maximum.at(headroom, self._pairs, targets)
        squares = self._totals(np.square(targets, out=targets))
        return Spread(q, squares, headroom.reshape(q.shape), -drop.reshape(q.shape), *extremes)

    def _totals(self, weights: Floats | None = None) -> np.ndarray:
        return np.bincount(self._pairs, weights, self.shape[0] * self.shape[1]).reshape(self.shape)

    def _estimate_moves(self) -> None:
        """Split each pair's chances into `moves` to states with rows, `ending` and `leaving`."""
        n_states, n_pairs = self.shape[0], self.counts.size
        keys = self._pairs * (n_states + 2) + self._outcomes
        # Short integers sort twice as fast.
        keys = keys.astype(np.uint32 if n_pairs * (n_states + 2) < 2**32 else np.int64)
        cells, times = np.unique(keys, return_counts=True)
        pair, outcome = np.divmod(cells.astype(np.int64), n_states + 2)

        def count(where: np.ndarray) -> Floats:
            return np.bincount(pair[where], times[where], n_pairs).astype(float)

        ended, said = count(outcome == n_states), count(outcome < n_states)
        rows = self.counts.ravel()
        going_on = (rows - ended) / rows.clip(1)
        # A row without a next state goes on as the other rows of its pair do.
        weight = going_on / said.clip(1)
        is_known = np.append(self.visits > 0, [False, False])[outcome]
        chances = (times * weight[pair])[is_known]
        self.moves = csr_array((chances, (pair[is_known], outcome[is_known])), (n_pairs, n_states))
        leaving = np.where(said > 0, (said - count(is_known)) * weight, going_on)
        self.leaving: Floats = leaving.reshape(self.shape)
        self.ending: Floats = (ended / rows.clip(1)).reshape(self.shape)
