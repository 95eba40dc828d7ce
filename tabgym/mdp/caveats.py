"""What a reader must know about figures that were calculated from a model."""

from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, eq=False, kw_only=True)
class Caveats:
    """The limits of a model, which solutions and grades inherit from it.

    Attributes:
        is_estimate: Whether the model was estimated from samples.
        has_hidden_state: Whether the observation leaves out something that matters. The optimum is
            then that of a player who sees it, which an agent may be unable to reach.
        neglected: The most probability that the model leaves out of any step, as the tail of an
            unbounded draw.
        assumptions: A line for each thing that was assumed in making the model.
    """

    is_estimate: bool = False
    has_hidden_state: bool = False
    neglected: float = 0.0
    assumptions: str = ""

    @property
    def notes(self) -> list[str]:
        """A phrase for each caveat that applies."""
        phrases = {
            "an estimate from sampled steps": self.is_estimate,
            "the optimum is that of a player who sees the hidden state": self.has_hidden_state,
            f"a tail probability of up to {self.neglected:.1e} a step is neglected": self.neglected,
        }
        applying = [phrase for phrase, applies in phrases.items() if applies]
        return applying + self.assumptions.splitlines()


def caveats_of(source: Any) -> dict[str, Any]:
    """The caveats of a model, a solution or a grade, as keywords."""
    return {f.name: getattr(source, f.name, f.default) for f in fields(Caveats)}
