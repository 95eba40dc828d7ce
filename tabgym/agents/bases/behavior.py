"""The base of agents that may act by one policy while they learn the values of another."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tabgym.agents.bases.prediction import Prediction
from tabgym.agents.settings import is_current
from tabgym.support.aliases import Floats


class WithBehavior(Prediction):
    """A `Prediction` that acts by a policy b, if its constructor gives one to `_use_behavior`."""

    saved_state: ClassVar[tuple[str, ...]] = ("_behavior",)
    _behavior: Floats | None
    # Whether `ratio` was written for the way that this class picks its actions.
    _knows_ratio: ClassVar[bool] = True

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._knows_ratio = is_current(cls, "ratio", {"pick_action"})

    def _use_behavior(self, behavior: ArrayLike | None) -> None:
        """Check and keep b, which must take every action that π does. None means π itself."""
        b = self._behavior = None if behavior is None else self._policy_table("behavior", behavior)
        if b is not None and (uncovered := (self.target_policy > 0) & (b == 0)).any():
            state, action = np.argwhere(uncovered)[0]
            raise ValueError(f"behavior never takes action {action} in state {state}; policy does")

    @property
    def behavior(self) -> Floats | None:
        """The policy that it acts by, if that is not the one whose values it learns."""
        return self._behavior

    def pick_action(self, state: int) -> int:
        policy = self.target_policy if self._behavior is None else self._behavior
        return self._masking.sampled_action(policy, state, self.rng)

    def ratio(self, state: int, action: int) -> float:
        """ρ = π(A | S) / b(A | S). A step that π never takes counts for 0, even if b is 0 too."""
        if self._behavior is None:
            return 1.0
        if not self._knows_ratio:
            raise NotImplementedError(
                "importance sampling needs the chance of each action, but the agent's class has "
                "changed how actions are picked, so `behavior` no longer gives it: define "
                "ratio(state, action) to return π(A | S) / b(A | S) for your own b"
            )
        pi = self.target_policy[state, action] / self._masking.legal_mass(self.target_policy, state)
        b = self._behavior[state, action] / self._masking.legal_mass(self._behavior, state)
        return float(pi / b) if pi > 0 else 0.0
