"""Modified policy iteration (Puterman & Shin, 1978), tuned for models that mix quickly."""

import numpy as np

from tabgym.planning.methods.truncated_policy_iteration import TruncatedPolicyIteration
from tabgym.planning.precision import allowed_error
from tabgym.support.aliases import Floats, Ints


class ModifiedPolicyIteration(TruncatedPolicyIteration):
    """Truncated policy iteration that ends an evaluation early when more would be wasted.

    Once only a few other actions come close to the greedy ones, the sweeps consider those too,
    which saves the last rounds of looking at every action.

    It takes the arguments of `TruncatedPolicyIteration`, with `sweeps` as an upper limit.
    """

    name = "modified-policy-iteration"

    def sweep(self) -> Floats:
        """One greedy sweep, and then up to `sweeps` over the greedy actions and their rivals."""
        mdp, v, change = self.mdp, self.best, self.best - self.v
        spread = np.ptp(change)
        # An action this far behind will hardly catch up; the next greedy sweep sees if one does.
        pairs = self._few_pairs_within(min(spread, 12 * np.abs(change - change.mean()).mean()))
        # With the changes this close together, the bound on the error is within the tolerance.
        enough = 2 * (1 - self.gamma) * float(allowed_error(self.tol, self._least_size(change)))
        if pairs is None:  # More precision would be wasted on a policy that is about to change.
            pairs, enough = self._few_pairs_within(0.0), spread / 10
        if pairs is None:  # Even the exact ties are too many.
            pairs = np.arange(mdp.n_states) * mdp.n_actions + self.q.argmax(axis=1)
        states = pairs // mdp.n_actions
        # The first pair of each state comes first, in order, and the rivals follow.
        is_rival = np.concatenate([[False], states[1:] == states[:-1]])
        rows, rival_states = np.concatenate([pairs[~is_rival], pairs[is_rival]]), states[is_rival]
        p, r = mdp.continuing_view[rows], mdp.reward.ravel()[rows]
        for _ in range(self.sweeps):
            q = r + p @ (self.gamma * v)
            before, v = v, q[: mdp.n_states]
            np.maximum.at(v, rival_states, q[mdp.n_states :])
            if np.ptp(v - before) < enough:
                break
        return v

    def _few_pairs_within(self, margin: float) -> Ints | None:
        """The pairs that are within `margin` of the best, or None if they are too many."""
        close = self.q >= (self.best - margin)[:, None]
        close[~self.mdp.live, 0] = True  # Its empty row keeps such a state at 0.
        # Past one rival for every two states, the sweeps would no longer be cheap.
        return np.flatnonzero(close) if np.count_nonzero(close) < 1.5 * len(close) else None

    def _least_size(self, change: Floats) -> float:
        """The smallest |value| that the sweeps seem to be heading for."""
        to_come = change.mean() * self.gamma / (1 - self.gamma) if self.gamma < 1 else 0.0
        return float(np.abs(self.best + to_come).min())
