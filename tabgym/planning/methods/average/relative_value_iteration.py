"""Relative value iteration (White, 1963; Puterman, §8.5)."""

from typing import Unpack

import numpy as np

from tabgym.envs.factory import Problem
from tabgym.planning.bellman import best_values, q_from_v
from tabgym.planning.greedy import first_best
from tabgym.planning.methods.average.solver import AverageSolver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.support.aliases import Floats, Ints

# Whole steps would swing for ever on a periodic model.
STEP = 0.75


class RelativeValueIteration(AverageSolver):
    """Value iteration with no discount, which holds the value of one state at 0.

    Args:
        mdp: An MDP, an environment or an id.
        stopping: `tol` and `max_iterations`, as `solve` takes them.

    Attributes:
        growth: T v − v in the last sweep, which tends to the gain of each state.
        wobble: The most that this sweep changed `growth`.
    """

    name = "relative-value-iteration"
    rule = "v(s) ← max over a of Σ p(s′, r | s, a) [r + v(s′)], less the same for one state"

    def __init__(self, mdp: Problem, **stopping: Unpack[Stopping]) -> None:
        super().__init__(mdp, **stopping)
        self.reference = int(self.mdp.start.argmax())
        self.growth: Floats = np.full(self.mdp.n_states, np.inf)
        self.wobble = np.inf

    @property
    def q(self) -> Floats:
        """One step of look-ahead on `v`, in which an ending leads to the start."""
        mdp = self.mdp
        return np.asarray(q_from_v(mdp, self.v, 1.0) + mdp.ending * (mdp.start * self.v).sum())

    @property
    def best(self) -> Floats:
        return best_values(self.mdp, self.q)

    def sweep(self) -> Floats:
        """Move every value toward that of its best action."""
        growth = self.best - self.v
        self.wobble, self.growth = float(np.abs(growth - self.growth).max()), growth
        return np.asarray(self.v + STEP * (growth - growth[self.reference]) * self.mdp.live)

    def is_within_tol(self) -> bool:
        """Whether each value grows at a steady rate. Where gains differ, `v` never settles."""
        return self.wobble <= max(self.criterion.tol, 4 * np.spacing(np.abs(self.v).max()))

    def best_policy(self) -> Ints:
        """The greedy policy."""
        return first_best(self.mdp, self.q)
