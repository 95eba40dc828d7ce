"""What the iterative methods share: stepping, stopping, and turning values into a solution."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, TypedDict, Unpack

import gymnasium as gym
import numpy as np

from tabgym.errors import ConvergenceError
from tabgym.mdp import MDP
from tabgym.planning.bellman import TIE, best_values, purposeful_policy, q_from_v
from tabgym.planning.certificate import Certificate, certify, refine
from tabgym.planning.solution import Solution, start_value
from tabgym.planning.undiscounted import Undiscounted
from tabgym.support import checks
from tabgym.support.arrays import Floats, Ints

Problem = MDP | gym.Env[Any, Any]


def as_mdp(problem: Problem) -> MDP:
    return problem if isinstance(problem, MDP) else MDP.from_env(problem)


class Stopping(TypedDict, total=False):
    """The keywords of `Sweeper`."""

    tol: float
    max_iterations: int


class Sweeper:
    """An iterative method. `step` makes one sweep; iterating yields `v` after each until the end.

    Args:
        mdp: A model, or an environment that has one.
        gamma: The discount.
        tol: How far from the answer the values may be.
        max_iterations: Past this many sweeps, raise ConvergenceError.
    """

    name: ClassVar[str]

    def __init__(
        self, mdp: Problem, gamma: float = 0.99, *, tol: float = 1e-8, max_iterations: int = 100_000
    ) -> None:
        self.gamma = checks.number("gamma", gamma, 0, 1)
        self.tol = checks.positive("tol", tol)
        self.max_iterations = checks.integer("max_iterations", max_iterations, 1)
        self.mdp = as_mdp(mdp)
        self.v: Floats = np.zeros(self.mdp.n_states)
        self.iterations, self.change, self.converged = 0, np.inf, False

    def sweep(self) -> Floats:
        """Return the next values, in a new array."""
        raise NotImplementedError

    def has_converged(self) -> bool:
        raise NotImplementedError

    @cached_property
    def q(self) -> Floats:
        """One step of look-ahead on `v`."""
        return q_from_v(self.mdp, self.v, self.gamma)

    @cached_property
    def best(self) -> Floats:
        """max q(s, ·)."""
        return best_values(self.mdp, self.q)

    def step(self) -> None:
        if self.iterations == self.max_iterations:
            raise ConvergenceError(
                f"{self.name} had not reached tol={self.tol:g} after {self.iterations:,} sweeps, "
                f"the last of which changed a value by {self.change:.3g}: raise max_iterations or "
                "tol, or use another method"
            )
        with np.errstate(over="ignore", invalid="ignore"):
            before, self.v = self.v, self.sweep()
            self.change = float(np.abs(self.v - before).max())
        if not np.isfinite(self.change):
            raise ConvergenceError("the values overflowed: scale down the rewards")
        self.iterations += 1
        for stale in ("q", "best"):
            vars(self).pop(stale, None)
        self.converged = bool(self.has_converged())

    def run(self) -> None:
        """Sweep until the values have converged."""
        while not self.converged:
            self.step()

    def __iter__(self) -> Iterator[Floats]:
        while not self.converged:
            self.step()
            yield self.v


class Solver(Sweeper):
    """A method that finds the optimal values. `solve` runs it to the end."""

    # Whether at γ = 1 it needs values that sweeps can only raise.
    starts_from_below: ClassVar[bool] = False

    def __init__(self, mdp: Problem, gamma: float = 0.99, **stopping: Unpack[Stopping]) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.whole_mdp = self.mdp
        self.certificate: Certificate | None = None
        self.undiscounted = Undiscounted(self.mdp) if self.gamma == 1 else None
        if self.undiscounted:
            self.mdp = self.undiscounted.mdp
            if self.undiscounted.may_gain_for_ever:  # Refuse now what would never converge.
                self.undiscounted.optimum(self.undiscounted.proper_policy())
            if self.starts_from_below or (self.mdp.reward > 0).any():
                self.v = self.undiscounted.lower_bound()

    def has_converged(self) -> bool:
        if self.undiscounted:
            residual = np.abs(self.best - self.v).max()
            return self.change == 0 or residual <= max(self.tol, TIE * np.abs(self.v).max())
        return self.is_certified(stalled=self.change == 0)

    def is_certified(self, stalled: bool) -> bool:
        """Whether the bound is within `tol`. If more sweeps cannot help, try harder or give up."""
        proof = certify(self.mdp, self.gamma, self.v, self.q, self.best)
        if proof.bound > self.tol and (stalled or proof.gap <= proof.rounding):
            proof = refine(self.mdp, self.gamma, self.best + proof.shift * self.mdp.live)
            if proof.bound > self.tol:
                raise ConvergenceError(
                    f"floating point cannot prove tol={self.tol:g} for values this large at "
                    f"gamma={self.gamma}: the best bound is {proof.bound:.2g}, so raise tol"
                )
        self.certificate = proof
        return proof.bound <= self.tol

    def solve(self) -> Solution:
        self.run()
        if self.undiscounted:
            v, policy = self.undiscounted.optimum(self.final_policy(self.undiscounted))
            doomed = self.undiscounted.doomed
            v[doomed], policy[doomed] = -np.inf, self.whole_mdp.legal[doomed].argmax(axis=1)
            return self.solution(v, q_from_v(self.whole_mdp, v, 1.0), policy, np.inf)
        assert self.certificate
        q = np.asarray(self.certificate.q + self.certificate.shift, float)
        # A near-tie taken on every step must not cost more than the bound.
        tie = min(TIE, self.tol * (1 - self.gamma) / (1 + np.abs(self.v).max()))
        policy = purposeful_policy(self.mdp, self.certificate.q, tie)
        return self.solution(best_values(self.mdp, q), q, policy, self.certificate.bound)

    def final_policy(self, undiscounted: Undiscounted) -> Ints:
        """The proper policy to check, and if need be improve, at γ = 1."""
        return undiscounted.proper_policy(self.v)

    def solution(self, v: Floats, q: Floats, policy: Ints, bound: float) -> Solution:
        value = start_value(self.mdp, v)
        return Solution(v, q, value, policy, float(bound), self.iterations, self.name)
