"""What the agents that plan with a learned model share."""

from typing import ClassVar, Unpack

import numpy as np

from tabgym.agents.bases.control import Control, ControlOptions
from tabgym.agents.parts.learned_model import KINDS, LearnedModel
from tabgym.agents.reports.learner import Formula
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space
from tabgym.support.rng import Purpose

MAX_PLANNING_STEPS = 1_000_000


class ModelOptions(ControlOptions, total=False):
    """The keywords of `ModelBased`."""

    planning_steps: int
    model: str


class ModelBased(Control):
    """Learns a model, and plans with a random stream that acting does not share.

    `DynaQ` describes the keywords.
    """

    saved_state: ClassVar[tuple[str, ...]] = ("_learned_model", "_planning_rng")
    _streams = Control._streams | {"_planning_rng": Purpose.PLANNING}
    _planning_rng: np.random.Generator
    off_policy = True
    update_formula = Formula("R + γ max Q(S′, ·)", real_updates=1)

    planning_steps = checked(checks.integer, 0, MAX_PLANNING_STEPS)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        planning_steps: int = 10,
        model: str = "counts",
        **options: Unpack[ControlOptions],
    ) -> None:
        self.planning_steps = planning_steps
        super().__init__(observation_space, action_space, **options)
        self._learned_model = LearnedModel(self.n_states, self.n_actions, model)

    @property
    def model(self) -> str:
        """The kind of model that it learns."""
        return KINDS[self._learned_model.latest_only]

    def _model_target(self, state: int, action: int) -> float:
        """R + γ max Q(S′, ·), as the model expects it to be after a pair that has been tried."""
        return self._learned_model.target(state, action, self.gamma, self.max_value)
