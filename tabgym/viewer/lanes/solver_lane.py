"""A solver, a sweep at a time."""

import numpy as np
from gymnasium import Env

from tabgym.agents.reports.learner import Dial
from tabgym.envs.grid.description import Grid
from tabgym.errors import ConvergenceError, UnboundedError
from tabgym.layout.description import Layout
from tabgym.layout.finding import layout_of_model
from tabgym.layout.numbers import number
from tabgym.planning import PolicyIteration, Solution, Sweeper
from tabgym.planning.methods.solver import Solver
from tabgym.planning.results.policy_value import start_value
from tabgym.policies.tables import one_hot
from tabgym.spaces import index_of
from tabgym.support.text import counted
from tabgym.viewer.lanes.lane import Curve, Lane, Tables


class SolverLane(Lane):
    """Editing the map or changing γ starts a solver of the same class and settings afresh.

    A round of policy iteration is shown in two steps, "evaluate" and "improve".
    """

    def __init__(self, solver: Sweeper, env: Env) -> None:
        super().__init__(solver.name.replace("-", " ").capitalize(), env)
        mdp = solver.mdp
        is_fit = mdp.n_actions == index_of(env.action_space).size
        if mdp.is_by_observation:
            is_fit &= mdp.states.size == index_of(env.observation_space).size
        if not is_fit:
            raise ValueError(f"the solver's {mdp} does not have the environment's spaces")
        self.solver, self._mdp, self._settings = solver, solver.mdp, solver.settings()
        self._history: list[tuple[float, float]] = []
        self._stuck = self._is_to_improve = False
        self._answer: Solution | None = None
        self.page = self.layout.page_of(None) if self.layout else 0

    def lay_out(self) -> Layout:
        return layout_of_model(self.env, self._mdp)

    @property
    def finished(self) -> bool:
        return (self.solver.converged and not self._is_to_improve) or self._stuck

    @property
    def next_step(self) -> str:
        if not isinstance(self.solver, PolicyIteration):
            return "Sweep"
        return "Improve" if self._is_to_improve else "Evaluate"

    def advance(self, steps: int, until_episode: int | None = None) -> None:
        solver = self.solver
        for _ in range(steps):
            if self.finished:
                return
            if isinstance(solver, PolicyIteration) and self._is_to_improve:
                self._improve(solver)
                continue
            try:
                solver.step()
                if solver.converged and isinstance(solver, Solver):
                    self._answer = solver.solve()
            except (ConvergenceError, UnboundedError) as error:
                self._stuck, self.explanation = True, [str(error)]
                return
            self._history.append((start_value(solver.mdp, self._shown.v), solver.change))
            done = "   Converged." * solver.converged
            change = f"The largest change was {number(solver.change)}.{done}"
            self.explanation = [solver.rule, change]
            if not np.allclose(self._shown.v, solver.v, 1e-4, 0):
                self.explanation.append("What further sweeps would add is known, and is included.")
            if isinstance(solver, PolicyIteration):
                self._is_to_improve = True
                self.explanation = [
                    "Evaluate: v ← the value of the policy shown",
                    change.removesuffix(done),
                ]

    def _improve(self, solver: PolicyIteration) -> None:
        """The solver has done this already, so it has only to be shown."""
        self._is_to_improve = False
        changed = counted(int(np.count_nonzero(solver.next_policy != solver.policy)), "state")
        done = "   Converged." * solver.converged
        self.explanation = ["Improve: π ← greedy(v)", f"The action changed in {changed}.{done}"]

    @property
    def _shown(self) -> Solution | Sweeper:
        """A solver may stop while its values are still rising, once it knows where they lead."""
        return self._answer or self.solver

    def tables(self) -> Tables:
        mdp, shown = self.solver.mdp, self._shown
        best = shown.q.max(axis=1, keepdims=True)
        greedy = shown.q >= best - 1e-9 * np.abs(best)
        if isinstance(self.solver, PolicyIteration):
            policy = self.solver.policy if self._is_to_improve else self.solver.next_policy
            greedy = one_hot(mdp, policy) > 0
        return Tables(shown.v, np.where(mdp.legal, shown.q, np.nan), greedy & mdp.legal, model=mdp)

    def dials(self) -> dict[str, Dial]:
        def discount_by(gamma: float) -> None:
            self._settings["gamma"] = gamma
            self.reset()

        return {"gamma": Dial("γ", self._settings["gamma"], 1.0, discount_by)}

    def status(self) -> str:
        solver = self.solver
        value = number(start_value(solver.mdp, self._shown.v))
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
        self._mdp = self.world.mdp
        self.reset()

    def reset(self) -> None:
        self._history, self._stuck, self._answer, self.explanation = [], False, None, []
        self._is_to_improve = False
        try:
            self.solver = type(self.solver)(self._mdp, **self._settings)
        except UnboundedError as error:
            self._stuck, self.explanation = True, str(error).split(": ")

    def close(self) -> Sweeper:
        return self.solver
