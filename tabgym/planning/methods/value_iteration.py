"""Value iteration (Sutton & Barto, §4.4)."""

from tabgym.planning.methods.solver import Solver
from tabgym.support.aliases import Floats


class ValueIteration(Solver):
    """Updates all states at once: v(s) ← max Σ p(s′, r | s, a) [r + γ v(s′)].

    It takes the arguments of `Solver`.
    """

    name = "value-iteration"

    def sweep(self) -> Floats:
        """Take the best action in every state, reading only the values of the last sweep."""
        return self.best
