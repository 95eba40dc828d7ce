"""Modified policy iteration (Puterman & Shin, 1978), tuned for models that mix quickly."""

import numpy as np

from tabgym.planning.methods import TruncatedPolicyIteration
from tabgym.planning.tolerance import allowed_error
from tabgym.support.arrays import Floats


class ModifiedPolicyIteration(TruncatedPolicyIteration):
    """Truncated policy iteration that ends an evaluation early when more would be wasted.

    Once only a few other actions come close to the greedy ones, the sweeps consider those too,
    which saves the last rounds of looking at every action.

    Args:
        sweeps: The most evaluation sweeps in each round. With 0 this is value iteration.
    """

    name = "modified-policy-iteration"

    def sweep(self) -> Floats:
        """One greedy sweep, and then up to `sweeps` over the greedy actions and their rivals."""
        mdp, v, spread = self.mdp, self.best, np.ptp(self.best - self.v)
        pairs = np.arange(mdp.n_states) * mdp.n_actions + self.q.argmax(axis=1)
        close = (self.q > (v - spread)[:, None]).ravel()
        close[pairs] = False
        if np.count_nonzero(close) < mdp.n_states / 2:
            rivals, enough = (
                np.flatnonzero(close),
                float(allowed_error(self.tol, np.abs(v).min())) * (1 - self.gamma),
            )
        else:  # More precision would be wasted on a policy that is about to change.
            rivals, enough = pairs[:0], spread / 100
        rows, rival_states = np.concatenate([pairs, rivals]), rivals // mdp.n_actions
        p, r = mdp.continuing_view[rows], mdp.reward.ravel()[rows]
        for _ in range(self.sweeps):
            q = r + p @ (self.gamma * v)
            before, v = v, q[: len(pairs)]
            np.maximum.at(v, rival_states, q[len(pairs) :])
            if np.ptp(v - before) < enough:
                break
        return v
