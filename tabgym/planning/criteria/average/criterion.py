"""How policies are compared by their gain, and what can be said of the best."""

from functools import cached_property
from typing import Any

import numpy as np

from tabgym.errors import ConvergenceError
from tabgym.mdp import MDP
from tabgym.mdp.reachability import distances, mix
from tabgym.planning.criteria.average.bound import gain_error
from tabgym.planning.criteria.average.long_run import LongRun
from tabgym.planning.criteria.average.process import Process
from tabgym.planning.results.policy_value import value_fields
from tabgym.planning.results.solution import Solution
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Bools, Floats, Ints

# The default `tol`, as a share of the largest reward.
RELATIVE_GAIN_TOL = 1e-9


class AverageReward:
    """The average reward of one model. Policies have an action for each of its S states.

    Attributes:
        tol: The largest error allowed in the gain of any state.
    """

    def __init__(self, mdp: MDP, tol: float | None = None) -> None:
        self.mdp = mdp
        self.tol = RELATIVE_GAIN_TOL * float(mdp.extremes.reward) if tol is None else tol
        self._tried: set[int] = set()
        self._last: tuple[int, LongRun] | None = None

    @cached_property
    def process(self) -> Process:
        """The model with its restarts."""
        return Process.of(self.mdp)

    def evaluate(self, policy: Ints) -> LongRun:
        """The gain and the bias of a policy."""
        key = hash(policy.tobytes())
        if self._last is None or self._last[0] != key:
            self._tried.add(key)
            self._last = None  # Its factors are large, so free them first.
            self._last = key, LongRun(self.process.following(_with_restart(policy)))
        return self._last[1]

    def has_tried(self, policy: Ints) -> bool:
        """Whether a policy has been evaluated. Rounding could lead improvement in a circle."""
        return hash(policy.tobytes()) in self._tried

    def improve(self, policy: Ints, long_run: LongRun) -> Ints:
        """Head for a higher gain where one can be had; if nowhere, for a higher bias."""
        process, actions = self.process, _with_restart(policy)
        allowed = process.legal
        if not long_run.has_one_gain:
            rise, size = process.drift(long_run.gain, TIE / 10 * long_run.size)
            # The gains are right only to rounding, and so are the differences between them.
            rise[np.abs(rise) <= 1e3 * TIE * size] = 0
            rise[np.arange(len(actions)), actions] = 0
            better = _switched(actions, np.where(allowed, rise, -np.inf), TIE * size)
            if (better != actions).any():
                return self.without_restart(better)
            allowed = allowed & (rise == 0)
        if long_run.is_trapped:
            better = self.without_restart(_out_of_traps(process, actions, allowed, long_run))
            if not (long_run.fits_floats and self.has_tried(better)):
                return better
        advantage, size = long_run.advantage(process)
        better = _switched(actions, np.where(allowed, advantage, -np.inf), TIE * size)
        return self.without_restart(better)

    def solution(self, policy: Ints, iterations: int, method: str) -> Solution:
        """Improve a method's policy until nothing beats it, and prove how good it is."""
        long_run = self.evaluate(policy)
        while not self.has_tried(better := self.improve(policy, long_run)):
            policy, long_run = better, self.evaluate(better)
        bound = self.proven_error(self.process, long_run)
        figures = self.figures(long_run)
        return Solution(
            **figures, policy=policy, error_bound=bound, iterations=iterations, method=method
        )

    def figures(self, long_run: LongRun) -> dict[str, Any]:
        """The keywords of a `PolicyValue`, without the restart."""
        advantage, _ = long_run.advantage(self.process)
        q = np.where(self.mdp.legal, (advantage + long_run.bias[:, None])[:-1], -np.inf)
        gains = {"gain": float(long_run.gain[-1]), "gains": long_run.gain[:-1]}
        return value_fields(self.mdp, None, self.bias(long_run), q) | gains

    def proven_error(self, choices: Process, long_run: LongRun) -> float:
        """How far the gains may be from the policy's own, or from the best among `choices`."""
        bound = gain_error(choices, long_run)
        if not bound <= self.tol:
            raise ConvergenceError(
                f"floating point cannot prove the gain to within {self.tol:g}: the best bound is "
                f"{bound:.2g}, so raise tol, or leave out criterion and give a gamma below 1"
            )
        return bound

    def bias(self, long_run: LongRun) -> Floats:
        """The bias of the model's own states, and 0 where there is no action."""
        return np.where(self.mdp.live, long_run.bias[:-1], 0.0)

    def without_restart(self, actions: Ints) -> Ints:
        """The model's policy, from an action for each state of its process."""
        return np.where(self.mdp.live, actions[:-1], -1)


def _with_restart(policy: Ints) -> Ints:
    return np.append(np.maximum(policy, 0), 0)


def _out_of_traps(process: Process, actions: Ints, allowed: Bools, long_run: LongRun) -> Ints:
    """Head straight for the best of several regions that the policy all but never moves between.

    A queue that is served slowly when nearly full has two. The bias is then too large to compare
    actions by, so the regions are treated as the closed classes that they nearly are.
    """
    lead = long_run.local_gain() - long_run.gain
    is_best = lead >= lead.max() - 1e-3 * np.ptp(lead)
    steps = np.minimum(distances(mix(allowed, process.p).T, is_best), len(actions))
    farther, size = process.drift(steps)
    nearer = _switched(actions, np.where(allowed, -farther, -np.inf), TIE * size)
    return np.where(is_best, actions, nearer)


def _switched(actions: Ints, worth: Floats, noise: Floats) -> Ints:
    """Take the first of the best actions wherever it beats the present one by more than noise."""
    states = np.arange(len(actions))
    beats = worth - noise > (worth[states, actions] + noise[states, actions])[:, None]
    changing = np.unique(np.flatnonzero(beats) // beats.shape[1])
    worth, noise = np.where(beats[changing], worth[changing], -np.inf), noise[changing]
    better = actions.copy()
    better[changing] = (worth + noise >= (worth - noise).max(axis=1)[:, None]).argmax(axis=1)
    return better
