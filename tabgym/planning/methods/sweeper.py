"""The loop that every iterative method shares: sweep, measure Δ, and decide whether to stop."""

from collections.abc import Iterator
from typing import Any, ClassVar, TypedDict

import numpy as np

from tabgym.envs.factory import Problem, as_mdp
from tabgym.errors import ConvergenceError
from tabgym.planning.criteria.estimate import Estimate
from tabgym.planning.precision import allowed_error, overflow
from tabgym.planning.progress import report_error
from tabgym.support import checks
from tabgym.support.aliases import Floats


class Stopping(TypedDict, total=False):
    """The keywords of `Sweeper` that say when to stop."""

    tol: float | None
    theta: float | None
    max_iterations: int


class Sweeper:
    """An iterative method. `step` makes one sweep; iterating yields `v` after each until the end.

    Args:
        mdp: An MDP, an environment or an id.
        gamma: The discount.
        tol: How far from the answer the values may be. By default it follows their size.
        theta: If given, stop by the book's rule instead: after a sweep in which Δ < θ.
        max_iterations: Past this many sweeps, raise ConvergenceError.

    Attributes:
        name: What `method=` and the commands call it.
        rule: Its update, in one line for the window.
        change: Δ, the largest change of a value in the last sweep.
        iterations: The sweeps made so far.
        converged: Whether the stopping rule has been met.
    """

    name: ClassVar[str]
    rule: ClassVar[str] = "v(s) ← max over a of Σ p(s′, r | s, a) [r + γ v(s′)]"

    def __init__(
        self,
        mdp: Problem,
        gamma: float = 0.99,
        *,
        tol: float | None = None,
        theta: float | None = None,
        max_iterations: int = 100_000,
    ) -> None:
        self.gamma = checks.number("gamma", gamma, 0, 1)
        self.tol = None if tol is None else checks.positive("tol", tol)
        self.theta = None if theta is None else checks.positive("theta", theta)
        self.max_iterations = checks.integer("max_iterations", max_iterations, 1)
        self.mdp = as_mdp(mdp)
        self.v = np.zeros(self.mdp.n_states)
        self.iterations, self.change, self.converged = 0, np.inf, False

    @property
    def v(self) -> Floats:
        """The current value of each state."""
        return self.estimate.v

    @v.setter
    def v(self, values: Floats) -> None:
        self.estimate = Estimate(self.mdp, self.gamma, values)

    @property
    def q(self) -> Floats:
        """One step of look-ahead on `v`."""
        return self.estimate.q

    @property
    def best(self) -> Floats:
        """The value of the best action in each state, max q(s, ·)."""
        return self.estimate.best

    def settings(self) -> dict[str, Any]:
        """The keywords that start the same method afresh, on this model or an edited one."""
        names = ("gamma", "tol", "theta", "max_iterations")
        return {name: getattr(self, name) for name in names}

    def sweep(self) -> Floats:
        """Return the next values, in a new array."""
        raise NotImplementedError

    def is_within_tol(self) -> bool:
        """The default stopping rule: whether the values are close enough to the answer."""
        raise NotImplementedError

    def meets_book_rule(self, theta: float) -> bool:
        """Whether the last sweep met the book's stopping rule, Δ < `theta`."""
        return self.change < theta

    @np.errstate(over="ignore", invalid="ignore")
    def step(self) -> None:
        """Make one sweep, and update `change`, `iterations` and `converged`."""
        if self.iterations == self.max_iterations:
            raise self._out_of_sweeps(self.change)
        before = self.v
        after = self.sweep()
        self.change = float(np.abs(after - before).max())
        if not np.isfinite(self.change):
            raise overflow()
        # A sweep that has set `v` itself may have looked ahead from it, and that work is kept.
        if after is not self.v or after is before:
            self.v = after
        self.iterations += 1
        size = np.abs(after).max()
        report_error(self.change, size, self.theta or float(allowed_error(self.tol, size)))
        self.converged = bool(
            self.is_within_tol() if self.theta is None else self.meets_book_rule(self.theta)
        )

    def run(self) -> None:
        """Sweep until the values have converged."""
        while not self.converged:
            self.step()

    def __iter__(self) -> Iterator[Floats]:
        while not self.converged:
            self.step()
            yield self.v

    def _out_of_sweeps(self, change: float) -> ConvergenceError:
        name, limit = ("tol", self.tol) if self.theta is None else ("theta", self.theta)
        goal = "the default tol" if limit is None else f"{name}={limit:g}"
        return ConvergenceError(
            f"{self.name} had not reached {goal} after {self.max_iterations:,} sweeps, "
            f"the last of which changed a value by {change:.3g}: raise max_iterations or "
            f"{name}, or use another method"
        )
