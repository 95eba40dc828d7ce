"""A solver, a sweep at a time."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.envs.grid.description import Grid
from tabgym.errors import ConvergenceError, UnboundedError
from tabgym.planning import PolicyIteration, Sweeper
from tabgym.planning.bellman import one_hot
from tabgym.planning.policy_value import start_value
from tabgym.viewer.lane import Curve, Lane, Tables
from tabgym.viewer.updates import number


class SolverLane(Lane):
    """Editing the map starts a solver of the same class and settings afresh."""

    def __init__(self, solver: Sweeper, env: gym.Env[Any, Any]) -> None:
        super().__init__(solver.name.replace("-", " ").capitalize(), env)
        if self.world and solver.mdp.legal.shape != self.world.mdp.legal.shape:
            raise ValueError("the solver's model is not this environment's")
        self.solver = solver
        self._restart(lambda: solver)

    @property
    def finished(self) -> bool:
        return self.solver.converged or self._stuck

    def advance(self, steps: int, until_episode: int | None = None) -> None:
        solver = self.solver
        for _ in range(steps):
            if self.finished:
                return
            try:
                solver.step()
            except ConvergenceError as error:
                self._stuck, self.explanation = True, [str(error)]
                return
            self._history.append((start_value(solver.mdp, solver.v), solver.change))
            done = "   Converged." * solver.converged
            self.explanation = [
                solver.rule,
                f"The largest change was {number(solver.change)}.{done}",
            ]

    def tables(self) -> Tables:
        solver = self.solver
        greedy = solver.q >= (solver.best - 1e-9 * np.abs(solver.best))[:, None]
        if isinstance(solver, PolicyIteration):
            greedy = one_hot(solver.mdp, solver.policy) > 0
        return Tables(solver.v, np.where(solver.mdp.legal, solver.q, np.nan), greedy)

    def status(self) -> str:
        solver = self.solver
        value = number(start_value(solver.mdp, solver.v))
        name = "estimated " * solver.mdp.is_estimate + "start value"
        seen = " if the hidden state is seen" * solver.mdp.has_hidden_state
        return f"sweep {solver.iterations:,}   γ {solver.gamma:g}   {name} {value}{seen}"

    def curves(self) -> dict[tuple[str, str], Curve]:
        values, changes = np.reshape(self._history, (-1, 2)).T
        sweeps = np.arange(1, len(values) + 1)
        return {
            ("Start value", "sweep"): Curve(values, sweeps),
            ("Largest change", "sweep"): Curve(changes, sweeps, from_zero=True),
        }

    def redraw(self, grid: Grid) -> None:
        super().redraw(grid)
        assert self.world is not None
        mdp, old = self.world.mdp, self.solver
        self._restart(lambda: type(old)(mdp, **old.settings()))

    def close(self) -> Sweeper:
        return self.solver

    def _restart(self, build: Callable[[], Sweeper]) -> None:
        self._history: list[tuple[float, float]] = []
        self._stuck, self.explanation = False, []
        try:
            self.solver = build()
        except UnboundedError as error:
            self._stuck, self.explanation = True, str(error).split(": ")
