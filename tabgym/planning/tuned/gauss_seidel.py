"""Modified policy iteration tuned for large models in which values spread slowly, as on a grid."""

from typing import Unpack

import numpy as np

from tabgym.compiler import run_kernel
from tabgym.envs.factory import Problem
from tabgym.planning.methods.solver import Solver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.planning.precision import RELATIVE_TOL
from tabgym.planning.tuned.block_sweeps import BlockSweeps
from tabgym.support.aliases import Floats

# Overshooting stops once the residual has failed to fall so many times. Once may be an accident.
MOST_SETBACKS = 2


class GaussSeidelPolicyIteration(Solver):
    """Improves and evaluates in place, against the flow and only where values are still moving.

    A value can cross the whole model in one such sweep, where value iteration moves it one step.
    At γ < 1 each update overshoots a little, which is called over-relaxation. If that does not
    help, the method goes on from below V* and only rises, which guarantees convergence.

    It takes the arguments of `Sweeper`.
    """

    name = "gauss-seidel"

    def __init__(self, mdp: Problem, gamma: float = 0.99, **stopping: Unpack[Stopping]) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.model = model = BlockSweeps.of(self.mdp, self.gamma)
        model.overshoots, self._setbacks, self._residual = self.gamma < 1, 0, np.inf
        if self.theta is None:  # A block may rest at the residual that the stopping rule allows.
            model.absolute = (self.tol or 0.0) * (1 - self.gamma)
            model.relative = 0.0 if self.tol else RELATIVE_TOL * (1 - self.gamma)

    def initial_values(self) -> Floats:
        """Values that sweeps can only raise."""
        return self.criterion.pessimistic_values()

    def sweep(self) -> Floats:
        """Improve the policy several times, and evaluate it with a few sweeps after each."""
        before, work = self.v, 100 * len(self.model.probability)
        if not self.iterations:
            run_kernel(BlockSweeps.prepare, self.model, work=work)
        v = before.copy()
        run_kernel(BlockSweeps.rounds, self.model, v, work=work)
        if not self.model.overshoots:
            return v
        self.v = v  # This makes `best` the look-ahead on the new values.
        residual = np.abs(self.best - v).max()
        self._setbacks += not residual < self._residual
        self._residual = residual
        if self._setbacks < MOST_SETBACKS and np.isfinite(residual):
            return v
        self.model.stop_overshooting()
        # Lowered by the most that they can be too high, the values can then only rise.
        below = v - max(np.max(v - self.best), 0) / (1 - self.gamma) * self.mdp.live
        return np.fmax(below if np.isfinite(residual) else -np.inf, self.initial_values())
