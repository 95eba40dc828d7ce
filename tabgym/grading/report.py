"""What grading returns."""

import math
from dataclasses import dataclass

from tabgym.mdp.caveats import Caveats
from tabgym.support import notebook_html

_MEANINGS = {
    "value": "Value of the policy",
    "optimum": "Value of an optimal policy",
    "gap": "Difference",
    "score": "Expected return of an episode",
    "best_score": "Best possible",
}


@dataclass(frozen=True, repr=False)
class Grade(Caveats):
    """How good the greedy policy is, from the start distribution, with the model's `Caveats`.

    Attributes:
        value: The policy's exact value at the agent's γ, with no time limit. By the average
            reward, it is the long-run reward a step.
        optimum: The same for an optimal policy.
        gap: The optimum minus the value, which is 0 for an optimal policy.
        score: Its expected undiscounted return within the time limit, which is what `evaluate`
            estimates. With no limit, a policy that never ends can score ±inf, or NaN if its
            total has no limit or is lost to rounding.
        best_score: The most that any policy scores, or NaN if that is unbounded, as in a task
            that never ends. Such a grade is displayed without the scores that are not finite.
    """

    value: float
    optimum: float
    gap: float
    score: float
    best_score: float

    def _figures(self) -> dict[str, float]:
        """The figures worth showing. A task that can go on for ever may have no total to score."""
        names = ["value", "optimum", "gap"]
        if math.isfinite(self.best_score):
            names += ["score", "best_score"]
        elif math.isfinite(self.score):
            names += ["score"]
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={figure!r}" for name, figure in self._figures().items())
        return f"Grade({'; '.join([figures, *self.notes])})"

    def _repr_html_(self) -> str:
        figures = {f"{_MEANINGS[name]} ({name})": x for name, x in self._figures().items()}
        verdict = "optimal" if self.gap <= 0 else "not optimal"
        title = "Grade" if math.isnan(self.gap) else f"Grade: the policy is {verdict}"
        return notebook_html.card(
            title, notebook_html.facts(figures), notebook_html.notes(self.notes)
        )
